/* The primal's sums keep their order, so each addition waits for the one before. Where a loop around
 * such a sum computes many of them, as for the rows of a matrix, several can run side by side with
 * the very same results. LLVM has the transformation, but must be asked. */
#include "plugin/tune/tune.h"

#include "access/dependences.h"
#include "access/reductions.h"
#include "ir/metadata.h"
#include "plugin/tune/scalar_loops.h"

enum { SHORT_BODY = 12, LONGEST_BODY = 24, LONGEST_NEST = 64, SHORTEST_SUM = 24 };

/* It need not be a reduction: the steps of Horner's rule wait for each other too. */
static bool is_ordered_sum(Value phi, Block block) {
    return LLVMIsAPHINode(phi) && is_float(LLVMTypeOf(phi)) &&
           is_ordered_addition(incoming_from(phi, block));
}

/* How many should run side by side; 0 if the loop has other things to wait for. */
static unsigned rows_at_once(FunctionAnalyses *flow, Block block) {
    Value function = LLVMGetBasicBlockParent(block);
    unsigned length = 0, sums = 0;
    int64_t registers = 0, width = vector_bytes(function);
    each_instruction_in (instruction, block) {
        Type type = LLVMTypeOf(instruction);
        if (LLVMIsAStoreInst(instruction) || (!is_vector(type) && has_no_vector_form(instruction)))
            return 0;
        length++;
        sums += is_ordered_sum(instruction, block);
        if (LLVMIsAPHINode(instruction) && is_vector(type))
            registers += (stored_bytes(module_of(function), type) + width - 1) / width;
    }
    int64_t iterations = SHORTEST_SUM, room = width == 64 ? 16 : 8;
    scev_is_number(scev_of_iterations(flow, block), &iterations);
    if ((registers ? sums > 1 : sums != 1) || length > LONGEST_BODY || iterations < SHORTEST_SUM ||
        2 * registers > room)
        return 0;
    /* The sums of a wide tangent's directions take half of the vector registers at most. */
    return 4 * registers > room ? 2 : length <= SHORT_BODY && !registers ? 8 : 4;
}

typedef struct {
    Block header, inner;
    Value closing, guard; /* branches; the guard skips the inner loop, and may be null */
    unsigned rows;
    Proviso proviso;
    VEC(Values) accesses; /* by block */
    Value are_apart;
} Nest;

/* The accesses of one block keep their order. */
static bool are_independent(FunctionAnalyses *flow, Nest *nest, const Values *instructions) {
    vec_each (first, instructions) {
        if (LLVMIsAPHINode(*first) && block_of(*first) == nest->header &&
            !scev_add_rec(flow, scev_of(flow, *first), nest->header).step)
            return false;
        bool is_access = is_load_or_store(*first);
        if (is_access ? !is_plain_access(*first) : bridge_has_effects(*first))
            return false;
        vec_each (second, instructions)
            if (LLVMIsAStoreInst(*first) && is_load_or_store(*second) &&
                block_of(*second) != block_of(*first) &&
                !assume_apart(&nest->proviso, touch_of(*first), touch_of(*second)))
                return false;
    }
    return true;
}

static bool add_branch(FunctionAnalyses *flow, Nest *nest, Block preheader, Value branch) {
    if (!LLVMIsABranchInst(branch) || bridge_loop_header(flow, block_of(branch)) != nest->header)
        return false;
    if (!LLVMIsConditional(branch))
        return true;
    bool closes =
        LLVMGetSuccessor(branch, 0) == nest->header || LLVMGetSuccessor(branch, 1) == nest->header;
    Value test = LLVMIsAInstruction(LLVMGetCondition(branch));
    if (!closes && (nest->guard || LLVMGetSuccessor(branch, 0) != preheader ||
                    (test && bridge_loop_contains(flow, nest->header, block_of(test)))))
        return false;
    *(closes ? &nest->closing : &nest->guard) = branch;
    return true;
}

static bool find_nest(Arena *arena, FunctionAnalyses *flow, Block inner, Nest *nest) {
    Block preheader = bridge_preheader(flow, inner);
    *nest = (Nest){.header = preheader ? bridge_loop_header(flow, preheader) : NULL,
                   .inner = inner,
                   .rows = rows_at_once(flow, inner)};
    if (!nest->rows || !nest->header ||
        !scev_is_invariant(flow, scev_of_iterations(flow, inner), nest->header))
        return false;
    nest->proviso = (Proviso){.arena = arena, .flow = flow, .header = nest->header};
    Values instructions = {0};
    each_block (block, LLVMGetBasicBlockParent(inner)) {
        if (!bridge_loop_contains(flow, nest->header, block))
            continue;
        Values accesses = {0};
        each_instruction_in (instruction, block) {
            vec_push(arena, &instructions, instruction);
            if (is_load_or_store(instruction))
                vec_push(arena, &accesses, instruction);
        }
        if (accesses.count)
            vec_push(arena, &nest->accesses, accesses);
        if (block != inner &&
            !add_branch(flow, nest, preheader, LLVMGetBasicBlockTerminator(block)))
            return false;
    }
    return nest->closing && instructions.count <= LONGEST_NEST &&
           are_independent(flow, nest, &instructions);
}

static void ask_for_jam(Unit *unit, const Nest *nest) {
    if (nest->proviso.checks.count) {
        bridge_add_fallback_loop(nest->header, nest->are_apart, keep_loop_small);
        Blocks before = predecessors_of(unit->arena, nest->header);
        position_before(unit->builder, LLVMGetBasicBlockTerminator(
                                           before.at[before.at[0] == block_of(nest->closing)]));
        promise_apart(unit->arena, unit->builder, nest->accesses.at, nest->accesses.count);
    }
    if (nest->guard) {
        bridge_add_fallback_loop(nest->header, LLVMGetCondition(nest->guard), keep_loop_small);
        LLVMSetCondition(nest->guard, constant_true(unit->context));
    }
    /* Without a fence, LLVM would put the sums into one vector, and gather their terms at twice the cost. */
    each_instruction_in (phi, nest->inner) {
        if (!is_ordered_sum(phi, nest->inner))
            continue;
        Value sum = incoming_from(phi, nest->inner);
        position_after(unit->builder, sum);
        Value fenced =
            build_intrinsic(unit->builder, "llvm.arithmetic.fence", LLVMTypeOf(sum), &sum, 1);
        LLVMReplaceAllUsesWith(sum, fenced);
        LLVMSetOperand(fenced, 0, sum);
    }
    set_loop_hint(nest->closing, "llvm.loop.unroll_and_jam.count", nest->rows);
}

void jam_sums(Unit *unit, Value function) {
    Blocks loops = loops_of_one_block(unit->arena, function);
    VEC(Nest) nests = {0};
    FunctionAnalyses *flow = analyses_create(function);
    vec_each (inner, &loops) {
        Nest nest;
        if (find_nest(unit->arena, flow, *inner, &nest))
            vec_push(unit->arena, &nests, nest);
    }
    vec_each (nest, &nests)
        nest->are_apart = build_proviso(unit->builder, &nest->proviso);
    analyses_dispose(flow);
    if (!nests.count)
        return;
    vec_each (nest, &nests)
        ask_for_jam(unit, nest);
    run_passes(function, "simplifycfg,loop(loop-unroll-and-jam)");
    /* LLVM would warn of a request that it has not met. */
    each_block (block, function)
        drop_loop_hint(LLVMGetBasicBlockTerminator(block), "llvm.loop.unroll_and_jam.count");
}
