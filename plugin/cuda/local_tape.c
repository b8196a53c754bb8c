/* Keeps a thread's tape in its registers and its local memory, as far as it fits. */
#include "plugin/cuda/device.h"

#include "plugin/generate/keep.h"
#include "runtime/cuda/demands.h"
#include "runtime/cuda/launch.h"

enum { LARGEST_LOCAL_BLOCK = 1 << 14, MOST_WITHDRAWN = 16 };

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
    build_runtime_call(derivation, "__ad_tape_lend",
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

/* A kernel often reads arrays in a loop and then stores its results. Those might alias the arrays,
 * which would put all that was read on the tape. So the results are *withdrawn*: the reverse sweep
 * finds the old values there, and the new ones are put back after it. No other thread can tell. */

static bool is_output(const Sweep *sweep, Value store) {
    if (!LLVMIsAStoreInst(store) || !is_plain_access(store) ||
        kinds_of(sweep->derivation->types, operand(store, 0)) & KIND_POINTER)
        return false;
    vec_each (cell, &access_of(sweep->derivation->types, store)->written)
        if ((*cell)->object->kind != OBJECT_OUTSIDE)
            return false;
    return true;
}

void withdraw_outputs(Derivation *derivation) {
    Sweep *sweep = derivation->bodies.at[0]->sweep;
    const Routine *routine = program_root(derivation->program);
    if (!is_on_device(derivation) || !sweep || !sweep->body->is_combined || !routine->loops.count ||
        sweep->program->routines.count > 1 || has_any_barrier(routine))
        return;
    unsigned end_of_loops = 0;
    vec_each (loop, &routine->loops)
        end_of_loops = (*loop)->last_step > end_of_loops ? (*loop)->last_step : end_of_loops;
    Values outputs = {0};
    for (unsigned step = end_of_loops + 1; step < routine->instructions.count; step++) {
        Value instruction = routine->instructions.at[step];
        if (is_output(sweep, instruction))
            vec_push(sweep->arena, &outputs, instruction);
        else if (outputs.count && access_of(sweep->derivation->types, instruction)->written.count)
            return;
    }
    if (outputs.count <= MOST_WITHDRAWN)
        sweep->overwrites->withdrawn = outputs;
}

void restore_outputs(Derivation *derivation) {
    Builder builder = derivation->builder;
    const Body *root = derivation->bodies.at[0];
    vec_each (store, &derivation->overwrites->withdrawn) {
        Value old = load_old_value(derivation, *store), truth = constant_true(context_of(old));
        Value has_run = in_new_slot(builder, truth);
        Value address = in_new_slot(builder, operand(*store, 1));
        Value values[] = {in_new_slot(builder, old), in_new_slot(builder, operand(*store, 0))};
        position_after(builder, has_run);
        LLVMBuildStore(builder, LLVMConstNull(LLVMTypeOf(truth)), has_run);
        position_before(builder, LLVMGetFirstInstruction(root->first_reverse_block));
        for (unsigned i = 0; i < COUNT_OF(values); i++) {
            Value sink = build_entry_alloca(builder, LLVMTypeOf(old));
            Value place = LLVMBuildSelect(builder, load_slot(builder, has_run),
                                          load_slot(builder, address), sink, "");
            store_again(derivation, builder, *store, load_slot(builder, values[i]), place);
            LLVMPositionBuilderAtEnd(builder, root->last_reverse_block);
        }
    }
}
