/* Enough of a CUDA driver, in host memory, to take the staged route as far as its failures. It runs
 * no kernel and shares nothing. $GPUBATON_DOUBLE_UUIDS has 32 hex digits for each of its devices.
 */
#pragma once

#include "faults.h"

void* imitation_of(const char* name);
