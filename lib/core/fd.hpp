// File descriptors on their way into and out of drivers.
#pragma once

#include <gpubaton/gpubaton.h>

#include <functional>
#include <optional>
#include <utility>

namespace gpb {

class Fd {
 public:
  explicit Fd(int fd = -1) : fd_(fd) {}
  Fd(Fd&& other) noexcept : fd_(other.release()) {}
  Fd& operator=(Fd&& other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~Fd();

  /// A duplicate of a caller's descriptor, once it is seen to be of a kind that a GPU exports.
  static Fd duplicate(const gpb_os_handle& handle);
  Fd duplicate() const;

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

}  // namespace gpb
