/* The state that the files of the type analysis share while it runs. Each instruction is evaluated
 * again whenever something that it depends on has grown, until nothing does. */
#ifndef AD_TYPEANALYSIS_SOLVER_H
#define AD_TYPEANALYSIS_SOLVER_H

#include "typeanalysis/types.h"

struct Solver {
    TypeFacts *types;
    Arena *arena;
    Module module;
    Values pending;
    Set is_pending;
    Map pointees;          /* by the field or the load that leads to them */
    Map adopted;           /* shapes, by allocation */
    Map headers;           /* their bytes, by allocation */
    bool has_adopted_late; /* after an access had roamed that the shape would have confined */
    Object *literals;      /* all strings */
    Precision precision;
    uint64_t most_work;
    int64_t punned_sizes; /* of integers that carry more than their type says: a set of bits */
};

/* solver.c: growing the facts. */

void schedule_all(Solver *solver, const Values *instructions);
void schedule_users(Solver *solver, Value value);
void add_cell_user(Solver *solver, Cell *cell, Value instruction);
void add_object_user(Solver *solver, Object *object, Value instruction);
Object *add_object(Solver *solver, ObjectKind kind, Value origin, EscapeSet home,
                   const Shape *shape);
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

/* collapse.c: sets of targets, and giving up on them. */

/* Returns whether anything was new. */
bool content_add(Solver *solver, Content *content, Kinds held, const Targets *targets);
/* Hands the targets, and all that they reach, to other worlds. */
void expose(Solver *solver, const Targets *targets, EscapeSet worlds);
void collapse(Solver *solver, Object *object);
/* Pointers to the targets are written to collapsed memory. */
void store_in_collapsed(Solver *solver, const Targets *targets);
/* Comes when nothing else is left to learn, and may schedule more. */
void find_guests(Solver *solver);
Targets universal_targets(const Solver *solver);

/* untyped.c: what accesses to collapsed memory contribute. */

/* A member of a struct, or an array of a size that programs do not copy other types by. */
bool is_declared_integer(Value access, Type type);
void evaluate_collapsed_load(Solver *solver, Value load, Access *access);
void evaluate_collapsed_store(Solver *solver, Value store, Access *access);
void copy_from_collapsed(Solver *solver, Value copy, Target to);
void copy_to_collapsed(Solver *solver, Value copy, Target from);

/* outside.c: memory that was there before the call. */

/* Whether it is collapsed memory whose pointees get objects of their own. */
bool is_unfolded(const Solver *solver, const Object *object);
Object *global_object(Solver *solver, Value global);
void add_initial_pointers(Solver *solver, Object *global);
Object *inner_map_object(Solver *solver, Value call);
void add_inputs(Solver *solver);
/* Lets a cell hold what others may have put there: what it is used as, and pointers outside. */
void assume_outside_content(Solver *solver, Cell *cell, Value reader);

/* What each instruction contributes. */

/* values.c */
void pass_value(Solver *solver, Value from, Value to);
void pass_moved(Solver *solver, Value from, Value to, Position step); /* by that many bytes */
/* The offsets that `index * step` may have, for an index from `first` on. */
Position index_position(Value index, int64_t step, int64_t first);
void evaluate_move(Solver *solver, Value move);
void evaluate_address(Solver *solver, Value address);
void evaluate_bits(Solver *solver, Value bits);

/* accesses.c */
/* Adds the cells of `bytes` bytes at each target of `pointer`, which may be UNBOUNDED. */
void add_ranges(Solver *solver, Cells *cells, Value pointer, int64_t bytes);
void evaluate_load(Solver *solver, Value load);
void evaluate_store(Solver *solver, Value store);
void evaluate_copy(Solver *solver, Value copy);

/* char_arrays.c */
void expect_stored_chars(Solver *solver, Value value, const Cell *written);
void expect_copied_chars(Solver *solver, Value copy);
void pass_packed_chars(Solver *solver, Value bits);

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
