/* Which loops are cut into steps. Every outermost one is. An inner loop is if it carries a state
 * from one iteration to the next, rather than going over the parts of one: cutting the rows of a
 * grid would cost time, and save little. The choice affects only time and memory. */
#include "plugin/budget/steps.h"

#include "access/reductions.h"
#include "ir/bridge.h"
#include "rules/described.h"
#include "rules/scalar.h"
#include "typeanalysis/effects.h"

#include <limits.h>

enum { DEEPEST_CALL = 12, LARGEST_ROOT = 12000 };

static bool is_header_phi(const Loop *loop, Value value) {
    return LLVMIsAPHINode(value) && block_of(value) == loop->header->block;
}

/* Whether a value moves on with the loop. `buffers[t % 2]` does not. */
static bool advances(const Program *program, const Loop *loop, Value value, Set *seen) {
    LLVMOpcode opcode = opcode_of(value);
    if (!loop_contains(loop, loop_of(program, value)) || opcode == LLVMAnd || opcode == LLVMSRem ||
        opcode == LLVMURem || !set_add(program->unit->arena, seen, value))
        return false;
    if (is_header_phi(loop, value)) {
        Value next = incoming_from(value, loop->latch->block);
        LLVMOpcode step = opcode_of(next);
        return (step == LLVMAdd || step == LLVMSub || step == LLVMGetElementPtr) &&
               (operand(next, 0) == value || (step == LLVMAdd && operand(next, 1) == value));
    }
    for (unsigned i = 0; i < operand_count(value); i++)
        if (advances(program, loop, operand(value, i), seen))
            return true;
    return false;
}

bool is_heavy_call(const Program *program, Value call) {
    return LLVMIsACallInst(call) && !scalar_rule_for(call) &&
           (is_library_call(call) || call_touches(program, call) > TOUCHES_DESCRIBED);
}

/* Deep inside, a local array is more likely scratch memory than a state. */
static bool rewrites_memory(const Program *program, const Loop *loop, Value instruction,
                            unsigned depth) {
    Set seen = {0};
    if (LLVMIsAStoreInst(instruction) || LLVMIsAMemIntrinsic(instruction)) {
        Value pointer = accessed_pointer(instruction);
        return !advances(program, loop, pointer, &seen) &&
               (depth == 2 || !LLVMIsAAllocaInst(base_of(pointer)));
    }
    if (!is_heavy_call(program, instruction))
        return false;
    for (unsigned i = 0; i < operand_count(instruction); i++)
        if (is_pointer(LLVMTypeOf(operand(instruction, i))) &&
            advances(program, loop, operand(instruction, i), &seen))
            return false;
    return true;
}

/* `depth` counts the loops of the callers too. */
static bool carries_state(const Program *program, const Loop *loop, unsigned depth) {
    bool is_heavy = !loop->is_innermost, carries = false;
    for (unsigned step = loop->first_step; step <= loop->last_step; step++) {
        Value instruction = loop->header->routine->instructions.at[step];
        is_heavy |= is_heavy_call(program, instruction);
        carries = carries || rewrites_memory(program, loop, instruction, depth) ||
                  (is_header_phi(loop, instruction) && is_float(LLVMTypeOf(instruction)) &&
                   reduction_of(program, instruction) == REDUCTION_NONE);
    }
    return carries && (is_heavy || depth == 2);
}

/* The tape of an inner derivative is no memory that a checkpoint could hold. */
static bool has_open_tape(const Routine *routine, unsigned step) {
    int open = 0;
    for (unsigned i = 0; i < step; i++)
        open += calls_function(routine->instructions.at[i], "__ad_tape_open") -
                calls_function(routine->instructions.at[i], "__ad_tape_release");
    return open > 0;
}

/* The step of the last `stackrestore` that releases an `alloca`, or UINT_MAX; 0 if that happens in
 * each iteration of its loop. */
