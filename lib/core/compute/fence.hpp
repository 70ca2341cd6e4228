// A point in the work of a stream.
#pragma once

#include <gpubaton/gpubaton.h>

#include "core/base/deadline.hpp"
#include "core/base/error.hpp"
#include "core/base/object.hpp"

namespace gpb {

class Fence : Immovable {
 public:
  virtual ~Fence() = default;
  virtual bool done() = 0;
  /// Makes `stream` wait for it.
  virtual void precede(gpb_stream stream) = 0;

  /// Whether it is on the stream of `other`, and later.
  bool follows(const Fence& other) const {
    return stream_id_ == other.stream_id_ && number_ > other.number_;
  }

  void wait(const Deadline& deadline = Deadline()) {
    if (!deadline.poll([this] { return done(); })) {
      throw Error(GPB_ERROR_TIMEOUT, "timed out waiting for a stream");
    }
  }

 protected:
  uint64_t stream_id_ = 0;
  uint64_t number_ = 0;
};

}  // namespace gpb
