/* Calls of runtime/threads/sums.c. An outer derivative sees each addition to a private sum as an atomic
 * one. */
#include "plugin/openmp/threads.h"

#include "ir/bridge.h"
#include "runtime/threads/sums.h"

static Value call_for_type(Derivation *derivation, Builder builder, const char *prefix,
                           Type element, Value *arguments) {
    const char *name = arena_format(derivation->arena, "%s%s", prefix,
                                    spell_kinds(derivation->arena, kind_of_type(element)));
    return call_runtime(derivation, builder, name, arguments);
}

bool add_to_private_sum(Derivation *derivation, Builder builder, Value load, Value shadow,
                        Value adjoint) {
    const Window *window = map_get(&threads_of(derivation)->window_of, load);
    if (!window)
        return false;
    remark(derivation->unit, load,
           "sums the adjoint of this read for each thread, as others may read the same");
    Value arguments[] = {shadow, adjoint, shadow_of(derivation, window->base, load), window->sums};
    if (window->is_unclaimed) {
        Value sink = build_entry_alloca(builder, window->element);
        arguments[2] = LLVMBuildSelect(builder, window->is_unclaimed, shadow, arguments[2], "");
        arguments[3] = LLVMBuildSelect(builder, window->is_unclaimed, sink, arguments[3], "");
    }
    classify_access(
        derivation,
        call_for_type(derivation, builder, "__ad_sums_add_", window->element, arguments),
        SIDE_SHADOW, load);
    return true;
}

static void open_sum(Sweep *sweep, Value sums, Window *window) {
    Derivation *derivation = sweep->derivation;
    Builder builder = sweep->builder;
    Value shadow = shadow_of(derivation, window->base, window->first_load);
    Value scale =
        build_i64(derivation, is_interleaved(derivation, window->base) ? derivation->width : 1);
    Value low = LLVMBuildMul(builder, window->low, scale, "");
    Value high = LLVMBuildMul(builder, window->high, scale, "");
    window->is_unclaimed = claim_between(derivation, builder, window->first_load,
                                         pick_lane(derivation, builder, shadow, 0), low, high);
    if (window->is_unclaimed)
        high = LLVMBuildSelect(builder, window->is_unclaimed, low, high, "");
    window->sums = call_for_type(derivation, builder, "__ad_sums_open_", window->element,
                                 (Value[]){sums, shadow, low, high});
}

void open_or_merge_sums(Sweep *sweep, const Loop *loop, bool is_done) {
    Derivation *derivation = sweep->derivation;
    SharedReads *reads = map_get(&threads_of(derivation)->shared_reads_of, loop);
    if (reads && is_done)
        call_runtime(derivation, sweep->builder, "__ad_sums_end", (Value[]){reads->sums});
    if (!reads || is_done)
        return;
    Type words =
        LLVMArrayType2(pointer_type(derivation->unit->context), sizeof(Sums) / sizeof(void *));
    reads->sums = build_entry_alloca(sweep->builder, words);
    call_runtime(derivation, sweep->builder, "__ad_sums_begin",
                 (Value[]){reads->sums, reads->must_add_in_place});
    vec_each (window, &reads->windows)
        open_sum(sweep, reads->sums, *window);
}

void spell_out_private_sums(Session *session) {
    Arena *arena = session->unit->arena;
    vec_each (function, &session->generated) {
        Values calls = {0};
        each_instruction (call, *function)
            if (calls_function(call, "__ad_sums_add_*"))
                vec_push(arena, &calls, call);
        vec_each (call, &calls) {
            runtime_define(&session->runtime, arena_format(arena, "%s", name_of(callee_of(*call))));
            bridge_inline_call(*call);
        }
        if (calls.count)
            run_passes(*function, "sroa,instsimplify,simplifycfg,early-cse,adce");
    }
}