static unsigned end_of_scope(const Program *program, const Routine *routine, unsigned step) {
    const BlockInfo *info = info_of(program, block_of(routine->instructions.at[step]));
    for (unsigned i = step; i-- > 0;) {
        Value save = routine->instructions.at[i];
        if (!calls_function(save, "llvm.stacksave") ||
            !dominates(info_of(program, block_of(save)), info))
            continue;
        unsigned end = 0;
        each_use (use, save)
            if (is_in_program(program, LLVMGetUser(use)) &&
                step_of(program, LLVMGetUser(use)) > end)
                end = step_of(program, LLVMGetUser(use));
        if (end > step)
            return i < loop_of(program, routine->instructions.at[step])->first_step ? end : 0;
    }
    return UINT_MAX;
}

/* What `alloca` gives in a loop piles up, and so cannot move to the heap like an array. */
static bool has_piled_up_stack(const Program *program, const Routine *routine, unsigned step) {
    for (unsigned i = 0; i < step; i++) {
        Value alloca = LLVMIsAAllocaInst(routine->instructions.at[i]);
        if (alloca && loop_of(program, alloca) && end_of_scope(program, routine, i) > step)
            return true;
    }
    return false;
}

static bool can_cut(const Program *program, const Loop *loop) {
    return !loop || (!has_open_tape(loop->header->routine, loop->first_step) &&
                     !has_piled_up_stack(program, loop->header->routine, loop->last_step) &&
                     can_cut(program, loop->parent));
}

static bool is_time_loop(const Program *program, const Loop *loop, unsigned outer_loops) {
    unsigned depth = outer_loops + loop->depth;
    return (depth == 1 || carries_state(program, loop, depth)) && can_cut(program, loop);
}

Set find_time_loops(const Program *program) {
    Set loops = {0};
    vec_each (entry, &program_root(program)->loops)
        if (is_time_loop(program, *entry, 0))
            for (const Loop *loop = *entry; loop; loop = loop->parent)
                set_add(program->unit->arena, &loops, loop);
    return loops;
}

/* `seen` holds the routines that are not to be looked at again. */
static bool leads_to_time_loop(const Program *program, Value call, unsigned outer_loops,
                               Set *seen) {
    const Routine *callee = called_routine(program, call);
    const Loop *around = loop_of(program, call);
    if (!callee || is_team_call(call) || !set_add(program->unit->arena, seen, callee) ||
        !can_cut(program, around) ||
        has_open_tape(routine_of(program, function_of(call)), step_of(program, call)))
        return false;
    outer_loops += around ? around->depth : 0;
    vec_each (loop, &callee->loops)
        if (is_time_loop(program, *loop, outer_loops))
            return true;
    vec_each (inner, &callee->instructions)
        if (leads_to_time_loop(program, *inner, outer_loops, seen))
            return true;
    return false;
}

static bool calls(const Program *program, const Routine *caller, const Routine *goal, Set *seen) {
    if (!set_add(program->unit->arena, seen, caller))
        return false;
    vec_each (call, &caller->instructions) {
        const Routine *callee = called_routine(program, *call);
        if (callee && (callee == goal || calls(program, callee, goal, seen)))
            return true;
    }
    return false;
}

static Values calls_to_inline(const Program *program, bool takes_guesses) {
    Values chosen = {0};
    unsigned size = program_root(program)->instructions.count;
    vec_each (call, &program_root(program)->instructions) {
        const Routine *callee = called_routine(program, *call);
        if (!callee || (is_guess(*call) && !takes_guesses) ||
            size + callee->instructions.count > LARGEST_ROOT ||
            !leads_to_time_loop(program, *call, 0, &(Set){0}) ||
            calls(program, callee, callee, &(Set){0}))
            continue;
        size += callee->instructions.count;
        vec_push(program->unit->arena, &chosen, *call);
    }
    return chosen;
}

void inline_time_loops(Copy *copy, bool takes_guesses) {
    for (unsigned round = 0; round < DEEPEST_CALL; round++) {
        Values chosen = calls_to_inline(
            program_build(copy->unit, copy->unit->arena, copy->root, is_private), takes_guesses);
        if (!chosen.count)
            return;
        vec_each (call, &chosen)
            if (has_features_of(copy->unit->arena, copy->root, callee_of(*call)))
                bridge_inline_call(*call);
        run_passes(copy->root, "sroa,early-cse,simplifycfg");
        normalise(copy->unit, copy->root);
        drop_unused_functions(copy);
    }
}
