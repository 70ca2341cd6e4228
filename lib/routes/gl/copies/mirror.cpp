#include "routes/gl/copies/mirror.hpp"

#include <algorithm>

#include "core/compute/pinned.hpp"

namespace gpb::routes {
namespace {

constexpr uint64_t kMirrorAlignment = 256;
constexpr uint64_t kMostPinned = uint64_t{4} << 20;

/// Block by block, so that the result does not depend on the size of the parts.
void add_to_hash(size_t& hash, std::span<const std::byte> part) {
  constexpr uint64_t kBlock = PooledPinned::kLeastScratch;
  for (uint64_t at = 0; at < part.size(); at += kBlock) {
    const std::array both{hash, hash_of(part.subspan(at, std::min(kBlock, part.size() - at)))};
    hash = hash_of(std::as_bytes(std::span(both)));
  }
}

}  // namespace

size_t hash_of(std::span<const std::byte> bytes) {
  return std::hash<std::string_view>()({reinterpret_cast<const char*>(bytes.data()), bytes.size()});
}

Mirror::Mirror(GLuint name, Device& device, Range range)
    : name_(name), device_(device), start_(range.offset - (range.offset % kMirrorAlignment)) {
  const uint64_t bytes = std::max<uint64_t>(range.end() - start_, 1);
  memory_ = device.is_host() ? os::allocate_host_memory(bytes) : device.allocate(bytes);
  if (!device.is_host()) stream_ = device.create_stream();
}

size_t Mirror::hash(Range range) const {
  size_t hash = 0;
  if (device_.is_host()) {
    add_to_hash(hash, {at(range.offset), range.bytes});
    return hash;
  }
  in_pinned_parts(range, [&](Range part, std::byte* pinned) {
    copy_on_device(pinned, at(part.offset), part.bytes);
    add_to_hash(hash, {pinned, part.bytes});
  });
  return hash;
}

size_t Mirror::hash_in_gl(Range range) const {
  size_t hash = 0;
  in_pinned_parts(range, [&](Range part, std::byte* pinned) {
    gl::read_buffer(name_, part.offset, part.bytes, pinned);
    add_to_hash(hash, {pinned, part.bytes});
  });
  return hash;
}

void Mirror::move(Range range, bool to_gl, Shuttle* shuttle) const {
  const auto in_gl = [&](Range part, std::byte* on_host) {
    to_gl ? gl::write_buffer(name_, part.offset, part.bytes, on_host)
          : gl::read_buffer(name_, part.offset, part.bytes, on_host);
    stats::host_bytes.add(part.bytes);
  };
  if (device_.is_host()) {
    in_gl(range, at(range.offset));
  } else if (shuttle != nullptr && range.bytes >= Shuttle::kLeast) {
    shuttle->move({at(range.offset), range.bytes}, name_, range.offset, to_gl,
                  device_.inspect(stream_.get()));
  } else {
    in_pinned_parts(range, [&](Range part, std::byte* pinned) {
      if (to_gl) copy_on_device(pinned, at(part.offset), part.bytes);
      in_gl(part, pinned);
      if (!to_gl) copy_on_device(at(part.offset), pinned, part.bytes);
    });
  }
}

void Mirror::in_pinned_parts(Range range, const Visit& visit) const {
  if (range.bytes == 0) return;
  const uint64_t step = std::min({range.bytes, PooledPinned::scratch_size(device_), kMostPinned});
  const MemoryView pinned = PooledPinned::scratch(device_, step)->view();
  for (uint64_t offset = range.offset; offset < range.end(); offset += step) {
    visit({offset, std::min(step, range.end() - offset)}, pinned.host.get());
  }
}

void Mirror::copy_on_device(std::byte* destination, const std::byte* source, uint64_t bytes) const {
  device_.copy(destination, source, bytes, device_.inspect(stream_.get()));
  device_.synchronize(stream_.get());
  stats::host_bytes.add(bytes);
}

}  // namespace gpb::routes
