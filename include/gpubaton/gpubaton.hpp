/** @file
 * For C++17: exceptions, handles that close themselves, and turns that end with their scope. All
 * else is the C functions, which take these handles as they are. It adds nothing to the ABI.
 */
#ifndef GPUBATON_GPUBATON_HPP
#define GPUBATON_GPUBATON_HPP

#include <gpubaton/gpubaton.h>

#include <stdexcept>
#include <utility>
#include <vector>

/** The C++ conveniences. */
namespace gpubaton {

/** A failing status. `what()` is gpb_error_message(). */
class Error : public std::runtime_error {
 public:
  /** Of this thread's last failure. */
  explicit Error(gpb_status status) : std::runtime_error(gpb_error_message()), status_(status) {}
  /** What the call returned. */
  gpb_status status() const noexcept { return status_; }

 private:
  gpb_status status_;
};

/** Throws Error unless `status` is GPB_OK. */
inline void check(gpb_status status) {
  if (status != GPB_OK) throw Error(status);
}

/** One reference to a handle, such as a `Handle<gpb_buffer>`. A copy is another. */
template <class Raw>
class Handle {
 public:
  Handle() = default;
  /** Takes over a reference. */
  explicit Handle(Raw raw) noexcept : raw_(raw) {}
  /** Adds a reference. */
  Handle(const Handle& other) : raw_(other.raw_) {
    if (raw_ != nullptr) check(gpb_retain(raw_));
  }
  /** Leaves `other` empty. */
  Handle(Handle&& other) noexcept : raw_(other.detach()) {}
  /** Drops the reference that it had. */
  Handle& operator=(Handle other) noexcept {
    std::swap(raw_, other.raw_);
    return *this;
  }
  ~Handle() { gpb_close(raw_); }

  /** For the C functions. */
  // NOLINTNEXTLINE(misc-explicit-constructor): it is passed to the C functions as it is
  operator Raw() const noexcept { return raw_; }
  /** Gives up the reference without dropping it. */
  Raw detach() noexcept { return std::exchange(raw_, nullptr); }
  /** Drops the reference, and gives the place for a C function to put a new one. */
  Raw* out() noexcept {
    gpb_close(detach());
    return &raw_;
  }

 private:
  Raw raw_ = nullptr;
};

/** A turn that ends with its scope. Call finish() to hear of a failure, which a destructor cannot
 * report. The objects must stay open until then. */
class Turn {
 public:
  /** Compute's turn, as gpb_acquire() begins it. */
  [[nodiscard]] static Turn acquire(std::vector<gpb_object> objects, gpb_stream stream = nullptr) {
    check(gpb_acquire(objects.data(), static_cast<uint32_t>(objects.size()), stream));
    return {nullptr, std::move(objects)};
  }
  /** Graphics' turn, as gpb_begin() begins it. */
  [[nodiscard]] static Turn use(gpb_graphics graphics, std::vector<gpb_object> objects) {
    check(gpb_begin(graphics, objects.data(), static_cast<uint32_t>(objects.size())));
    return {graphics, std::move(objects)};
  }

  /** Leaves `other` with nothing to end. */
  Turn(Turn&& other) noexcept : graphics_(other.graphics_), objects_(std::move(other.objects_)) {}
  Turn& operator=(Turn&&) = delete;
  ~Turn() { end(); }

  /** Ends the turn now. If that throws, the turn is still open. */
  void finish() {
    check(end());
    objects_.clear();
  }

 private:
  Turn(gpb_graphics graphics, std::vector<gpb_object> objects) noexcept
      : graphics_(graphics), objects_(std::move(objects)) {}

  gpb_status end() const noexcept {
    const auto count = static_cast<uint32_t>(objects_.size());
    if (count == 0) return GPB_OK;
    return graphics_ != nullptr ? gpb_end(graphics_, objects_.data(), count)
                                : gpb_release(objects_.data(), count);
  }

  gpb_graphics graphics_;
  std::vector<gpb_object> objects_;
};

}  // namespace gpubaton

#endif
