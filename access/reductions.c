/* A reduction is a chain from a phi to the value that the phi takes next, in which each link is the
 * only user of the one before. No other value of the loop then depends on a partial result, so the
 * chain is worth what its weakest link is.
 *
 * LLVM's RecurrenceDescriptor knows neither the users that a derivative adds beside the program's, nor
 * a likely reduction. */
#include "access/reductions.h"

#include "rules/callee.h"
#include "rules/scalar.h"

bool is_multiply_add(Value value) {
    return called_by(value).traits & TRAIT_MULTIPLY_ADD ||
           (calls_function(value, "fma*") && operand_count(value) == 3 && scalar_rule_for(value));
}

bool adds_operand(Value user, unsigned index) {
    return opcode_of(user) == LLVMFAdd || (opcode_of(user) == LLVMFSub && index == 0) ||
           (is_multiply_add(user) && index == 2);
}

bool is_ordered_addition(Value value) {
    return (adds_operand(value, 0) || adds_operand(value, 2)) &&
           !(LLVMGetFastMathFlags(value) & LLVMFastMathAllowReassoc);
}

Reduction reduction_step(Value user, Value value) {
    unsigned index = 0, uses = 0;
    for (unsigned i = 0; i < operand_count(user); i++)
        if (operand(user, i) == value && !uses++)
            index = i;
    if (uses == 1 && adds_operand(user, index))
        return is_ordered_addition(user) ? REDUCTION_ORDERED_SUM : REDUCTION_FREE_SUM;
    bool multiplies =
        opcode_of(user) == LLVMFMul || opcode_of(user) == LLVMFDiv || is_multiply_add(user);
    return multiplies ? REDUCTION_NONE : REDUCTION_LIKELY;
}

static Reduction weaker(Reduction a, Reduction b) { return a < b ? a : b; }

Reduction reduction_of(const Program *program, Value phi) {
    const Loop *loop = program ? loop_of(program, phi) : NULL;
    Value last = incoming_from(phi, loop ? loop->latch->block : block_of(phi));
    Reduction kind = REDUCTION_FREE_SUM;
    for (Value link = phi, next = NULL; kind; link = next, next = NULL) {
        each_use (use, link) {
            Value user = LLVMGetUser(use);
            bool is_inside =
                loop ? is_in_program(program, user) && loop_contains(loop, loop_of(program, user))
                     : block_of(user) == block_of(phi);
            if (!is_inside || user == phi)
                continue;
            if (link == last || LLVMIsAFCmpInst(user) || LLVMIsAPHINode(user))
                kind = weaker(kind, REDUCTION_LIKELY);
            else if (next)
                return REDUCTION_NONE;
            else
                next = user;
        }
        if (!next)
            return link == last ? kind : REDUCTION_LIKELY;
        kind = weaker(kind, reduction_step(next, link));
    }
    return kind;
}

static Value find_start(Value link, Value user, Value store, Reduction at_least, unsigned depth) {
    LLVMUseRef use = LLVMIsAInstruction(link) ? LLVMGetFirstUse(link) : NULL;
    if (!depth || !use || LLVMGetNextUse(use) || block_of(link) != block_of(store) ||
        (user != store && reduction_step(user, link) < at_least))
        return NULL;
    if (LLVMIsALoadInst(link))
        return user != store && operand(link, 0) == operand(store, 1) ? link : NULL;
    Value load = NULL;
    for (unsigned i = 0; !load && !LLVMIsAPHINode(link) && i < operand_count(link); i++)
        load = find_start(operand(link, i), link, store, at_least, depth - 1);
    return load;
}

Value updated_by(Value store, Reduction at_least) {
    enum { LONGEST_CHAIN = 12 };
    return LLVMIsAStoreInst(store)
               ? find_start(operand(store, 0), store, store, at_least, LONGEST_CHAIN)
               : NULL;
}
