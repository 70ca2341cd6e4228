#include "routes/doctor/doctor.hpp"

#include <cstdlib>
#include <future>
#include <numeric>

#include "core/compute/allocation.hpp"
#include "core/transfer/operation.hpp"
#include "core/transfer/transfer.hpp"
#include "core/turns/turns.hpp"
#include "cuda/device.hpp"
#include "routes/gl/graphics.hpp"
#include "routes/vulkan/graphics.hpp"
#include "vulkan/error.hpp"

namespace gpb::routes {
namespace {

using Open = std::function<std::shared_ptr<Graphics>(const Request&)>;

std::optional<Error> failure_of(const std::function<void()>& action) {
  try {
    action();
    return std::nullopt;
  } catch (const Error& error) {
    return error;
  } catch (const std::system_error& thrown) {
    return vulkan::translate(thrown).value_or(Error(GPB_ERROR_INTERNAL, thrown.what()));
  }
}

gpb_array words_at(void* data, int64_t count) {
  gpb_array array{};
  array.data = data;
  array.layout = {GPB_UINT32, 1, {count}};
  return array;
}

/// Compute writes and graphics reads, and then the reverse.
void write_and_read(Graphics& graphics) {
  std::array<uint32_t, 4096> written{};
  std::array<uint32_t, written.size()> seen{};
  const gpb_array from = words_at(written.data(), written.size());
  const std::shared_ptr<Buffer> buffer = graphics.create_buffer(Layout(from.layout), {});
  const auto in_graphics = [&](const std::function<void()>& move) {
    turns::copy_through_graphics(*buffer, sizeof seen, [] { return sizeof seen; }, move);
  };
  const Stream stream = graphics.device().inspect(nullptr);
  std::iota(written.begin(), written.end(), 1);
  transfer(buffer, from, {}, true, stream);
  in_graphics([&] { buffer->download(seen.data()); });
  if (seen != written) throw Error(GPB_ERROR_DRIVER, "graphics did not see what compute wrote");
  std::ranges::reverse(written);
  in_graphics([&] { buffer->upload(written.data()); });
  transfer(buffer, words_at(seen.data(), seen.size()), {}, false, stream);
  if (seen != written) throw Error(GPB_ERROR_DRIVER, "compute did not see what graphics wrote");
}

void examine_graphics(Report& report, Report::Graphics found, const Open& open) {
  const std::shared_ptr<Graphics> by_default = open({.quiet = true});
  found.default_device = by_default->device().index();
  found.default_route = by_default->pairing().route;
  for (const Report::Identity& device : report.cuda) {
    found.pairs.push_back(device.uuid == found.identity.uuid ? found.default_route
                                                             : gpb_route{GPB_ROUTE_STAGED});
  }
  for (const gpb_route route :
       {GPB_ROUTE_SHARED, GPB_ROUTE_REGISTERED, GPB_ROUTE_STAGED, GPB_ROUTE_HOST}) {
    const bool exists =
        route == GPB_ROUTE_HOST ||
        (!report.cuda.empty() && (route != GPB_ROUTE_REGISTERED || found.api == "GL"));
    if (!exists) continue;
    found.trials.push_back(
        {route, failure_of([&] { write_and_read(*open({.route = route, .quiet = true})); })});
  }
  report.graphics.push_back(std::move(found));
}

void examine_gl(Report& report, const std::shared_ptr<gl::Context>& context, std::string source) {
  const gl::Capabilities& gl = context->capabilities();
  examine_graphics(report,
                   {"GL", std::move(source), {gl.renderer, gl.version, gl.uuid}, {}, {}, {}, {}},
                   [&](const Request& request) { return GlGraphics::attach(context, request); });
}

class Examination {
 public:
  void step(const char* api, const std::function<void()>& action) {
    if (const auto failure = failure_of(action)) report.problems.push_back({api, *failure});
  }

  void cuda() {
    step("CUDA", [&] {
      int version = 0;
      GPB_CU(DriverGetVersion, &version);
      for (int index = 0; index < cuda::Device::count(); ++index) {
        const auto [name, uuid] = cuda::Device::identify(index);
        report.cuda.push_back(
            {name, text("for CUDA ", version / 1000, '.', version % 1000 / 10), uuid});
      }
      uint32_t word = 0;
      std::array<Bounds, 1> bounds{};
      Device& device = cuda::Device::current();
      min_max(device, words_at(&word, 1), false, bounds,
              device.inspect(nullptr));  // loads the kernels
    });
  }

  void egl() {
    const auto on = [&](void* device, const std::string& source) {
      step("GL", [&] {
        examine_gl(report, gl::Context::adopt(std::make_unique<gl::Headless>(device)), source);
      });
    };
    step("GL", [&] {
      const std::vector<void*> devices = gl::Headless::devices();
      // This one follows the PRIME variables, as a window would.
      if (std::getenv("DISPLAY") != nullptr || std::getenv("WAYLAND_DISPLAY") != nullptr)
        on(nullptr, "the display");
      for (size_t i = 0; i < devices.size(); ++i) on(devices[i], text("EGL device ", i));
    });
  }

  void vulkan() {
    std::vector<vulkan::Gpu> gpus;
    step("Vulkan", [&] { gpus = vulkan::Gpu::list(); });
    for (size_t i = 0; i < gpus.size(); ++i) {
      step("Vulkan", [&] {
        const auto context = std::make_shared<vulkan::Context>(std::move(gpus[i]));
        const vulkan::Gpu& gpu = context->gpu();
        examine_graphics(
            report,
            {"Vulkan", text("device ", i), {gpu.name, gpu.driver, gpu.uuid}, {}, {}, {}, {}},
            [&](const Request& request) { return VulkanGraphics::create(context, request); });
      });
    }
  }

  Report report;
};

}  // namespace

Report examine_machine() {
  Examination examination;
  examination.cuda();
  if (gl::WindowSystem::current()) {
    examination.step("GL", [&] {
      examine_gl(examination.report, gl::Context::attach(), "the current context");
    });
  }
  // On a thread of its own, so that the caller's context stays current.
  std::async(std::launch::async, [&] { examination.egl(); }).get();
  examination.vulkan();
  return std::move(examination.report);
}

}  // namespace gpb::routes
