/* Calls that their rules cannot serve. */
#include "plugin/generate/rule_calls.h"

#include "activity/ruled.h"
#include "rules/described.h"

/* Adds every constant that code or an initialiser names, and what those name in turn. */
static void add_named(const Derivation *derivation, Set *named, Value constant) {
    if (!LLVMIsAConstant(constant) || !set_add(derivation->arena, named, constant))
        return;
    if (!LLVMIsAFunction(constant)) {
        for (int i = 0; i < LLVMGetNumOperands(constant); i++)
            add_named(derivation, named, operand(constant, (unsigned)i));
        return;
    }
    const UserRules *rules = user_rules_of(derivation->session, constant);
    if (LLVMIsDeclaration(constant) || (rules && rules->inactive_words))
        return;
    each_instruction (instruction, constant)
        for (int i = 0; i < LLVMGetNumOperands(instruction); i++)
            add_named(derivation, named, operand(instruction, (unsigned)i));
}

static void add_callbacks(const Derivation *derivation, Set *named, const Targets *targets) {
    vec_each (target, targets)
        if (target->object->kind == OBJECT_FUNCTION)
            add_named(derivation, named, target->object->origin);
}

static bool is_named_by(const Derivation *derivation, Value call, Value global) {
    Set named = {0};
    add_named(derivation, &named, callee_of(call));
    for (unsigned i = 0; i < operand_count(call); i++)
        add_callbacks(derivation, &named, targets_of(derivation->types, operand(call, i)));
    vec_each (cell, &access_of(derivation->types, call)->read)
        add_callbacks(derivation, &named, &(*cell)->content.targets);
    return set_has(&named, global);
}

static bool is_active_global(const Activity *activity, const Object *object) {
    if (object->kind != OBJECT_GLOBAL)
        return false;
    vec_each (cell, &object->cells)
        vec_each (target, &(*cell)->content.targets)
            if (holds_derivatives(activity, target->object))
                return true;
    return holds_derivatives(activity, object);
}

static Problem global_problem(const Derivation *derivation, Value call, const char *name) {
    if (!rule_is_useful(derivation->activity, call))
        return (Problem){0};
    vec_each (object, &derivation->types->memory.objects)
        if (is_active_global(derivation->activity, *object) &&
            is_named_by(derivation, call, (*object)->origin))
            return (Problem){call,
                             arena_format(derivation->arena,
                                          "'%s' uses the active global '%s', but its rule has "
                                          "derivatives for its arguments only",
                                          name, name_of((*object)->origin)),
                             "pass the global as an argument, or in a struct"};
    return (Problem){0};
}

static Problem missing_rule_problem(const Derivation *derivation, Value call, const char *name) {
    bool reverse = is_reverse(derivation);
    return (Problem){
        call,
        arena_format(derivation->arena,
                     "an active value goes into '%s', which has no body here and no %s rule", name,
                     reverse ? "adjoint" : "tangent"),
        arena_format(derivation->arena, "add %s(%s, %s), or use %s mode",
                     reverse ? "AD_ADJOINT_RULE" : "AD_TANGENT_RULE", name,
                     reverse ? "augment, reverse" : "rule", reverse ? "forward" : "reverse")};
}

static bool writes_memory(Value call) {
    for (unsigned i = 0; i < operand_count(call); i++)
        if (is_written(described_argument(call, i)))
            return true;
    return false;
}

static Problem library_problem(const Derivation *derivation, Value call) {
    const UserRules *rules = rules_of(derivation, call);
    bool has_rule = is_reverse(derivation) ? rules->reverse != NULL : rules->before || rules->after;
    if (has_rule || !uses_rule(derivation->activity, call))
        return (Problem){0};
    const char *name =
        has_mark(call, STANDS_FOR) ? mark_of(call, STANDS_FOR) : name_of(callee_of(call));
    return (Problem){call,
                     arena_format(derivation->arena,
                                  "an active value goes into '%s', which has no rule for %s mode",
                                  name, is_reverse(derivation) ? "reverse" : "forward"),
                     "give it a rule (AD_TANGENT_RULE, AD_ADJOINT_RULE), or wrap its arguments in "
                     "__ad_stop if no derivative should pass"};
}

static Problem call_problem(const Derivation *derivation, Value call) {
    if (derivation->request->traces)
        return (Problem){0};
    if (is_library_call(call))
        return library_problem(derivation, call);
    const UserRules *rules = rules_of(derivation, call);
    const char *name = source_name(derivation->arena, callee_of(call));
    bool is_used = uses_rule(derivation->activity, call);
    if (is_used && !(is_reverse(derivation) ? rules->reverse : rules->tangent))
        return missing_rule_problem(derivation, call, name);
    if (is_used && !is_reverse(derivation) && derivation->width > 1 && writes_memory(call))
        return (Problem){call,
                         arena_format(derivation->arena,
                                      "the tangent rule of '%s' writes memory, and so cannot run "
                                      "once for each direction",
                                      name),
                         "use ad_width 1, or reverse mode"};
    return global_problem(derivation, call, name);
}

static bool is_active_around(const Activity *activity, const Object *global, Value call) {
    bool is_before = caller_sees_shadow(global), is_after = is_before;
    vec_each (cell, &global->cells) {
        vec_each (writer, &(*cell)->writers)
            is_before |= activity->written[(*cell)->id].varied &&
                         may_follow(activity->program, *writer, call);
        vec_each (reader, &(*cell)->readers)
            is_after |=
                activity->read[(*cell)->id].useful && may_follow(activity->program, call, *reader);
    }
    return is_before && is_after;
}

/* The shadow would keep the derivatives of numbers that are gone. */
static Problem overwrite_problem(const Derivation *derivation, Value call) {
    Arena *arena = derivation->arena;
    Value clone = NULL, overwritten = NULL;
    vec_each (object, &derivation->types->memory.objects) {
        if (overwritten || (*object)->kind != OBJECT_GLOBAL ||
            !is_active_around(derivation->activity, *object, call))
            continue;
        clone = clone ? clone : flat_clone(arena, callee_of(call));
        if (clone && reach_in(arena, clone, (*object)->origin).writes_floats)
            overwritten = (*object)->origin;
    }
    if (clone)
        LLVMDeleteFunction(clone);
    if (!overwritten)
        return (Problem){0};
    return (Problem){call,
                     arena_format(arena,
                                  "the inactive function '%s' writes over the active global '%s'",
                                  source_name(arena, callee_of(call)), name_of(overwritten)),
                     "remove AD_INACTIVE, or let the function write to a variable of its own"};
}

void find_rule_limits(Derivation *derivation) {
    vec_each (call, &derivation->program->instructions) {
        Problem problem =
            call_kind(*call) == CALL_RULED ? call_problem(derivation, *call) : (Problem){0};
        if (call_kind(*call) == CALL_INACTIVE && !has_mark(callee_of(*call), IS_SOLVER))
            problem = overwrite_problem(derivation, *call);
        refuse(derivation, problem);
    }
}

/* One that is refused may still be in the program, behind a guess at an indirect call. */
bool calls_rule(const Derivation *derivation, Value instruction) {
    return uses_rule(derivation->activity, instruction) &&
           !call_problem(derivation, instruction).cause;
}
