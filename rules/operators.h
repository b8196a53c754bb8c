/* Operations of libad's own. Each is a call of a pure declaration, opaque to LLVM and with a rule
 * in scalar.h, until the outermost derivative has been made. */
#ifndef AD_RULES_OPERATORS_H
#define AD_RULES_OPERATORS_H

#include "ir/build.h"

/* `derivative * factor`, but zero where `derivative` is zero, whatever `factor` is. Both have one
 * type, floating or a vector of that. A finite constant factor or a constant derivative folds. */
Value build_scale(Builder builder, Value derivative, Value factor);

/* The same, and also zero where `factor` is zero, whatever `derivative` is. */
Value build_absorbing_scale(Builder builder, Value derivative, Value factor);

/* A floating `value` through which no derivative passes. Models call it as `__ad_stopped`. */
Value build_stop(Builder builder, Value value);

/* `value`, with the derivative of `like`. Models call it as `__ad_with_value`. */
Value build_with_value(Builder builder, Value value, Value like);

bool is_stop(Value value);
bool is_with_value(Value value);
bool is_equality_test(Value value); /* as hide_equality_tests leaves it */

/* A copy of `call` on stopped operands, for the value of an operation that has no rule. */
Value build_stopped_copy(Builder builder, Value call);
bool is_stopped_copy(Value call);

/* Replaces every floating test of equality in `function` with an opaque call, so that LLVM cannot
 * put 2.0 in the place of x under `x == 2.0`. */
void hide_equality_tests(Builder builder, Value function);

/* Whether `function` declares one of these operators. All of them work element by element. */
bool is_operator(Value function);

/* What an elementwise instruction or operator does, on the elements of its vectors or on vectors of its
 * scalars. The result has that type. */
Value build_elementwise(Builder builder, Value like, Type type, Value *operands);

bool is_product(Value value);                       /* one of the two */
bool is_guarded_product(Value value);               /* and its guard is not known to be idle */
bool guards_against(Value product, unsigned index); /* that operand being infinite or NaN */
/* Drops the guards against those operands: each is finite, or the other is not zero. */
void relax_guard(Builder builder, Value product, bool is_left_safe, bool is_right_safe);
void drop_guard(Builder builder, Value product);

/* Replaces every operator in the module with plain instructions. */
void lower_operators(Builder builder, Module module);

#endif
