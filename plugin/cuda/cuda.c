/* The hooks of CUDA. device.h, kernels.h and lower.h say what they do. */
#include "rules/cuda.h"
#include "plugin/cuda/device.h"
#include "plugin/cuda/kernels.h"

extern const Feature cuda_feature;

Device *device_of(const Derivation *derivation) { return state_of(derivation, &cuda_feature); }

static bool import_launches(Copy *copy, Value function, const Set *returning) {
    bool changed = false;
    each_instruction (call, function)
        if (set_has(returning, block_of(call)))
            changed |= apply_launch_rules(copy->session, copy->request, call);
    return changed;
}

static void find_limits(Derivation *derivation) {
    device_of(derivation)->uses_cuda = uses_cuda(derivation->program);
    find_cuda_call_limits(derivation);
    find_device_limits(derivation);
}

static void prepare_reruns(Derivation *derivation) {
    find_demands(derivation);
    stop_unrepeatable_writes(derivation);
}

static void finish_tape(Derivation *derivation) {
    add_tape_to_demands(derivation);
    restore_outputs(derivation);
}

static bool transpose(Sweep *sweep, Value instruction) {
    return (is_on_device(sweep->derivation) ? reverse_barrier : reverse_ruled_call)(sweep,
                                                                                    instruction);
}

static void enter(Derivation *derivation, Builder builder, Part part) {
    (is_on_device(derivation) ? enter_device_derivative : enter_host_derivative)(derivation,
                                                                                 builder, part);
}

static void leave(Derivation *derivation, Builder builder, Part part) {
    (is_on_device(derivation) ? leave_device_derivative : leave_host_derivative)(derivation,
                                                                                 builder, part);
}

const Feature cuda_feature = {
    .flags = "atomic-adjoints libdevice=*",
    .state_bytes = sizeof(Device),
    .after = {[STAGE_ANALYSE] = order_barriers,
              [STAGE_SURVEY] = find_limits,
              [STAGE_DECLARE] = prepare_reruns,
              [STAGE_LINEARISE] = find_own_reads,
              [STAGE_TRANSPOSE] = withdraw_outputs,
              [STAGE_TAPE] = finish_tape},
    .is_used_by = has_kernel_descriptions,
    .open_module = adopt_kernel_descriptions,
    .link = finish_device_module,
    .lower = lower_device_calls,
    .import = import_launches,
    .settle = settle_device_code,
    .allocate = allocate_cuda_shadow,
    .move_range = move_cuda_range,
    .move = shuffle_derivative,
    .is_shared_read = is_read_by_others,
    .transpose = transpose,
    .reach_loop = reach_loop_of_launches,
    .place_records = local_block,
    .enter = enter,
    .leave = leave,
};
