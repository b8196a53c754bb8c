#include "plugin/generate/budget/reruns.h"

#include "plugin/prepare/budget/calls.h"
#include "plugin/prepare/budget/steps.h"
#include "typeanalysis/threads.h"

bool is_rerun(const Derivation *derivation, const Body *body) {
    return derivation->reruns && set_has(&derivation->reruns->functions, body->routine->function);
}

bool is_done_once(const Derivation *derivation, Value instruction) {
    return derivation->reruns && set_has(&derivation->reruns->skipped, instruction);
}

void refuse_rerun(Reruns *reruns, Value instruction, const char *cause, const char *way_out) {
    Arena *arena = reruns->derivation->arena;
    Problem problem = {instruction,
                       arena_format(arena, "%s cannot rerun this: %s",
                                    reruns->step ? "ad_budget" : "AD_RERUN", cause),
                       way_out};
    vec_push(arena, reruns->findings, (Finding){problem, FAILS_ALWAYS});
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

Reruns *plan_reruns(Derivation *derivation, Findings *findings) {
    Reruns *reruns = arena_new(derivation->arena, Reruns);
    *reruns = (Reruns){.derivation = derivation, .findings = findings};
    vec_each (routine, &derivation->program->routines)
        add_if_marked(reruns, body_of(derivation, (*routine)->function));
    if (!reruns->bodies.count)
        return NULL;
    find_contacts(reruns);
    find_races(reruns);
    find_rerun_limits(reruns);
    vec_each (body, &reruns->bodies)
        vec_each (instruction, &(*body)->routine->instructions) {
            keep_objects(reruns, &access_of(derivation->types, *instruction)->read);
            keep_objects(reruns, &access_of(derivation->types, *instruction)->written);
        }
    vec_each (object, &derivation->types->memory.objects)
        if (is_collapsed(*object))
            keep_object(reruns, *object);
    return reruns;
}

void finish_reruns(Reruns *reruns) {
    if (!reruns)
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
