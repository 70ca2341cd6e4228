#include "routes/imported_memory.hpp"

#include "routes/pairing.hpp"
#include "vulkan/allocation.hpp"

namespace gpb::routes {
namespace {

class ImportedBuffer final : public Buffer {
 public:
  ImportedBuffer(std::shared_ptr<Link> link, const Layout& layout, Memory memory)
      : Buffer(std::move(link), layout, State::kFree) {
    storage_ = std::move(memory);
  }

  bool held = false;
};

Memory import_into_vulkan(const Fd& fd, const gpb_external_memory_desc& desc) {
  const auto context = vulkan::Context::utility(Uuid::from(desc.device_uuid));
  const vulkan::Gpu& gpu = context->gpu();
  if (const Uuid driver = Uuid::from(desc.driver_uuid);
      driver.known() && driver != gpu.driver_uuid) {
    throw Error(GPB_ERROR_DEVICE_MISMATCH,
                text("the memory is from another driver than that of ", gpu.name));
  }
  if (!context->memory_fd()) {
    throw Error(GPB_ERROR_UNSUPPORTED, text(gpu.name, " lacks VK_KHR_external_memory_fd"));
  }
  try {
    return std::make_shared<vulkan::Allocation>(
               context, vulkan::Allocation::Request{.requirements = {.size = desc.size,
                                                                     .memoryTypeBits = ~0U},
                                                    .host_visible = true,
                                                    .dedicated{},
                                                    .import = &fd})
        ->mapping();
  } catch (const vk::SystemError& error) {
    throw Error(GPB_ERROR_INVALID_OS_HANDLE,
                text("the descriptor is not ", desc.size, " bytes of host-visible GPU memory of ",
                     gpu.name, ": ", error.what()),
                "export it as an opaque fd on the same GPU, and give the allocation's own size",
                {"Vulkan", error.code().value()});
  }
}

}  // namespace

std::shared_ptr<ImportedMemory> ImportedMemory::import(Device* device,
                                                       const gpb_external_memory_desc& desc,
                                                       Semaphores semaphores) {
  if (desc.size == 0) throw Error(GPB_ERROR_INVALID_ARGUMENT, "the memory has size 0");
  if (desc.size > kMaxBytes) {
    throw Error(GPB_ERROR_OUT_OF_RANGE, text("size ", desc.size, " overflows the limit of 2^48"));
  }
  if (!semaphores.acquire != !semaphores.release) {
    throw Error(GPB_ERROR_INVALID_ARGUMENT, "give both semaphores, or neither");
  }
  const Fd fd = Fd::duplicate(desc.handle);
  const Uuid uuid = Uuid::from(desc.device_uuid);
  Device& target = Request{.device = device}.device_for(uuid);
  if (!target.is_host() && uuid.known() && uuid != target.uuid()) {
    throw Error(GPB_ERROR_DEVICE_MISMATCH,
                text("the memory is on GPU ", uuid.hex(), ", which is not ", target.label()));
  }
  for (const Semaphore* semaphore : {semaphores.acquire.get(), semaphores.release.get()}) {
    if (semaphore != nullptr && &semaphore->device() != &target) {
      throw Error(
          GPB_ERROR_DEVICE_MISMATCH,
          text("a semaphore belongs to ", semaphore->device().label(), ", not ", target.label()));
    }
  }
  Memory memory = target.is_host() ? import_into_vulkan(fd, desc)
                                   : std::make_shared<cuda::ExternalMemory>(
                                         cuda::as_cuda(target), fd, desc.size,
                                         (desc.flags & GPB_MEMORY_DEDICATED) != 0)
                                         ->map();
  return std::make_shared<ImportedMemory>(target, std::move(memory), desc.size,
                                          std::move(semaphores));
}

ImportedMemory::ImportedMemory(Device& device, Memory memory, uint64_t size, Semaphores semaphores)
    : Link(device.is_host() ? GPB_ROUTE_HOST : GPB_ROUTE_SHARED, device),
      memory_(std::move(memory)),
      size_(size),
      semaphores_(std::move(semaphores)),
      hub_(semaphores_.acquire ? device.create_stream() : nullptr) {
  if (semaphores_.acquire || device.is_host()) return;
  // Where there is no Vulkan, the exporter is not Vulkan either.
  attempt([&] { host_writes_ = std::make_unique<HostWrites>(cuda::as_cuda(device)); });
}

std::shared_ptr<Buffer> ImportedMemory::map(const Layout& layout, uint64_t offset) {
  layout.check_within(offset, size_, "the external memory");
  return std::make_shared<ImportedBuffer>(shared_from_this(), layout,
                                          Memory(memory_, memory_.get() + offset));
}

void ImportedMemory::set_held(Group group, bool held) {
  for (Resource* resource : group) {
    if (std::exchange(static_cast<ImportedBuffer*>(resource)->held, held) == held) continue;
    held ? ++buffers_held_ : --buffers_held_;
  }
}

void ImportedMemory::acquire(Group group, Stream stream) {
  if (host_writes_) host_writes_->expose(stream);
  if (!semaphores_.acquire) return;
  const std::scoped_lock lock(mutex_);
  if (!in_turn_) {
    const bool one_timeline = semaphores_.acquire == semaphores_.release;
    semaphores_.acquire->wait(one_timeline ? (2 * turn_) + 1 : turn_ + 1, hub_.get());
    ++turn_;
    in_turn_ = true;
  }
  device().order(hub_.get(), stream);
  set_held(group, true);
}

void ImportedMemory::release(Group group, Stream stream) {
  if (!semaphores_.acquire) {
    device().synchronize(stream);
    return;
  }
  const std::scoped_lock lock(mutex_);
  device().order(stream, hub_.get());
  device().keep_until_done(memory_, hub_.get());
  set_held(group, false);
  if (buffers_held_ != 0 || !in_turn_) return;
  const bool one_timeline = semaphores_.acquire == semaphores_.release;
  semaphores_.release->signal(one_timeline ? 2 * turn_ : turn_, hub_.get());
  in_turn_ = false;
}

// The wait cannot be taken back, so the turn stays open for the next acquire to use.
void ImportedMemory::abandon(Group group, Stream /*stream*/) {
  const std::scoped_lock lock(mutex_);
  set_held(group, false);
}

void ImportedMemory::wait_unmarked(const Deadline& deadline) {
  if (hub_ && !deadline.poll([&] { return device().idle(hub_.get()); })) {
    throw Error(GPB_ERROR_TIMEOUT, "timed out waiting for the turn on imported memory",
                "check that the exporter has signalled");
  }
}

}  // namespace gpb::routes
