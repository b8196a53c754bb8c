/* The halves of a function under `AD_RERUN`. The first runs the real first half on a tape that it
 * drops, and records its arguments. The second runs both real halves. */
#include "plugin/budget/calls.h"
#include "plugin/budget/reruns.h"

static Types parameter_types(Arena *arena, Value function) {
    Types types = {0};
    for (unsigned i = 0; i < LLVMCountParams(function); i++)
        vec_push(arena, &types, LLVMTypeOf(LLVMGetParam(function, i)));
    return types;
}

/* Returns a new function with the body, and leaves the builder in an empty one. */
static Value set_body_aside(Derivation *derivation, Value half) {
    Types parameters = parameter_types(derivation->arena, half);
    Value taped = function_like(half, result_type(half), &parameters);
    vec_push(derivation->arena, &derivation->session->generated, taped);
    move_function(half, taped);
    add_mark(half, TAPED_HALF, name_of(taped));
    begin_body(derivation, half);
    return taped;
}

/* The record holds the arguments, with what the call has read in the place of the tape. */
static void build_first_half(Derivation *derivation, const Body *body, Value taped, Type layout) {
    Builder builder = derivation->builder;
    unsigned count = LLVMCountParams(taped), tape = parameter_index(body->tape);
    Value *arguments = arena_array(derivation->arena, Value, count);
    LLVMGetParams(body->function, arguments);
    arguments[tape] = build_runtime_call(derivation, "__ad_call_start", (Value[]){body->tape});
    Value results = build_call(builder, taped, arguments, count);
    arguments[tape] = build_runtime_call(derivation, "__ad_call_finish", &arguments[tape]);
    Value record =
        allocate_on_tape(derivation, builder, body->tape, build_i64(derivation, 1),
                         build_i64(derivation, allocated_bytes(derivation->unit->module, layout)));
    for (unsigned i = 0; i < count; i++)
        unaligned(LLVMBuildStore(builder, arguments[i],
                                 LLVMBuildStructGEP2(builder, layout, record, i, "")));
    LLVMBuildRet(builder,
                 LLVMBuildInsertValue(builder, results, record, (unsigned)body->result.record, ""));
}

static void build_second_half(Derivation *derivation, const Body *body, Value first, Value second,
                              Type layout) {
    Builder builder = derivation->builder;
    unsigned count = LLVMCountParams(first), tape = parameter_index(body->tape);
    Value *arguments = arena_array(derivation->arena, Value, count), passed[2];
    LLVMGetParams(body->reverse, passed);
    for (unsigned i = 0; i < count; i++)
        arguments[i] =
            unaligned(LLVMBuildLoad2(builder, member_type(layout, i),
                                     LLVMBuildStructGEP2(builder, layout, passed[0], i, ""), ""));
    arguments[tape] = build_runtime_call(derivation, "__ad_call_start_again", &arguments[tape]);
    passed[0] = LLVMBuildExtractValue(builder, build_call(builder, first, arguments, count),
                                      (unsigned)body->result.record, "");
    Value adjoints = build_call(builder, second, passed, LLVMCountParams(second));
    build_runtime_call(derivation, "__ad_call_finish_again", &arguments[tape]);
    LLVMBuildRet(builder, adjoints);
}

void rerun_in_second_half(Derivation *derivation, const Body *body) {
    Types members = parameter_types(derivation->arena, body->function);
    Type layout =
        LLVMStructTypeInContext(derivation->unit->context, members.at, members.count, true);
    Value first = set_body_aside(derivation, body->function);
    build_first_half(derivation, body, first, layout);
    build_second_half(derivation, body, first, set_body_aside(derivation, body->reverse), layout);
}
