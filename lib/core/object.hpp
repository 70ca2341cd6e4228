// The base of everything that has a handle.
#pragma once

#include <gpubaton/gpubaton.h>

#include <memory>

namespace gpb {

/// A base for types that own driver objects, and so are neither copied nor moved.
class Immovable {
 public:
  Immovable(const Immovable&) = delete;
  Immovable& operator=(const Immovable&) = delete;

 protected:
  Immovable() = default;
  ~Immovable() = default;
};

class Device;
class Linear;
class Resource;

class Object : Immovable {
 public:
  virtual ~Object() = default;

  /// What messages call it, with its article.
  virtual const char* noun() const = 0;
  virtual gpb_kind kind() const = 0;

  /// The casts of the hot paths, where dynamic_cast would compare type names.
  virtual Device* as_device() { return nullptr; }
  virtual Linear* as_linear() { return nullptr; }
  virtual Resource* as_resource() { return nullptr; }

  /// Runs when the handle's last reference goes. Children may keep the object alive beyond it.
  virtual void on_close() noexcept {}
};

/// State that is never destroyed, so that destructors which run at exit can still use it.
template <class State>
State& immortal() {
  static auto* const state = new State;
  return *state;
}

}  // namespace gpb
