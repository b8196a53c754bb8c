/* Keeps a thread's tape in its local memory, as far as it fits. A nest of loops with constant counts gets an array
 * of its own. All other records share a first chunk, after which runtime/device/tape.c finds room. */
#include "plugin/cuda/device.h"

#include "runtime/cuda/demands.h"
#include "runtime/cuda/launch.h"

enum { LARGEST_LOCAL_BLOCK = 1 << 14 };

static bool takes_tape(const Derivation *derivation) {
    return LLVMGetFirstUse(body_of(derivation, program_root(derivation->program)->function)->tape);
}

static bool takes_slot(const Derivation *derivation) {
    return is_derived_kernel(derivation->request) && is_reverse(derivation) &&
           takes_tape(derivation);
}

static Value tape_parameter(const Derivation *derivation, unsigned index) {
    Value kernel = function_of(derivation->request->call);
    return LLVMGetParam(kernel, LLVMCountParams(kernel) - TAPE_PARAMETERS + index);
}

void return_tape_slot(Derivation *derivation) {
    if (takes_slot(derivation))
        build_runtime_call(derivation, "__ad_tape_return_slot",
                           (Value[]){tape_parameter(derivation, TAPE_MEMORY),
                                     tape_parameter(derivation, TAPE_SLOTS)});
}

void lend_local_tape(Derivation *derivation, Value tape) {
    if (derivation->request->mode == MODE_AUGMENT || !takes_tape(derivation))
        return;
    Context context = derivation->unit->context;
    Value memory = build_entry_alloca(
        derivation->builder, LLVMArrayType2(LLVMInt64TypeInContext(context), LOCAL_TAPE_BYTES / 8));
    build_runtime_call(derivation, "__ad_tape_use",
                       (Value[]){tape, memory, constant_i64(context, LOCAL_TAPE_BYTES)});
    if (takes_slot(derivation))
        build_runtime_call(derivation, "__ad_tape_take_slot",
                           (Value[]){tape, tape_parameter(derivation, TAPE_MEMORY),
                                     tape_parameter(derivation, TAPE_THREAD_BYTES),
                                     tape_parameter(derivation, TAPE_SLOTS)});
}

Value local_block(Sweep *sweep, const Loop *loop, int64_t record_bytes) {
    Derivation *derivation = sweep->derivation;
    if (!is_on_device(derivation) || !sweep->body->is_combined)
        return NULL;
    Builder builder = derivation->builder;
    Context context = derivation->unit->context;
    int64_t bytes = record_bytes, last = 0;
    Value offset = constant_i64(context, 0);
    for (const Loop *around = loop; around; around = around->parent) {
        const Counting *counting = counting_of(sweep, around);
        if (around != loop && is_eager(sweep, around))
            break;
        if (!counting->last || !constant_integer(counting->last, &last) || last < 0 ||
            last >= LARGEST_LOCAL_BLOCK / bytes)
            return NULL;
        if (around != loop)
            offset = LLVMBuildAdd(
                builder, offset,
                LLVMBuildMul(builder, counting->index, constant_i64(context, bytes), ""), "");
        bytes *= last + 1;
    }
    Value block = build_entry_alloca(
        builder, LLVMArrayType2(LLVMInt8TypeInContext(context), (uint64_t)bytes));
    LLVMSetAlignment(block, TAPE_ALIGNMENT);
    return build_offset(builder, block, offset);
}
