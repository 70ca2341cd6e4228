#include "routes/vulkan/submission.hpp"

#include "core/turns/turns.hpp"

namespace gpb::routes {
namespace {

vulkan::Waits check_and_collect(Graphics& graphics, const Batch& batch, const Claims& claims) {
  turns::check_begin(graphics, batch);
  claims.take();
  turns::pass_batons(batch.all());
  Scratch<Mark, 4> marks;
  collect_marks(marks, batch.all(), 0);
  return vulkan::Waits(marks);
}

}  // namespace

Submission::Submission(VulkanGraphics& graphics, const Batch& batch, const Claims& claims,
                       VkCommandBuffer commands)
    : link_(graphics.link()),
      owners_(batch.owners().begin(), batch.owners().end()),
      resources_(batch.all().begin(), batch.all().end()),
      waits_(check_and_collect(graphics, batch, claims)),
      any_sent_(std::ranges::any_of(resources_,
                                    [](const Resource* one) { return one->baton != nullptr; })) {
  record(commands, Towards::kGraphics);
  turns::begin_submission(batch);
}

Submission::~Submission() {
  if (step_ != Step::kConfirmed) best_effort("cancel a submission", [&] { finish(nullptr); });
}

void Submission::record(VkCommandBuffer commands, Towards towards) const {
  if (commands == nullptr) throw Error(GPB_ERROR_INVALID_ARGUMENT, "the command buffer is NULL");
  link_->record_barriers(vulkan::Recorder(*link_->context(), commands), resources_, towards);
}

gpb_vulkan_sync Submission::end(VkCommandBuffer commands) {
  const std::scoped_lock lock(mutex_);
  if (step_ != Step::kBegun) throw Error(GPB_ERROR_NOT_HELD, "the submission was ended already");
  if (!lane_) lane_ = link_->take_lane();
  record(commands, Towards::kCompute);
  step_ = Step::kEnded;

  gpb_vulkan_sync sync{};
  sync.wait_count = waits_.semaphores.size();
  sync.wait_semaphores = waits_.semaphores.data();
  sync.wait_values = waits_.values.data();
  sync.wait_stages = waits_.stages.data();
  sync.signal_semaphore = lane_->handle();
  sync.signal_value = lane_->submitted + 1;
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
  const Mark signalled{lane_, ++lane_->submitted};
  finish(&signalled);
}

void Submission::finish(const Mark* signalled) {
  {
    const auto queue = lock_queue(any_sent_ && signalled != nullptr ? link_->graphics() : nullptr);
    const Batch batch(resources_);
    const Claims claims(resources_);
    if (signalled != nullptr) set_marks(resources_, *signalled, 0);
    turns::end_submission(batch);
    if (any_sent_ && signalled != nullptr) turns::pass_batons(resources_);
  }
  if (lane_) link_->give_back(std::move(lane_));
}

}  // namespace gpb::routes
