/* A kernel that the host launches runs again for its adjoint, and for each tangent that does not
 * take its place. Atomic operations may then serve its threads in another order. */
#include "plugin/generate/cuda/device.h"

#include "ir/bridge.h"
#include "plugin/prepare/copy.h"

/* Whether a value reaches anything but the ghost store that says what an atomic update wrote. */
static bool is_observed(Value value) {
    each_use (use, value) {
        Value user = LLVMGetUser(use);
        bool only_computes = LLVMIsABinaryOperator(user) || LLVMIsACastInst(user) ||
                             LLVMIsACmpInst(user) || LLVMIsASelectInst(user) ||
                             (callee_of(user) && bridge_touches_no_memory(user));
        if (only_computes ? is_observed(user) : !is_ghost_store(user))
            return true;
    }
    return false;
}

static bool is_atomic_update(Value value) {
    return LLVMIsAAtomicRMWInst(value) || LLVMIsAAtomicCmpXchgInst(value) ||
           calls_named(value, "llvm.nvvm.atomic.") || is_assembly_with(value, "atom.");
}

static bool tells_threads_apart(Value value) {
    return is_thread_index(value) || calls_named(value, SPECIAL_REGISTER "ctaid.");
}

/* Whether a thread puts a number of its own in a place that an atomic update gave it. Where the
 * update picks the number too, as in a queue of work, the order does not show. */
static bool writes_in_order_of_arrival(const Derivation *derivation, Value write) {
    bool is_store = LLVMIsAStoreInst(write) != NULL;
    if (!(is_store || operation_of(derivation->program, write) == OPERATION_COPY) ||
        !writes_derivatives(derivation->activity, write))
        return false;
    Value place = operand(write, is_store ? 1 : 0), number = operand(write, is_store ? 0 : 1);
    return depends_on(derivation->arena, place, is_atomic_update) &&
           !depends_on(derivation->arena, number, is_atomic_update) &&
           depends_on(derivation->arena, number, tells_threads_apart);
}

Problem rerun_problem(const Derivation *derivation, Value instruction) {
    if (!is_derived_kernel(derivation->request) || !is_reverse(derivation) ||
        !is_simple_update(instruction) || !is_observed(instruction))
        return (Problem){0};
    return (Problem){instruction,
                     "this kernel is run again for its adjoint, and the result of this atomic "
                     "operation may then differ",
                     "compute what depends on that result in a kernel of its own"};
}

static void warn_at(Derivation *derivation, Value write) {
    Builder builder = derivation->builder;
    Runtime *runtime = &derivation->session->runtime;
    bool is_adjoint = is_reverse(derivation);
    const char *text = arena_format(
        derivation->arena,
        "%s: warning: this kernel is run again for its %s, which is wrong if an atomic operation "
        "then gives this number another place\n  way out: %s",
        spell_place(derivation->arena, write), is_adjoint ? "adjoint" : "tangent",
        is_adjoint ? "compute the places in a kernel of its own"
                   : "take one direction at a time, and do not print in this kernel");
    Value is_rerun = is_adjoint ? constant_true(derivation->unit->context)
                                : runtime_call(runtime, builder, "__ad_kernel_runs_apart", NULL);
    runtime_call(runtime, builder, "__ad_kernel_warn_if",
                 (Value[]){is_rerun, LLVMBuildGlobalString(builder, text, "ad.message")});
}

/* It is no error: each thread may have a counter of its own, or the numbers may only be summed. */
void warn_of_rerun(Derivation *derivation) {
    if (is_derived_kernel(derivation->request))
        vec_each (write, &derivation->program->instructions)
            if (writes_in_order_of_arrival(derivation, *write)) {
                warn_at(derivation, *write);
                return;
            }
}
