/* Under `ad_budget`, the private copy becomes a sequence of steps with all its state in memory:
 *
 *     root(arguments) { frame = {start, arguments}; run(&frame); return frame.result; }
 *     run(frame)      { while (step(frame)) {} }
 *
 * A step goes on from where the last one stopped, up to the next back edge of a *time loop*. So
 * loops in a row, loops in loops and the code between them share one schedule. All three are
 * differentiated as usual, and the runtime's scheduler then takes the place of `run`. */
#ifndef AD_PLUGIN_BUDGET_STEPS_H
#define AD_PLUGIN_BUDGET_STEPS_H

#include "plugin/prepare/copy.h"

#define RUNS_STEPS "ad-runs-steps"

/* time_loops.c */

/* A call that may take any time: it is no operation, and none of the C library's. */
bool is_heavy_call(const Program *program, Value call);
/* Brings the loops of callees into the root, where they can be cut. An error in a guess at an
 * indirect call would then be certain, so those are taken only on request. */
void inline_time_loops(Copy *copy, bool takes_guesses);
/* The root's time loops. With each, the loop around it is one too. */
Set find_time_loops(const Program *program);

/* arrays.c: the stack of one step is gone in the next. False if there were none to move. */
bool move_arrays_to_heap(Copy *copy);

/* steps.c */
void cut_into_steps(Copy *copy, const TypeFacts *types);
/* Comes before that, and before the analysis: brings the time loops into the root. */
void gather_time_loops(Copy *copy);

#endif
