#include "routes/gl/image_staging.hpp"

#include <algorithm>
#include <bit>
#include <exception>

#include "core/arrays/pieces.hpp"
#include "gl/pixels.hpp"

namespace gpb::routes {
namespace {

/// A box for GL to pack. Of its conversion, only the size of a channel counts.
PixelPlan whole_level(const ImageShape& shape, uint32_t level) {
  PixelPlan box{};
  box.level = level;
  std::ranges::copy(shape.extent(level), box.extent);
  box.stored_channels = shape->channels;
  box.how.from_size = dtype_info(shape->dtype).size;
  return box;
}

bool covers(const PixelPlan& whole, const PixelPlan& box) {
  for (int axis = 0; axis < 3; ++axis) {
    if (box.offset[axis] < whole.offset[axis] ||
        box.offset[axis] + box.extent[axis] > whole.offset[axis] + whole.extent[axis]) {
      return false;
    }
  }
  return whole.level == box.level;
}

/// What is likely to be read of `other`, after `box` of `shape`: all of the level, or the same
/// part.
std::optional<PixelPlan> likewise(const ImageShape& other, const ImageShape& shape,
                                  const PixelPlan& box) {
  if (box.level >= other->levels) return std::nullopt;
  PixelPlan guess = whole_level(other, box.level);
  if (!covers(box, whole_level(shape, box.level))) {
    if (!covers(guess, box)) return std::nullopt;
    std::ranges::copy(box.offset, guess.offset);
    std::ranges::copy(box.extent, guess.extent);
  }
  return packed_bytes(guess) <= kGraphicsPiece ? std::optional(guess) : std::nullopt;
}

/// Its owner may have deleted it since the write, or given it new storage.
bool is_still(const ImageStaging::Target& target) {
  if (!target.wrapped) return true;
  bool same = false;
  if_possible("find an image that was written in a turn",
              [&] { same = gl::query_image(target.name, target.facts.desc.kind) == target.facts; });
  return same;
}

}  // namespace

ImageStaging::~ImageStaging() {
  if (last_work_ && (outgoing_.mapped || incoming_.mapped))
    best_effort("wait for the copies of a turn that never ended", [&] { last_work_->wait(); });
}

void ImageStaging::join(Member& member, const Target& target) {
  const std::scoped_lock lock(mutex_);
  members_.push_back(&member);
  member.target = target;
  member.packed.reset();
}

void ImageStaging::begin(Stream stream) {
  const std::scoped_lock lock(mutex_);
  bool likely = false;
  for (Member* member : members_) likely |= std::exchange(member->is_written, false);
  if (!likely) return;
  arena_of(outgoing_);
  map(outgoing_, stream);
  note_work(stream);
}

bool ImageStaging::leave(Member& member) {
  const std::scoped_lock lock(mutex_);
  std::erase(members_, &member);
  if (!member.target.wrapped)  // it is being deleted, if it has any
    std::erase_if(writes_, [&](const Write& write) { return write.target == member.target; });
  return members_.empty() && !writes_.empty();
}

PixelArena& ImageStaging::arena_of(Side& side) {
  if (!side.arena) side.arena = arenas_.take();
  return *side.arena;
}

void ImageStaging::map(Side& side, Stream stream) {
  side.mapped = true;
  handoff_.acquire(side.arena->buffers(), stream);
  for (Resource* buffer : side.arena->buffers()) buffer->enter_compute(stream);
}

void ImageStaging::unmap(Side& side, Stream stream) {
  if (side.mapped) handoff_.release(side.arena->buffers(), stream);
  side.mapped = false;
}

void ImageStaging::follow(Stream stream) {
  if (last_work_ && last_stream_ != stream.id) last_work_->precede(stream);
}

void ImageStaging::note_work(Stream stream) {
  last_work_ = handoff_.device().fence(stream);
  last_stream_ = stream.id;
}

void ImageStaging::move(Member& member, const PixelPlan& plan, Stream stream) {
  const std::scoped_lock lock(mutex_);
  follow(stream);
  try {
    in_pieces(plan, kGraphicsPiece / texel_bytes(plan), [&](const PixelPlan& box) {
      box.writes_image ? write(member, box, stream) : read(member, box, stream);
      stats::device_bytes.add(2 * packed_bytes(box));
    });
  } catch (...) {
    best_effort("note the work of a copy that failed", [&] { note_work(stream); });
    throw;
  }
  note_work(stream);
}

void ImageStaging::write(Member& member, const PixelPlan& box, Stream stream) {
  if (arena_of(outgoing_).used() + packed_bytes(box) > PixelArena::kMostKept) {
    send_writes(stream);
    stats::handoffs.add(1);
  }
  const Piece piece{box, arena_of(outgoing_).reserve(packed_bytes(box))};
  map(outgoing_, stream);
  handoff_.device().converter().run(box, piece.place.address(), stream);
  writes_.push_back({member.target, piece});
  member.is_written = true;
  for (Member* other : members_) {
    if (other->target == member.target) other->packed.reset();
  }
}

void ImageStaging::read(Member& member, PixelPlan box, Stream stream) {
  const Piece packed = member.packed && covers(member.packed->box, box)
                           ? *member.packed
                           : fetch(member, box, stream);
  member.is_read = true;
  map(incoming_, stream);
  const int64_t offset = place_within(box, packed.box);
  handoff_.device().converter().run(box, packed.place.address() + offset, stream);
}

ImageStaging::Piece ImageStaging::fetch(Member& member, const PixelPlan& box, Stream stream) {
  const auto awaits_gl = [&](const Member& one) {
    return std::ranges::find(writes_, one.target, &Write::target) != writes_.end();
  };
  const bool forecast_failed = incoming_.mapped;
  if (forecast_failed || awaits_gl(member)) stats::handoffs.add(1);
  if (awaits_gl(member)) send_writes(stream);
  unmap(incoming_, stream);

  // After two parts of one level, more are likely.
  const ImageShape shape(member.target.facts.desc);
  const PixelPlan level = whole_level(shape, box.level);
  const bool again = member.packed && member.packed->box.level == box.level;
  const PixelPlan& wanted = again && packed_bytes(level) <= kGraphicsPiece ? level : box;
  const auto fits = [&](const PixelPlan& more) {
    return arena_of(incoming_).used() + packed_bytes(more) <= PixelArena::kMostKept;
  };
  if (!fits(wanted)) {
    for (Member* one : members_) one->packed.reset();
    incoming_.arena->rewind();
  }
  const Piece piece = pack(member, wanted);
  for (Member* other : members_) {
    if (other == &member || other->is_written || !(other->is_read || forecast_failed)) continue;
    const auto guess = likewise(ImageShape(other->target.facts.desc), shape, wanted);
    if (!guess || !fits(*guess) || awaits_gl(*other)) continue;
    if (other->packed && covers(other->packed->box, *guess)) continue;
    if_possible("pack an image ahead of its read", [&] { pack(*other, *guess); });
    other->is_read = false;
  }
  gl::TexelShaders::make_visible();
  return piece;
}

ImageStaging::Piece ImageStaging::pack(Member& member, const PixelPlan& box) {
  const Piece piece{box, arena_of(incoming_).reserve(packed_bytes(box))};
  move_in_gl(member.target, piece);
  member.packed = piece;
  return piece;
}

void ImageStaging::move_in_gl(const Target& target, const Piece& piece) {
  const ImageShape shape(target.facts.desc);
  const gl::Packed packed = piece.place.packed;
  if (shaders_.move(target.name, shape->kind, target.facts.internal_format, shape, piece.box,
                    packed)) {
    return;
  }
  waiting::begins();  // a driver may convert on the CPU
  gl::move_packed(context_, target.name, shape, target.facts.pixel_format, piece.box, packed.buffer,
                  std::bit_cast<void*>(packed.offset));
}

void ImageStaging::send_writes(Stream stream) {
  if (!outgoing_.arena) return;
  unmap(outgoing_, stream);
  std::exception_ptr failure;
  for (const Write& write : std::exchange(writes_, {})) {
    try {
      if (is_still(write.target)) move_in_gl(write.target, write.piece);
    } catch (const Error&) {
      failure = std::current_exception();  // the other images still get theirs
    }
  }
  gl::TexelShaders::make_visible();
  arenas_.give_back(std::move(outgoing_.arena));
  if (failure) std::rethrow_exception(failure);
}

void ImageStaging::flush(Stream stream) {
  const std::scoped_lock lock(mutex_);
  if (!outgoing_.arena && !incoming_.arena) return;
  follow(stream);
  unmap(incoming_, stream);
  for (Member* member : members_) member->packed.reset();
  if (incoming_.arena) arenas_.give_back(std::move(incoming_.arena));
  send_writes(stream);
}

}  // namespace gpb::routes
