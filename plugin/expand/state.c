/* What a forward sweep of a Jacobian changes, and the next one must not see; and which sweeps a sparse one can have. */
#include "plugin/expand/expansion.h"

#include "plugin/prepare/copy.h"
#include "plugin/session/user_rules.h"
#include "rules/cuda.h"
#include "rules/described.h"

#include "activity/ruled.h"

static bool writes_input(const Copy *copy, const Activity *activity, const Request *request) {
    if (request->input->is_reached || request->input == request->output)
        return false;
    Value x = LLVMGetParam(copy->root, (unsigned)(request->input - request->groups));
    vec_each (target, targets_of(activity->types, x))
        if (object_is_written(target->object))
            return true;
    return false;
}

static bool writes_scratch(const TypeFacts *types) {
    vec_each (object, &types->memory.objects)
        if ((*object)->home == WORLD_SCRATCH && object_is_written(*object))
            return true;
    return false;
}

static bool reads_output(const Copy *copy, const Activity *activity, const Request *request) {
    if (request->output->is_reached)
        return true;
    Value y = LLVMGetParam(copy->root, (unsigned)(request->output - request->groups));
    vec_each (target, targets_of(activity->types, y))
        vec_each (cell, &target->object->cells)
            if ((*cell)->readers.count)
                return true;
    return false;
}

/* Whether a library's rule does not say where its numbers are. */
static bool hides_arrays(const Activity *activity, const UserRules *rules, Value call) {
    for (unsigned i = 0; i < operand_count(call); i++) {
        Argument argument = described_argument(call, i);
        if (rule_takes_shadow(activity, call, i) && needs_shadow(activity, operand(call, i)) &&
            (!rules->extent || !argument.element || !is_float(argument.element) ||
             stored_bytes(module_of(call), argument.element) < 4))
            return true;
    }
    return is_remote_call(call);
}

/* Returns whether a sweep over dependencies would run other code. */
static bool judge_rules(const Session *session, const Activity *activity, Changes *changes) {
    bool has_mixers = false;
    vec_each (each, &activity->program->instructions) {
        Type type = LLVMTypeOf(*each);
        changes->hides_dependencies |= is_float(type) && is_active(activity, *each) &&
                                       stored_bytes(module_of(*each), type) < 4;
        if (!uses_rule(activity, *each))
            continue;
        const UserRules *rules = user_rules_of(session, callee_of(*each));
        bool has_body = !rules->is_library && has_final_body(rules->function);
        changes->lacks_rule[false] |= !rules->tangent && !rules->before && !rules->after;
        changes->lacks_rule[true] |= !rules->reverse && !has_body;
        changes->hides_dependencies |= rules->is_library && hides_arrays(activity, rules, *each);
        has_mixers |= needs_mixer(*each);
    }
    return has_mixers;
}

static bool can_trace(Session *session, Request sweep) {
    sweep.traces = true;
    Copy copy = open_copy(session, &sweep);
    build_copy_of(&copy);
    Changes changes = {0};
    if (!copy.has_failed) {
        const Activity *activity = refine_copy(&copy);
        each_hook (judge, session, judge_sweep)
            judge(session, activity, &changes);
    }
    bool can =
        !copy.has_failed && !copy.lacks_mixer && !would_be_refused(&copy) && !changes.are_lasting;
    release_copy(&copy);
    return can;
}

static void judge_sparse_sweeps(const Copy *copy, const Activity *activity, Changes *changes) {
    changes->reads_output = reads_output(copy, activity, copy->request);
    changes->prints = copy->has_muted;
    changes->hides_dependencies = uses_cuda(activity->program);
    Findings findings = find_problems(activity, true);
    vec_each (finding, &findings)
        changes->lacks_rule[true] |= finding->failure == FAILS_ALWAYS;
    if (judge_rules(copy->session, activity, changes) && !can_trace(copy->session, *copy->request))
        changes->hides_dependencies = true;
}

Changes find_changes(Session *session, const Request *request) {
    Request sweep = *request;
    sweep.mode = MODE_FORWARD; /* which picks the user's rules */
    sweep.is_quiet = is_sparse(request);
    Copy copy = open_copy(session, &sweep);
    build_copy_of(&copy);
    const Activity *activity = copy.has_failed ? NULL : refine_copy(&copy);
    Changes changes = {0};
    if (activity) {
        changes.of_input = writes_input(&copy, activity, request);
        changes.of_scratch = writes_scratch(activity->types);
        changes.of_state = has_contexts(request);
        /* The host cannot copy a device's scratch. */
        changes.are_lasting = changes.of_scratch && uses_cuda(activity->program);
        each_hook (judge, session, judge_sweep)
            judge(session, activity, &changes);
        if (is_sparse(request))
            judge_sparse_sweeps(&copy, activity, &changes);
    }
    release_copy(&copy);
    return changes;
}
