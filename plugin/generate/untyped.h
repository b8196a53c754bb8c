/* The general path for collapsed memory, whose bytes may hold anything. Forward mode moves its shadows
 * as they are. Reverse mode keeps shadow pointers in a table (runtime/contexts/pointer_table.c) and marks
 * the types of adjoints (runtime/contexts/marks.c), so that a copy needs no layout. */
#ifndef AD_PLUGIN_GENERATE_UNTYPED_H
#define AD_PLUGIN_GENERATE_UNTYPED_H

#include "plugin/generate/mapped.h"

/* pointer_table.c. Each builds where the derivation's builder is. */

/* Whether a shadow that the caller sees may hold pointers that the table must adopt. */
bool adopts_pointers(const Derivation *derivation);
/* Where the shadow pointers of the `bytes` bytes behind `pointer` are. */
Place pointer_place(Derivation *derivation, Value instruction, Value pointer, Value bytes);
/* Comes before derivatives are written there. */
void adopt_pointers(Derivation *derivation, Value instruction, Value pointer, Value bytes);

/* marks.c. Those that take a builder build in the reverse sweep. */

void choose_usual_kind(Derivation *derivation);
/* `count` adjoints of that kind, `step` bytes apart, have been added to. */
void mark_adjoints(Derivation *derivation, Builder builder, Value instruction, Value shadow,
                   Value count, int64_t step, Kinds kind);
void mark_adjoint_of_load(Derivation *derivation, Builder builder, Value load);
void clear_marks(Derivation *derivation, Builder builder, Value instruction, Value shadow,
                 Value bytes);
/* Comes before the adjoint of a store is taken. */
void settle_pieces(Derivation *derivation, Builder builder, Value store, Place place);
void clear_marks_of_store(Derivation *derivation, Builder builder, Value store);
void return_bytes(Derivation *derivation, Builder builder, Value copy, Value to, Value from,
                  Value bytes);
unsigned mark_for(const Derivation *derivation, Kinds kind);
Value build_collision_text(Derivation *derivation, Value instruction);

/* carriers.c: the adjoints of integers. A function stands for its result. */

void find_cut_integers(Derivation *derivation);
/* Once all has been added to the adjoint of such an integer, its pieces must make whole numbers. */
void check_joined(Derivation *derivation, Builder builder, Value value, Value adjoint);
bool has_marked_adjoint(const Derivation *derivation, Value value);
Type adjoint_type(const Derivation *derivation, Value value);
/* Adds or drops the marks, as the value's adjoint has them. Null stands for zero. */
Value as_adjoint_of(const Derivation *derivation, Builder builder, Value value, Value adjoint);
Value adjoint_bits(Builder builder, Value adjoint);
Value build_marked(Builder builder, Value bits, Value marks);
/* With a null `element`, as of an unknown type. */
Value mark_as(const Derivation *derivation, Builder builder, Value bits, Type element);
Value build_marked_sum(Derivation *derivation, Builder builder, Value a, Value b, Value where);
/* Whether a load or a store moves such an adjoint, which the next two then give and take. */
bool moves_marked_adjoint(const Derivation *derivation, Value access);
void give_marked_adjoint(Derivation *derivation, Builder builder, Value load, Value adjoint);
Value take_marked_adjoint(Derivation *derivation, Builder builder, Value store);

#endif
