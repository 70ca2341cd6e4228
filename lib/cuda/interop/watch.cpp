#include "cuda/interop/watch.hpp"

#include <condition_variable>
#include <cstdlib>
#include <map>
#include <mutex>
#include <set>
#include <thread>

#include "core/os/fork_guard.hpp"

namespace gpb::cuda {

/// Runs while there is a Watch.
struct Watch::Thread {
  // The drivers are loaded by now, so this runs before their own exit handlers.
  Thread() {
    static_cast<void>(std::atexit([] {
      if (os::forked()) return;
      auto& self = immortal<Thread>();
      const std::scoped_lock lock(self.mutex);
      self.look();
      self.exiting = true;
    }));
  }

  void run(const std::stop_token& stop) {
    std::unique_lock lock(mutex);
    while (!stopped.wait_for(lock, stop, kInterval, [&] { return stop.stop_requested(); })) {
      if (!exiting) look();
    }
  }

  void look() {
    for (const auto& [device, all] : watches) {
      if (!device->look_for_fault()) continue;
      for (const Watch* watch : all)
        best_effort("give the signals of a lost device", watch->rescue_);
    }
  }

  std::mutex mutex;
  std::condition_variable_any stopped;
  std::map<Device*, std::set<const Watch*>> watches;
  std::jthread thread;
  bool exiting = false;
};

Watch::Watch(Device& device, std::function<void()> rescue)
    : device_(device), rescue_(std::move(rescue)) {
  auto& watcher = immortal<Thread>();
  const std::scoped_lock lock(watcher.mutex);
  if (!watcher.thread.joinable()) {
    watcher.thread = std::jthread([&watcher](const std::stop_token& stop) { watcher.run(stop); });
  }
  watcher.watches[&device].insert(this);
}

Watch::~Watch() {
  auto& watcher = immortal<Thread>();
  std::jthread ended;  // joined after the lock is gone
  const std::scoped_lock lock(watcher.mutex);
  const auto found = watcher.watches.find(&device_);
  found->second.erase(this);
  if (found->second.empty()) watcher.watches.erase(found);
  if (watcher.watches.empty()) ended = std::move(watcher.thread);
}

}  // namespace gpb::cuda
