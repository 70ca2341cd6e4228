// Handing a message to whichever process of the same user asks for it by name.
#pragma once

#include <array>
#include <atomic>
#include <set>
#include <string>
#include <vector>

#include "core/base/name.hpp"
#include "core/base/object.hpp"
#include "core/os/handle.hpp"

namespace gpb::os {

struct Message {
  static constexpr size_t kMaxHandles = GPB_MAX_PARCEL_HANDLES;

  std::array<uint8_t, GPB_DESCRIPTION_SIZE> bytes{};
  std::vector<Handle> handles;
  /// False if what arrived was shorter or longer than this.
  bool is_whole = true;
};

/// Its names go when it does, apart from those that have moved to another.
class Publisher : Immovable {
 public:
  Publisher() = default;
  ~Publisher();

 private:
  friend class NameClaim;
  std::atomic<bool> has_published_ = false;
};

/// Keeps a name for this process while its message is being made. Until `publish`, those who ask
/// see no change.
class NameClaim : Immovable {
 public:
  /// GPB_ERROR_HELD if another process has the name.
  explicit NameClaim(Name name);
  ~NameClaim();

  /// From now on a thread of ours answers with `message`, in place of any earlier one.
  void publish(Publisher& publisher, Message message) const;

 private:
  Name name_;
};

/// Waits for the name to appear and for its answer, or gives GPB_ERROR_TIMEOUT.
Message ask_for(const Name& name, uint64_t timeout_ns);

/// This user's. No process is contacted.
std::set<std::string> published_names();

}  // namespace gpb::os
