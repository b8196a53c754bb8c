/* The counted loops of a finished function, for which there is no `Program`. */
#ifndef AD_ACCESS_LOOPS_H
#define AD_ACCESS_LOOPS_H

#include "ir/build.h"
#include "ir/control.h"
#include "ir/scev.h"

/* It is left only from its latch. */
typedef struct {
    Block header, preheader, latch, exit;
    Blocks blocks; /* with those of its inner loops, in reverse post-order */
    Scev iterations;
} CountedLoop;

/* False if it is not of that kind, or is kept small. The header may be null. */
bool find_counted_loop(Arena *arena, FunctionAnalyses *flow, Block header, CountedLoop *loop);
Blocks innermost_loops(Arena *arena, FunctionAnalyses *flow, Value function);
bool is_defined_in(FunctionAnalyses *flow, const CountedLoop *loop, Value value);
/* Of a phi of the header: its start and step, or nulls if it is no counter. */
AddRec counter_of(FunctionAnalyses *flow, Value phi);
/* Whether both can be computed before the loop. */
bool is_counter(FunctionAnalyses *flow, Value phi);
/* Its value in an iteration, from a start and a step as `scev_build` gives them. */
Value build_counter(Builder builder, Type type, Value start, Value step, Value iteration);
/* Adds what decides whether a block of the loop itself runs in an iteration. False if that is more
 * than a conjunction of branch conditions. */
bool add_guards(Arena *arena, FunctionAnalyses *flow, const CountedLoop *loop, Block block,
                Conditions *guards);

#define each_instruction_of_loop(name, loop)                                                       \
    vec_each (name##_block, &(loop)->blocks)                                                       \
        each_instruction_in (name, *name##_block)

#endif
