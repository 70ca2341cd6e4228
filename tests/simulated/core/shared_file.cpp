#include "core/shared_file.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

namespace simulated {
namespace {

constexpr uint64_t kMagic = 0x51'51'51'51'47'50'55'00;
static_assert(sizeof(SharedFile::Header) <= SharedFile::kPage);

}  // namespace

void spoil(std::byte* bytes, size_t size) {
  std::memset(bytes, 0xCD, std::min(size, size_t{1} << 20));
}

std::shared_ptr<SharedFile> SharedFile::map(int fd) {
  struct stat file{};
  if (fstat(fd, &file) != 0 || file.st_size < static_cast<off_t>(kPage)) return nullptr;
  void* mapping = mmap(nullptr, file.st_size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
  if (mapping == MAP_FAILED) return nullptr;
  return std::make_shared<SharedFile>(mapping, file.st_size, file.st_ino);
}

std::shared_ptr<SharedFile> SharedFile::create(Kind kind, int gpu, uint64_t size) {
  const int fd = memfd_create("simulated GPU", MFD_CLOEXEC);
  if (fd < 0) return nullptr;
  const auto length = static_cast<off_t>((size + (2 * kPage) - 1) / kPage * kPage);
  std::shared_ptr<SharedFile> file = ftruncate(fd, length) == 0 ? map(fd) : nullptr;
  if (!file) {
    close(fd);
    return nullptr;
  }
  file->keep(fd);
  Header& header = file->header();
  header.magic = kMagic;
  header.kind = kind;
  header.gpu = gpu;
  header.size = size;
  spoil(file->bytes(), size);
  return file;
}

std::shared_ptr<SharedFile> SharedFile::open(int fd, Kind kind, int gpu) {
  std::shared_ptr<SharedFile> file = map(fd);
  if (!file) return nullptr;
  const Header& header = file->header();
  return header.magic == kMagic && header.kind == kind && header.gpu == gpu ? file : nullptr;
}

SharedFile::~SharedFile() {
  munmap(mapping_, length_);
  if (fd_ >= 0) close(fd_);
}

int SharedFile::export_fd() const { return fcntl(fd_, F_DUPFD_CLOEXEC, 0); }

}  // namespace simulated
