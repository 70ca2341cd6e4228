// What a call needs of its resources' states, and what the caller is told if that is not so.
#pragma once

#include "core/turns/batch.hpp"
#include "core/turns/graphics.hpp"

namespace gpb::turns {

void require_open(const Batch& batch, const Resource& resource);
void require_not_computing(const Batch& batch, const Resource& resource);
void require_not_submitting(const Batch& batch, const Resource& resource);
void require_unheld(const Batch& batch);
void require_state(const Batch& batch, State state, const char* complaint);
void require_computing(const Batch& batch);
void require_of(Graphics& graphics, const Batch& batch);

}  // namespace gpb::turns
