// The system's handles, which here are file descriptors, on their way into and out of drivers.
#pragma once

#include <gpubaton/gpubaton.h>

#include <functional>
#include <optional>
#include <utility>

namespace gpb::os {

class Handle {
 public:
  explicit Handle(int fd = -1) : fd_(fd) {}
  Handle(Handle&& other) noexcept : fd_(other.release()) {}
  Handle& operator=(Handle&& other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~Handle();

  /// A duplicate of a caller's descriptor, once it is seen to be of a kind that a GPU exports.
  static Handle duplicate(const gpb_os_handle& handle);
  Handle duplicate() const;
  /// Takes over one that `into_os_handle` gave.
  static Handle adopt(const gpb_os_handle& handle) {
    return Handle(static_cast<int>(handle.value));
  }

  bool valid() const { return fd_ >= 0; }
  int get() const { return fd_; }
  int release() { return std::exchange(fd_, -1); }
  gpb_os_handle into_os_handle() && { return {GPB_OS_HANDLE_OPAQUE_FD, release()}; }

  /// Gives a duplicate to `import`, a driver call that takes it over and throws when it fails. Some
  /// drivers close it on failure and some do not; either way it ends up closed exactly once.
  void give(const std::function<void(int)>& import) const;

 private:
  int fd_;
};

/// The process's limit on open descriptors, if it has nearly reached that.
std::optional<uint64_t> descriptor_limit_if_near();

}  // namespace gpb::os
