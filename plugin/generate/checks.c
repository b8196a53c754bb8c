/* Checks at run time of the pointers that were set before the call. */
#include "plugin/generate/shadows.h"

#include "activity/ruled.h"

typedef struct {
    Derivation *derivation;
    Map *checked_in; /* by base pointer: BlockInfos */
} Checker;

/* Positions the builder where a check of `base` guards `access` and runs least often. Returns false
 * if one that is already there does. */
static bool position_for_check(Checker *checker, Value access, Value base) {
    Derivation *derivation = checker->derivation;
    BlockInfo *own = info_of(derivation->program, block_of(access)), *place = own;
    while (place->loop && !loop_contains(place->loop, loop_of(derivation->program, base)))
        place = place->loop->preheader;
    BlockInfos *checked = map_get(checker->checked_in, base);
    if (!checked) {
        checked = arena_new(derivation->arena, BlockInfos);
        map_set(derivation->arena, checker->checked_in, base, checked);
    }
    vec_each_reversed (earlier, checked)
        if (dominates(*earlier, place))
            return false;
    vec_push(derivation->arena, checked, place);
    position_before(derivation->builder,
                    place == own ? access : LLVMGetBasicBlockTerminator(place->block));
    return true;
}

static bool comes_from(const Derivation *derivation, Value pointer, EscapeSet home) {
    vec_each (target, targets_of(derivation->types, pointer))
        if (target->object->kind == OBJECT_OUTSIDE && target->object->home & home &&
            !target->object->is_private)
            return true;
    return false;
}

static void check_passed_shadows(Derivation *derivation, Value access, Value base, Value shadow) {
    Builder builder = derivation->builder;
    bool may_be_own = may_be_constant(derivation->activity, base);
    Problem problem = {access,
                       may_be_own ? "the shadow of this memory is null"
                                  : "the shadow of this memory is null, or is the memory itself",
                       may_be_own ? "pass a shadow for it"
                                  : "pass a shadow for it, or add ad_runtime_activity to make a "
                                    "pointer that is its own shadow constant"};
    Value message = build_problem_text(derivation, problem);
    call_runtime(derivation, builder, may_be_own ? "__ad_check_null" : "__ad_check_shadow",
                 (Value[]){base, shadow, message});
}

/* A pointer that was set before the call may lead into a global that has a shadow in this call. */
static void check_hidden_globals(Derivation *derivation, Value access, Value base) {
    vec_each (entry, &derivation->activity->escaped_globals) {
        const Object *global = *entry;
        Value offset = NULL;
        const char *cause =
            arena_format(derivation->arena,
                         "a pointer that was set before the call leads into the active global '%s'",
                         name_of(global->origin));
        fail_if(derivation, derivation->builder,
                build_is_inside(derivation->builder, base, global->origin, &offset),
                (Problem){access, cause,
                          "use the global by name, set the pointer inside the differentiated "
                          "function, or name the global with ad_wrt"});
    }
}

static void check_pointer(Checker *checker, Value access, Value pointer) {
    Derivation *derivation = checker->derivation;
    const Activity *activity = derivation->activity;
    bool uses_shadow = LLVMIsALoadInst(access)
                           ? is_active(activity, access) || needs_shadow(activity, access)
                           : writes_derivatives(activity, access) ||
                                 writes_shadow_pointers(activity, access) ||
                                 uses_rule(activity, access);
    bool matters =
        LLVMIsALoadInst(access)
            ? is_useful(activity, access)
            : !LLVMIsAStoreInst(access) || carries_floats(derivation->types, operand(access, 0));
    Value base = base_of(pointer);
    bool is_passed =
        uses_shadow && needs_shadow(activity, base) && comes_from(derivation, base, WORLD_SHADOWED);
    bool is_hidden = matters && activity->escaped_globals.count &&
                     comes_from(derivation, base, WORLD_GLOBAL | WORLD_CONTEXT);
    Value shadow = is_passed ? shadow_of(derivation, base, access) : NULL;
    if (!(is_passed || is_hidden) || !position_for_check(checker, access, base))
        return;
    if (is_passed)
        check_passed_shadows(derivation, access, base, shadow);
    if (is_hidden)
        check_hidden_globals(derivation, access, base);
}

void check_shadows(Derivation *derivation, Map *checked_in, Value access) {
    Checker checker = {derivation, checked_in};
    Operation operation = operation_of(derivation->program, access);
    if (operation == OPERATION_LOAD)
        check_pointer(&checker, access, operand(access, 0));
    if (is_write(operation))
        check_pointer(&checker, access, accessed_pointer(access));
    if (operation == OPERATION_COPY)
        check_pointer(&checker, access, operand(access, 1));
    for (unsigned i = 0; operation == OPERATION_RULED && i < operand_count(access); i++)
        if (rule_takes_shadow(derivation->activity, access, i))
            check_pointer(&checker, access, operand(access, i));
}
