/* An *inner function* holds a part of an expansion, so that it can be differentiated or given a rule. It takes the
 * parameters of the request's function, then the sizes of its groups and an input that is no parameter, and then
 * perhaps a buffer. */
#include "plugin/expand/expansion.h"

#include "plugin/prepare/copy.h"

Indices further_operands(const Expansion *expansion) {
    const Request *request = expansion->request;
    Indices further = {0};
    for (unsigned i = 0; i < LLVMCountParams(request->function); i++)
        if (request->groups[i].kind == GROUP_SCRATCH)
            vec_push(expansion->arena, &further, request->groups[i].bytes);
    vec_push(expansion->arena, &further, request->input->count);
    if (request->input->is_reached)
        vec_push(expansion->arena, &further, request->input->value);
    return further;
}

static Value declare_inner_function(const Expansion *expansion, Type result, bool takes_buffer) {
    const Request *request = expansion->request;
    unsigned count = LLVMCountParams(request->function);
    Types parameters = {0};
    for (unsigned i = 0; i < count; i++)
        vec_push(expansion->arena, &parameters, LLVMTypeOf(LLVMGetParam(request->function, i)));
    Indices further = further_operands(expansion);
    vec_each (index, &further)
        vec_push(expansion->arena, &parameters,
                 is_pointer(LLVMTypeOf(given(expansion, *index)))
                     ? pointer_type(expansion->context)
                     : LLVMInt64TypeInContext(expansion->context));
    if (takes_buffer)
        vec_push(expansion->arena, &parameters, pointer_type(expansion->context));
    return function_at(request->function, result, &parameters);
}

/* Constants stay, for callbacks and globals. */
static Value *operands_inside(const Expansion *expansion, Value function) {
    const Request *request = expansion->request;
    Value *operands = operands_of(expansion->arena, request->call);
    unsigned count = LLVMCountParams(request->function);
    for (unsigned i = 0; i < count; i++) {
        const Group *group = &request->groups[i];
        if (request->inputs[i].global)
            operands[group->value] = request->inputs[i].global;
        else if (!LLVMIsAFunction(operands[group->value]))
            operands[group->value] = LLVMGetParam(function, i);
    }
    Indices further = further_operands(expansion);
    for (unsigned i = 0; i < further.count; i++)
        if (!LLVMIsAConstantInt(operands[further.at[i]]))
            operands[further.at[i]] = LLVMGetParam(function, count + i);
    return operands;
}

Inner open_inner(const Expansion *expansion, Type result, bool takes_buffer) {
    Value function = declare_inner_function(expansion, result, takes_buffer);
    Inner inner = {*expansion, function, operands_inside(expansion, function)};
    inner.expansion.builder = LLVMCreateBuilderInContext(expansion->context);
    inner.expansion.requests = (Values){0};
    open_at(inner.expansion.builder, function, expansion->request->call);
    return inner;
}

Value close_inner(Inner *inner, Value result) {
    LLVMBuildRet(inner->expansion.builder, is_void(result_type(inner->function)) ? NULL : result);
    LLVMDisposeBuilder(inner->expansion.builder);
    return inner->function;
}

Value call_with_operands(const Expansion *expansion, Value function, const Value *operands,
                         Value first) {
    const Request *request = expansion->request;
    Values arguments = {0};
    if (first)
        vec_push(expansion->arena, &arguments, first);
    for (unsigned i = 0; i < LLVMCountParams(request->function); i++)
        vec_push(expansion->arena, &arguments, operands[request->groups[i].value]);
    Indices further = further_operands(expansion);
    vec_each (index, &further)
        vec_push(expansion->arena, &arguments, operands[*index]);
    for (unsigned i = 0; i < LLVMCountParams(function); i++) {
        Type type = LLVMTypeOf(LLVMGetParam(function, i));
        Value *argument = &arguments.at[i];
        if (is_float(type))
            *argument = LLVMBuildFPCast(expansion->builder, *argument, type, "");
        else if (is_integer(type))
            *argument = LLVMBuildIntCast2(expansion->builder, *argument, type, true, "");
    }
    return build_call(expansion->builder, function, arguments.at, LLVMCountParams(function));
}
