/* Both halves of the loop around the step become calls of runtime/budget/schedule.c, which gets the
 * halves of the step in a form that is the same for every program. */
#include "plugin/budget/reruns.h"

#include "ir/bridge.h"

void begin_body(Derivation *derivation, Value function) {
    bridge_delete_body(function);
    LLVMSetLinkage(function, LLVMInternalLinkage);
    open_block(derivation->builder, function);
}

static Value begin_adapter(Derivation *derivation, Value like, Type result, unsigned pointers) {
    Type pointer = pointer_type(derivation->unit->context);
    Value adapter =
        function_like(like, result, &(Types){(Type[]){pointer, pointer, pointer}, pointers, 3});
    vec_push(derivation->arena, &derivation->session->generated, adapter);
    begin_body(derivation, adapter);
    return adapter;
}

static Value argument_address(Builder builder, Value arguments, unsigned index) {
    return build_offset(builder, arguments,
                        constant_i64(context_of(arguments), (int64_t)(index * sizeof(void *))));
}

/* The step has the parameters of the loop around it: the frame, a tape and the frame's shadows. */
static Value build_advance(Derivation *derivation, const Body *step) {
    Builder builder = derivation->builder;
    Value adapter =
        begin_adapter(derivation, step->function, result_type(step->routine->function), 3);
    Value *arguments = zero_arguments(derivation, step->function);
    unsigned count = LLVMCountParams(step->function);
    for (unsigned i = 0; i < count; i++)
        arguments[i] =
            LLVMGetParam(step->function, i) == step->tape
                ? LLVMGetParam(adapter, 1)
                : LLVMBuildLoad2(builder, LLVMTypeOf(arguments[i]),
                                 argument_address(builder, LLVMGetParam(adapter, 0), i), "");
    Value results = build_call(builder, step->function, arguments, count);
    LLVMBuildStore(builder,
                   LLVMBuildExtractValue(builder, results, (unsigned)step->result.record, ""),
                   LLVMGetParam(adapter, 2));
    LLVMBuildRet(builder,
                 LLVMBuildExtractValue(builder, results, (unsigned)step->result.primal, ""));
    return adapter;
}

static Value build_reverse(Derivation *derivation, const Body *step) {
    Value adapter = begin_adapter(derivation, step->reverse,
                                  LLVMVoidTypeInContext(derivation->unit->context), 1);
    build_call(derivation->builder, step->reverse, (Value[]){LLVMGetParam(adapter, 0)}, 1);
    LLVMBuildRetVoid(derivation->builder);
    return adapter;
}

static void build_first_half(Derivation *derivation, const Body *run, Value advance,
                             Value reverse) {
    Builder builder = derivation->builder;
    begin_body(derivation, run->function);
    unsigned count = LLVMCountParams(run->function);
    Value arguments = allocate_on_tape(derivation, builder, run->tape, build_i64(derivation, count),
                                       build_i64(derivation, sizeof(void *)));
    for (unsigned i = 0; i < count; i++)
        LLVMBuildStore(builder, LLVMGetParam(run->function, i),
                       argument_address(builder, arguments, i));
    Problem too_small = {
        derivation->request->call, "the budget is too small for one step",
        "raise ad_budget: it must hold the tape of one step, and up to twice "
        "the memory that the steps overwrite. A parallel region or a recursion is one step. After "
        "a run of one step without a budget, ad_tape_peak() gives the size of its tape"};
    Value message = problem_string(derivation->unit, too_small, NULL);
    Value is_split = build_i64(derivation, derivation->request->mode == MODE_AUGMENT);
    Value reruns_all = build_i64(derivation, has_flag(derivation->session, "rerun-all"));
    Value budget = build_runtime_call(
        derivation, "__ad_budget_run",
        (Value[]){run->tape, advance, reverse, arguments, is_split, reruns_all, message});
    LLVMBuildRet(builder, LLVMBuildInsertValue(builder, LLVMGetPoison(result_type(run->function)),
                                               budget, (unsigned)run->result.record, ""));
}

static void build_second_half(Derivation *derivation, const Body *run) {
    begin_body(derivation, run->reverse);
    build_runtime_call(derivation, "__ad_budget_reverse", (Value[]){LLVMGetParam(run->reverse, 0)});
    LLVMBuildRet(derivation->builder, LLVMGetPoison(result_type(run->reverse)));
}

void hand_steps_to_scheduler(Reruns *reruns) {
    Derivation *derivation = reruns->derivation;
    Value advance = build_advance(derivation, reruns->step);
    build_first_half(derivation, reruns->run, advance, build_reverse(derivation, reruns->step));
    build_second_half(derivation, reruns->run);
}
