// A name that something is published under, once it is checked.
#pragma once

#include <string>
#include <string_view>

#include "core/base/error.hpp"

namespace gpb {

class Name {
 public:
  explicit Name(std::string_view given) : text_(given) {
    if (!has_valid_size(given)) {
      throw Error(GPB_ERROR_INVALID_ARGUMENT,
                  text("a name has 1 to ", GPB_MAX_NAME_SIZE, " bytes, not ", given.size()));
    }
    if (has_control_character(given)) {
      throw Error(GPB_ERROR_INVALID_ARGUMENT, "a name cannot have a control character");
    }
  }

  static bool is_valid(std::string_view given) {
    return has_valid_size(given) && !has_control_character(given);
  }

  const std::string& str() const { return text_; }
  std::string quoted() const { return '"' + text_ + '"'; }

 private:
  static bool has_valid_size(std::string_view given) {
    return !given.empty() && given.size() <= GPB_MAX_NAME_SIZE;
  }

  /// ASCII's, and U+0080 to U+009F in UTF-8.
  static bool has_control_character(std::string_view given) {
    uint8_t before = 0;
    for (const char letter : given) {
      const auto byte = static_cast<uint8_t>(letter);
      if (byte < 0x20 || byte == 0x7F || (before == 0xC2 && byte >= 0x80 && byte < 0xA0))
        return true;
      before = byte;
    }
    return false;
  }

  std::string text_;
};

}  // namespace gpb
