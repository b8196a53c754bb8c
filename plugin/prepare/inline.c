/* Inlining gives the analyses their call context and the planner its view across calls. The user's
 * `noinline` is about the primal, and at -O0 every function has it, so it does not count here.
 * The copy grows by a bounded factor: small functions go first, from the leaves up; then functions
 * with one caller; then the rest while a budget lasts. */
#include "plugin/prepare/copy.h"

#include "ir/bridge.h"
#include "plugin/session/families.h"
#include "rules/described.h"
#include "rules/device.h"

enum { TINY_FUNCTION = 16, SMALL_FUNCTION = 50, GROWTH_BUDGET = 800 };
/* LLVM takes more than linear time on one function, so none grows past this. */
enum { LARGE_FUNCTION = 1500 };

typedef struct {
    enum { UNSEEN, OPEN, FINISHED } state;
    bool heads_cycle;
    unsigned size;
} Summary;

typedef struct {
    Copy *copy;
    Map summary_of;
} Inliner;

static Summary *summary_of(Inliner *inliner, Value function) {
    Summary *summary = map_get(&inliner->summary_of, function);
    if (!summary) {
        summary = arena_new(inliner->copy->unit->arena, Summary);
        map_set(inliner->copy->unit->arena, &inliner->summary_of, function, summary);
    }
    return summary;
}

static Values private_calls(Arena *arena, Value function) {
    Values calls = {0};
    each_instruction (instruction, function)
        if (private_callee(instruction))
            vec_push(arena, &calls, instruction);
    return calls;
}

bool has_features_of(Arena *arena, Value caller, Value callee) {
    const char *available = arena_format(arena, ",%s,", mark_of(caller, "target-features"));
    char *needed = arena_format(arena, "%s", mark_of(callee, "target-features")), *rest = NULL;
    if (strstr(available, needed))
        return true;
    for (char *feature = strtok_r(needed, ",", &rest); feature;
         feature = strtok_r(NULL, ",", &rest))
        if (!strstr(available, arena_format(arena, ",%s,", feature)))
            return false;
    return true;
}

static bool can_inline(Inliner *inliner, Value call) {
    Value callee = callee_of(call);
    if (is_guess(call) || is_team_call(call) || has_mark(callee, STAYS_A_CALL) ||
        summary_of(inliner, callee)->heads_cycle)
        return false;
    if (!has_features_of(inliner->copy->unit->arena, function_of(call), callee))
        return false;
    return !inliner->copy->session->options.no_inline || is_shipped(callee) ||
           !target_info(module_of(callee))->has_fast_heap;
}

static void name_calls_after(Value model) {
    each_instruction (call, model)
        if (call_kind(call) == CALL_RULED)
            add_mark(call, STANDS_FOR, mark_of(model, STANDS_FOR));
}

static void inline_small_callees(Inliner *inliner, Value function) {
    Summary *own = summary_of(inliner, function);
    own->state = OPEN;
    Values calls = private_calls(inliner->copy->unit->arena, function);
    vec_each (call, &calls) {
        Summary *callee = summary_of(inliner, callee_of(*call));
        callee->heads_cycle |= callee->state == OPEN;
        if (callee->state == UNSEEN)
            inline_small_callees(inliner, callee_of(*call));
    }
    bool changed = false;
    unsigned size = instruction_count(function);
    vec_each (call, &calls) {
        Value callee = callee_of(*call);
        unsigned added = summary_of(inliner, callee)->size;
        bool is_cheap =
            added <= TINY_FUNCTION || (added <= SMALL_FUNCTION && size < LARGE_FUNCTION);
        /* A call on the device would put its record in the heap. */
        is_cheap |= !target_info(module_of(callee))->has_fast_heap;
        if (can_inline(inliner, *call) && (is_cheap || is_shipped(callee)) &&
            bridge_inline_call(*call)) {
            size += added;
            changed = true;
        }
    }
    if (changed)
        run_passes(function, "sroa,early-cse,simplifycfg");
    if (has_mark(function, STANDS_FOR))
        name_calls_after(function);
    own->size = instruction_count(function);
    own->state = FINISHED;
}

static bool has_one_use(Value function) { return !LLVMGetNextUse(LLVMGetFirstUse(function)); }

static void inline_large_callees(Inliner *inliner, Value function, unsigned *budget) {
    Arena *arena = inliner->copy->unit->arena;
    unsigned size = instruction_count(function);
    for (bool changed = true; changed && size < LARGE_FUNCTION;) {
        changed = false;
        Values calls = private_calls(arena, function);
        vec_each (call, &calls) {
            Value callee = callee_of(*call);
            unsigned added = instruction_count(callee), cost = has_one_use(callee) ? 0 : added;
            if (cost > *budget || size >= LARGE_FUNCTION || !can_inline(inliner, *call) ||
                !bridge_inline_call(*call))
                continue;
            *budget -= cost;
            size += added;
            changed = true;
            /* Its calls would count as uses. */
            if (!LLVMGetFirstUse(callee))
                bridge_delete_body(callee);
        }
    }
}

void inline_calls(Copy *copy) {
    Inliner inliner = {.copy = copy};
    inline_small_callees(&inliner, copy->root);
    drop_unused_functions(copy);
    unsigned budget = GROWTH_BUDGET - copy->growth;
    vec_each (function, &copy->functions)
        inline_large_callees(&inliner, *function, &budget);
    copy->growth = GROWTH_BUDGET - budget;
    drop_unused_functions(copy);
}
