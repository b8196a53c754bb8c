/* A guess at which loops LLVM will not vectorise. A wrong one costs only speed. */
#ifndef AD_PLUGIN_TUNE_SCALAR_LOOPS_H
#define AD_PLUGIN_TUNE_SCALAR_LOOPS_H

#include "ir/ir.h"
#include "ir/map.h"
#include "ir/scev.h"

enum { FEWEST_VECTOR_ITERATIONS = 8 };

/* Their headers. */
Set find_scalar_loops(Arena *arena, FunctionAnalyses *flow, Value function);
/* The guess for a loop of thousands of instructions, given its blocks with the header first. */
bool is_long_scalar_loop(FunctionAnalyses *flow, const Blocks *blocks);
/* Leaves out those that are kept small. */
Blocks loops_of_one_block(Arena *arena, Value function);
/* Whether an iteration of a short loop of one block reads what one of the last few has written. */
bool recurs_through_memory(FunctionAnalyses *flow, Block block);
/* Keeps LLVM from vectorising loops of a few iterations under masks, which is slower than unrolling them. */
void keep_short_loops_scalar(Arena *arena, Value function);
bool has_no_vector_form(Value instruction);
/* Whether an access that moves by this step has a vector form. */
bool is_vector_step(Value access, int64_t bytes);

#endif
