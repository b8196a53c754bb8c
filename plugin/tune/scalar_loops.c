#include "plugin/tune/scalar_loops.h"

#include "access/dependences.h"
#include "access/reductions.h"
#include "ir/metadata.h"
#include "rules/operators.h"
#include "rules/scalar.h"
#include "typeanalysis/operation.h"

#include <stdlib.h>

enum { DEAREST_INSTRUCTION = 8, USUAL_LANES = 4, MOST_STEPS = 200 };

bool has_no_vector_form(Value instruction) {
    if (is_vector(LLVMTypeOf(instruction)))
        return true;
    Value callee = callee_of(instruction);
    if (!LLVMIsACallInst(instruction) || (callee && is_operator(callee)))
        return false;
    const ScalarRule *rule = scalar_rule_for(instruction);
    return !callee || !bridge_is_elementwise(LLVMGetIntrinsicID(callee)) ||
           (rule && scalar_rule_cost(rule) > DEAREST_INSTRUCTION);
}

/* LLVM takes apart arrays of up to eight members with shuffles. Its gathers and scatters for wider ones are slow. */
bool is_vector_step(Value access, int64_t bytes) {
    int64_t widest = 8 * accessed_bytes(access);
    return -widest <= bytes && bytes <= widest;
}

static bool is_scattered(FunctionAnalyses *flow, Block header, Value instruction,
                         bool takes_any_step) {
    if (!is_load_or_store(instruction))
        return false;
    AddRec address = scev_add_rec(flow, scev_of(flow, accessed_pointer(instruction)), header);
    int64_t bytes = 0;
    if (!scev_is_number(address.step, &bytes))
        return true;
    /* Under a branch, only a contiguous store takes a mask in the place of a scatter. */
    Block latch = bridge_latch(flow, header);
    if (LLVMIsAStoreInst(instruction) &&
        (!bytes || (latch && !bridge_dominates(flow, block_of(instruction), latch))))
        return llabs(bytes) != accessed_bytes(instruction);
    return !takes_any_step && !is_vector_step(instruction, bytes);
}
typedef struct {
    unsigned steps_left;
    bool returns, is_multiplied;
} Uses;

/* Follows a value through one iteration, for a bounded number of steps. */
static void follow(Value phi, Value value, Uses *uses) {
    each_use (use, value) {
        Value user = LLVMGetUser(use);
        uses->returns |= user == phi;
        uses->is_multiplied |= is_guarded_product(user);
        if (!LLVMIsAPHINode(user) && uses->steps_left) {
            uses->steps_left--;
            follow(phi, user, uses);
        }
    }
}

/* Whether a carried float is a state that products use, or is added to in order. */
static bool is_recurrence(Value phi, Block header) {
    if (!LLVMIsAPHINode(phi) || block_of(phi) != header || !is_float(LLVMTypeOf(phi)))
        return false;
    each_use (use, phi) {
        Value user = LLVMGetUser(use);
        if (is_guarded_product(user))
            return true;
        for (unsigned i = 0; i < operand_count(phi); i++)
            if (operand(phi, i) == user && is_ordered_addition(user))
                return true;
    }
    Uses uses = {.steps_left = MOST_STEPS};
    follow(phi, phi, &uses);
    return uses.returns && uses.is_multiplied;
}

bool recurs_through_memory(FunctionAnalyses *flow, Block block) {
    enum { MOST_ACCESSES = 64, NEAREST = 4 };
    Value accesses[MOST_ACCESSES];
    unsigned count = 0;
    each_instruction_in (instruction, block)
        if (is_load_or_store(instruction) && count < MOST_ACCESSES)
            accesses[count++] = instruction;
    for (const Value *store = accesses; store < accesses + count; store++)
        for (const Value *load = accesses; LLVMIsAStoreInst(*store) && load < accesses + count;
             load++) {
            int64_t distance = 0;
            if (LLVMIsALoadInst(*load) &&
                order_in_stream(flow, *store, *load) == STORE_COMES_ITERATIONS_BEFORE &&
                scev_is_number(scev_minus(flow, scev_of(flow, operand(*store, 1)),
                                          scev_of(flow, operand(*load, 0))),
                               &distance) &&
                llabs(distance) <= NEAREST * accessed_bytes(*store) &&
                may_meet(flow, bridge_loop_header(flow, block), touch_of(*store), touch_of(*load)))
                return true;
        }
    return false;
}

static bool is_short(FunctionAnalyses *flow, Block exiting) {
    int64_t iterations = 0;
    return scev_is_number(scev_of_iterations(flow, exiting), &iterations) &&
           iterations < FEWEST_VECTOR_ITERATIONS && iterations != USUAL_LANES;
}

void keep_short_loops_scalar(Arena *arena, Value function) {
    Blocks loops = loops_of_one_block(arena, function);
    FunctionAnalyses *flow = analyses_create(function);
    vec_each (block, &loops)
        if (is_short(flow, *block))
            set_loop_hint(LLVMGetBasicBlockTerminator(*block), "llvm.loop.isvectorized", 1);
    analyses_dispose(flow);
}

static bool keeps_loop_scalar(FunctionAnalyses *flow, Block header, Block block,
                              bool takes_any_step) {
    if (!bridge_is_innermost(flow, header) || is_short(flow, block))
        return true;
    each_instruction_in (instruction, block)
        if (has_no_vector_form(instruction) || is_recurrence(instruction, header) ||
            is_scattered(flow, header, instruction, takes_any_step))
            return true;
    return recurs_through_memory(flow, block);
}

/* In a long loop, the arithmetic pays for taking apart the accesses to a wide record. */
bool is_long_scalar_loop(FunctionAnalyses *flow, const Blocks *blocks) {
    vec_each (block, blocks)
        if (keeps_loop_scalar(flow, blocks->at[0], *block, true))
            return true;
    return false;
}

Set find_scalar_loops(Arena *arena, FunctionAnalyses *flow, Value function) {
    Set scalar = {0};
    each_block (block, function) {
        Block header = bridge_loop_header(flow, block);
        if (header && !set_has(&scalar, header) && keeps_loop_scalar(flow, header, block, false))
            set_add(arena, &scalar, header);
    }
    return scalar;
}

Blocks loops_of_one_block(Arena *arena, Value function) {
    Blocks loops = {0};
    each_block (block, function) {
        Value branch = LLVMIsABranchInst(LLVMGetBasicBlockTerminator(block));
        if (branch && LLVMIsConditional(branch) && !is_kept_small(branch) &&
            (LLVMGetSuccessor(branch, 0) == block) != (LLVMGetSuccessor(branch, 1) == block))
            vec_push(arena, &loops, block);
    }
    return loops;
}
