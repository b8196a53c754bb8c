/* The linear part of a derivative: what its values are, and what each instruction does to them. */
#ifndef AD_PLUGIN_GENERATE_LINEAR_H
#define AD_PLUGIN_GENERATE_LINEAR_H

#include "plugin/generate/shadows.h"

/* domain.c */

Type derivative_type(const Derivation *derivation, Type primal);
Value or_zero(const Derivation *derivation, Value derivative, Type primal);
Value build_splat(const Derivation *derivation, Builder builder, Value scalar);
/* `derivative * factor` in each direction, where zero times infinity is zero. */
Value build_times(const Derivation *derivation, Builder builder, Value derivative, Value factor);
/* The sum of two derivatives of `primal`, which may be floats inside an integer. */
Value build_sum(Derivation *derivation, Builder builder, Value a, Value b, Value primal);
/* The bits of `type` as a vector of `element`s, or as one. */
Type recut(Module module, Type type, Type element);
/* The type of the whole floats that a value is or may hold, or null if there is no one such type. */
Type carried_float(const Derivation *derivation, Value carrier);
Problem pieces_problem(const Derivation *derivation, Value primal);

/* dependencies.c: the domain of a request that `traces`. */

Value convert_dependencies(const Derivation *derivation, Builder builder, Value derivative,
                           Type type);
Value build_join(const Derivation *derivation, Builder builder, Value a, Value b, Value primal);
void join_atomically(const Derivation *derivation, Builder builder, Value access, Value address,
                     Value derivative);

/* steering.c: for such a request, when its dependencies have been built. */

void drop_idle_numbers(Derivation *derivation);

/* linear.c: how the derivative of an arithmetic, move or bit operation follows from that of one
 * operand, and the transpose. What that needs of the primal is built in the forward sweep. */

bool may_make_infinities(const Derivation *derivation);
bool may_use_jumps(const Derivation *derivation);
bool passes_derivative_of(const Derivation *derivation, Value instruction, unsigned index);
bool moves_lanes(Value instruction); /* into a vector, out of one, or from the first to all */
Value push_forward(Derivation *derivation, Value instruction, unsigned index, Value tangent);
Value pull_back(Derivation *derivation, Builder builder, Value instruction, unsigned index,
                Value adjoint);

/* bits.c: the same for integer operations. The primal's part is built where `builder` of the
 * derivation is. */
Value apply_bits(Derivation *derivation, Builder builder, Value bits, unsigned index,
                 Value derivative, bool transposed);

Value pull_back_bits(Derivation *derivation, Builder builder, Value bits, unsigned index,
                     Value adjoint);

/* tangent.c */

void build_tangents(Derivation *derivation);
Value tangent_of(const Derivation *derivation, Value value);

#endif
