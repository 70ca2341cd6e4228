// What gpb_doctor found, and the two ways of writing it down.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/base/error.hpp"
#include "core/base/uuid.hpp"

namespace gpb {

struct Report {
  struct Identity {
    std::string name;
    std::string driver;
    Uuid uuid;
  };
  struct Trial {
    gpb_route route;
    std::optional<Error> failure;
  };
  struct Graphics {
    /// "GL" or "Vulkan", and where it was found.
    std::string api;
    std::string source;
    Identity identity;
    /// The route that it gets with each CUDA device.
    std::vector<gpb_route> pairs{};
    int32_t default_device = GPB_DEVICE_HOST;
    gpb_route default_route = GPB_ROUTE_AUTO;
    /// With the default device, and the host.
    std::vector<Trial> trials{};
    /// Why the default device gets less than the best route.
    std::string warning{};
  };
  struct Problem {
    std::string api;
    Error error;
  };

  std::vector<Identity> cuda;
  /// By index, for those on which one was tried. If not, `problems` has the cause.
  std::map<size_t, bool> kernels_work;
  std::vector<Graphics> graphics;
  std::vector<Problem> problems;

  /// Bit `route` is set if that route worked somewhere.
  uint32_t working_routes() const;
  std::string as_text() const;
  std::string as_json() const;
};

}  // namespace gpb
