/* `p(x)` becomes `p == f ? f(x) : p == g ? g(x) : p(x)`. A function pointer thus needs no shadow, and
 * the derivative can be differentiated again. The candidates are those that the points-to graph finds
 * or, if `p` may come from outside, those that C's types allow. */
#include "plugin/prepare/copy.h"

#include "ir/bridge.h"
#include "plugin/session/callees.h"

static const char guess_mark[] = "ad-guess";
static const char tried_mark[] = "ad-tried"; /* the names that a call has been compared with */

bool is_guess(Value call) { return LLVMIsACallInst(call) && has_mark(call, guess_mark); }

/* Returns the direct call. `tests` is the block before the indirect call's, and moves on. */
static Value add_guess(Unit *unit, Value call, Value candidate, Block *tests, Block after) {
    Builder builder = unit->builder;
    Block guessed = LLVMInsertBasicBlockInContext(unit->context, block_of(call), "");
    Block next = LLVMInsertBasicBlockInContext(unit->context, block_of(call), "");
    LLVMPositionBuilderAtEnd(builder, *tests);
    Value matches = LLVMBuildICmp(builder, LLVMIntEQ, LLVMGetCalledValue(call), candidate, "");
    LLVMBuildCondBr(builder, matches, guessed, next);
    *tests = next;

    LLVMPositionBuilderAtEnd(builder, guessed);
    Value direct = LLVMInstructionClone(call);
    LLVMInsertIntoBuilder(builder, direct);
    bridge_set_callee(direct, candidate);
    add_mark(direct, guess_mark, "");
    LLVMBuildBr(builder, after);
    return direct;
}

static void add_guesses(Unit *unit, Value call, const Values *candidates) {
    Builder builder = unit->builder;
    Block tests = block_of(call), fallback = bridge_split_before(call);
    Block after = bridge_split_before(LLVMGetNextInstruction(call));
    LLVMInstructionEraseFromParent(LLVMGetBasicBlockTerminator(tests));
    Value result = NULL;
    position_before(builder, call);
    if (!is_void(LLVMTypeOf(call))) {
        LLVMPositionBuilder(builder, after, LLVMGetFirstInstruction(after));
        result = LLVMBuildPhi(builder, LLVMTypeOf(call), "");
        LLVMReplaceAllUsesWith(call, result);
        add_incoming(result, call, fallback);
        position_before(builder, call);
    }
    vec_each (candidate, candidates) {
        Value direct = add_guess(unit, call, *candidate, &tests, after);
        if (result)
            add_incoming(result, direct, block_of(direct));
    }
    LLVMPositionBuilderAtEnd(builder, tests);
    LLVMBuildBr(builder, fallback);
}

static const void *interned(Context context, const char *text, size_t length) {
    return LLVMMDStringInContext2(context, text, length);
}

static bool try_candidates(Unit *unit, Value call, const Values *candidates) {
    Arena scratch = {0};
    const char *tried = mark_of(call, tried_mark);
    Set known = {0};
    for (const char *name = tried; *name; name += strcspn(name, ",") + 1)
        set_add(&scratch, &known, interned(unit->context, name, strcspn(name, ",")));
    Values untried = {0};
    VEC(char) names = {0};
    for (const char *letter = tried; *letter; letter++)
        vec_push(&scratch, &names, *letter);
    vec_each (candidate, candidates) {
        const char *name = name_of(*candidate);
        if (!LLVMIsAFunction(*candidate) || !call_fits(call, *candidate) ||
            !set_add(&scratch, &known, interned(unit->context, name, strlen(name))))
            continue;
        vec_push(&scratch, &untried, *candidate);
        while (*name)
            vec_push(&scratch, &names, *name++);
        vec_push(&scratch, &names, ',');
    }
    vec_push(&scratch, &names, '\0');
    if (untried.count) {
        remove_mark(call, tried_mark);
        add_guesses(unit, call, &untried);
        add_mark(call, tried_mark, names.at);
    }
    arena_release(&scratch);
    return untried.count > 0;
}

bool guess_all_by_type(Copy *copy, Value function) {
    Values calls = {0};
    each_instruction (call, function)
        if (is_indirect_call(call))
            vec_push(copy->unit->arena, &calls, call);
    bool changed = false;
    vec_each (call, &calls)
        changed |= try_candidates(copy->unit, *call, possible_callees(copy->session, *call));
    return changed;
}

bool resolve_indirect_calls(Copy *copy, const TypeFacts *types) {
    bool changed = false;
    vec_each (call, &types->program->instructions) {
        if (!is_indirect_call(*call))
            continue;
        Values found = {0};
        vec_each (target, targets_of(types, LLVMGetCalledValue(*call)))
            if (target->object->kind == OBJECT_FUNCTION)
                vec_push(&copy->facts, &found, target->object->origin);
        changed |= try_candidates(copy->unit, *call, &found);
        if (!is_unreachable_call(types, *call))
            changed |= try_candidates(copy->unit, *call, possible_callees(copy->session, *call));
    }
    return changed;
}
