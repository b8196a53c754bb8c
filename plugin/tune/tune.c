#include "plugin/tune/tune.h"

#include "ir/program.h"

/* SimplifyCFG can take cubic time, so where a function is sure to be divided, it waits for the pieces. */
void clean_derivative(Value function) {
    run_passes(function, instruction_count(function) > 4 * HUGE_FUNCTION
                             ? "sroa,instsimplify,early-cse,adce"
                             : "sroa,instsimplify,simplifycfg,early-cse,adce");
}

static bool has_cycle(Arena *arena, Value function) {
    Blocks order = reverse_post_order(arena, function);
    Set seen = {0};
    vec_each (block, &order) {
        Value jump = LLVMGetBasicBlockTerminator(*block);
        set_add(arena, &seen, *block);
        for (unsigned i = 0; i < LLVMGetNumSuccessors(jump); i++)
            if (set_has(&seen, LLVMGetSuccessor(jump, i)))
                return true;
    }
    return false;
}

void tune_derivative(Runtime *runtime, Value function) {
    static const char tidy[] = "loop-simplify,lcssa";
    Unit *unit = runtime->unit;
    if (has_cycle(unit->arena, function)) {
        /* A slot of an adjoint is zero again at the end of each iteration, which takes a fixed point to see. */
        run_passes(function,
                   "sccp,instsimplify,simplifycfg,instsimplify,early-cse,adce,loop-simplify,lcssa");
        contract_nests(runtime, function);
        run_passes(function, tidy);
        promote_sums(unit, function);
        run_passes(function, tidy);
        jam_sums(unit, function);
        run_passes(function, tidy);
        untangle_loops(runtime, function);
        run_passes(function, tidy);
        separate_recurrences(unit, function);
        run_passes(function, tidy);
        distribute_loops(unit, function);
        run_passes(function, tidy);
        shed_loop_guards(unit, function);
    }
    speculate_products(unit, function);
    pad_vector_phis(unit, function);
}
