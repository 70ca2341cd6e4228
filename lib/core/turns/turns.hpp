// The ownership rules. Each function checks its whole batch before it changes anything.
#pragma once

#include <functional>

#include "core/turns/batch.hpp"
#include "core/turns/graphics.hpp"

namespace gpb::turns {

/// Whether compute's turn takes graphics' half whenever it can, or only where it must.
enum class Form : uint8_t { kSimple, kExplicit };

/// Refuses a batch of several devices. It must not be empty.
Device& device_of(const Batch& batch);

void acquire(const Batch& batch, Stream stream, Form form = Form::kSimple);
/// On the first stream, and then the others join.
void acquire(const Batch& batch, std::span<const Stream> streams, Form form = Form::kSimple);
void join(const Batch& batch, Stream stream);
void join_only(const Batch& batch, Stream stream);
/// It also covers `others`.
void release(const Batch& batch, std::span<const Stream> others = {});

/// Has compute hold a batch for one piece of work on `stream`. Resources that are in a turn get the
/// stream joined to it, and the others get a turn of their own.
class WorkingTurn : Immovable {
 public:
  WorkingTurn(const Batch& batch, Stream stream);
  /// If the work failed, ends the turn all the same.
  ~WorkingTurn();
  void end();

 private:
  /// Those that were in no turn.
  Batch acquired_;
  bool ended_ = false;
};

void begin(Graphics& graphics, const Batch& batch);
void end(Graphics& graphics, const Batch& batch);

/// Refuses unless `graphics` can begin a turn on the batch.
void check_begin(Graphics& graphics, const Batch& batch);

/// Takes the locks itself. Does nothing if the resource is in no turn, and refuses any other turn.
void end_if_begun(Resource& resource);

/// For graphics' turn within a submit of the caller's, after `check_begin`.
void begin_submission(const Batch& batch);
/// Passes over those that were closed meanwhile.
void end_submission(const Batch& batch);

/// For a resource that was just made over memory with contents: it counts as handed over.
void start_handed_over(Resource& resource);
/// Hands over the objects that GL owns implicitly. Skips those whose context is not current.
void hand_over(const Batch& batch);
/// Shares each of the batch's owners with another process from now on. The queue must be locked.
void give_peer_locks(const Batch& batch, std::span<const std::shared_ptr<PeerLock>> peer_locks);
/// For a turn that graphics makes by itself: an empty turn of ours on those of `group` that have a
/// peer lock, which brings the two processes up to date. The queue must be locked.
void pass_peer_locks(Group group);

/// Takes handles, not a batch, because it must not hold their locks while it blocks.
void wait(const gpb_object* handles, uint32_t count, const Deadline& deadline);

/// Has `move` download or upload `size` bytes while graphics holds the resource, and leaves its
/// owner as it was. `expected` gives the size that it must be.
void copy_through_graphics(Resource& resource, uint64_t size,
                           const std::function<uint64_t()>& expected,
                           const std::function<void()>& move);

/// With the lock held: follows a wrapped object's new storage, if this thread can look.
void notice_storage(Resource& resource);
/// Takes up a wrapped object's storage anew.
void refresh(Resource& resource);
/// Puts what `create` makes behind the handle of `old`, a resource that we allocated.
void replace(gpb_object handle, Resource& old,
             const std::function<std::shared_ptr<Resource>(Graphics&)>& create);

/// Ends whatever turn the resource is in, as well as this thread can, and closes it.
void close(Resource& resource) noexcept;
/// Makes `stream` wait for the last finished turn, and keeps the resource until that has run.
void retire_on(std::shared_ptr<Resource> resource, Stream stream);

}  // namespace gpb::turns
