/* The state that the files of the type analysis share while it runs. Each instruction is evaluated
 * again whenever something that it depends on has grown, until nothing does. */
#ifndef AD_TYPEANALYSIS_SOLVER_H
#define AD_TYPEANALYSIS_SOLVER_H

#include "typeanalysis/types.h"

typedef struct {
    TypeFacts *types;
    Arena *arena;
    Module module;
    Values pending;
    Set is_pending;
    Map pointees;          /* by the field or the load that leads to them */
    Map adopted;           /* shapes, by allocation */
    Map headers;           /* their bytes, by allocation */
    bool has_adopted_late; /* after an access had roamed that the shape would have confined */
} Solver;

/* solver.c: growing the facts. */

Content *value_content(Solver *solver, Value value);
Access *instruction_access(Solver *solver, Value instruction);
void add_to_any_value(Solver *solver, Value value, Kinds held, const Targets *targets);
/* The same, less what the value's type cannot hold. */
void add_to_value(Solver *solver, Value value, Kinds held, const Targets *targets);
void add_target(Solver *solver, Value value, Target target);
void expect_of_value(Solver *solver, Value value, Kinds expected);
void add_to_cell(Solver *solver, Cell *cell, Kinds held, const Targets *targets);
void expect_of_cell(Solver *solver, Cell *cell, Kinds expected);
/* Memory that no declaration describes takes the shape of the struct that it is first used as. */
void adopt_shape(Solver *solver, Target target, const Shape *shape);
/* Hands the targets, and all that they reach, to other worlds. */
void expose(Solver *solver, const Targets *targets, Worlds worlds);

/* outside.c: memory that was there before the call. */

Object *global_object(Solver *solver, Value global);
Object *inner_map_object(Solver *solver, Value call);
void add_inputs(Solver *solver);
/* Lets a cell hold what others may have put there: what it is used as, and pointers outside. */
void assume_outside_content(Solver *solver, Cell *cell, Value reader);

/* What each instruction contributes. */

/* values.c */
void pass_value(Solver *solver, Value from, Value to);
void pass_moved(Solver *solver, Value from, Value to, Position step);
void evaluate_move(Solver *solver, Value move);
void evaluate_address(Solver *solver, Value address);
void evaluate_bits(Solver *solver, Value bits);

/* accesses.c */
/* Adds the cells of `bytes` bytes at each target of `pointer`, which may be UNBOUNDED. */
void add_ranges(Solver *solver, Cells *cells, Value pointer, int64_t bytes);
void evaluate_load(Solver *solver, Value load);
void evaluate_store(Solver *solver, Value store);
void evaluate_copy(Solver *solver, Value copy);

/* calls.c and ruled.c */
void add_foreign_result(Solver *solver, Value call);
void evaluate_allocation(Solver *solver, Value allocation);
void evaluate_call(Solver *solver, Value call);
void evaluate_return(Solver *solver, Value exit);
void evaluate_fill(Solver *solver, Value fill);
void evaluate_inert(Solver *solver, Value instruction);
void evaluate_opaque(Solver *solver, Value instruction);
void evaluate_ruled_call(Solver *solver, Value call);

/* headers.c */
/* Those that floats have seemed to reach into. */
Map find_headers(const TypeFacts *types);
/* What is left of floats that are accessed or copied at `start`. */
Extent behind_header(const Solver *solver, Target start, Extent floats);

/* buffers.c: comes when nothing else is left to learn. */
void type_remote_buffers(Solver *solver);

#endif
