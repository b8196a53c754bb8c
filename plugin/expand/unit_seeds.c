/* A loop of forward calls over unit vectors runs the primal for each column, where `__ad_jacobian` would run
 * it once for many. Such a loop is known by a 1 that it stores into a shadow at a moving place, or by a seed
 * that is the outcome of a comparison. The code is as the front end left it. A wrong guess costs a remark. */
#include "plugin/expand/expansion.h"

#include "ir/bridge.h"
#include "ir/diagnostics.h"

static bool is_number(Value value, unsigned number) {
    Type type = LLVMTypeOf(value);
    return is_float(type) ? value == LLVMConstReal(type, number)
                          : is_integer(type) && value == LLVMConstInt(type, number, false);
}

static bool is_zero_or_one(Value value) {
    while (LLVMIsACastInst(value))
        value = operand(value, 0);
    if (LLVMIsASelectInst(value) && is_number(operand(value, 1), 1) &&
        is_number(operand(value, 2), 0))
        value = operand(value, 0);
    return LLVMIsAICmpInst(value) && LLVMGetICmpPredicate(value) == LLVMIntEQ;
}

static Value array_of(Value pointer) {
    enum { MOST_STEPS = 4 };
    for (unsigned i = 0; i < MOST_STEPS; i++)
        pointer = origin_of(base_of(pointer));
    return pointer;
}

static bool has_variable_index(Value pointer) {
    for (; LLVMIsAGetElementPtrInst(pointer); pointer = operand(pointer, 0))
        if (!LLVMIsAConstant(operand(pointer, operand_count(pointer) - 1)))
            return true;
    return false;
}

static bool is_unit_seed(FunctionAnalyses *flow, Block loop, Value seed) {
    if (!is_pointer(LLVMTypeOf(seed)))
        return is_zero_or_one(seed);
    each_instruction (store, LLVMGetBasicBlockParent(loop))
        if (LLVMIsAStoreInst(store) && bridge_loop_contains(flow, loop, block_of(store)) &&
            array_of(operand(store, 1)) == array_of(seed) &&
            (is_zero_or_one(operand(store, 0)) ||
             (is_number(operand(store, 0), 1) && has_variable_index(operand(store, 1)))))
            return true;
    return false;
}

void remark_on_unit_seeds(Unit *unit, Value function) {
    FunctionAnalyses *flow = analyses_create(function);
    each_instruction (call, function) {
        Request request;
        Block loop = is_request(call) ? bridge_loop_header(flow, block_of(call)) : NULL;
        if (!loop || !request_parse(unit, call, &request) || request.mode != MODE_FORWARD ||
            request.width > 1)
            continue;
        for (unsigned i = 0; i < LLVMCountParams(request.function); i++)
            if (request.groups[i].kind == GROUP_DUP &&
                is_unit_seed(flow, loop, operand(call, request.groups[i].shadows)))
                remark(unit, call,
                       "runs the function again for each unit seed of this loop: __ad_jacobian "
                       "shares one run among many directions");
    }
    analyses_dispose(flow);
}
