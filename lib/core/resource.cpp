#include "core/resource.hpp"

#include "core/error.hpp"
#include "core/turns.hpp"

namespace gpb {
namespace {

[[noreturn]] void refuse_transfer() {
  throw Error(GPB_ERROR_UNSUPPORTED, "imported memory has no graphics side to transfer through",
              "use the exporter's own API");
}

}  // namespace

void Resource::download(void* /*destination*/) { refuse_transfer(); }

void Resource::upload(const void* /*source*/) { refuse_transfer(); }

void Resource::on_close() noexcept { turns::close(*this); }

void set_marks(Group group, const Mark& mark, uint64_t signaller) {
  for (Resource* resource : group) {
    resource->mark = mark;
    resource->mark_seen_by = signaller;
  }
}

}  // namespace gpb
