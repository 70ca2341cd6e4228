#include "routes/gl/buffer_copy.hpp"

#include <algorithm>
#include <tuple>

#include "gl/buffer.hpp"

namespace gpb::routes {
namespace {

using Range = BufferCopy::Range;

struct Copies {
  /// The context, the name, the size of its storage, and the device.
  using Key = std::tuple<const gl::Context*, GLuint, uint64_t, Device*>;
  waiting::Mutex mutex;
  std::multimap<Key, std::weak_ptr<BufferCopy>> by_buffer;
  size_t tidy_at = 0;
};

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
      range_(range),
      mirror_(name, device, range) {}

std::shared_ptr<BufferCopy> BufferCopy::successor() {
  const std::scoped_lock lock(mutex_);
  return open_.empty() && owed_.empty() ? successor_ : nullptr;
}

std::vector<Range> BufferCopy::newer_than_gl() const {
  std::vector<Range> ranges = owed_ranges();
  for (const auto& [wrapper, turn] : open_) ranges.push_back(turn.range);
  return ranges;
}

std::vector<Range> BufferCopy::owed_ranges() const {
  std::vector<Range> ranges;
  ranges.reserve(owed_.size());
  for (const Piece& piece : owed_) ranges.push_back(piece.range);
  return ranges;
}

void BufferCopy::begin_turn(const void* wrapper, Range range, bool guarded) {
  const std::scoped_lock lock(mutex_);
  OpenTurn turn{range, {}};
  if (guarded) {
    for (const Range& clean : without(range, newer_than_gl()))
      turn.pieces.push_back({clean, mirror_.hash(clean)});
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
  if (!piece.before || piece.before == mirror_.hash_in_gl(piece.range)) return false;
  log::write(GPB_LOG_DEBUG, "dropped a wrapper's last turn, since its GL buffer has changed");
  mirror_.read_from_gl(piece.range, nullptr);
  return true;
}

void BufferCopy::deliver(Range certain, Shuttle* shuttle) {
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
    mirror_.write_to_gl(range, shuttle);
    owed_.erase(owed_.begin() + static_cast<ptrdiff_t>(i));
  }
}

void BufferCopy::fetch(Range range, Shuttle* shuttle) {
  deliver({}, shuttle);
  const std::scoped_lock lock(mutex_);
  for (const Range& part : without(range, newer_than_gl())) mirror_.read_from_gl(part, shuttle);
}

}  // namespace gpb::routes
