#include "activity/activity.h"

Activity *analyse_activity(const TypeFacts *types, bool caller_passes_constants) {
    Activity *activity = arena_new(types->memory.arena, Activity);
    *activity = (Activity){.types = types,
                           .program = types->program,
                           .arena = types->memory.arena,
                           .caller_passes_constants = caller_passes_constants};
    survey_collapsed(activity);
    find_flow(activity);
    find_shadow_demand(activity);
    return activity;
}
