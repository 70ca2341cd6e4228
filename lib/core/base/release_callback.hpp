#pragma once

#include <gpubaton/gpubaton.h>

#include "core/base/object.hpp"

namespace gpb {

/// Calls the caller back when we are done with memory of theirs.
class ReleaseCallback : Immovable {
 public:
  ~ReleaseCallback() {
    if (release_ != nullptr) release_(user_);
  }
  void arm(gpb_callback release, void* user) {
    release_ = release;
    user_ = user;
  }

 private:
  gpb_callback release_ = nullptr;
  void* user_ = nullptr;
};

}  // namespace gpb
