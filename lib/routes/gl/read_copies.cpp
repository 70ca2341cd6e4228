#include "routes/gl/read_copies.hpp"

#include <algorithm>
#include <tuple>

#include "core/arrays/pieces.hpp"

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

gpb_array PackedRead::described() const {
  gpb_array described{};
  described.flags = flags;
  described.data = array.data;
  described.layout = array.layout.c();
  described.strides = array.strides.data();
  return described;
}

void ReadCopies::add(const PackedRead& read) {
  const std::span<std::byte> theirs = read.array.bytes();
  if (read.landing) {
    const std::span ours(landing_ + *read.landing, theirs.size());
    PixelPlan plan = read.plan;
    plan.array = reinterpret_cast<char*>(ours.data()) +
                 (plan.array - reinterpret_cast<char*>(theirs.data()));
    join({plan, read.pieces[0], landing_, ours});
    landed_.emplace_back(&read, ours.data());
  } else if (read.allocation != nullptr && read.pieces.size() == 1) {
    on_device_.emplace_back(device_, read.described(), true, stream_);
    join({read.plan, read.pieces[0], read.allocation, theirs});
  } else {
    launch();  // it may go through a copy, which must see what the earlier ones wrote
    finish();
    copy_alone(read);
  }
}

void ReadCopies::copy_alone(const PackedRead& read) {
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

void ReadCopies::launch() {
  for (const Run& run : std::exchange(runs_, {})) convert(run.plan, run.place.address());
}

void ReadCopies::finish() {
  for (CallerArray& out : on_device_) out.finish();
  on_device_.clear();
  for (const auto& [read, landed] : std::exchange(landed_, {})) {
    const CallerArray out(device_, read->described(), true, stream_, CallerArray::Cpu::kUnstaged);
    const std::span<std::byte> theirs = out.array().bytes();
    device_.await(stream_);  // the long wait comes first, since the next cannot be given up
    device_.copy(theirs.data(), landed, theirs.size(), stream_);
    device_.synchronize(stream_);
    stats::host_bytes.add(theirs.size());
  }
}

bool ReadCopies::extend(Run& run, const Run& next) {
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
  } else if (apart != frames * plan.strides[2] || packed_apart != frames * plan.packed_strides[1]) {
    return false;
  }
  ++plan.extent[2];
  run.written = {std::min(run.written.data(), next.written.data()),
                 std::max(std::to_address(run.written.end()), std::to_address(next.written.end()))};
  return true;
}

// A read may pass only those runs that write other bytes.
void ReadCopies::join(const Run& next) {
  constexpr size_t kMostPassed = 8;
  for (size_t passed = 0; passed < std::min(kMostPassed, runs_.size()); ++passed) {
    Run& run = runs_[runs_.size() - 1 - passed];
    if (overlap(run.written, next.written)) break;
    if (extend(run, next)) return;
  }
  runs_.push_back(next);
}

void ReadCopies::convert(const PixelPlan& plan, std::byte* packed) {
  device_.converter().run(plan, packed, stream_);
  (device_.is_host() ? stats::host_bytes : stats::device_bytes).add(2 * packed_bytes(plan));
}

}  // namespace gpb::routes
