/* The private copy of device code. */
#ifndef AD_PLUGIN_PREPARE_CUDA_DEVICE_H
#define AD_PLUGIN_PREPARE_CUDA_DEVICE_H

#include "plugin/session/request.h"
#include "plugin/session/session.h"
#include "rules/device.h"

static inline bool is_derived_kernel(const Request *request) {
    return has_mark(function_of(request->call), DERIVED_KERNEL);
}

void lower_device_calls(Session *session, Value clone);
/* Once all is inlined. This and the next do nothing to code of the host. */
void settle_device_code(Session *session, const Request *request, Value function);
/* The planner knows where a value is needed only to the block. */
void split_at_barriers(Unit *unit, Value function);

/* Atomic, unless the address is in local memory. */
void build_device_addition(Session *session, Builder builder, Value address, Value value);

#endif
