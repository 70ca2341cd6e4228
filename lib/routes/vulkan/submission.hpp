// Graphics' turn inside a submit that the caller makes, or decides not to make.
#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "core/turns/batch.hpp"
#include "core/turns/peer_lock.hpp"
#include "routes/vulkan/graphics.hpp"

namespace gpb::routes {

class Submission final : public Object {
 public:
  static constexpr const char* kNoun = "a Vulkan submission";
  const char* noun() const override { return kNoun; }
  gpb_kind kind() const override { return GPB_KIND_SUBMISSION; }

  Submission(VulkanGraphics& graphics, const Batch& batch, const PeerLockGuard& peer_guard,
             VkCommandBuffer commands);
  /// Cancels it unless it was confirmed.
  ~Submission() override;

  gpb_vulkan_sync end(VkCommandBuffer commands);
  void confirm();

 private:
  enum class Step : uint8_t { kBegun, kEnded, kConfirmed };

  void record(VkCommandBuffer commands, Towards towards) const;
  /// Ends the turn. `signalled` is null if nothing was submitted.
  void finish(const SyncPoint* signalled);

  std::shared_ptr<VulkanHandoff> handoff_;
  std::vector<std::shared_ptr<Resource>> owners_;
  std::vector<Resource*> resources_;
  vulkan::Waits waits_;
  bool any_sent_;
  std::shared_ptr<SharedTimeline> timeline_;
  std::mutex mutex_;
  Step step_ = Step::kBegun;
};

}  // namespace gpb::routes
