// What an "opaque fd" is here: a file in memory, with a header that every importer checks.
#pragma once

#include <sys/types.h>

#include <atomic>
#include <cstddef>
#include <memory>

#include "core/settings.hpp"

namespace simulated {

/// The state of a semaphore.
struct Counters {
  std::atomic<uint64_t> value;
  /// The value that someone who cannot run its signal is asking for.
  std::atomic<uint64_t> wanted;
  /// A binary semaphore is a timeline whose nth wait is for its nth signal.
  std::atomic<uint64_t> signals_queued;
  std::atomic<uint64_t> waits_queued;
};

/// Where Vulkan put an image. A real driver's CUDA works that out for itself.
struct ImagePlacement {
  struct Level {
    uint64_t offset, row_pitch, slice_pitch;
  };
  uint64_t offset;
  uint32_t width, height, slices, level_count;
  std::array<Level, 16> levels;
};

class SharedFile {
 public:
  enum class Kind : uint8_t { kMemory, kTimeline, kBinary };
  static constexpr size_t kPage = 4096;

  struct Header {
    uint64_t magic;
    Kind kind;
    int gpu;
    uint64_t size;
    bool dedicated;
    uint32_t memory_type;
    Counters counters;
    uint32_t image_count;
    std::array<ImagePlacement, 8> images;
  };

  /// Null if the machine has no room or no descriptor left.
  static std::shared_ptr<SharedFile> create(Kind kind, int gpu, uint64_t size = 0);
  /// Null if `fd` is not of that kind and GPU. It stays the caller's, unless `keep` is called.
  static std::shared_ptr<SharedFile> open(int fd, Kind kind, int gpu);

  SharedFile(void* mapping, size_t length, ino_t inode)
      : mapping_(mapping), length_(length), inode_(inode) {}
  SharedFile(const SharedFile&) = delete;
  SharedFile& operator=(const SharedFile&) = delete;
  ~SharedFile();

  Header& header() const { return *static_cast<Header*>(mapping_); }
  std::byte* bytes() const { return static_cast<std::byte*>(mapping_) + kPage; }
  /// The size in whole pages.
  size_t room() const { return length_ - kPage; }
  ino_t inode() const { return inode_; }

  /// Takes over the descriptor, so that the file can be exported.
  void keep(int fd) { fd_ = fd; }
  /// A new descriptor, or -1.
  int export_fd() const;

 private:
  static std::shared_ptr<SharedFile> map(int fd);

  void* mapping_;
  size_t length_;
  ino_t inode_;
  int fd_ = -1;
};

/// New memory is not zeros. Only its start is spoilt, so that a large block costs no time.
void spoil(std::byte* bytes, size_t size);

}  // namespace simulated
