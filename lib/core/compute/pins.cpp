#include "core/compute/pins.hpp"

#include <array>
#include <map>
#include <mutex>

#include "core/base/error.hpp"
#include "core/base/waiting.hpp"

namespace gpb {
namespace {

struct Registration {
  std::span<std::byte> range;
  bool read_only;
  Pinner* pinner;
  uint64_t pins;
};

/// A registration is valid on every CUDA device, so they share one table.
struct Tables {
  waiting::Mutex mutex;
  std::array<std::map<std::byte*, Registration>, 2> by_is_host;
};

std::byte* end_of(std::span<std::byte> range) { return range.data() + range.size(); }

void require_within(std::span<std::byte> range, std::span<std::byte> pinned, const char* whose) {
  if (range.data() >= pinned.data() && end_of(range) <= end_of(pinned)) return;
  throw Error(GPB_ERROR_HELD,
              text("the ", range.size(), " bytes at ", range.data(), " overlap the ", pinned.size(),
                   " bytes at ", pinned.data(), ", which ", whose, " has pinned"),
              "pin the whole range first, and then its parts");
}

}  // namespace

Pin::Pin(Device& device, std::span<std::byte> range, bool read_only) : on_host_(device.is_host()) {
  auto& tables = immortal<Tables>();
  const std::scoped_lock lock(tables.mutex);
  auto& table = tables.by_is_host.at(on_host_);
  if (auto after = table.lower_bound(end_of(range)); after != table.begin()) {
    if (Registration& last = std::prev(after)->second; end_of(last.range) > range.data()) {
      require_within(range, last.range, "gpubaton");
      if (last.read_only && !read_only) {
        throw Error(GPB_ERROR_HELD, "the range is pinned read-only, and cannot be made writable",
                    "pin it writable first");
      }
      ++last.pins;
      registered_ = last.range.data();
      return;
    }
  }

  Pinner& pinner = device.pinner();
  for (std::byte* address : {range.data(), end_of(range) - 1}) {
    if (const auto theirs = pinner.pinned_around(address)) {
      require_within(range, *theirs, "another allocator");
      return;
    }
  }
  const auto entry =
      table.try_emplace(range.data(), Registration{range, read_only, &pinner, 1}).first;
  try {
    pinner.pin(range, read_only);
  } catch (...) {
    table.erase(entry);
    throw;
  }
  registered_ = range.data();
}

Pin::~Pin() {
  if (registered_ == nullptr) return;
  auto& tables = immortal<Tables>();
  const std::scoped_lock lock(tables.mutex);
  auto& table = tables.by_is_host[on_host_];
  const auto entry = table.find(registered_);
  if (--entry->second.pins != 0) return;
  entry->second.pinner->unpin(registered_);
  table.erase(entry);
}

}  // namespace gpb
