/* An internal procedure that is passed on is a trampoline: code on the stack that supplies its host's variables. In the
 * private copy it is a plain function, which finds them in a variable of the thread. The host sets that while it runs. */
#include "plugin/fortran/fortran.h"

#include "plugin/prepare/copy.h"

static void fail_if(Session *session, Builder builder, Value condition, Value place) {
    Problem problem = {place,
                       "an internal procedure is passed on while its host runs twice, or is called "
                       "by another thread",
                       "move it into a module, and pass what it needs as arguments"};
    stop_if(session, builder, condition, problem);
}

unsigned host_index(Value procedure) {
    unsigned index = 0;
    while (index < LLVMCountParams(procedure) && !has_attribute(procedure, index + 1, "nest"))
        index++;
    return index;
}

static Value define_caller(Session *session, Value start, Value variable) {
    Unit *unit = session->unit;
    Value procedure = operand(start, 1);
    Types types = {0};
    unsigned count = LLVMCountParams(procedure), index = host_index(procedure);
    for (unsigned i = 0; i < count; i++)
        if (i != index)
            vec_push(unit->arena, &types, LLVMTypeOf(LLVMGetParam(procedure, i)));
    Value caller = function_at(function_of(start), result_type(procedure), &types);
    make_public(caller); /* its address stays in the derivative, and a call gets a clone */
    const char *name = arena_format(unit->arena, "%s.hosted", name_of(procedure));
    LLVMSetValueName2(caller, name, strlen(name));
    Builder builder = LLVMCreateBuilderInContext(unit->context);
    open_at(builder, caller, start);
    Value host = LLVMBuildLoad2(builder, pointer_type(unit->context),
                                address_of_global(builder, variable), "");
    fail_if(session, builder, LLVMBuildIsNull(builder, host, ""), start);
    Value *arguments = arena_array(unit->arena, Value, count);
    for (unsigned i = 0; i < count; i++)
        arguments[i] = i == index ? host : LLVMGetParam(caller, i - (i > index));
    Value result = build_call(builder, procedure, arguments, count);
    add_attribute(result, index + 1, "nest");
    LLVMBuildRet(builder, is_void(LLVMTypeOf(result)) ? NULL : result);
    LLVMDisposeBuilder(builder);
    return caller;
}

/* `start` is where the host first needs it. */
static Value add_host_variable(Session *session, Value start) {
    Builder builder = session->unit->builder;
    Type pointer = pointer_type(session->unit->context);
    Value variable = add_thread_local(session->unit->module, pointer, "ad.host");
    position_at_entry(builder, function_of(start));
    Value outer = LLVMBuildLoad2(builder, pointer, address_of_global(builder, variable), "");
    position_before(builder, start);
    fail_if(session, builder, LLVMBuildIsNotNull(builder, outer, ""), start);
    each_instruction (exit, function_of(start))
        if (LLVMIsAReturnInst(exit)) {
            position_before(builder, exit);
            LLVMBuildStore(builder, outer, address_of_global(builder, variable));
        }
    return variable;
}

void replace_trampolines(Session *session, Value function) {
    Builder builder = session->unit->builder;
    Values starts = {0};
    each_instruction (call, function)
        if (calls_function(call, "llvm.init.trampoline") && LLVMIsAFunction(operand(call, 1)))
            vec_push(session->unit->arena, &starts, call);
    vec_each (start, &starts) {
        Value variable = add_host_variable(session, *start);
        position_before(builder, *start);
        LLVMBuildStore(builder, operand(*start, 2), address_of_global(builder, variable));
        Value caller = define_caller(session, *start, variable);
        each_instruction (call, function)
            if (calls_function(call, "llvm.adjust.trampoline") &&
                operand(call, 0) == operand(*start, 0))
                replace_instruction(call, caller);
        LLVMInstructionEraseFromParent(*start);
    }
}
