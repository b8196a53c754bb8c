/* Integers and addresses as LLVM's scalar evolution sees them: formulas in the values and the loop
 * counters of one function. Equal formulas are the same pointer. Integers have 64 bits. Null stands
 * for what is unknown, and passes through every operation. */
#ifndef AD_IR_SCEV_H
#define AD_IR_SCEV_H

#include "ir/bridge.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef const struct OpaqueScev *Scev;

/* `start + step * iteration` */
typedef struct {
    Scev start, step;
} AddRec;

Scev scev_of(FunctionAnalyses *flow, LLVMValueRef value);
Scev scev_of_number(FunctionAnalyses *flow, int64_t number);
/* How often a loop's header runs, if it is left from that block. */
Scev scev_of_iterations(FunctionAnalyses *flow, LLVMBasicBlockRef exiting);

bool scev_is_number(Scev term, int64_t *number);
/* Whether it is known to lie within 2^62 of zero. */
bool scev_is_moderate(FunctionAnalyses *flow, Scev term);
bool scev_is_invariant(FunctionAnalyses *flow, Scev term, LLVMBasicBlockRef header);
AddRec scev_add_rec(FunctionAnalyses *flow, Scev term, LLVMBasicBlockRef header);

/* Only the first operand of a sum may be an address. Two addresses have a known difference only if
 * they are computed from one pointer. */
Scev scev_plus(FunctionAnalyses *flow, Scev a, Scev b);
Scev scev_minus(FunctionAnalyses *flow, Scev a, Scev b);
Scev scev_times(FunctionAnalyses *flow, Scev a, Scev b);
Scev scev_least(FunctionAnalyses *flow, Scev a, Scev b);
Scev scev_greatest(FunctionAnalyses *flow, Scev a, Scev b);
/* The same number, as long as nothing that is widened in it is negative. */
Scev scev_as_signed(FunctionAnalyses *flow, Scev term);
Scev scev_as_integer(FunctionAnalyses *flow, Scev address);

/* The pointer that an address is computed from. */
Scev scev_base(FunctionAnalyses *flow, Scev address);
/* A number is `residue` plus a multiple of what this returns. */
int64_t scev_modulus(FunctionAnalyses *flow, Scev term, int64_t *residue);

/* A guess: whether it is negative, whatever sizes the unknown values in it are. */
bool scev_seems_negative(FunctionAnalyses *flow, Scev term);
/* A guess: whether `|a / b|` is in that range, whatever sizes the unknown values in them are. */
bool scev_is_about(FunctionAnalyses *flow, Scev a, Scev b, double least, double most);

bool scev_can_be_built(FunctionAnalyses *flow, Scev term, LLVMBasicBlockRef header);
/* Computes a term in the preheader of a loop. Null if that could trap. */
LLVMValueRef scev_build(FunctionAnalyses *flow, Scev term, LLVMBasicBlockRef header);

#ifdef __cplusplus
}
#endif

#endif
