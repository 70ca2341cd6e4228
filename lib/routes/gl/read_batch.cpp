#include "routes/gl/read_batch.hpp"

#include <algorithm>
#include <ranges>
#include <tuple>

#include "core/arrays/pieces.hpp"
#include "core/turns/turns.hpp"
#include "gl/framebuffer.hpp"
#include "routes/gl/graphics.hpp"

namespace gpb::routes {
namespace {

bool differ_only_in_place(const PixelPlan& one, const PixelPlan& other) {
  const auto parts = [](const PixelPlan& plan) {
    return std::tuple(plan.extent[0], plan.extent[1], plan.strides[0], plan.strides[1],
                      plan.channel_stride, plan.stored_channels, std::to_array(plan.array_channel),
                      std::to_array(plan.nearness), plan.how.method, plan.how.from, plan.how.to,
                      plan.how.from_one, plan.how.to_one);
  };
  return parts(one) == parts(other);
}

}  // namespace

/// Joins reads that go to evenly spaced parts of one array, as `frames[i]` does, into one kernel.
class ReadBatch::Copies {
 public:
  Copies(Device& device, Stream stream) : device_(device), stream_(stream) {}

  void add(const Read& read) {
    if (read.allocation != nullptr && read.pieces.size() == 1) {
      joined_.emplace_back(device_, read.described(), true, stream_, CallerArray::Pinned::kInPlace);
      join({read.plan, read.pieces[0], read.allocation, read.array.bytes()});
      return;
    }
    finish();  // this one goes through a copy, which must see what the earlier ones wrote
    CallerArray out(device_, read.described(), true, stream_);
    gpb_transfer_desc desc = read.desc;
    desc.channel_order = read.channel_order.c_str();
    PixelPlan plan = read.shape.plan(out.array(), desc, false);
    plan.stored_channels = read.plan.stored_channels;
    auto piece = read.pieces.begin();
    in_pieces(plan, kGraphicsPiece / texel_bytes(plan), [&](const PixelPlan& whole) {
      out.staging().move(whole, [&](PixelPlan box) {
        const int64_t offset = place_within(box, whole);
        convert(box, piece->address() + offset);
      });
      ++piece;
    });
    out.finish();
  }

  void finish() {
    for (const Run& run : std::exchange(runs_, {})) convert(run.plan, run.place.address());
    for (CallerArray& out : joined_) out.finish();
    joined_.clear();
  }

 private:
  /// Its frames are the slices of its plan.
  struct Run {
    PixelPlan plan;
    PixelArena::Place place;
    const std::byte* allocation;
    std::span<std::byte> written;
  };

  static bool extend(Run& run, const Run& next) {
    PixelPlan& plan = run.plan;
    if (run.allocation != next.allocation || run.place.buffer != next.place.buffer ||
        !differ_only_in_place(plan, next.plan)) {
      return false;
    }
    const int64_t frames = plan.extent[2];
    const int64_t apart = next.plan.array - plan.array;
    const int64_t packed_apart = next.place.address() - run.place.address();
    if (frames == 1) {
      plan.strides[2] = apart;
      plan.packed_strides[1] = packed_apart;
    } else if (apart != frames * plan.strides[2] ||
               packed_apart != frames * plan.packed_strides[1]) {
      return false;
    }
    ++plan.extent[2];
    run.written = {
        std::min(run.written.data(), next.written.data()),
        std::max(std::to_address(run.written.end()), std::to_address(next.written.end()))};
    return true;
  }

  /// A read may pass only those runs that write other bytes.
  void join(const Run& next) {
    constexpr size_t kMostPassed = 8;
    for (Run& run : runs_ | std::views::reverse | std::views::take(kMostPassed)) {
      if (overlap(run.written, next.written)) break;
      if (extend(run, next)) return;
    }
    runs_.push_back(next);
  }

  void convert(const PixelPlan& plan, std::byte* packed) {
    device_.converter().run(plan, packed, stream_);
    (device_.is_host() ? stats::host_bytes : stats::device_bytes).add(2 * packed_bytes(plan));
  }

