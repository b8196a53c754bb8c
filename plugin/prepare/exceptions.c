/* C++ exceptions. A derivative follows only the paths that return, so the private copy has no
 * handlers and no cleanups. An exception that is thrown all the same is a run-time error. */
#include "plugin/prepare/copy.h"

#include "ir/bridge.h"
#include "rules/callee.h"

static bool catches_only_bad_alloc(Block handler) {
    Value pad = LLVMIsALandingPadInst(first_non_phi(handler));
    for (unsigned i = 0; pad && i < LLVMGetNumClauses(pad); i++)
        if (strcmp(name_of(LLVMGetClause(pad, i)), "_ZTISt9bad_alloc") != 0)
            return false;
    return pad;
}

/* The library's own handlers recover from a lack of memory, which may as well be an error. */
Problem handler_problem(Arena *arena, Value function) {
    if (!LLVMHasPersonalityFn(function) || describe_function(function).traits & TRAIT_CXX_LIBRARY)
        return (Problem){0};
    Set returning = blocks_that_return(arena, function);
    each_instruction (call, function)
        if (LLVMIsAInvokeInst(call) && set_has(&returning, LLVMGetUnwindDest(call)) &&
            !catches_only_bad_alloc(LLVMGetUnwindDest(call)))
            return (Problem){call,
                             "a function that catches an exception and goes on cannot be "
                             "differentiated",
                             "return a status, or move the 'try' to a function without active "
                             "values"};
    return (Problem){0};
}

void drop_handlers(Value function) {
    if (LLVMHasPersonalityFn(function))
        run_passes(function, "lower-invoke");
}

static bool may_throw(Module module) {
    each_function (function, module)
        if (describe_function(function).traits & TRAIT_MAY_THROW &&
            !has_attribute(function, LLVMAttributeFunctionIndex, "nounwind"))
            return true;
    return false;
}

/* Weak, since a program that throws nothing need not link the C++ library. */
static Value personality(Unit *unit) {
    static const char name[] = "__gxx_personality_v0";
    Value function = LLVMGetNamedFunction(unit->module, name);
    if (function)
        return function;
    function = LLVMAddFunction(
        unit->module, name, LLVMFunctionType(LLVMInt32TypeInContext(unit->context), NULL, 0, true));
    LLVMSetLinkage(function, LLVMExternalWeakLinkage);
    return function;
}

static Block build_failing_handler(Session *session, Value call) {
    Unit *unit = session->unit;
    Builder builder = unit->builder;
    Value caller = function_of(call);
    Block handler = LLVMAppendBasicBlockInContext(unit->context, caller, "");
    Type caught[] = {pointer_type(unit->context), LLVMInt32TypeInContext(unit->context)};
    LLVMPositionBuilderAtEnd(builder, handler);
    Value pad = LLVMBuildLandingPad(
        builder, LLVMStructTypeInContext(unit->context, caught, COUNT_OF(caught), false),
        LLVMHasPersonalityFn(caller) ? NULL : personality(unit), 1, "");
    LLVMAddClause(pad, LLVMConstNull(caught[0]));
    Problem problem = {call, "an exception was thrown through the differentiated function",
                       "check the arguments before this call, or return a status"};
    runtime_fail_if(&session->runtime, builder, constant_true(unit->context),
                    describe_problem(unit, problem, NULL));
    LLVMBuildUnreachable(builder);
    return handler;
}

static void guard_call(Session *session, Value call) {
    Builder builder = session->unit->builder;
    Values arguments = {0};
    for (unsigned i = 0; i < operand_count(call); i++)
        vec_push(session->unit->arena, &arguments, operand(call, i));
    Block before = block_of(call), after = bridge_split_before(call);
    position_before(builder, call);
    Block handler = build_failing_handler(session, call);
    LLVMInstructionEraseFromParent(LLVMGetBasicBlockTerminator(before));
    LLVMPositionBuilderAtEnd(builder, before);
    Value guarded = LLVMBuildInvoke2(builder, LLVMGetCalledFunctionType(call), callee_of(call),
                                     arguments.at, arguments.count, after, handler, "");
    LLVMSetInstructionCallConv(guarded, LLVMGetInstructionCallConv(call));
    replace_instruction(call, guarded);
}

void guard_against_exceptions(Session *session) {
    Unit *unit = session->unit;
    if (unit->failed || !unit->target->has_libc || !may_throw(unit->module))
        return;
    Values entries = calls_into_derivatives(session);
    vec_each (call, &entries)
        guard_call(session, *call);
}
