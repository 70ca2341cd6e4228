#include "core/turns/turns.hpp"

#include <algorithm>

#include "core/base/error.hpp"
#include "core/base/handles.hpp"
#include "core/base/stats.hpp"
#include "core/turns/peer_lock.hpp"
#include "core/turns/turn_checks.hpp"

namespace gpb::turns {

struct Key {};

namespace {

void notice_void_copy(Resource& resource) {
  if (std::exchange(resource.needs_new_hand_over, false) && resource.state() == State::kFree)
    resource.set_state(State::kAmbient, Key());
}

void check_storage(Resource& resource) {
  resource.check_storage();
  notice_void_copy(resource);
}

void check_storage(Group group) {
  for (Resource* resource : group) check_storage(*resource);
}

void set_state(Group group, State state) {
  for (Resource* resource : group) resource->set_state(state, Key());
}

bool is_drawing(Resource& resource) {
  const std::scoped_lock lock(resource.mutex);
  return resource.state() == State::kDrawing;
}

/// On the host and staged routes a hand-off copies, which takes a while even if nothing is awaited.
Link& link_for_hand_off(Group group) {
  Link& link = link_of(group);
  if (link.route() == GPB_ROUTE_HOST || link.route() == GPB_ROUTE_STAGED) waiting::begins();
  return link;
}

void tell_batons(Group group, void (Baton::*step)(Resource&, Baton::Turn), Baton::Turn turn = {}) {
  for (Resource* resource : group) {
    if (resource->baton) (*resource->baton.*step)(*resource, turn);
  }
}

void to_graphics(Group group) {
  for (Resource* resource : group) resource->implied = false;
  link_for_hand_off(group).begin(group);
  for (Resource* resource : group) resource->enter_graphics();
  tell_batons(group, &Baton::entered);
}

void from_graphics(Group group) {
  Link& link = link_for_hand_off(group);
  tell_batons(group, &Baton::leaving);
  for (Resource* resource : group) resource->leave_graphics();
  link.end(group);
  tell_batons(group, &Baton::left);
}

/// Whether `acquire` does graphics' half for the group. Refuses if it must and cannot.
bool takes_graphics_half(const Batch& batch, Group group, Form form) {
  const Link& link = link_of(group);
  Graphics* graphics = link.graphics();
  if (graphics == nullptr) return false;
  if (form == Form::kExplicit && !link.compute_needs_context() &&
      std::ranges::find(group, State::kAmbient, &Resource::state) == group.end()) {
    return false;
  }
  if (graphics->is_current()) return true;
  if (link.compute_needs_context()) graphics->require_context();
  for (const Resource* resource : group) {
    if (resource->state() == State::kAmbient) {
      throw Error(GPB_ERROR_CONTEXT,
                  text("GL may be using ", batch.name(*resource),
                       ", and its GL context is not current on this thread"),
                  "make the context current, or have its thread hand the object over with begin "
                  "and end (gl.use in Python)");
    }
  }
  return false;
}

void add_stream(Resource& resource, Stream stream) {
  if (std::ranges::count(resource.streams, stream.handle) != 0) return;
  resource.streams.push_back(stream);
  if (stream.is_per_thread) resource.streams_thread = std::this_thread::get_id();
}

void start_streams(Group group, Stream stream) {
  for (Resource* resource : group) {
    resource->streams.clear();
    resource->streams_thread = {};
    add_stream(*resource, stream);
  }
}

/// Collects the distinct streams of the resources' turns.
void collect_streams(Scratch<gpb_stream>& streams, Group group) {
  for (const Resource* resource : group) {
    for (gpb_stream stream : resource->streams) {
      if (std::ranges::find(streams, stream) == streams.end()) streams.push_back(stream);
    }
  }
}

template <class Predicate>
void select(Scratch<Resource*>& selected, Group group, Predicate predicate) {
  std::ranges::copy_if(group, std::back_inserter(selected), predicate);
}

}  // namespace

Device& device_of(const Batch& batch) {
  Device& device = link_of(batch.all()).device();
  for (const Group group : batch.groups()) {
    if (const Device& other = link_of(group).device(); &other != &device) {
      throw Error(GPB_ERROR_DEVICE_MISMATCH,
                  text("the batch has objects of ", device.label(), " and of ", other.label()),
                  "use one batch for each device");
    }
  }
  return device;
}

void acquire(const Batch& batch, Stream stream, Form form) {
  if (batch.all().empty()) return;
  require_unheld(batch);
  stream.refuse_capture("a hand-off");

  Scratch<Group, 4> implied;
  for (const Group group : batch.groups()) {
    const bool takes = takes_graphics_half(batch, group, form);
    for (Resource* resource : group) resource->implied = takes && !resource->baton;
    start_streams(group, stream);
    if (!takes) continue;
    check_storage(group);
    implied.push_back(group);
  }

  const Claims claims(batch.all());
  claims.take();
  for (const Group group : implied) {
    // What `end` has handed over keeps that earlier signal, which lets a ring's slots overlap.
    Scratch<Resource*> in_use;
    select(in_use, group,
           [](const Resource* resource) { return resource->state() != State::kFree; });
    if (!in_use.empty()) from_graphics(in_use);
  }
  size_t taken = 0;
  try {
    for (const Group group : batch.groups()) {
      link_for_hand_off(group).acquire(group, stream);
      ++taken;
      for (Resource* resource : group) resource->enter_compute(stream);
      tell_batons(group, &Baton::entered, stream);
    }
  } catch (...) {
    for (const Group group : batch.groups().first(taken)) {
      best_effort("take back a part of a failed acquire",
                  [&] { link_of(group).abandon(group, stream); });
    }
    throw;
  }
  set_state(batch.all(), State::kComputing);
  stats::handoffs.add(1);
}

void acquire(const Batch& batch, std::span<const Stream> streams, Form form) {
  if (batch.all().empty()) return;
  if (streams.empty()) throw Error(GPB_ERROR_INVALID_ARGUMENT, "a turn needs a stream");
  for (Stream other : streams.subspan(1)) other.refuse_capture("a hand-off");
  acquire(batch, streams.front(), form);
  try {
    for (Stream other : streams.subspan(1)) join(batch, other);
  } catch (...) {
    best_effort("end the turn of a failed acquire", [&] { release(batch); });
    throw;
  }
}

void join(const Batch& batch, Stream stream) {
  if (batch.all().empty()) return;
  require_computing(batch);
  Device& device = device_of(batch);
  Scratch<gpb_stream> others;
  collect_streams(others, batch.all());
  std::erase(others, stream.handle);
  if (others.empty()) return;

  stream.refuse_capture("joining a stream to a turn");
  for (gpb_stream other : others)
    device.inspect(other).refuse_capture("joining a stream to a turn");
  for (gpb_stream other : others) device.order(other, stream);
  for (Resource* resource : batch.all()) add_stream(*resource, stream);
}

void join_only(const Batch& batch, Stream stream) {
  if (batch.all().empty()) return;
  join(batch, stream);
  start_streams(batch.all(), stream);
}

void release(const Batch& batch, std::span<const Stream> others) {
  if (batch.all().empty()) return;
  require_computing(batch);
  for (Stream other : others) join(batch, other);
  Device& device = device_of(batch);
  Scratch<gpb_stream> streams;
  collect_streams(streams, batch.all());
  const auto checked = [&](gpb_stream handle) {
    const auto known = std::ranges::find(others, handle, &Stream::handle);
    const Stream stream = known != others.end() ? *known : device.inspect(handle);
    stream.refuse_capture("a hand-off");
    return stream;
  };
  const Stream signaller = checked(streams.front());
  std::ranges::for_each(std::span(streams).subspan(1), checked);
  for (const Group group : batch.groups()) {
    if (link_of(group).compute_needs_context() || std::ranges::any_of(group, &Resource::implied)) {
      link_of(group).graphics()->require_context();
    }
  }

  const Claims claims(batch.all());
  for (gpb_stream other : std::span(streams).subspan(1)) device.order(other, signaller);
  for (const Group group : batch.groups()) {
    Link& link = link_for_hand_off(group);
    tell_batons(group, &Baton::leaving, signaller);
    for (Resource* resource : group) resource->leave_compute(signaller);
    link.release(group, signaller);
    tell_batons(group, &Baton::left, signaller);
  }
  // Compute's turn is over whatever happens to graphics' half, which `begin` can repeat.
  set_state(batch.all(), State::kFree);
  for (const Group group : batch.groups()) {
    Scratch<Resource*> implied;
    select(implied, group, &Resource::implied);
    if (implied.empty()) continue;
    to_graphics(implied);
    set_state(implied, State::kAmbient);
  }
}

WorkingTurn::WorkingTurn(const Batch& batch, Stream stream)
    : acquired_(batch, [](const Resource* one) { return one->state() != State::kComputing; }) {
  join(Batch(batch, [](const Resource* one) { return one->state() == State::kComputing; }), stream);
  acquire(acquired_, stream);
}

WorkingTurn::~WorkingTurn() {
  if (!ended_) best_effort("end the turn of a failed call", [&] { end(); });
}

void WorkingTurn::end() {
  ended_ = true;
  release(acquired_);
}

void check_begin(Graphics& graphics, const Batch& batch) {
  require_unheld(batch);
  require_of(graphics, batch);
  graphics.device().require_not_lost();
  check_storage(batch.all());
}

void begin(Graphics& graphics, const Batch& batch) {
  check_begin(graphics, batch);
  const Claims claims(batch.all());
  claims.take();
  for (const Group group : batch.groups()) to_graphics(group);
  set_state(batch.all(), State::kDrawing);
}

void end(Graphics& graphics, const Batch& batch) {
  require_state(batch, State::kDrawing, " is not between begin and end");
  require_of(graphics, batch);
  check_storage(batch.all());
  const Claims claims(batch.all());
  for (const Group group : batch.groups()) from_graphics(group);
  set_state(batch.all(), State::kFree);
}

void end_if_begun(Resource& resource) {
  if (!is_drawing(resource)) return;
  Graphics& graphics = *resource.link().graphics();
  const auto queue = lock_queue(&graphics);
  end(graphics, Batch(resource));
}

void begin_submission(const Batch& batch) { set_state(batch.all(), State::kSubmitting); }

void end_submission(const Batch& batch) {
  for (Resource* resource : batch.all()) {
    if (resource->state() == State::kSubmitting) resource->set_state(State::kFree, Key());
  }
}

void start_handed_over(Resource& resource) { resource.set_state(State::kFree, Key()); }

void hand_over(const Batch& batch) {
  for (const Group group : batch.groups()) {
    Scratch<Resource*> ambient;
    select(ambient, group,
           [](const Resource* resource) { return resource->state() == State::kAmbient; });
    if (ambient.empty() || !link_of(group).graphics()->is_current()) continue;
    check_storage(ambient);
    from_graphics(ambient);
    set_state(ambient, State::kFree);
  }
}

void give_batons(const Batch& batch, std::span<const std::shared_ptr<Baton>> batons) {
  check_begin(*link_of(batch.all()).graphics(), batch);
  for (size_t i = 0; i < batons.size(); ++i) batch.owners()[i]->baton = batons[i];
  try {
    const Claims claims(batch.all());
    claims.take();
    pass_batons(batch.all());
    set_state(batch.all(), State::kFree);
  } catch (...) {
    for (Resource* resource : batch.all()) resource->baton.reset();
    throw;
  }
}

void pass_batons(Group group) {
  Scratch<Resource*> sent;
  select(sent, group, [](const Resource* resource) { return resource->baton != nullptr; });
  if (sent.empty()) return;
  to_graphics(sent);
  from_graphics(sent);
}

void wait(const gpb_object* handles, uint32_t count, const Deadline& deadline) {
  Scratch<Mark> marks;
  Scratch<std::shared_ptr<Baton>, 4> batons;
  Scratch<std::shared_ptr<Resource>, 4> one_of_each_link;
  {
    const Batch batch(handles, count);
    for (const std::shared_ptr<Resource>& resource : batch.owners()) {
      require_not_computing(batch, *resource);
      if (resource->baton) batons.push_back(resource->baton);
      if (std::ranges::any_of(batch.groups(), [&](Group g) { return g[0] == resource.get(); })) {
        one_of_each_link.push_back(resource);
      }
    }
    collect_marks(marks, batch.all(), 0);
  }
  const auto report_loss = [&](bool look) {
    for (const auto& resource : one_of_each_link) {
      Device& device = resource->link().device();
      if (look) device.look_for_fault();
      device.require_not_lost();
    }
  };
  try {
    for (const Mark& mark : marks) mark.wait(deadline);
    for (const auto& baton : batons) baton->wait(deadline);
    for (const auto& resource : one_of_each_link) resource->link().wait_unmarked(deadline);
  } catch (const Error& error) {
    if (error.status() != GPB_ERROR_INTERRUPTED) report_loss(true);
    throw;
  }
  report_loss(false);
}

void transfer(Resource& resource, uint64_t size, const std::function<uint64_t()>& expected,
              const std::function<void()>& move) {
  const auto queue = lock_queue(resource.link().graphics());
  const Batch batch(resource);
  const Group group = batch.all();
  require_not_computing(batch, resource);
  require_not_submitting(batch, resource);
  if (Graphics* graphics = resource.link().graphics()) graphics->require_context();
  check_storage(resource);
  if (size != expected()) {
    throw Error(GPB_ERROR_OUT_OF_RANGE,
                text("the object has ", expected(), " bytes, but the host memory has ", size));
  }
  resource.mark.wait_or_repeat();
  try {
    if (resource.link().graphics() != nullptr)
      resource.link().wait_unmarked(Deadline(Deadline::kStepNs));
  } catch (const Error& error) {
    if (error.status() == GPB_ERROR_TIMEOUT) throw Busy::without_limit();
    throw;
  }
  const Claims claims(group);
  claims.take();
  if (resource.state() != State::kDrawing) to_graphics(group);
  const auto hand_back = [&] {
    if (resource.state() == State::kNew || resource.state() == State::kFree) from_graphics(group);
  };
  try {
    move();
  } catch (...) {
    best_effort("hand an object back after a failed copy", hand_back);
    throw;
  }
  hand_back();
  resource.link().device().require_not_lost();
  stats::host_bytes.add(size);
}

void notice_storage(Resource& resource) {
  if (!resource.wrapped() || resource.state() == State::kComputing) return;
  if (resource.link().graphics()->is_current())
    if_possible("follow the storage of a wrapped object", [&] { check_storage(resource); });
}

void refresh(Resource& resource) {
  const Batch batch(resource);
  if (!resource.wrapped()) return;
  check_begin(*resource.link().graphics(), batch);
  resource.follow_storage();
  notice_void_copy(resource);
}

void replace(gpb_object handle, Resource& old,
             const std::function<std::shared_ptr<Resource>(Graphics&)>& create) {
  const auto queue = lock_queue(old.link().graphics());
  const Batch batch(old);
  if (!old.allocated_here()) {
    throw Error(GPB_ERROR_UNSUPPORTED, "only what gpubaton allocated can be resized",
                "respecify your own GL object, and its wrapper follows");
  }
  old.require_unsent();
  require_unheld(batch);
  handles::replace(handle, create(*old.link().graphics()));
  old.set_state(State::kReplaced, Key());
}

void close(Resource& resource) noexcept {
  Link& link = resource.link();
  const auto queue = lock_queue(is_drawing(resource) ? link.graphics() : nullptr);
  const Batch batch(resource);
  const Claims claims(batch.all());
  if (resource.state() == State::kComputing) {
    // Graphics' half matters to the caller's own GL object, but the context may not be here.
    best_effort("end compute's turn on an object that is closed", [&] {
      if (!link.compute_needs_context()) {
        resource.implied = resource.implied && link.graphics()->is_current();
      }
      release(batch);
    });
  }
  if (resource.state() == State::kComputing) {
    for (gpb_stream stream : resource.streams) {
      best_effort("wait for the turn of an object that is closed", [&] {
        if (!link.device().inspect(stream).capturing) link.device().synchronize(stream);
      });
    }
  } else if (resource.state() == State::kDrawing) {
    best_effort("end graphics' turn on an object that is closed",
                [&] { end(*link.graphics(), batch); });
  }
  resource.set_state(State::kClosed, Key());
}

void retire_on(std::shared_ptr<Resource> resource, Stream stream) {
  Link& link = resource->link();
  if (link.route() != GPB_ROUTE_SHARED || link.graphics() == nullptr) return;
  {
    const Batch batch(*resource);
    link.acquire(batch.all(), stream);
  }
  link.device().keep_until_done(std::move(resource), stream);
}

}  // namespace gpb::turns
