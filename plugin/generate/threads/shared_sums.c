/* Calls of runtime/threads/sums.c. An outer derivative sees each addition, private or not, as an
 * atomic one. */
#include "plugin/generate/threads/threads.h"

#include "ir/bridge.h"
#include "plugin/generate/contexts/mapped.h"
#include "runtime/threads/sums.h"

static Value call_for_type(Derivation *derivation, Builder builder, const char *prefix,
                           Type element, Value *arguments) {
    const char *name = arena_format(derivation->arena, "%s%s", prefix,
                                    spell_kinds(derivation->arena, kind_of_type(element)));
    return runtime_call(&derivation->session->runtime, builder, name, arguments);
}

Type float_in(const Derivation *derivation, Value value) {
    return is_float(LLVMTypeOf(value)) ? LLVMTypeOf(value) : carried_float(derivation, value);
}

Value hold_shadows(Derivation *derivation, Builder builder, Value reader) {
    return reads_with_others(derivation, reader)
               ? runtime_call(&derivation->session->runtime, builder, "__ad_team_hold", NULL)
               : NULL;
}

void release_shadows(Derivation *derivation, Builder builder, Value held) {
    if (held)
        runtime_call(&derivation->session->runtime, builder, "__ad_team_release", &held);
}

static Shadows shadows_of_base(Derivation *derivation, const Window *window) {
    return shadows_of(derivation, window->base, window->first_load);
}

/* Takes the arguments of an addition to a private sum. */
static void divert_to_sink(Builder builder, Value condition, Type element, Value *arguments) {
    Value sink = build_entry_alloca(builder, element);
    arguments[2] = LLVMBuildSelect(builder, condition, arguments[0], arguments[2], "");
    arguments[3] = LLVMBuildSelect(builder, condition, sink, arguments[3], "");
}

/* Adds each float of each lane: to the private sum of a window, or without one under a lock. */
static void add_floats(Derivation *derivation, Builder builder, Place place, Value primal,
                       Value derivative, const Window *window) {
    Unit *unit = derivation->unit;
    Type type = LLVMTypeOf(primal), element = float_in(derivation, primal);
    Type floats = recut(unit->module, type, element);
    remark(unit, place.instruction,
           window ? "sums the adjoint of this read for each thread, as others may read the same"
                  : "adds the adjoint of this read atomically, as other threads may read the same");
    for (unsigned lane = 0; lane < derivation->width; lane++) {
        Value all =
            LLVMBuildBitCast(builder, lane_of(derivation, builder, derivative, lane), floats, "");
        Value start = lane_destination(builder, place, lane, type);
        for (unsigned i = 0; i < (is_vector(floats) ? member_count(floats) : 1); i++) {
            Value index = constant_i64(unit->context, i);
            Value arguments[4] = {i ? LLVMBuildGEP2(builder, element, start, &index, 1, "") : start,
                                  is_vector(floats) ? build_lane(builder, all, i) : all};
            if (!window) {
                call_for_type(derivation, builder, "__ad_team_add_", element, arguments);
                continue;
            }
            arguments[2] = shadows_of_base(derivation, window)[place.is_interleaved ? 0 : lane];
            arguments[3] = window->sums[lane];
            if (window->is_unclaimed)
                divert_to_sink(builder, window->is_unclaimed, element, arguments);
            classify_access(
                derivation,
                call_for_type(derivation, builder, "__ad_sums_add_", element, arguments),
                SIDE_SHADOW, place.instruction);
        }
    }
}

void add_among_threads(Derivation *derivation, Builder builder, Place place, Value primal,
                       Value derivative) {
    add_floats(derivation, builder, place, primal, derivative, NULL);
}

void add_adjoint_of_read(Sweep *sweep, Value load, Value adjoint) {
    Derivation *derivation = sweep->derivation;
    Place place = place_of(derivation, load, operand(load, 0));
    if (reads_with_others(derivation, load) && float_in(derivation, load)) {
        add_floats(derivation, sweep->builder, place, load, adjoint,
                   map_get(&sweep->window_of, load));
        return;
    }
    Value held = hold_shadows(derivation, sweep->builder, load);
    add_to_derivative(derivation, sweep->builder, place, adjoint);
    release_shadows(derivation, sweep->builder, held);
}

static void open_sum(Sweep *sweep, Value sums, Window *window) {
    Derivation *derivation = sweep->derivation;
    Builder builder = sweep->builder;
    unsigned factor = is_interleaved(derivation, window->base) ? derivation->width : 1;
    Value scale = constant_i64(derivation->unit->context, factor);
    Value low = LLVMBuildMul(builder, window->low, scale, "");
    Value high = LLVMBuildMul(builder, window->high, scale, "");
    window->is_unclaimed = claim_between(derivation, builder, window->first_load,
                                         shadows_of_base(derivation, window)[0], low, high);
    if (window->is_unclaimed)
        high = LLVMBuildSelect(builder, window->is_unclaimed, low, high, "");
    window->sums = new_shadows(derivation);
    for (unsigned lane = 0; lane < derivation->width; lane++)
        window->sums[lane] =
            lane % factor ? window->sums[0]
                          : call_for_type(derivation, builder, "__ad_sums_open_", window->element,
                                          (Value[]){sums, shadows_of_base(derivation, window)[lane],
                                                    low, high});
}

void open_private_sums(Sweep *sweep, const Loop *loop) {
    SharedReads *reads = map_get(&sweep->shared_reads_of, loop);
    if (!reads)
        return;
    Type words = LLVMArrayType2(pointer_type(sweep->derivation->unit->context),
                                sizeof(Sums) / sizeof(void *));
    reads->sums = build_entry_alloca(sweep->builder, words);
    runtime_call(&sweep->derivation->session->runtime, sweep->builder, "__ad_sums_begin",
                 (Value[]){reads->sums, reads->must_add_in_place});
    vec_each (window, &reads->windows)
        open_sum(sweep, reads->sums, *window);
}

void merge_private_sums(Sweep *sweep, const Loop *loop) {
    const SharedReads *reads = map_get(&sweep->shared_reads_of, loop);
    if (reads)
        runtime_call(&sweep->derivation->session->runtime, sweep->builder, "__ad_sums_end",
                     (Value[]){reads->sums});
}

bool spell_out_private_sums(Session *session, Value function) {
    Values calls = {0};
    each_instruction (call, function)
        if (calls_named(call, "__ad_sums_add_"))
            vec_push(session->unit->arena, &calls, call);
    vec_each (call, &calls) {
        runtime_define(&session->runtime,
                       arena_format(session->unit->arena, "%s", name_of(callee_of(*call))));
        bridge_inline_call(*call);
    }
    return calls.count > 0;
}
