/* What is known of code for NVIDIA's GPUs: NVVM's intrinsics, and libdevice. */
#ifndef AD_RULES_DEVICE_H
#define AD_RULES_DEVICE_H

#include "ir/program.h"
#include "ir/unit.h"
#include "rules/library.h"
#include "rules/scalar.h"

bool is_kernel(Value function);
bool is_shared_variable(Value value);
/* Whether it is shared memory that nothing reads once the entry call, which may be null, is done. */
bool is_shared_workspace(Value variable, Value entry_call);

/* Marks a kernel that holds nothing but the derivative of another, for a launch from the host. */
#define DERIVED_KERNEL "ad-derived-kernel"

typedef enum {
    DEVICE_NONE,
    DEVICE_REGISTER, /* an index or a size, which stays the same while a thread runs */
    DEVICE_BLOCK_BARRIER,
    DEVICE_WARP_BARRIER,
    DEVICE_VOTE,    /* any other exchange of truths or integers in a warp */
    DEVICE_SHUFFLE, /* of floats, as (value, mask, how): see runtime/device/shuffle.h */
    DEVICE_FENCE,   /* orders threads in a way that cannot be reversed */
    DEVICE_INERT,
} DeviceCall;

DeviceCall device_call_of(Value instruction);
bool is_device_barrier(Value instruction);
/* Whether other threads take part, so that it can be neither repeated nor left out. */
bool is_collective(Value instruction);

/* The rule that a function of libdevice or an intrinsic has if its prototype fits; or null. */
const ScalarRule *device_scalar_rule(Value function, Type real);
/* Whether it is one of libdevice's, whose body approximates and is not to be differentiated. */
bool is_device_maths(Value function);
/* Those of warps count too. */
bool has_barrier_between(const Routine *routine, unsigned first_step, unsigned last_step);

#endif
