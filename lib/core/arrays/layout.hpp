// Element types and dense shapes, and the checks that keep their arithmetic from overflowing.
#pragma once

#include <gpubaton/gpubaton.h>

#include <algorithm>
#include <cstdint>
#include <span>
#include <string>

namespace gpb {

/// No size or offset exceeds this, so a sum of a few of them cannot overflow.
inline constexpr uint64_t kMaxBytes = uint64_t{1} << 48;

/// The values are DLPack's type codes.
enum class NumberKind : uint8_t {
  kInt = 0,
  kUint = 1,
  kFloat = 2,
  kBfloat = 4,
  kComplex = 5,
  kBool = 6
};

struct DtypeInfo {
  const char* name;
  NumberKind kind;
  uint8_t size;
};

/// Every type, in the order of gpb_dtype.
std::span<const DtypeInfo> dtypes();
const DtypeInfo& dtype_info(gpb_dtype dtype);

/// A gpb_layout that is known to be valid.
class Layout {
 public:
  explicit Layout(const gpb_layout& layout);
  static Layout of_bytes(uint64_t bytes) {
    return Layout(gpb_layout{GPB_UINT8, 1, {static_cast<int64_t>(bytes)}});
  }

  const gpb_layout& c() const { return layout_; }
  const DtypeInfo& type() const { return dtypes()[layout_.dtype]; }
  std::span<const int64_t> shape() const { return {layout_.shape, layout_.rank}; }
  uint64_t bytes() const { return bytes_; }
  bool empty() const { return bytes_ == 0; }
  /// What to allocate for it: no driver gives 0 bytes.
  uint64_t room() const { return std::max<uint64_t>(bytes_, 1); }

  /// Refuses unless it fits at `offset` in `container`, which has `size` bytes.
  void check_within(uint64_t offset, uint64_t size, const std::string& container) const;
  /// Refuses a caller's pointer that is NULL, misaligned or too near the end of the address space.
  void check_address(const void* start) const;

 private:
  gpb_layout layout_{};
  uint64_t bytes_ = 0;
};

/// Such as "(4, 3) float32".
std::string describe(std::span<const int64_t> shape, gpb_dtype dtype);
inline std::string describe(const Layout& layout) {
  return describe(layout.shape(), layout.c().dtype);
}

}  // namespace gpb
