#include "cuda/device.hpp"

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <iomanip>
#include <sstream>

namespace simulated::cuda {
namespace {

/// Plain data, so that it outlasts the thread's destructors.
thread_local struct {
  std::array<Device*, 32> devices;
  size_t depth;
} contexts;

std::deque<Device>& devices() { return lasting<std::deque<Device>>(); }

Device& device_at(int ordinal) {
  require(!devices().empty(), CUDA_ERROR_NOT_INITIALIZED);
  require(ordinal >= 0 && ordinal < std::ssize(devices()), CUDA_ERROR_INVALID_DEVICE);
  return devices()[ordinal];
}

/// As CUDA_VISIBLE_DEVICES has it, without the dashes.
std::string label_of(int gpu) {
  std::ostringstream label;
  label << "GPU" << std::hex << std::setfill('0');
  for (const int byte : uuid_of(gpu)) label << std::setw(2) << byte;
  return label.str();
}

bool show(std::string name) {
  std::erase(name, '-');
  for (int gpu = 0; gpu < gpu_count(); ++gpu) {
    if (name != std::to_string(gpu) && name != label_of(gpu)) continue;
    devices().push_back({gpu, static_cast<int>(devices().size())});
    return true;
  }
  return false;
}

void init(unsigned /*flags*/) {
  if (!devices().empty()) return;
  if (const char* mask = std::getenv("CUDA_VISIBLE_DEVICES")) {
    std::istringstream names(mask);
    for (std::string name; std::getline(names, name, ',') && show(name);) {
    }
  } else {
    for (int gpu = 0; gpu < gpu_count(); ++gpu) show(std::to_string(gpu));
  }
  require(!devices().empty(), CUDA_ERROR_NO_DEVICE);
}

void get_count(int* count) {
  require(!devices().empty(), CUDA_ERROR_NOT_INITIALIZED);
  *count = static_cast<int>(devices().size());
}

void get(CUdevice* handle, int ordinal) { *handle = device_at(ordinal).ordinal; }

void get_name(char* name, int room, CUdevice handle) {
  static_cast<void>(std::snprintf(name, room, "Simulated GPU %d", device_at(handle).gpu));
}

void get_uuid(CUuuid* uuid, CUdevice handle) {
  std::memcpy(uuid->bytes, uuid_of(device_at(handle).gpu).data(), sizeof uuid->bytes);
}

void get_attribute(int* value, CUdevice_attribute which, CUdevice handle) {
  device_at(handle);
  const std::map<CUdevice_attribute, Capability> capabilities{
      {CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED, Capability::kMemoryPools},
      {CU_DEVICE_ATTRIBUTE_HOST_REGISTER_SUPPORTED, Capability::kHostRegister},
      {CU_DEVICE_ATTRIBUTE_READ_ONLY_HOST_REGISTER_SUPPORTED, Capability::kReadOnlyRegister},
      {CU_DEVICE_ATTRIBUTE_TIMELINE_SEMAPHORE_INTEROP_SUPPORTED, Capability::kTimelineImport}};
  if (!capabilities.contains(which)) not_modelled("device attribute " + std::to_string(which));
  *value = lacks(capabilities.at(which)) ? 0 : 1;
}

void retain_primary(CUcontext* context, CUdevice handle) { *context = device_at(handle).context(); }

void get_current(CUcontext* context) {
  *context = contexts.depth != 0 ? contexts.devices.at(contexts.depth - 1)->context() : nullptr;
}

void push_current(CUcontext context) {
  require(context != nullptr, CUDA_ERROR_INVALID_CONTEXT);
  contexts.devices.at(contexts.depth++) = reinterpret_cast<Device*>(context);
}

void pop_current(CUcontext* context) {
  require(contexts.depth != 0, CUDA_ERROR_INVALID_CONTEXT);
  if (context != nullptr) get_current(context);
  --contexts.depth;
}

void set_current(CUcontext context) {
  if (contexts.depth != 0) --contexts.depth;
  if (context != nullptr) push_current(context);
}

void get_current_device(CUdevice* handle) {
  require(contexts.depth != 0, CUDA_ERROR_INVALID_CONTEXT);
  *handle = contexts.devices.at(contexts.depth - 1)->ordinal;
}

const Models models{
    MODEL(Init, 2000, init),
    MODEL(DeviceGetCount, 2000, get_count),
    MODEL(DeviceGet, 2000, get),
    MODEL(DeviceGetName, 2000, get_name),
    MODEL(DeviceGetUuid, 11040, get_uuid),
    MODEL(DeviceGetAttribute, 2000, get_attribute),
    MODEL(DevicePrimaryCtxRetain, 7000, retain_primary),
    MODEL(CtxGetCurrent, 4000, get_current),
    MODEL(CtxPushCurrent, 4000, push_current),
    MODEL(CtxPopCurrent, 4000, pop_current),
    MODEL(CtxSetCurrent, 4000, set_current),
    MODEL(CtxGetDevice, 2000, get_current_device),
};

}  // namespace

Device& current_device() {
  CUdevice handle = 0;
  get_current_device(&handle);
  devices()[handle].require_healthy();
  return devices()[handle];
}

}  // namespace simulated::cuda
