#include "ir/control.h"

/* Whether no way from a dominator to the return avoids `info`. */
static bool is_inevitable(const Program *program, const BlockInfo *dominator,
                          const BlockInfo *info) {
    Arena *arena = program->arena;
    Set between = {0};
    BlockInfos found = {0};
    vec_push(arena, &found, (BlockInfo *)info);
    set_add(arena, &between, info);
    for (unsigned i = 0; i < found.count; i++)
        vec_each (before, &found.at[i]->predecessors)
            if (found.at[i] != dominator && set_add(arena, &between, *before))
                vec_push(arena, &found, *before);
    for (unsigned i = 1; i < found.count; i++) {
        Value branch = LLVMGetBasicBlockTerminator(found.at[i]->block);
        for (unsigned k = 0; k < LLVMGetNumSuccessors(branch); k++) {
            const BlockInfo *next = info_of(program, LLVMGetSuccessor(branch, k));
            if (next->returns && (next == dominator || !set_has(&between, next)))
                return false;
        }
    }
    return true;
}

bool add_conditions(const Program *program, const BlockInfo *from, const BlockInfo *info,
                    Conditions *conditions) {
    while (info != from) {
        const BlockInfo *above = info->dominator;
        while (above->loop != info->loop)
            above = above->dominator;
        Value branch = LLVMGetBasicBlockTerminator(above->block);
        if (!is_inevitable(program, above, info)) {
            if (info->predecessors.count != 1 || info->predecessors.at[0] != above ||
                !LLVMIsABranchInst(branch))
                return false;
            vec_push(
                program->arena, conditions,
                (Condition){LLVMGetCondition(branch), LLVMGetSuccessor(branch, 0) == info->block});
        }
        info = above;
    }
    return true;
}

static bool has_condition(const Conditions *conditions, Condition wanted) {
    vec_each (condition, conditions)
        if (condition->test == wanted.test && condition->holds == wanted.holds)
            return true;
    return false;
}

bool conditions_imply(const Conditions *given, const Conditions *wanted) {
    vec_each (condition, wanted)
        if (!has_condition(given, *condition))
            return false;
    return true;
}

bool exits_at_latch(const Loop *loop) {
    return loop->exits.count == 1 && loop->exits.at[0].from == loop->latch &&
           loop->latch->loop == loop;
}
