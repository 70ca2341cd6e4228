// Failures travel as Error up to lib/api, which turns them into a status.
#pragma once

#include <gpubaton/gpubaton.h>

#include <cstdint>
#include <sstream>
#include <stdexcept>
#include <string>
#include <utility>

#include "core/base/log.hpp"

namespace gpb {

/// Joins anything that a stream can print.
template <class... Parts>
std::string text(const Parts&... parts) {
  std::ostringstream out;
  (out << ... << parts);
  return std::move(out).str();
}

/// Which driver refused, and with what code.
struct DriverCode {
  const char* driver = "";
  int64_t code = 0;
};

class Error : public std::runtime_error {
 public:
  Error(gpb_status status, const std::string& cause, std::string remedy = {}, DriverCode code = {})
      : std::runtime_error(cause), status_(status), remedy_(std::move(remedy)), code_(code) {}

  gpb_status status() const { return status_; }
  const std::string& remedy() const { return remedy_; }
  DriverCode code() const { return code_; }

 private:
  gpb_status status_;
  std::string remedy_;
  DriverCode code_;
};

/// The call has to wait, for instance for another process. Nothing has changed, and lib/api repeats
/// the call, so that no lock is held for long, and the wait can be interrupted.
struct Busy : std::exception {
  static constexpr uint64_t kPatienceNs = 10'000'000'000;

  explicit Busy(const char* for_what = "the other process to end its turn",
                const char* advice = "check that it has not been stopped")
      : awaited(for_what), remedy(advice) {}
  /// For work on the GPU, which may take any time.
  static Busy without_limit() { return Busy(nullptr); }

  const char* what() const noexcept override { return "it would have had to wait"; }
  Error timed_out() const {
    return {GPB_ERROR_TIMEOUT, text("timed out waiting for ", awaited), remedy};
  }

  const char* awaited;
  const char* remedy;
};

}  // namespace gpb
