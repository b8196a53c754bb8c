/* What a forward sweep of a Jacobian changes, and the next one must not see. */
#include "plugin/expand/expansion.h"

#include "plugin/prepare/copy.h"
#include "rules/cuda.h"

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

Changes find_changes(Session *session, const Request *request) {
    Request sweep = *request;
    sweep.mode = MODE_FORWARD; /* which picks the user's rules */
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
    }
    release_copy(&copy);
    return changes;
}
