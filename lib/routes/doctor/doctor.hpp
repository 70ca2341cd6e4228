// Tries every route on every graphics device of the machine.
#pragma once

#include "routes/doctor/report.hpp"

namespace gpb::routes {

Report examine_machine();

}  // namespace gpb::routes