  Device& device_;
  Stream stream_;
  std::vector<Run> runs_;
  std::deque<CallerArray> joined_;
};

gpb_array ReadBatch::Read::described() const {
  gpb_array described{};
  described.flags = flags;
  described.data = array.data;
  described.layout = array.layout.c();
  described.strides = array.strides.data();
  return described;
}

std::shared_ptr<ReadBatch> ReadBatch::begin(const std::shared_ptr<GlGraphics>& graphics) {
  graphics->require_context();
  auto batch = std::make_shared<ReadBatch>(graphics);
  Open& open = graphics->open_batches();
  const std::scoped_lock lock(open.mutex);
  std::erase_if(open.batches, [](const auto& one) { return one.expired(); });
  open.batches.push_back(batch);
  return batch;
}

void ReadBatch::read(const std::shared_ptr<GlGraphics>& graphics, GLuint framebuffer,
                     int32_t attachment, const gpb_array& array, const gpb_transfer_desc& desc,
                     Stream stream) {
  graphics->require_context();
  stream.refuse_capture("reading a framebuffer");
  SmallVector<std::shared_ptr<ReadBatch>, 4> batches;
  {
    Open& open = graphics->open_batches();
    const std::scoped_lock lock(open.mutex);
    for (const auto& one : open.batches) batches.push_back(one.lock());
  }
  for (const std::shared_ptr<ReadBatch>& batch : std::views::reverse(batches)) {
    if (!batch || batch->context_ != gl::Context::current_id()) continue;
    const std::scoped_lock lock(batch->mutex_);
    if (batch->ended_) continue;
    batch->add(framebuffer, attachment, array, desc, stream).arm(array.release, array.user);
    return;
  }
  ReadBatch alone(graphics);
  const auto releases = alone.releases_;
  ReleaseCallback& release = alone.add(framebuffer, attachment, array, desc, stream);
  alone.end(stream);
  release.arm(array.release, array.user);
}

Device& ReadBatch::device() const { return graphics_->device(); }

ReleaseCallback& ReadBatch::add(GLuint framebuffer, int32_t attachment, const gpb_array& array,
                                const gpb_transfer_desc& desc, Stream stream) {
  const Array out = CallerArray::checked(array, true);
  gl::Attachment source(graphics_->shared_context(), framebuffer, attachment);
  if ((desc.flags & GPB_TRANSFER_DISTANCE) != 0 && attachment != GPB_GL_DEPTH)
    throw Error(GPB_ERROR_INVALID_ARGUMENT, "near and far are for the depth attachment");
  Read read{.array = out,
            .flags = array.flags,
            .allocation = CallerArray::allocation_in_reach(device(), out, array.flags),
            .shape = source.shape(),
            .desc = desc,
            .channel_order = desc.channel_order != nullptr ? desc.channel_order : "",
            .plan = source.shape().plan(out, desc, false),
            .pieces = {}};
  read.plan.stored_channels = read.shape->channels;
  const bool on_device = (array.flags & GPB_ARRAY_ON_CPU) == 0 &&
                         (read.allocation != nullptr || device().knows(out.data));
  if (!arena_) arena_ = graphics_->pixel_arenas().take();
  in_pieces(read.plan, kGraphicsPiece / texel_bytes(read.plan), [&](const PixelPlan& box) {
    read.pieces.push_back(arena_->reserve(packed_bytes(box)));
    source.read(box, read.pieces.back().packed, graphics_->texel_shaders());
  });

  if (std::ranges::count(streams_, stream.handle) == 0) streams_.push_back(stream);
  if (stream.is_per_thread) streams_thread_ = std::this_thread::get_id();
  ReleaseCallback& release = releases_->emplace_back();
  reads_.push_back(std::move(read));
  if (array.release != nullptr && on_device) held_bytes_ += out.bytes().size();
  constexpr size_t kReadsToFlush = 16;  // so that the GPU works while the rest are being asked for
  if (reads_.size() % kReadsToFlush == 0) glFlush();
  return release;
}

void ReadBatch::end(Stream stream) {
  SmallVector<Stream, 4> others;
  {
    const std::scoped_lock lock(mutex_);
    if (ended_) throw Error(GPB_ERROR_INVALID_ARGUMENT, "the batch has already ended");
    graphics_->require_context();
    if (context_ != gl::Context::current_id() ||
        streams_thread_.value_or(std::this_thread::get_id()) != std::this_thread::get_id()) {
      throw Error(GPB_ERROR_CONTEXT, "the batch began in another GL context, or on another thread",
                  "end it where it began");
    }
    for (gpb_stream other : streams_) {
      if (other != stream.handle) others.push_back(device().inspect(other));
    }
    stream.refuse_capture("a hand-off");
    for (Stream other : others) other.refuse_capture("a hand-off");
    ended_ = true;
  }
  auto arena = std::move(arena_);
  const auto reads = std::move(reads_);
  const auto releases = std::move(releases_);
  if (reads.empty()) return;
  const auto hold_arrays = [&] {
    if (held_bytes_ == 0) return;
    device().keep_until_done(releases, stream);
    device().add_to_backlog(stream, held_bytes_);
  };
  if (held_bytes_ != 0) device().wait_for_backlog(stream, held_bytes_);
  for (Stream other : others) device().order(other, stream);
  try {
    fill_arrays(reads, *arena, stream);
  } catch (...) {
    best_effort("hold the arrays of a batch that failed", hold_arrays);
    throw;
  }
  hold_arrays();
  for (Stream other : others) device().order(stream, other);
  graphics_->pixel_arenas().give_back(std::move(arena));
}

void ReadBatch::fill_arrays(const std::vector<Read>& reads, PixelArena& arena,
                            Stream stream) const {
  gl::TexelShaders::make_visible();
  const Batch buffers(arena.buffers());  // no other call can want these locks
  turns::WorkingTurn turn(buffers, stream);
  Copies copies(device(), stream);
  for (const Read& read : reads) copies.add(read);
  copies.finish();
  turn.end();
}

}  // namespace gpb::routes
