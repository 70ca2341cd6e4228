// A GL object that is registered with CUDA. Everything here needs its GL context current.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "cuda/level.hpp"

namespace gpb::cuda {

class Registration : Immovable {
 public:
  Registration(Device& device, unsigned buffer_name);
  /// `target` is the GL target of a texture or renderbuffer.
  Registration(Device& device, unsigned image_name, unsigned target);
  ~Registration();

  /// Each is one driver call, and passes over those that are already as it would leave them.
  static void map(std::span<Registration* const> registrations, Stream stream);
  static void unmap(std::span<Registration* const> registrations, Stream stream);

  /// Where a buffer lies during the present mapping.
  std::span<std::byte> bytes() const;
  /// A level of an image, during the present mapping.
  const Level& level(const ImageShape& shape, uint32_t index);

 private:
  static void set_mapped(std::span<Registration* const> registrations, bool mapped, Stream stream);

  Device& device_;
  CUgraphicsResource handle_ = nullptr;
  bool mapped_ = false;
  /// Their arrays have always stayed the same between mappings, but CUDA does not promise it.
  std::vector<std::unique_ptr<Level>> levels_;
};

}  // namespace gpb::cuda
