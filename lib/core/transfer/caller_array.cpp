#include "core/transfer/caller_array.hpp"

#include "core/arrays/conversion.hpp"

namespace gpb {

Array CallerArray::checked(const gpb_array& given, bool written) {
  const Array array(given.data, Layout(given.layout), given.strides);
  if (written && (given.flags & GPB_ARRAY_READ_ONLY) != 0) {
    throw Error(GPB_ERROR_INVALID_ARGUMENT, "cannot read into a read-only array");
  }
  if (written) array.require_distinct();
  return array;
}

CallerArray::CallerArray(Device& device, const gpb_array& given, bool written, Stream stream,
                         Cpu cpu)
    : device_(device),
      given_(given),
      written_(written),
      stream_(stream),
      theirs_(checked(given, written)) {
  if (theirs_.layout.empty()) return;
  memory_index::find(theirs_.bytes(), ours_);
  std::byte* for_kernels =
      (given.flags & GPB_ARRAY_ON_CPU) == 0 ? device.kernel_address(theirs_.data) : nullptr;
  on_device_ = for_kernels != nullptr;
  on_device_ ? reach_on_device(for_kernels) : reach_on_cpu(cpu);
}

void CallerArray::reach_on_device(std::byte* for_kernels) {
  device_.check_addressable(theirs_.bytes());
  theirs_.data = reinterpret_cast<char*>(for_kernels);
  if (given_.release != nullptr) device_.wait_for_backlog(stream_, theirs_.bytes().size());
  for (const std::shared_ptr<ComputeMemory>& memory : ours_) {
    &memory->device() == &device_ ? memory->admit(stream_)
                                  : memory->wait(Deadline::interruptible());
  }
  if (theirs_.aligned()) return;
  const auto free = [this](std::byte* memory) {
    best_effort("free an aligned copy", [&] { device_.free_on(stream_, memory); });
  };
  aligned_memory_ =
      Memory(device_.allocate_on(stream_.for_work(), theirs_.layout.bytes(), nullptr), free);
  aligned_.emplace(aligned_memory_.get(), theirs_.layout);
  device_.converter().run(plan_bytes(theirs_, *aligned_), stream_);  // a read may skip channels
  stats::device_bytes.add(theirs_.layout.bytes());
}

void CallerArray::reach_on_cpu(Cpu cpu) {
  os::require_mapped(theirs_.bytes());
  waiting::begins();  // the copy itself takes a while
  for (const std::shared_ptr<ComputeMemory>& memory : ours_)
    memory->wait(Deadline::interruptible());
  if (!device_.is_host() && cpu == Cpu::kStaged)
    staged_.emplace(device_, theirs_, written_, stream_);
  if ((given_.flags & GPB_ARRAY_ON_STREAM) != 0) device_.await(stream_);
}

void CallerArray::finish_on_device() {
  if (aligned_ && written_) {
    device_.converter().run(plan_bytes(*aligned_, theirs_), stream_);
    stats::device_bytes.add(theirs_.layout.bytes());
  }
  for (const std::shared_ptr<ComputeMemory>& memory : ours_) {
    if (&memory->device() == &device_) {
      memory->record(stream_, false);
    } else if (!stream_.capturing) {
      device_.synchronize(stream_);  // pinned for another device, whose fences are its own
    }
  }
}

void CallerArray::finish(const std::shared_ptr<ReleaseCallback>& release) {
  on_device_ ? finish_on_device() : staging().finish();
  if (!on_device_ || given_.release == nullptr) return;
  device_.add_to_backlog(stream_, theirs_.bytes().size());
  device_.keep_until_done(release, stream_);
}

void CallerArray::finish() {
  const auto release = given_.release != nullptr ? std::make_shared<ReleaseCallback>() : nullptr;
  finish(release);
  if (release) release->arm(given_.release, given_.user);
}

}  // namespace gpb
