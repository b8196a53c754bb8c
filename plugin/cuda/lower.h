/* The private copy of device code. */
#ifndef AD_PLUGIN_CUDA_LOWER_H
#define AD_PLUGIN_CUDA_LOWER_H

#include "plugin/prepare/copy.h"
#include "rules/device.h"

static inline bool is_derived_kernel(const Request *request) {
    return has_mark(function_of(request->call), DERIVED_KERNEL);
}

void lower_device_calls(Copy *copy, Value original, Value clone);
void settle_device_code(Copy *copy, Value function);

#endif
