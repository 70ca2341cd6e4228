#include "routes/select/pairing.hpp"

#include <cstdio>
#include <mutex>
#include <set>

#include "cuda/device.hpp"
#include "host/device.hpp"
#include "routes/select/remedies.hpp"

namespace gpb::routes {
namespace {

struct Warned {
  std::mutex mutex;
  std::set<std::string> warnings;
};

}  // namespace

Device& open_device(int32_t index) {
  if (index >= 0) return cuda::Device::get(index);
  if (index != GPB_DEVICE_HOST && index != GPB_DEVICE_DEFAULT) {
    throw Error(GPB_ERROR_INVALID_ARGUMENT, text(index, " is not a device index"));
  }
  if (index == GPB_DEVICE_HOST || cuda::Device::count() == 0) return host::device();
  return cuda::Device::current();
}

Device& Request::wanted_device() const {
  if (device != nullptr) return *device;
  if (route == GPB_ROUTE_HOST) return host::device();
  if (route != GPB_ROUTE_AUTO) return cuda::Device::current();
  return open_device(GPB_DEVICE_DEFAULT);
}

Device& Request::device_for(const Uuid& uuid) const {
  Device* same = device == nullptr && route != GPB_ROUTE_HOST ? cuda::Device::find(uuid) : nullptr;
  return same != nullptr ? *same : wanted_device();
}

Pairing pair(const Request& request, Device& device, const Offer& offer) {
  const gpb_route asked = request.route;
  if (asked != GPB_ROUTE_AUTO && (asked == GPB_ROUTE_HOST) != device.is_host()) {
    throw Error(GPB_ERROR_INVALID_ARGUMENT,
                text(device.label(), " has no ", gpb_route_name(asked), " route"));
  }
  if (device.is_host() && asked == GPB_ROUTE_AUTO && request.device == nullptr)
    log::write(GPB_LOG_DEBUG, "there is no CUDA device, so graphics gets the host route");
  if (device.is_host()) return {&device, GPB_ROUTE_HOST, {}};
  if (asked == GPB_ROUTE_STAGED) return {&device, asked, {}};

  const auto obstacle_to = [&](gpb_route route) -> std::optional<Error> {
    if (offer.uuid != device.uuid()) return different_gpus(device, offer);
    return route == GPB_ROUTE_REGISTERED ? offer.no_registered : offer.no_shared;
  };
  const gpb_route best = asked == GPB_ROUTE_AUTO ? gpb_route{GPB_ROUTE_SHARED} : asked;
  const std::optional<Error> obstacle = obstacle_to(best);
  if (!obstacle) return {&device, best, {}};
  if (asked != GPB_ROUTE_AUTO) throw Error(*obstacle);
  log::write(GPB_LOG_DEBUG, text("there is no shared route, because ", obstacle->what()).c_str());
  if (!obstacle_to(GPB_ROUTE_REGISTERED)) return {&device, GPB_ROUTE_REGISTERED, {}};
  if (request.strict) throw Error(GPB_ERROR_DEVICE_MISMATCH, obstacle->what(), obstacle->remedy());
  return {&device, GPB_ROUTE_STAGED,
          text("every turn is copied through the host, because ", obstacle->what(), "; ",
               obstacle->remedy())};
}

void warn_once(const Request& request, const Pairing& pairing) {
  if (request.quiet || pairing.warning.empty()) return;
  auto& warned = immortal<Warned>();
  const std::scoped_lock lock(warned.mutex);
  if (warned.warnings.insert(pairing.warning).second) {
    static_cast<void>(std::fprintf(stderr, "gpubaton: %s\n", pairing.warning.c_str()));
  }
}

}  // namespace gpb::routes
