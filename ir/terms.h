/* Integers and addresses as LLVM's scalar evolution sees them: formulas in the values and the loop
 * counters of one function. Equal formulas are the same pointer. Integers have 64 bits. Null stands
 * for what is unknown, and passes through every operation. */
#ifndef AD_IR_TERMS_H
#define AD_IR_TERMS_H

#include "ir/bridge.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef const struct OpaqueTerm *Term;

/* `start + step * iteration` */
typedef struct {
    Term start, step;
} Progression;

Term term_of(BridgeFlow *flow, LLVMValueRef value);
Term term_of_number(BridgeFlow *flow, int64_t number);
/* How often a loop's header runs, if it is left from that block. */
Term term_of_iterations(BridgeFlow *flow, LLVMBasicBlockRef exiting);

bool term_is_number(Term term, int64_t *number);
/* Whether it is known to lie within 2^62 of zero. */
bool term_is_moderate(BridgeFlow *flow, Term term);
bool term_is_invariant(BridgeFlow *flow, Term term, LLVMBasicBlockRef header);
Progression term_progression(BridgeFlow *flow, Term term, LLVMBasicBlockRef header);

/* Only the first operand of a sum may be an address. Two addresses have a known difference only if
 * they are computed from one pointer. */
Term term_plus(BridgeFlow *flow, Term a, Term b);
Term term_minus(BridgeFlow *flow, Term a, Term b);
Term term_times(BridgeFlow *flow, Term a, Term b);
/* The same number, as long as nothing that is widened in it is negative. */
Term term_as_signed(BridgeFlow *flow, Term term);
Term term_as_integer(BridgeFlow *flow, Term address);

/* A guess: whether `|a / b|` is in that range, whatever sizes the unknown values in them are. */
bool term_is_about(BridgeFlow *flow, Term a, Term b, double least, double most);

bool term_can_be_built(BridgeFlow *flow, Term term, LLVMBasicBlockRef header);
/* Computes a term in the preheader of a loop. Null if that could trap. */
LLVMValueRef term_build(BridgeFlow *flow, Term term, LLVMBasicBlockRef header);

#ifdef __cplusplus
}
#endif

#endif
