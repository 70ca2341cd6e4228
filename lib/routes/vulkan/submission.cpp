#include "routes/vulkan/submission.hpp"

#include "core/turns/turns.hpp"

namespace gpb::routes {
namespace {

vulkan::Waits check_and_collect(Graphics& graphics, const Batch& batch,
                                const PeerLockGuard& peer_guard) {
  turns::check_begin(graphics, batch);
  peer_guard.take();
  turns::pass_peer_locks(batch.all());
  SmallVector<SyncPoint, 4> sync_points;
  collect_sync_points(sync_points, batch.all(), 0);
  return vulkan::Waits(sync_points);
}

}  // namespace

Submission::Submission(VulkanGraphics& graphics, const Batch& batch,
                       const PeerLockGuard& peer_guard, VkCommandBuffer commands)
    : handoff_(graphics.handoff()),
      owners_(batch.owners().begin(), batch.owners().end()),
      resources_(batch.all().begin(), batch.all().end()),
      waits_(check_and_collect(graphics, batch, peer_guard)),
      any_sent_(std::ranges::any_of(
          resources_, [](const Resource* one) { return one->peer_lock != nullptr; })) {
  record(commands, Towards::kGraphics);
  turns::begin_submission(batch);
}

Submission::~Submission() {
  if (step_ != Step::kConfirmed) best_effort("cancel a submission", [&] { finish(nullptr); });
}

void Submission::record(VkCommandBuffer commands, Towards towards) const {
  if (commands == nullptr) throw Error(GPB_ERROR_INVALID_ARGUMENT, "the command buffer is NULL");
  handoff_->record_barriers(vulkan::Recorder(*handoff_->context(), commands), resources_, towards);
}

gpb_vulkan_sync Submission::end(VkCommandBuffer commands) {
  const std::scoped_lock lock(mutex_);
  if (step_ != Step::kBegun) throw Error(GPB_ERROR_NOT_HELD, "the submission was ended already");
  if (!timeline_) timeline_ = handoff_->take_timeline();
  record(commands, Towards::kCompute);
  step_ = Step::kEnded;

  gpb_vulkan_sync sync{};
  sync.wait_count = waits_.semaphores.size();
  sync.wait_semaphores = waits_.semaphores.data();
  sync.wait_values = waits_.values.data();
  sync.wait_stages = waits_.stages.data();
  sync.signal_semaphore = timeline_->handle();
  sync.signal_value = timeline_->submitted + 1;
  return sync;
}

void Submission::confirm() {
  const std::scoped_lock lock(mutex_);
  if (step_ != Step::kEnded) {
    throw Error(GPB_ERROR_NOT_HELD, step_ == Step::kBegun
                                        ? "the submission was not ended, so it signals nothing"
                                        : "the submission was confirmed already");
  }
  step_ = Step::kConfirmed;
  const SyncPoint signalled{timeline_, ++timeline_->submitted};
  finish(&signalled);
}

void Submission::finish(const SyncPoint* signalled) {
  {
    const auto queue =
        lock_queue(any_sent_ && signalled != nullptr ? handoff_->graphics() : nullptr);
    const Batch batch(resources_);
    const PeerLockGuard peer_guard(resources_);
    if (signalled != nullptr) set_sync_points(resources_, *signalled, 0);
    turns::end_submission(batch);
    if (any_sent_ && signalled != nullptr) turns::pass_peer_locks(resources_);
  }
  if (timeline_) handoff_->give_back(std::move(timeline_));
}

}  // namespace gpb::routes
