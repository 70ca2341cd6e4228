#include "routes/doctor/report.hpp"

#include <algorithm>
#include <array>
#include <iomanip>

namespace gpb {
namespace {

std::string quoted(std::string_view words) {
  std::string out = "\"";
  for (const char letter : words) {
    const auto code = static_cast<unsigned char>(letter);
    const bool plain = code >= ' ' && code <= '~' && letter != '"' && letter != '\\';
    out += plain ? std::string(1, letter)
                 : text("\\u", std::hex, std::setw(4), std::setfill('0'), +code);
  }
  return out + '"';
}

template <class Items, class Write>
std::string json_list(const Items& items, Write write) {
  std::string out;
  for (size_t i = 0; i < items.size(); ++i) out += text(i == 0 ? "" : ", ", write(items[i], i));
  return text('[', out, ']');
}

std::string json_fields(const Report::Identity& one) {
  return text(R"("name": )", quoted(one.name), R"(, "driver": )", quoted(one.driver),
              R"(, "uuid": )", quoted(one.uuid.hex()));
}

std::string json_fields(const Error& error) {
  return text(R"("status": )", quoted(gpb_status_name(error.status())), R"(, "cause": )",
              quoted(error.what()), R"(, "remedy": )", quoted(error.remedy()));
}

std::string json_of(const Report::Graphics& one, size_t /*index*/) {
  const auto pair = [](gpb_route route, size_t device) {
    return text(R"({"device": )", device, R"(, "route": )", quoted(gpb_route_name(route)), '}');
  };
  const auto trial = [](const Report::Trial& tried, size_t /*index*/) {
    return text(R"({"route": )", quoted(gpb_route_name(tried.route)), R"(, "works": )",
                tried.failure ? text("false, ", json_fields(*tried.failure)) : "true", '}');
  };
  return text(R"({"api": )", quoted(one.api), R"(, "source": )", quoted(one.source), ", ",
              json_fields(one.identity), R"(, "device": )", one.default_device, R"(, "route": )",
              quoted(gpb_route_name(one.default_route)), R"(, "warning": )", quoted(one.warning),
              R"(, "pairs": )", json_list(one.pairs, pair), R"(, "trials": )",
              json_list(one.trials, trial), '}');
}

std::string line_of(const Report::Identity& one) {
  return text(one.name, "\n  driver ", one.driver, ", UUID ",
              one.uuid.known() ? one.uuid.hex() : "unknown", '\n');
}

std::string lines_of(const Error& error) {
  return text(error.what(), '\n',
              error.remedy().empty() ? "" : text("    remedy: ", error.remedy(), '\n'));
}

const char* verdict_on(uint32_t routes) {
  const auto works = [routes](gpb_route route) { return (routes >> route & 1U) != 0; };
  if (works(GPB_ROUTE_SHARED) || works(GPB_ROUTE_REGISTERED))
    return "CUDA and graphics can share memory.";
  if (works(GPB_ROUTE_STAGED)) return "CUDA reaches graphics only by copies through the host.";
  return routes != 0 ? "Only the host device works." : "No route works.";
}

/// `words` are for working, failing and not tried.
const char* of_kernels(const Report& report, size_t device, std::array<const char*, 3> words) {
  const auto found = report.kernels_work.find(device);
  if (found == report.kernels_work.end()) return words[2];
  return found->second ? words[0] : words[1];
}

}  // namespace

uint32_t Report::working_routes() const {
  uint32_t routes = 0;
  for (const Graphics& one : graphics) {
    for (const Trial& trial : one.trials) routes |= trial.failure ? 0 : 1U << trial.route;
  }
  return routes;
}

std::string Report::as_json() const {
  const auto device = [&](const Identity& one, size_t index) {
    return text(R"({"index": )", index, ", ", json_fields(one), R"(, "kernels": )",
                of_kernels(*this, index, {"true", "false", "null"}), '}');
  };
  const auto problem = [](const Problem& one, size_t /*index*/) {
    return text(R"({"api": )", quoted(one.api), ", ", json_fields(one.error), '}');
  };
  return text(R"({"version": )", quoted(gpb_version()), R"(, "works": )", std::boolalpha,
              working_routes() != 0, R"(, "cuda": )", json_list(cuda, device), R"(, "graphics": )",
              json_list(graphics, json_of), R"(, "problems": )", json_list(problems, problem),
              "}\n");
}

std::string Report::as_text() const {
  std::string out = text("gpubaton ", gpb_version(), "\n\n");
  for (size_t index = 0; index < cuda.size(); ++index) {
    out += text("CUDA device ", index, ": ", line_of(cuda[index]),
                "  kernels: ", of_kernels(*this, index, {"work", "no, see below", "not tried"}),
                "\n\n");
  }
  for (const Graphics& one : graphics) {
    out += text(one.api, " (", one.source, "): ", line_of(one.identity));
    if (one.default_device == GPB_DEVICE_HOST) out += "  pairs with the host device\n";
    for (size_t device = 0; device < one.pairs.size(); ++device) {
      out += text("  with CUDA device ", device,
                  std::cmp_equal(device, one.default_device) ? " (the default)" : "",
                  " it gets the ", gpb_route_name(one.pairs[device]), " route\n");
    }
    if (!one.warning.empty()) out += text("  warning: ", one.warning, '\n');
    for (const Trial& trial : one.trials) {
      out += text("  ", gpb_route_name(trial.route), ": ",
                  trial.failure ? text("no, ", lines_of(*trial.failure)) : "works\n");
    }
    out += '\n';
  }
  for (const Problem& problem : problems)
    out += text(problem.api, ": ", lines_of(problem.error), '\n');
  const bool kernels_fail =
      std::ranges::any_of(kernels_work, [](const auto& tried) { return !tried.second; });
  return text(out, verdict_on(working_routes()),
              kernels_fail ? " But gpubaton's kernels do not run.\n" : "\n");
}

}  // namespace gpb
