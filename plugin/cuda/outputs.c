/* A kernel often reads arrays in a loop and then stores its results. Those might alias the arrays,
 * which would put all that was read on the tape. So the results are *withdrawn*: the reverse sweep
 * finds the old values there, and the new ones are put back after it. No other thread can tell. */
#include "plugin/cuda/device.h"

#include "plugin/generate/keep.h"

enum { MOST_WITHDRAWN = 16 };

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
