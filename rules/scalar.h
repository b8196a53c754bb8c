/* Derivatives of operations from floating scalars to a floating scalar: LLVM's arithmetic
 * instructions, `select` and casts, its intrinsics, math.h, and the operators of operators.h.
 *
 * A rule gives one partial derivative for each operand. A scalar linear map is its own transpose,
 * so that serves both modes and every width. Partials use only operations that have rules. */
#ifndef AD_RULES_SCALAR_H
#define AD_RULES_SCALAR_H

#include "ir/ir.h"

typedef struct ScalarRule ScalarRule;

/* A derivative d passes as `mask ? d * factor * second_factor : 0`, from left to right. */
typedef struct {
    Value factor; /* of the type of the operation's result; a constant where it can be */
    /* Or null. The partial of 1 / y underflows at y = 1e200, though its product with d need not. */
    Value second_factor;
    Value mask; /* an i1, or null for "always" */
    /* The product is also zero where `factor` is, whatever d is: use build_absorbing_scale. A mask
     * cannot say this, as it would hide the derivative of a factor that passes through zero. */
    bool absorbing;
} Partial;

/* The rule for an instruction, or null. A call has one if its callee has no body of its own in the
 * module, and has the name and the prototype of a known function. Such a call has no effect but its
 * result and, perhaps, `errno`. Operations with an integer result (`lround`) have rules too. An
 * operation on vectors has the rule of its elements, but partials are built for scalars only. */
const ScalarRule *scalar_rule_for(Value instruction);

/* A namesake is the program's own function: libm's rule or model of that name is not for it. */
void mark_namesake(Value function);
bool is_namesake(Value function);

/* Gives a call the rule of a C function with the same prototype. False if that has none. */
bool borrow_scalar_rule(Value call, Value function);

/* False where the partial is zero everywhere: `floor`, an integer operand, `__ad_stop`. */
bool scalar_rule_depends_on(const ScalarRule *rule, unsigned operand);

/* Of `floor`, `lround` and their kin. */
bool scalar_rule_rounds(const ScalarRule *rule);

/* Builds the partial of `instruction` by operand `index`, on which it depends, from its operands
 * and its result, as straight-line code without side effects. */
Partial scalar_rule_partial(const ScalarRule *rule, Builder builder, Value instruction,
                            unsigned index);

/* Whether a partial of this instruction may be infinite where its result is finite, as `sqrt`'s is. */
bool scalar_rule_may_be_steep(const ScalarRule *rule, Value instruction);
/* The same, or where its result is infinite too: at a pole, or by an overflow as in `exp`. */
bool scalar_rule_may_be_unbounded(const ScalarRule *rule, Value instruction);
/* Whether its result and its partials are finite for finite operands, but for an overflow of products. */
bool scalar_rule_is_polynomial(const ScalarRule *rule, Value instruction);

/* Roughly what the operation costs, in additions. */
unsigned scalar_rule_cost(const ScalarRule *rule);

/* Rewrites the calls in `function` that have two results (`llvm.frexp`, `llvm.modf`, `llvm.sincos`,
 * and `lgamma` with `signgam`) as operations that have rules. */
void expand_multiple_results(Builder builder, Value function);

/* Turns `fmax(0, x)` into `fmax(x, 0)`, so that its kink is taken from the same side as others in x. */
void put_constants_second(Value function);

#endif
