// A GL object that is registered with CUDA. Everything here needs its GL context current.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "cuda/interop/mip_surface.hpp"

namespace gpb::cuda {

class Registration final : public GlRegistration {
 public:
  Registration(Device& device, unsigned buffer_name);
  Registration(Device& device, unsigned image_name, unsigned target);
  ~Registration() override;

  static void set_mapped(Device& device, std::span<GlRegistration* const> registrations,
                         bool mapped, Stream stream);
  std::span<std::byte> bytes() const override;
  const Surface& level(const ImageShape& shape, uint32_t index) override;

 private:
  Device& device_;
  CUgraphicsResource handle_ = nullptr;
  bool mapped_ = false;
  /// Their arrays have always stayed the same between mappings, but CUDA does not promise it.
  std::vector<std::unique_ptr<MipSurface>> levels_;
};

}  // namespace gpb::cuda
