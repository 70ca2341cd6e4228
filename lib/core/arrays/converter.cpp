#include "core/arrays/converter.hpp"

namespace gpb {
namespace {

int innermost(const ElementPlan& plan) { return plan.rank > 1 ? plan.rank - 1 : 0; }

/// Calls `row` with the offsets of the start of each innermost run.
template <class Row>
void for_each_row(const ElementPlan& plan, Row row) {
  for (int64_t first = 0; first < plan.count; first += plan.shape[innermost(plan)]) {
    row(offsets_of(plan, first));
  }
}

class CpuConverter final : public Converter {
 public:
  void run(const ElementPlan& plan, gpb_stream /*stream*/) override {
    const Conversion how = plan.how;
    const int64_t length = plan.shape[innermost(plan)];
    const int64_t from_step = plan.from_strides[innermost(plan)];
    const int64_t to_step = plan.to_strides[innermost(plan)];
    const bool plain =
        how.method == Conversion::kBits && from_step == how.from_size && to_step == how.to_size;
    for_each_row(plan, [&](Offsets at) {
      const char* from = plan.from + at.from;
      char* to = plan.to + at.to;
      if (plain) std::memcpy(to, from, length * to_step);
      for (int64_t i = 0; !plain && i < length; ++i) {
        move_element(from + (i * from_step), to + (i * to_step), how);
      }
    });
  }

  void run(const PixelPlan& given, std::byte* packed, gpb_stream /*stream*/) override {
    const PixelPlan plan = given;  // a copy that the stores below cannot alias
    const bool plain = rows_match(plan);
    const uint64_t row_bytes = packed_bytes(plan) / plan.extent[1] / plan.extent[2];
    std::byte* row = packed;
    for (int64_t z = 0; z < plan.extent[2]; ++z) {
      for (int64_t y = 0; y < plan.extent[1]; ++y, row += row_bytes) {
        if (plain && plan.writes_image) std::memcpy(row, pixel_at(plan, 0, y, z), row_bytes);
        if (plain && !plan.writes_image) std::memcpy(pixel_at(plan, 0, y, z), row, row_bytes);
        for (int64_t x = 0; !plain && x < plan.extent[0]; ++x) {
          move_packed(plan, reinterpret_cast<char*>(packed), x, y, z);
        }
      }
    }
  }

  void reduce(const Columns& columns, std::span<Bounds> bounds, Stream /*stream*/) override {
    const ElementPlan& plan = columns.plan;
    int64_t column = 0;
    for (Bounds& found : bounds) {
      found = kNoBounds;
      for_each_row(plan, [&](Offsets at) {
        for (int64_t i = 0; i < plan.shape[innermost(plan)]; ++i) {
          include(found, columns, column + at.from + (i * plan.from_strides[innermost(plan)]));
        }
      });
      column += columns.stride;
    }
  }
};

}  // namespace

Converter& cpu_converter() { return immortal<CpuConverter>(); }

bool rows_match(const PixelPlan& plan) {
  const int64_t size = stored_size(plan);
  for (uint32_t channel = 0; channel < plan.stored_channels; ++channel) {
    if (plan.array_channel[channel] < 0 ||
        plan.array_channel[channel] * plan.channel_stride != channel * size) {
      return false;
    }
  }
  return plan.how.method == Conversion::kBits &&
         (plan.extent[0] == 1 || plan.strides[0] == size * plan.stored_channels);
}

uint64_t texel_bytes(const PixelPlan& plan) {
  return uint64_t{plan.stored_channels} * stored_size(plan);
}

uint64_t packed_bytes(const PixelPlan& plan) {
  return texel_bytes(plan) * plan.extent[0] * plan.extent[1] * plan.extent[2];
}

}  // namespace gpb
