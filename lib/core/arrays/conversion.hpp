// Which conversions are allowed, and the plans for arrays of one shape.
#pragma once

#include <string>

#include "core/arrays/array.hpp"
#include "core/arrays/plans.hpp"

namespace gpb {

/// One side of a conversion.
struct Numbers {
  gpb_dtype dtype;
  /// Integer codes that stand for 0 to 1, or -1 to 1.
  bool normalized = false;
  /// In a picture, an integer may or may not be meant as such a code.
  bool of_image = false;

  std::string name() const;
};

/// Refuses, naming both sides, one that is ambiguous or could clip, unless `cast` says to go by
/// value.
Conversion choose_conversion(const Numbers& from, const Numbers& to, bool cast);

/// From any real type, such that `low` becomes 0 and `high` 1.
Conversion choose_scaling(gpb_dtype from, const Numbers& to, double low, double high);

/// The bits of 1 in `numbers`.
uint64_t one_in(const Numbers& numbers);

/// `to` has the shape of `from`. Axes that are contiguous on both sides become one.
ElementPlan plan_elements(const Array& from, const Array& to, bool cast);

/// Moves elements of one type byte by byte, so that neither side needs to be aligned.
ElementPlan plan_bytes(const Array& from, const Array& to);

/// Whether the plan is a plain copy of `count` elements.
bool is_plain_copy(const ElementPlan& plan);

}  // namespace gpb
