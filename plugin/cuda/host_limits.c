/* Calls of CUDA on the host whose derivative could not be right. */
#include "plugin/cuda/device.h"

#include "plugin/generate/mapped.h"

#include "activity/ruled.h"
#include "rules/cuda.h"
#include "rules/described.h"

/* Kernels may read it by name, which the analyses cannot see. */
static bool writes_variable(const Derivation *derivation, Value call) {
    vec_each (cell, &access_of(derivation->types, call)->written)
        if ((*cell)->object == derivation->types->foreign)
            return LLVMGetNamedFunction(derivation->unit->module, "__ad_cuda_symbol") != NULL;
    return false;
}

static const char *copy_obstacle(const Derivation *derivation, Value call) {
    if (!is_cuda_memory_call(call) && !is_ruled_on_device(call))
        return NULL;
    if (writes_variable(derivation, call) && (has_varied_operand(derivation->activity, call) ||
                                              writes_varied(derivation->activity, call)))
        return "active numbers are copied to a variable of the device, which has no shadow";
    if (!is_cuda_memory_call(call))
        return NULL;
    if (writes_shadow_pointers(derivation->activity, call))
        return "this CUDA call moves pointers to active memory";
    if (!is_reverse(derivation) || !writes_derivatives(derivation->activity, call))
        return NULL;
    Layout layout = layout_of(derivation->types, call);
    if (layout.has_unknown && !layout.runs.count && writes_varied(derivation->activity, call) &&
        !is_unproved(derivation->activity, call, true))
        return "nothing tells which of the bytes that this CUDA call copies are active numbers";
    vec_each (run, &layout.runs)
        if (run->kinds & KINDS_FLOATING && run->unit != 4 && run->unit != 8)
            return "this CUDA call moves active numbers that are neither float nor double";
    return NULL;
}

/* Of cudaMemcpyKind. */
enum { HOST_TO_HOST, HOST_TO_DEVICE, DEVICE_TO_HOST };
enum { DESTINATION, SOURCE, DIRECTION = 3 };

static bool is_host_side(Value call, unsigned index) {
    int64_t direction = 0;
    return calls_function(call, "__ad_cuda_copy") &&
           constant_integer(operand(call, DIRECTION), &direction) &&
           (direction == HOST_TO_HOST ||
            direction == (index == SOURCE ? HOST_TO_DEVICE : DEVICE_TO_HOST));
}

static bool needs_device_shadow(const Activity *activity, Value call, unsigned index) {
    if (call_kind(call) == CALL_RULED)
        return is_ruled_on_device(call) && rule_takes_shadow(activity, call, index);
    return is_cuda_memory_call(call) && index <= SOURCE && !is_host_side(call, index) &&
           writes_derivatives(activity, call);
}

/* The map of a context's shadows is host memory, which the device cannot reach. */
static bool takes_device_memory_of_context(const Activity *activity, Value call) {
    for (unsigned i = 0; LLVMIsACallInst(call) && i < operand_count(call); i++)
        if (may_be_mapped(activity, operand(call, i)) && needs_device_shadow(activity, call, i))
            return true;
    return false;
}

/* Its work is named by a handle, so the analyses would see it touch nothing. */
static Problem graph_problem(Value call) {
    if (call_kind(call) != CALL_PLAIN ||
        !calls_function(call, "cudaGraphLaunch* cuGraphLaunch* cudaStreamBeginCapture* cuLaunch*"))
        return (Problem){0};
    return (Problem){
        call,
        "the kernels of a graph or of the driver have no derivatives, and may touch active memory",
        "launch them with <<< >>>, and capture the whole entry call instead; or, if no "
        "derivative should pass, move this to a function with AD_INACTIVE"};
}

void find_cuda_call_limits(Derivation *derivation) {
    vec_each (call, &derivation->program->instructions) {
        Problem problem = {*call, copy_obstacle(derivation, *call),
                           "keep active numbers in arrays of float or double, and pass pointers "
                           "to kernels as arguments"};
        refuse(derivation, problem);
        refuse(derivation, graph_problem(*call));
        if (takes_device_memory_of_context(derivation->activity, *call))
            refuse(derivation, device_context_problem(*call));
    }
}
