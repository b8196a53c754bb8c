#include "plugin/tune/tune.h"

#include "ir/indices.h"
#include "ir/program.h"
#include "plugin/tune/scalar_loops.h"

/* SimplifyCFG can take cubic time, so where a function is sure to be divided, it waits for the pieces. */
void clean_derivative(Value function) {
    run_passes(function, instruction_count(function) > 4 * HUGE_FUNCTION
                             ? "sroa,instsimplify,early-cse,adce"
                             : "sroa,instsimplify,simplifycfg,early-cse,adce");
}

void tune_derivative(Runtime *runtime, Value function) {
    static const char tidy[] = "loop-simplify,lcssa";
    Unit *unit = runtime->unit;
    if (has_loop(unit->arena, function)) {
        widen_indices(unit, function);
        /* A slot of an adjoint is zero again at the end of each iteration, which takes a fixed point to see. */
        run_passes(function,
                   "sccp,instsimplify,simplifycfg,instsimplify,early-cse,adce,loop-simplify,lcssa");
        contract_nests(runtime, function);
        run_passes(function, tidy);
        promote_sums(unit, function);
        run_passes(function, tidy);
        jam_sums(unit, function);
        run_passes(function, tidy);
        turn_outer_loops(unit, function);
        untangle_loops(runtime, function);
        run_passes(function, tidy);
        separate_recurrences(unit, function);
        run_passes(function, tidy);
        distribute_loops(unit, function);
        run_passes(function, tidy);
        keep_short_loops_scalar(unit->arena, function);
        shed_loop_guards(unit, function);
    }
    speculate_products(unit, function);
    pad_vector_phis(unit, function);
}
