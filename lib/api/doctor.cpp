#include "routes/doctor.hpp"

#include "api/call.hpp"

using namespace gpb;

gpb_status gpb_doctor(gpb_diagnosis* diagnosis) {
  return api::fill(__func__, diagnosis, [] {
    thread_local std::string as_text;
    thread_local std::string as_json;
    const Report report = routes::examine_machine();
    as_text = report.as_text();
    as_json = report.as_json();
    return gpb_diagnosis{0, report.working_routes(), as_text.c_str(), as_json.c_str()};
  });
}
