/* The hooks of `ad_budget` and `AD_RERUN`, by the stage that they follow.
 *
 *     normalise   cut the root into steps, or isolate the marked calls
 *     survey      find the code that runs again, its contacts with the outside, and what cannot be rerun
 *     count       save memory in the journal before it changes
 *     linearise   find the allocations that the runtime must be told of
 *     tape        hand it their frees
 *     emit        put the contacts behind the log, and the scheduler in the place of the loop */
#include "plugin/budget/reruns.h"

#include "plugin/budget/calls.h"
#include "plugin/budget/steps.h"
#include "typeanalysis/threads.h"

extern const Feature budget_feature;

Reruns *reruns_of(const Derivation *derivation) { return state_of(derivation, &budget_feature); }

void refuse_rerun(Reruns *reruns, Value instruction, const char *cause, const char *way_out) {
    Arena *arena = reruns->derivation->arena;
    Problem problem = {instruction,
                       arena_format(arena, "%s cannot rerun this: %s",
                                    reruns->step ? "ad_budget" : "AD_RERUN", cause),
                       way_out};
    refuse(reruns->derivation, problem);
}

bool is_transient(const Reruns *reruns, const Object *object) {
    bool is_local =
        object->kind == OBJECT_STACK ||
        (object->kind == OBJECT_HEAP &&
         (!reruns->step || has_trait(reruns->derivation->program, object->origin, TRAIT_TAPE)));
    return is_local && set_has(&reruns->functions, function_of(object->origin));
}

static void add_body(Reruns *reruns, Body *body) {
    Derivation *derivation = reruns->derivation;
    if (!set_add(derivation->arena, &reruns->functions, body->routine->function))
        return;
    vec_push(derivation->arena, &reruns->bodies, body);
    body->runs_again = true;
    vec_each (call, &body->routine->instructions)
        if (called_routine(derivation->program, *call))
            add_body(reruns, body_of(derivation, callee_of(*call)));
}

/* A rerun borrows the memory that it read, which it cannot while other threads use that. */
static void add_if_marked(Reruns *reruns, Body *body) {
    Derivation *derivation = reruns->derivation;
    const Routine *routine = body->routine;
    if (!body->has_reverse_sweep)
        return;
    if (has_mark(routine->function, RUNS_STEPS)) {
        reruns->run = body;
        vec_each (call, &routine->instructions)
            if (called_routine(derivation->program, *call))
                add_body(reruns, reruns->step = body_of(derivation, callee_of(*call)));
    } else if (has_mark(routine->function, IS_RERUN) &&
               !is_concurrent(derivation->types, routine->instructions.at[0]) &&
               !rules_read_unsaved(derivation, routine)) {
        vec_push(derivation->arena, &reruns->marked, body);
        add_body(reruns, body);
    }
}

/* A rerun finds the memory of the callers where the first run did. */
static void keep_object(Reruns *reruns, const Object *object) {
    Derivation *derivation = reruns->derivation;
    if (is_transient(reruns, object) || !set_add(derivation->arena, &reruns->kept, object))
        return;
    set_add(derivation->arena, &derivation->retained, object);
    Body *body =
        object->kind == OBJECT_STACK ? body_of(derivation, function_of(object->origin)) : NULL;
    if (body && !(body->is_combined && is_static_alloca(object->origin)))
        vec_push(derivation->arena, &reruns->locals, (Allocation){body, object->origin});
}

static void keep_objects(Reruns *reruns, const Cells *cells) {
    vec_each (cell, cells)
        keep_object(reruns, (*cell)->object);
}

static void plan_reruns(Derivation *derivation) {
    Reruns *reruns = reruns_of(derivation);
    reruns->derivation = derivation;
    vec_each (body, &derivation->bodies)
        add_if_marked(reruns, *body);
    if (!reruns->bodies.count)
        return;
    find_contacts(reruns);
    find_races(reruns);
    find_rerun_limits(reruns);
    vec_each (body, &reruns->bodies)
        vec_each (instruction, &(*body)->routine->instructions) {
            keep_objects(reruns, &access_of(derivation->types, *instruction)->read);
            keep_objects(reruns, &access_of(derivation->types, *instruction)->written);
        }
    vec_each (object, &derivation->types->memory.objects) {
        if (is_collapsed(*object))
            keep_object(reruns, *object);
        if (is_tracked(reruns, *object))
            shadow_on_heap(derivation, *object);
    }
}

static void save_for_reruns(Derivation *derivation) {
    if (reruns_of(derivation)->bodies.count)
        save_before_writes(reruns_of(derivation));
}

static void finish_reruns(Derivation *derivation) {
    Reruns *reruns = reruns_of(derivation);
    if (!reruns->bodies.count)
        return;
    build_replays(reruns);
    reuse_blocks(reruns);
    vec_each (local, &reruns->locals)
        move_to_tape(reruns->derivation, local->body, local->instruction);
    if (reruns->step)
        hand_steps_to_scheduler(reruns);
    vec_each (body, &reruns->marked)
        rerun_in_second_half(reruns->derivation, *body);
}

static void cut_for_reruns(Derivation *derivation) {
    Copy *copy = &derivation->copy;
    if (copy->request->budget && program_root(copy->activity->program)->exit) {
        gather_time_loops(copy);
        analyse_again(copy);
        collapse_unproved(copy);
        cut_into_steps(copy, copy->activity->types);
    }
    if (copy->request->budget || isolate_rerun_calls(copy))
        analyse_again(copy);
}

static Problem refuse_inner_budget(UNUSED Copy *copy, Value call) {
    return (Problem){call,
                     calls_function(call, "__ad_budget_set")
                         ? "a call with ad_budget cannot be differentiated again"
                         : NULL,
                     "give the budget to the outermost call only, or remove it"};
}

const Feature budget_feature = {
    .flags = "rerun-all", /* for tests: keep the tape of one step only */
    .state_bytes = sizeof(Reruns),
    .after = {[STAGE_NORMALISE] = cut_for_reruns,
              [STAGE_SURVEY] = plan_reruns,
              [STAGE_COUNT] = save_for_reruns,
              [STAGE_LINEARISE] = track_allocations,
              [STAGE_TAPE] = track_frees,
              [STAGE_EMIT] = finish_reruns},
    .refuse = refuse_inner_budget,
    .lower = mark_reruns,
    .import = call_taped_halves,
    .allocate = allocate_tracked_shadow,
    .release = free_tracked,
    .touch_pointers = save_shadow_pointers,
};
