// A descriptor that stands for this process, so that a forked child must not keep it open.
#pragma once

#include "core/base/object.hpp"
#include "core/os/handle.hpp"

namespace gpb::os {

class UninheritedHandle : Immovable {
 public:
  UninheritedHandle() = default;
  ~UninheritedHandle();

  /// Keeps what `make` gives. No fork comes between the two.
  void open(const std::function<Handle()>& make);

  bool valid() const { return handle_.valid(); }
  int get() const { return handle_.get(); }

 private:
  Handle handle_;
};

}  // namespace gpb::os
