/* Clang passes a region the addresses of the variables that it uses. Its loops could then be neither
 * counted nor measured, so a variable that the region only reads is passed by value: a pointer as it
 * is, and a number in a slot of its own, which keeps its derivative in memory. */
#include "plugin/openmp/regions.h"

#include "ir/bridge.h"

#include <llvm-c/DebugInfo.h>

enum { DEEPEST_FORMULA = 5 };

/* Whether the address is only loaded from and stored to, in teams too. */
static bool is_only_accessed(Value address) {
    each_use (use, address) {
        Value user = LLVMGetUser(use);
        if (LLVMIsALoadInst(user) || (LLVMIsAStoreInst(user) && operand(user, 0) != address))
            continue;
        if (!is_team_call(user) || is_task_call(user))
            return false;
        unsigned times = 0;
        for (unsigned i = 0; i < operand_count(user); i++)
            if (operand(user, i) == address &&
                (times++ || !is_only_accessed(LLVMGetParam(callee_of(user), i))))
                return false;
    }
    return true;
}

/* The one type that all uses load, or null. */
static Type sole_loaded_type(Value parameter) {
    Type type = NULL;
    each_use (use, parameter) {
        Value load = LLVMIsALoadInst(LLVMGetUser(use));
        if (!load || !is_plain_access(load) || (type && type != LLVMTypeOf(load)))
            return NULL;
        type = LLVMTypeOf(load);
    }
    return type;
}

static void pass_by_value(Unit *unit, Value call, unsigned index, Type type) {
    Builder builder = unit->builder;
    Value received = LLVMGetParam(callee_of(call), index);
    Values loads = users_of(unit->arena, received);
    position_before(builder, call);
    Value value = LLVMBuildLoad2(builder, type, operand(call, index), "");
    LLVMSetAlignment(value, LLVMGetAlignment(operand(call, index)));
    LLVMSetOperand(call, index, is_pointer(type) ? value : in_new_slot(builder, value));
    position_at_entry(builder, callee_of(call));
    if (!is_pointer(type))
        received = LLVMBuildLoad2(builder, type, received, "");
    vec_each (load, &loads)
        replace_instruction(*load, received);
}

/* The number in a slot that only this argument leads to, or else the argument itself. */
static Value passed_value(Value call, unsigned index) {
    Value slot = operand(call, index), value = NULL;
    Type type = sole_loaded_type(LLVMGetParam(callee_of(call), index));
    if (!LLVMIsAAllocaInst(slot) || !type)
        return slot;
    each_use (use, slot) {
        Value user = LLVMGetUser(use);
        if (use == LLVMGetOperandUse(call, index))
            continue;
        if (value || !LLVMIsAStoreInst(user) || operand(user, 1) != slot ||
            !bridge_comes_before(user, call))
            return slot;
        value = operand(user, 0);
    }
    return value && LLVMTypeOf(value) == type ? value : slot;
}

static Value receive(Builder builder, Value call, Value value) {
    for (unsigned i = 1; i < operand_count(call); i++) {
        Value parameter = LLVMGetParam(callee_of(call), i);
        if (operand(call, i) == value)
            return parameter;
        if (passed_value(call, i) == value)
            return LLVMBuildLoad2(builder, LLVMTypeOf(value), parameter, "");
    }
    return NULL;
}

/* Builds an index or an address from constants and the other arguments. Null if it cannot. */
static Value recompute(Unit *unit, Value call, Value value, unsigned depth) {
    if (LLVMIsAConstant(value))
        return value;
    LLVMOpcode opcode = opcode_of(value);
    if (!depth ||
        (opcode != LLVMAdd && opcode != LLVMSub && opcode != LLVMMul && opcode != LLVMShl &&
         opcode != LLVMSExt && opcode != LLVMZExt && opcode != LLVMGetElementPtr))
        return NULL;
    Map copy_of = {0};
    for (unsigned i = 0; i < operand_count(value); i++) {
        Value part = recompute(unit, call, operand(value, i), depth - 1);
        part = part ? part : receive(unit->builder, call, operand(value, i));
        if (!part)
            return NULL;
        map_set(unit->arena, &copy_of, operand(value, i), part);
    }
    Value copy = build_copy(unit->arena, unit->builder, value, &copy_of);
    LLVMInstructionSetDebugLoc(copy, NULL);
    return copy;
}

/* The analyses then see that `row` is `n + 2` in the region too. */
static void recompute_argument(Unit *unit, Value call, unsigned index) {
    Value value = passed_value(call, index), parameter = LLVMGetParam(callee_of(call), index);
    Values loads = users_of(unit->arena, parameter);
    position_at_entry(unit->builder, callee_of(call));
    Value copy = loads.count ? recompute(unit, call, value, DEEPEST_FORMULA) : NULL;
    if (copy && value == operand(call, index))
        LLVMReplaceAllUsesWith(parameter, copy);
    else if (copy)
        vec_each (load, &loads)
            LLVMReplaceAllUsesWith(*load, copy);
}

static bool has_own_region(Value call) {
    return is_team_call(call) && !is_task_call(call) &&
           !LLVMGetNextUse(LLVMGetFirstUse(callee_of(call)));
}

void pass_variables_by_value(Copy *copy, Value function) {
    Unit *unit = copy->unit;
    bool changed = false;
    each_instruction (call, function)
        for (unsigned i = 1; has_own_region(call) && i < operand_count(call); i++) {
            Type type = sole_loaded_type(LLVMGetParam(callee_of(call), i));
            Value variable = LLVMIsAAllocaInst(operand(call, i));
            if (!type || !variable || !is_only_accessed(variable))
                continue;
            pass_by_value(unit, call, i, type);
            changed = true;
        }
    if (!changed)
        return;
    run_passes(function, "sroa,early-cse");
    each_instruction (call, function)
        for (unsigned i = 1; has_own_region(call) && i < operand_count(call); i++)
            recompute_argument(unit, call, i);
}
