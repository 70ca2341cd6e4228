#include "core/arrays/conversion.hpp"
#include <limits>

#include "core/base/error.hpp"

namespace gpb {
namespace {

using enum NumberKind;

bool is_real(const DtypeInfo& type) { return type.kind == kFloat || type.kind == kBfloat; }

bool fits_float(const DtypeInfo& type) { return type.size <= (is_real(type) ? 4 : 2); }

/// Whether scaling in single precision is off by no more than its rounding at 1.
bool float_can_scale(double low, double scale) {
  constexpr double kMost = 1e30;
  return std::abs(low) < kMost && std::abs(scale) < kMost && std::abs(scale) > 1 / kMost &&
         std::abs((static_cast<float>(low) - low) * scale) <= std::numeric_limits<float>::epsilon();
}

uint64_t highest(const DtypeInfo& type) {
  if (type.kind == kBool) return 1;
  return UINT64_MAX >> (64 - (8 * type.size) + (type.kind == kInt ? 1 : 0));
}

int64_t lowest(const DtypeInfo& type) {
  return type.kind == kInt ? -static_cast<int64_t>(highest(type)) - 1 : 0;
}

/// What could go wrong unnoticed, or null.
const char* hazard(const Numbers& from, const Numbers& to) {
  const DtypeInfo& source = dtype_info(from.dtype);
  const DtypeInfo& target = dtype_info(to.dtype);
  if (source.kind == kBool) return nullptr;
  if (is_real(source)) return is_real(target) || to.normalized ? nullptr : "would lose fractions";
  if (is_real(target)) return to.of_image ? "is ambiguous: its scale is not known" : nullptr;
  if (from.normalized || to.normalized) return "is ambiguous: their scales differ";
  const bool fits = lowest(source) >= lowest(target) && highest(source) <= highest(target);
  return fits ? nullptr : "could clip";
}

}  // namespace

std::string Numbers::name() const {
  return text(normalized ? "normalised " : "", dtype_info(dtype).name);
}

Conversion choose_conversion(const Numbers& from, const Numbers& to, bool cast) {
  const DtypeInfo& source = dtype_info(from.dtype);
  const DtypeInfo& target = dtype_info(to.dtype);
  Conversion how{Conversion::kBits,
                 static_cast<uint8_t>(from.dtype),
                 static_cast<uint8_t>(to.dtype),
                 source.size,
                 target.size,
                 1,
                 1,
                 0,
                 0};
  if (from.dtype == to.dtype) return how;
  const auto refuse = [&](const char* why, const char* remedy) {
    throw Error(GPB_ERROR_INVALID_ARGUMENT,
                text("converting ", from.name(), " to ", to.name(), " ", why), remedy);
  };
  if (source.kind == kComplex || target.kind == kComplex) refuse("is not supported", "");
  if (const char* why = hazard(from, to); why != nullptr && !cast) {
    refuse(why, "convert the array, or ask for a cast, which goes by value and saturates");
  }

  how.lowest = lowest(target);
  how.highest = highest(target);
  if (from.normalized && is_real(target)) how.from_one = static_cast<float>(highest(source));
  if (to.normalized && (is_real(source) || source.kind == kBool)) {
    how.to_one = static_cast<float>(how.highest);
    if (target.kind == kInt) how.lowest += 1;
  }
  if (is_real(source) || is_real(target) || how.to_one != 1 || target.kind == kBool) {
    how.method =
        fits_float(source) && fits_float(target) ? Conversion::kFloat : Conversion::kDouble;
  } else {
    how.method = Conversion::kInteger;
  }
  return how;
}

Conversion choose_scaling(gpb_dtype from, const Numbers& to, double low, double high) {
  if (dtype_info(from).kind == kComplex || !(to.normalized || is_real(dtype_info(to.dtype)))) {
    throw Error(GPB_ERROR_INVALID_ARGUMENT,
                text("cannot scale ", dtype_info(from).name, " into ", to.name()),
                "scale real numbers into a normalised or floating-point image");
  }
  const double scale = 1 / (high - low);
  if (!std::isfinite(scale) || scale == 0) {
    throw Error(GPB_ERROR_OUT_OF_RANGE,
                text("the limits ", low, " and ", high, " give no finite scale"));
  }
  Conversion how = choose_conversion({GPB_FLOAT64}, to, false);
  how.method = Conversion::kDouble;
  how.from = static_cast<uint8_t>(from);
  how.from_size = dtype_info(from).size;
  how.wide_offset = low;
  how.wide_scale = scale;
  if (fits_float(dtype_info(from)) && float_can_scale(low, scale)) {
    how.method = Conversion::kFloat;
    how.offset = static_cast<float>(low);
    how.scale = static_cast<float>(scale);
  }
  return how;
}

uint64_t one_in(const Numbers& numbers) {
  return convert(1, choose_conversion({GPB_BOOL}, numbers, false));
}

namespace {

/// An element that is larger than `word` moves as several of those.
ElementPlan plan_words(const Array& from, const Array& to, bool cast, uint8_t word) {
  ElementPlan plan{};
  plan.from = from.data;
  plan.to = to.data;
  plan.count = 1;
  plan.how = choose_conversion({from.layout.c().dtype}, {to.layout.c().dtype}, cast);
  const auto add_axis = [&](int64_t length, int64_t from_stride, int64_t to_stride) {
    if (length == 1) return;
    plan.count *= length;
    if (const int last = plan.rank - 1; last >= 0 &&
                                        plan.from_strides[last] == from_stride * length &&
                                        plan.to_strides[last] == to_stride * length) {
      length *= plan.shape[--plan.rank];
    }
    plan.shape[plan.rank] = length;
    plan.from_strides[plan.rank] = from_stride;
    plan.to_strides[plan.rank++] = to_stride;
  };
  for (size_t axis = 0; axis < from.layout.shape().size(); ++axis) {
    add_axis(from.layout.shape()[axis], from.strides.at(axis), to.strides.at(axis));
  }
  if (plan.how.from_size > word) {
    add_axis(plan.how.from_size / word, word, word);
    plan.how.from_size = plan.how.to_size = word;
  }
  if (plan.rank == 0) {
    plan.rank = 1;
    plan.shape[0] = 1;
    plan.from_strides[0] = plan.how.from_size;
    plan.to_strides[0] = plan.how.to_size;
  }
  return plan;
}

}  // namespace

ElementPlan plan_elements(const Array& from, const Array& to, bool cast) {
  return plan_words(from, to, cast, sizeof(uint64_t));
}

ElementPlan plan_bytes(const Array& from, const Array& to) {
  return plan_words(from, to, false, 1);
}

bool is_plain_copy(const ElementPlan& plan) {
  return plan.how.method == Conversion::kBits && plan.rank == 1 &&
         plan.from_strides[0] == plan.how.from_size && plan.to_strides[0] == plan.how.to_size;
}

}  // namespace gpb
