/* A user's rule does not say how much its function touches through a pointer. So a sweep over dependencies runs a
 * *mixer* in its place: a clone in which each number that is stored or returned depends on all that have been
 * passed or loaded so far, and on nothing else. No true derivative can depend on more. */
#include "plugin/prepare/copy.h"

#include "plugin/session/user_rules.h"
#include "rules/described.h"
#include "rules/library.h"
#include "rules/operators.h"
#include "typeanalysis/effects.h"

bool needs_mixer(Value call) {
    if (call_kind(call) != CALL_RULED || is_library_call(call))
        return false;
    for (unsigned i = 0; i < operand_count(call); i++)
        if (is_pointer(LLVMTypeOf(operand(call, i))) &&
            may_reach_floats(described_argument(call, i)))
            return true;
    return false;
}

/* Whether it may touch numbers other than one by one, or by copying them. */
static bool hides_numbers(Value instruction) {
    if (is_load_or_store(instruction))
        return is_compound(LLVMTypeOf(moved_value(instruction)));
    if (!LLVMIsACallInst(instruction))
        return is_atomic_update(instruction) || LLVMIsAInvokeInst(instruction);
    for (unsigned i = 0; i < operand_count(instruction); i++)
        if (is_pointer(LLVMTypeOf(operand(instruction, i))))
            return !library_rule_for(callee_of(instruction));
    return false;
}

/* The sum's value stays 0, so it cannot overflow. */
static void take_in(Builder builder, Value sum, Value number) {
    Type type = LLVMTypeOf(number);
    Value stop = build_stop(builder, number);
    LLVMReplaceAllUsesWith(number, stop);
    LLVMSetOperand(stop, 0, number);
    Value term = LLVMBuildFPCast(builder, build_with_value(builder, LLVMConstNull(type), number),
                                 LLVMGetAllocatedType(sum), "");
    LLVMBuildStore(builder, LLVMBuildFAdd(builder, load_slot(builder, sum), term, ""), sum);
}

static void give_out(Builder builder, Value sum, Value user) {
    Value number = operand(user, 0);
    position_before(builder, user);
    Value like = LLVMBuildFPCast(builder, load_slot(builder, sum), LLVMTypeOf(number), "");
    LLVMSetOperand(user, 0, build_with_value(builder, number, like));
}

Value mixer_for(Unit *unit, Value function) {
    Builder builder = unit->builder;
    Value mixer = flat_clone(unit->arena, function);
    if (!mixer)
        return NULL;
    Values instructions = {0};
    each_instruction (instruction, mixer) {
        if (hides_numbers(instruction)) {
            LLVMDeleteFunction(mixer);
            return NULL;
        }
        vec_push(unit->arena, &instructions, instruction);
    }
    position_before(builder, first_instruction(mixer));
    Value sum = in_new_slot(builder, LLVMConstNull(LLVMDoubleTypeInContext(unit->context)));
    for (unsigned i = 0; i < LLVMCountParams(mixer); i++)
        if (is_float(LLVMTypeOf(LLVMGetParam(mixer, i))))
            take_in(builder, sum, LLVMGetParam(mixer, i));
    vec_each (each, &instructions) {
        if (LLVMIsALoadInst(*each) && is_float(LLVMTypeOf(*each))) {
            position_after(builder, *each);
            take_in(builder, sum, *each);
        } else if ((LLVMIsAStoreInst(*each) || LLVMIsAReturnInst(*each)) && operand_count(*each) &&
                   is_float(LLVMTypeOf(operand(*each, 0)))) {
            give_out(builder, sum, *each);
        }
    }
    return mixer;
}
