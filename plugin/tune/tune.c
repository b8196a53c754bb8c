#include "plugin/tune/tune.h"

#include "plugin/tune/scalar_loops.h"

/* SimplifyCFG can take cubic time, so where a function is sure to be divided, it waits for the pieces. */
void clean_derivative(Value function) {
    run_passes(function, instruction_count(function) > 4 * HUGE_FUNCTION
                             ? "sroa,instsimplify,early-cse,adce"
                             : "sroa,instsimplify,simplifycfg,early-cse,adce");
}

static bool tidy_loops(Unit *unit, Value function) {
    if (!loops_of_one_block(unit->arena, function).count)
        return false;
    run_passes(function, "loop-simplify,lcssa");
    return true;
}

void tune_derivative(Runtime *runtime, Value function) {
    Unit *unit = runtime->unit;
    if (tidy_loops(unit, function))
        jam_sums(unit, function);
    if (tidy_loops(unit, function))
        untangle_loops(runtime, function);
    speculate_products(unit, function);
}
