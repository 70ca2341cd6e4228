// Why graphics is not on a CUDA device's GPU, as far as this machine shows, and what to do about
// it.
#pragma once

#include "routes/select/pairing.hpp"

namespace gpb::routes {

Error different_gpus(const Device& device, const Offer& offer);

}  // namespace gpb::routes
