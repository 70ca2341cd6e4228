#include "routes/gl/buffer_copy.hpp"

#include <algorithm>
#include <cstring>
#include <tuple>

#include "core/base/stats.hpp"
#include "gl/buffer.hpp"

namespace gpb::routes {
namespace {

using Range = BufferCopy::Range;

constexpr uint64_t kCopyAlignment = 256;

struct Copies {
  /// The context, the name, the size of its storage, and the device.
  using Key = std::tuple<const gl::Context*, GLuint, uint64_t, Device*>;
  waiting::Mutex mutex;
  std::multimap<Key, std::weak_ptr<BufferCopy>> by_buffer;
  size_t tidy_at = 0;
};

Memory zeros_on_host(Device& device, uint64_t bytes) {
  if (device.is_host()) return os::allocate_host_memory(bytes);
  Memory pinned = device.pinner().allocate(bytes, false);
  std::memset(pinned.get(), 0, bytes);
  return pinned;
}

/// The parts of `range` that none of `holes` has.
std::vector<Range> without(Range range, std::vector<Range> holes) {
  std::erase_if(holes, [&](const Range& hole) { return !hole.overlaps(range); });
  std::ranges::sort(holes, {}, &Range::offset);
  holes.push_back({range.end(), 0});
  std::vector<Range> parts;
  uint64_t at = range.offset;
  for (const Range& hole : holes) {
    if (hole.offset > at) parts.push_back({at, hole.offset - at});
    at = std::max(at, hole.end());
  }
  return parts;
}

}  // namespace

size_t hash_of(std::span<const std::byte> bytes) {
  return std::hash<std::string_view>()({reinterpret_cast<const char*>(bytes.data()), bytes.size()});
}

std::shared_ptr<BufferCopy> BufferCopy::of(const gl::Context& context, GLuint name, Device& device,
                                           Range range) {
  if (range.bytes == 0) return std::make_shared<BufferCopy>(name, device, range);
  const Copies::Key key{&context, name, gl::buffer_size(name), &device};
  auto& copies = immortal<Copies>();
  const std::scoped_lock lock(copies.mutex);
  if (copies.by_buffer.size() >= copies.tidy_at) {
    std::erase_if(copies.by_buffer, [](const auto& entry) { return entry.second.expired(); });
    copies.tidy_at = 2 * copies.by_buffer.size();
  }
  std::vector<std::pair<std::weak_ptr<BufferCopy>*, std::shared_ptr<BufferCopy>>> overlapped;
  Range all = range;
  for (auto [entry, last] = copies.by_buffer.equal_range(key); entry != last; ++entry) {
    std::shared_ptr<BufferCopy> known = entry->second.lock();
    if (!known || !known->range_.overlaps(range)) continue;
    if (without(range, {known->range_}).empty()) {
      known->several_ = true;
      return known;
    }
    const uint64_t first = std::min(all.offset, known->range_.offset);
    all = {first, std::max(all.end(), known->range_.end()) - first};
    overlapped.emplace_back(&entry->second, std::move(known));
  }
  auto made = std::make_shared<BufferCopy>(name, device, all);
  for (const auto& [entry, older] : overlapped) older->deliver({});
  made->several_ = !overlapped.empty();
  if (made->several_) made->fetch(all);
  copies.by_buffer.emplace(key, made);
  for (const auto& [entry, older] : overlapped) {
    entry->reset();
    const std::scoped_lock older_lock(older->mutex_);
    older->successor_ = made;
  }
  return made;
}

BufferCopy::BufferCopy(GLuint name, Device& device, Range range)
    : name_(name),
      storage_size_(gl::buffer_size(name)),
      device_(device),
      range_(range),
      start_(range.offset - (range.offset % kCopyAlignment)) {
  const uint64_t bytes = std::max<uint64_t>(range.end() - start_, 1);
  on_host_ = zeros_on_host(device, bytes);
  if (!device.is_host()) on_device_ = device.allocate(bytes);
}

std::shared_ptr<BufferCopy> BufferCopy::successor() {
  const std::scoped_lock lock(mutex_);
  return open_.empty() && owed_.empty() ? successor_ : nullptr;
}

std::vector<Range> BufferCopy::open_ranges() const {
  std::vector<Range> ranges;
  ranges.reserve(open_.size());
  for (const auto& [wrapper, turn] : open_) ranges.push_back(turn.range);
  return ranges;
}

std::vector<Range> BufferCopy::owed_ranges() const {
  std::vector<Range> ranges;
  ranges.reserve(owed_.size());
  for (const Piece& piece : owed_) ranges.push_back(piece.range);
  return ranges;
}

void BufferCopy::begin_turn(const void* wrapper, Range range, bool guarded, Stream stream) {
  const std::scoped_lock lock(mutex_);
  OpenTurn turn{range, {}};
  for (const Range& part : without(range, open_ranges())) {
    if (on_device_) {
      device_.copy(on_device(part.offset), on_host(part.offset), part.bytes, stream);
      stats::host_bytes.add(part.bytes);
    }
    if (!guarded) continue;
    for (const Range& clean : without(part, owed_ranges())) {
      turn.pieces.push_back({clean, hash_of({on_host(clean.offset), clean.bytes})});
    }
  }
  open_[wrapper] = std::move(turn);
}

void BufferCopy::end_turn(const void* wrapper, Range range) {
  const std::scoped_lock lock(mutex_);
  const auto turn = open_.extract(wrapper);
  if (!turn) return;
  std::ranges::copy(turn.mapped().pieces, std::back_inserter(owed_));
  for (const Range& rest : without(range, owed_ranges())) owed_.push_back({rest, {}});
}

void BufferCopy::cancel_turn(const void* wrapper) {
  const std::scoped_lock lock(mutex_);
  open_.erase(wrapper);
}

bool BufferCopy::owes() {
  const std::scoped_lock lock(mutex_);
  return !owed_.empty();
}

void BufferCopy::forget(Range range) {
  const std::scoped_lock lock(mutex_);
  std::erase_if(owed_, [&](const Piece& piece) { return piece.range.overlaps(range); });
}

bool BufferCopy::was_overwritten(const Piece& piece) const {
  if (!piece.before) return false;
  std::vector<std::byte> now(piece.range.bytes);
  gl::read_buffer(name_, piece.range.offset, now.size(), now.data());
  if (piece.before == hash_of(now)) return false;
  log::write(GPB_LOG_DEBUG, "dropped a wrapper's last turn, since its GL buffer has changed");
  std::ranges::copy(now, on_host(piece.range.offset));
  return true;
}

void BufferCopy::deliver(Range certain) {
  const std::scoped_lock lock(mutex_);
  if (owed_.empty()) return;
  if (glIsBuffer(name_) == GL_FALSE || gl::buffer_size(name_) != storage_size_) owed_.clear();
  const auto in_a_turn = [&](const Piece& piece) {
    return std::ranges::any_of(
        open_, [&](const auto& entry) { return entry.second.range.overlaps(piece.range); });
  };
  // Every piece is looked at before any is written, or one would be taken for the caller's write.
  std::erase_if(owed_, [&](const Piece& piece) {
    return !piece.range.overlaps(certain) && !in_a_turn(piece) && was_overwritten(piece);
  });
  for (size_t i = owed_.size(); i-- > 0;) {
    const Range range = owed_[i].range;
    if (!range.overlaps(certain) && in_a_turn(owed_[i])) continue;
    gl::write_buffer(name_, range.offset, range.bytes, on_host(range.offset));
    stats::host_bytes.add(range.bytes);
    owed_.erase(owed_.begin() + static_cast<ptrdiff_t>(i));
  }
}

void BufferCopy::fetch(Range range) {
  deliver({});
  const std::scoped_lock lock(mutex_);
  std::vector<Range> newer = open_ranges();
  std::ranges::copy(owed_ranges(), std::back_inserter(newer));
  for (const Range& part : without(range, std::move(newer))) {
    gl::read_buffer(name_, part.offset, part.bytes, on_host(part.offset));
    stats::host_bytes.add(part.bytes);
  }
}

}  // namespace gpb::routes
