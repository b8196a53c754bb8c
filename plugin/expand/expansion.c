#include "plugin/expand/expansion.h"

#include "ir/bridge.h"
#include "ir/diagnostics.h"

Value call_helper(const Expansion *expansion, const char *name, Value *arguments) {
    return runtime_call(&expansion->session->runtime, expansion->builder, name, arguments);
}

static const char *describe(const Expansion *expansion, const char *cause, const char *way_out) {
    return describe_problem(expansion->session->unit,
                            (Problem){expansion->request->call, cause, way_out}, NULL);
}

Value build_message(const Expansion *expansion, const char *cause, const char *way_out) {
    return LLVMBuildGlobalString(expansion->builder, describe(expansion, cause, way_out),
                                 "ad.message");
}

Value build_site(const Expansion *expansion) { return build_message(expansion, "\t", ""); }

Value given(const Expansion *expansion, unsigned operand_index) {
    return operand(expansion->request->call, operand_index);
}

Value given_integer(const Expansion *expansion, unsigned operand_index) {
    return LLVMBuildIntCast2(expansion->builder, given(expansion, operand_index),
                             LLVMInt64TypeInContext(expansion->context), true, "");
}

Value given_count(const Expansion *expansion, unsigned operand_index) {
    Value count = given_integer(expansion, operand_index);
    Value is_negative =
        LLVMBuildICmp(expansion->builder, LLVMIntSLT, count, LLVMConstNull(LLVMTypeOf(count)), "");
    runtime_fail_if(&expansion->session->runtime, expansion->builder, is_negative,
                    describe(expansion, "a count of elements or samples is negative",
                             "pass 0 for an empty array"));
    return count;
}

static Value expand(Expansion *expansion) {
    switch (expansion->request->mode) {
    case MODE_GRADIENT:
        return expand_gradient(expansion);
    case MODE_HESSIAN:
        return expand_hessian(expansion);
    case MODE_HESSIAN_VECTOR:
        return expand_hessian_vector(expansion);
    case MODE_SOLVE:
        return expand_solve(expansion);
    default:
        expand_jacobian(expansion);
        return LLVMConstNull(LLVMTypeOf(expansion->request->call));
    }
}

Value expand_request(Session *session, const Request *request, Values *simpler_requests) {
    Unit *unit = session->unit;
    Builder builder = LLVMCreateBuilderInContext(unit->context);
    Expansion expansion = {session, request, unit->arena, unit->context, builder, {0}, {0}};
    if (may_repeat_forward(request))
        expansion.changes = find_changes(session, request);
    Block before = block_of(request->call), after = bridge_split_before(request->call);
    LLVMInstructionEraseFromParent(LLVMGetBasicBlockTerminator(before));
    position_before(builder, request->call);
    LLVMPositionBuilderAtEnd(builder, before);
    Value result = LLVMBuildFPCast(builder, expand(&expansion), LLVMTypeOf(request->call), "");
    LLVMBuildBr(builder, after);
    LLVMDisposeBuilder(builder);
    *simpler_requests = expansion.requests;
    return result;
}
