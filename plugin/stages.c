/* The way from a request to its derivative. Each stage works on all functions of the private copy, and
 * the features' passes follow it. From `declare` on, stages only add instructions, so that what the
 * analyses have found stays true; the last one removes what is obsolete. */
#include "plugin/stages.h"

#include "plugin/generate/entry.h"
#include "plugin/generate/linear.h"
#include "plugin/prepare/verify.h"
#include "plugin/reverse/sweep.h"

#include <stdio.h>

static void normalise_stage(Derivation *derivation) { build_copy_of(&derivation->copy); }

static void analyse_stage(Derivation *derivation) {
    derivation->activity = refine_copy(&derivation->copy);
    derivation->types = derivation->activity->types;
    derivation->program = derivation->activity->program;
    retire_failing_calls(derivation);
}

static void linearise_stage(Derivation *derivation) {
    build_shadows(derivation);
    if (!is_reverse(derivation))
        build_tangents(derivation);
    build_checks(derivation);
    gather_results(derivation);
}

static void emit_stage(Derivation *derivation) {
    if (is_reverse(derivation))
        close_sweeps(derivation);
    if (derivation->request->traces)
        drop_idle_numbers(derivation);
    derivation->result = build_entry(derivation);
    finish_bodies(derivation);
}

static void print_analyses(const Derivation *derivation) {
    print_types(derivation->types);
    print_activity(derivation->activity);
}

// clang-format off
static const struct {
    const char *name;
    void (*run)(Derivation *);
    bool is_reverse_only;
    void (*print)(const Derivation *); /* null for the functions as they are */
} stages[STAGES] = {
    /* Needs a request. Leaves clones of all callees, in the normal form. */
    [STAGE_NORMALISE] = {"normalise", normalise_stage, false, NULL},
    /* Needs that form. Leaves the final points-to graph and activity, and the problems. */
    [STAGE_ANALYSE] = {"analyse", analyse_stage, false, print_analyses},
    /* Needs activity. Leaves a `Body` for each function, and the problems of rules. */
    [STAGE_SURVEY] = {"survey", survey_bodies, false, NULL},
    /* Needs all problems, and stops at a certain one. Leaves prototypes and the shadows' layouts. */
    [STAGE_DECLARE] = {"declare", declare_bodies, false, NULL},
    /* Needs the loops untouched. Leaves their counters, the eager ones, and snapshots to choose from. */
    [STAGE_COUNT] = {"count", open_sweeps, true, NULL},
    /* Needs the prototypes. Leaves shadows, tangents in forward mode, and the checks of run time. */
    [STAGE_LINEARISE] = {"linearise", linearise_stage, false, NULL},
    /* Needs the shadows. Leaves reverse blocks that use forward values as if those were at hand. */
    [STAGE_TRANSPOSE] = {"transpose", transpose_sweeps, true, NULL},
    /* Needs all uses of shadows, written for one lane. Leaves a copy for each direction. */
    [STAGE_WIDEN] = {"widen", widen, false, NULL},
    /* Needs the reverse blocks. Leaves, as data, what is taped, recomputed, copied or undone. */
    [STAGE_PLAN] = {"plan", plan_sweeps, true, print_plans},
    /* Needs the plan. Leaves the tape's records, and reverse blocks that are valid IR. */
    [STAGE_TAPE] = {"tape", tape_sweeps, true, NULL},
    /* Needs all of that. Leaves finished functions, and the code in the request's place. */
    [STAGE_EMIT] = {"emit", emit_stage, false, NULL},
};
// clang-format on

bool is_stage(const char *name) {
    for (Stage stage = 0; stage < STAGES; stage++)
        if (strcmp(stages[stage].name, name) == 0)
            return true;
    return false;
}

static void print_function(Value function) {
    char *text = function ? LLVMPrintValueToString(function) : NULL;
    if (text)
        puts(text);
    LLVMDisposeMessage(text);
}

static void name_parameter(Arena *arena, const Body *body, int index, const char *role,
                           unsigned primal) {
    const char *name = arena_format(arena, "%s.%u", role, primal);
    if (index != ABSENT)
        LLVMSetValueName2(LLVMGetParam(body->function, (unsigned)index), name, strlen(name));
}

/* Until `emit`, the code stands in the clones. It uses the parameters of the new prototypes, whose numbers
 * would mean other values there. */
static void print_stage(const Derivation *derivation, Stage stage) {
    printf("; %s after %s\n", name_of(derivation->request->function), stages[stage].name);
    vec_each (entry, &derivation->bodies) {
        const Body *body = *entry;
        for (unsigned i = 0; body->function && i < LLVMCountParams(body->routine->function); i++) {
            name_parameter(derivation->arena, body, body->tangent_parameter[i], "tangent", i);
            name_parameter(derivation->arena, body, body->shadow_parameter[i], "shadow", i);
        }
        if (body->function)
            LLVMSetValueName2(body->tape, "tape", strlen("tape"));
    }
    if (stages[stage].print) {
        stages[stage].print(derivation);
        return;
    }
    vec_each (body, &derivation->bodies) {
        print_function((*body)->function);
        print_function((*body)->reverse);
    }
    if (stage < STAGE_EMIT)
        vec_each (function, &derivation->copy.functions)
            print_function(*function);
}

Value derive(Session *session, const Request *request) {
    Derivation *derivation = open_derivation(session, request);
    const char *printed = session->options.print;
    for (Stage stage = 0; stage < STAGES && !derivation->copy.has_failed; stage++) {
        if (stages[stage].is_reverse_only && !is_reverse(derivation))
            continue;
        stages[stage].run(derivation);
        if (derivation->copy.has_failed)
            break;
        each_hook (pass, session, after[stage])
            pass(derivation);
        if (printed && strcmp(printed, stages[stage].name) == 0)
            print_stage(derivation, stage);
        if (session->options.verify && stage < STAGE_EMIT)
            verify_copy(&derivation->copy, stages[stage].name, stage < STAGE_COUNT);
    }
    fflush(stdout);
    release_copy(&derivation->copy);
    return derivation->result;
}
