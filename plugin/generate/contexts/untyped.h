/* The general path for collapsed memory, whose bytes may hold anything. Forward mode moves its shadows
 * as they are. Reverse mode keeps shadow pointers in a table (runtime/contexts/pointer_table.c) and marks
 * the types of adjoints (runtime/contexts/kinds.c), so that a copy needs no layout. */
#ifndef AD_PLUGIN_GENERATE_CONTEXTS_UNTYPED_H
#define AD_PLUGIN_GENERATE_CONTEXTS_UNTYPED_H

#include "plugin/generate/derivation.h"

/* pointers.c. Each builds where the derivation's builder is. */

/* Whether a shadow that the caller sees may hold pointers that the table must adopt. */
bool adopts_pointers(const Derivation *derivation);
/* Where the shadow pointers of the `bytes` bytes behind `pointer` are. */
Place pointer_place(Derivation *derivation, Value instruction, Value pointer, Value bytes);
/* Comes before derivatives are written there. */
void adopt_pointers(Derivation *derivation, Value instruction, Value pointer, Value bytes);

/* kinds.c. All but the first build in the reverse sweep. */

void choose_usual_kind(Derivation *derivation);
/* `count` adjoints of that kind, `step` bytes apart, have been added to. */
void mark_adjoints(Derivation *derivation, Builder builder, Value instruction, Value shadow,
                   Value count, int64_t step, Kinds kind);
void mark_adjoint_of_load(Derivation *derivation, Builder builder, Value load);
void clear_marks(Derivation *derivation, Builder builder, Value instruction, Value shadow,
                 Value bytes);
void clear_marks_of_store(Derivation *derivation, Builder builder, Value store);
void return_bytes(Derivation *derivation, Builder builder, Value copy, Value to, Value from,
                  Value bytes);
/* False unless the load is of collapsed memory, and may carry floats of any type. */
bool add_untyped_adjoint(Derivation *derivation, Builder builder, Value load, Value adjoint);

#endif
