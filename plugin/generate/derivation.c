#include "plugin/generate/derivation.h"

#include "plugin/generate/budget/reruns.h"
#include "plugin/generate/contexts/mapped.h"
#include "plugin/generate/contexts/undo.h"
#include "plugin/generate/contexts/untyped.h"
#include "plugin/generate/cuda/device.h"
#include "plugin/generate/cuda/shadows.h"
#include "plugin/generate/reverse/sweep.h"
#include "plugin/generate/threads/threads.h"
#include "plugin/prepare/copy.h"

Body *body_of(const Derivation *derivation, Value original_function) {
    return map_get(&derivation->body_of, original_function);
}

bool is_reverse(const Derivation *derivation) { return derivation->request->mode != MODE_FORWARD; }

bool is_active_phi(const Derivation *derivation, Value value) {
    return LLVMIsAPHINode(value) && is_active(derivation->activity, value);
}

Value build_runtime_call(const Derivation *derivation, const char *name, Value *arguments) {
    return runtime_call(&derivation->session->runtime, derivation->builder, name, arguments);
}

static void build_forward_sweeps(Derivation *derivation, const Findings *findings) {
    choose_shadow_layouts(derivation);
    place_heap_shadows(derivation);
    vec_each (routine, &derivation->program->routines) {
        Body *body = body_of(derivation, (*routine)->function);
        record_turns(derivation, body);
        build_shadows(derivation, body);
        build_claims(derivation, body);
        check_shadows(derivation, body);
        if (!is_reverse(derivation))
            build_tangents(derivation, body);
    }
    check_findings(derivation, findings);
    report_suspects(derivation);
    point_out_roundings(derivation);
    prepare_remote_calls(derivation);
    log_changes(derivation);
    find_own_reads(derivation);
}

static void build_both_sweeps(Derivation *derivation, const Findings *findings) {
    Overwrites overwrites = overwrites_open(derivation->types, pause_of(derivation->request));
    derivation->overwrites = &overwrites;
    place_joins(derivation);
    VEC(Sweep *) sweeps = {0};
    vec_each (routine, &derivation->program->routines) {
        Body *body = body_of(derivation, (*routine)->function);
        if (body->has_reverse_sweep)
            vec_push(derivation->arena, &sweeps, sweep_open(derivation, body, &overwrites));
    }
    vec_each (sweep, &sweeps)
        measure_shared_reads(*sweep);
    save_before_writes(derivation->reruns);
    build_forward_sweeps(derivation, findings);
    track_allocations(derivation->reruns);
    vec_each (sweep, &sweeps) {
        build_reverse_blocks(*sweep);
        withdraw_outputs(*sweep);
        plan_sweep(*sweep);
        lay_out_tape(*sweep);
        explain_plan(*sweep);
        recall_values(*sweep);
        restore_outputs(*sweep);
    }
    vec_each (routine, &derivation->program->routines)
        postpone_frees(derivation, body_of(derivation, (*routine)->function));
    vec_each (sweep, &sweeps) {
        join_eager_loops(*sweep);
        sweep_close(*sweep);
    }
    overwrites_close(&overwrites);
}

Value derive(Session *session, const Request *request, const Activity *activity, Findings findings,
             const Map *refusal_of) {
    Derivation *derivation = arena_new(session->unit->arena, Derivation);
    *derivation = (Derivation){.session = session,
                               .unit = session->unit,
                               .arena = session->unit->arena,
                               .builder = session->unit->builder,
                               .request = request,
                               .width = request->width,
                               .serial = session->generated.count,
                               .program = activity->program,
                               .types = activity->types,
                               .activity = activity};
    retire_failing_calls(derivation, &findings);
    find_rule_limits(derivation, &findings);
    find_cuda_call_limits(derivation, &findings);
    find_team_limits(derivation, &findings);
    find_turns(derivation);
    describe_bodies(derivation);
    find_device_limits(derivation, &findings);
    derivation->reruns = plan_reruns(derivation, &findings);
    if (!report_findings(derivation, &findings, refusal_of))
        return NULL;
    stop_unrepeatable_writes(derivation);
    derivation->has_infinities = may_make_infinities(derivation);
    derivation->adopts_pointers = adopts_pointers(derivation);
    if (is_reverse(derivation))
        choose_usual_kind(derivation);
    find_cut_integers(derivation);
    declare_bodies(derivation);
    find_watched_sites(derivation);
    plan_claims(derivation);
    (is_reverse(derivation) ? build_both_sweeps : build_forward_sweeps)(derivation, &findings);
    Value result = build_entry(derivation);
    finish_bodies(derivation);
    finish_reruns(derivation->reruns);
    return result;
}
