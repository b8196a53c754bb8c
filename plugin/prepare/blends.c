/* Vector code chooses between floats with masks, as in `(a & m) | (b & ~m)`. Where the mask is
 * visibly all ones or all zeros, this turns the choice into a select, whose bits have a provenance
 * and whose derivative needs no check at run time. */
#include "plugin/prepare/copy.h"

#include "ir/build.h"
#include "plugin/prepare/provenance.h"

/* What makes a mask all ones. */
typedef struct {
    Value test;
    bool is_negated;
} Truth;

static bool is_constant(Value value, int64_t wanted) {
    int64_t number = 0;
    return constant_integer(value, &number) && number == wanted;
}

/* The truth value that was extended to this 0 or 1, or null. */
static Value extended_test(Value integer) {
    if (integer_width(integer) == 1)
        return integer;
    bool keeps_one = opcode_of(integer) == LLVMZExt ||
                     (opcode_of(integer) == LLVMSExt && integer_width(operand(integer, 0)) > 1);
    return keeps_one ? extended_test(operand(integer, 0)) : NULL;
}

static Value build_test(Builder builder, const Truth *truth) {
    return truth->is_negated ? LLVMBuildNot(builder, truth->test, "") : truth->test;
}

/* Without a test unless `value` is a mask, given the masks before it. */
static Truth build_truth(Builder builder, const Map *truth_of, Value value) {
    LLVMOpcode opcode = opcode_of(value);
    Value first = operand(value, 0), last = operand(value, operand_count(value) - 1);
    const Truth *a = map_get(truth_of, first), *b = map_get(truth_of, last);
    if (opcode == LLVMSExt && integer_width(first) == 1)
        return (Truth){first, false};
    if (opcode == LLVMSub && is_constant(first, 0))
        return (Truth){extended_test(last), false};
    if (a && (opcode == LLVMSExt || opcode == LLVMTrunc))
        return *a;
    if (a && opcode == LLVMXor && is_constant(last, -1))
        return (Truth){a->test, !a->is_negated};
    if (!a || !b || !is_mask(value))
        return (Truth){0};
    Value left = build_test(builder, a), right = build_test(builder, b);
    return (Truth){LLVMBuildBinOp(builder, opcode, left, right, ""), false};
}

static Value build_masked(Builder builder, LLVMOpcode opcode, const Truth *truth, Value value) {
    Type type = LLVMTypeOf(value);
    Value arms[] = {opcode == LLVMAnd ? value : LLVMConstAllOnes(type),
                    opcode == LLVMAnd ? LLVMConstNull(type) : value};
    return LLVMBuildSelect(builder, truth->test, arms[truth->is_negated], arms[!truth->is_negated],
                           "");
}

/* The select that an `and` or an `or` amounts to, or null. */
static Value build_blend(Builder builder, const Map *truth_of, Value blend) {
    LLVMOpcode opcode = opcode_of(blend);
    for (unsigned i = 0; i < 2 && (opcode == LLVMAnd || opcode == LLVMOr); i++) {
        Value a = operand(blend, i), b = operand(blend, 1 - i);
        if (map_get(truth_of, a))
            return build_masked(builder, opcode, map_get(truth_of, a), b);
        if (opcode == LLVMOr && LLVMIsASelectInst(a) && LLVMIsASelectInst(b) &&
            operand(a, 0) == operand(b, 0) && is_constant(operand(a, 2), 0) &&
            is_constant(operand(b, 1), 0))
            return LLVMBuildSelect(builder, operand(a, 0), operand(a, 1), operand(b, 2), "");
    }
    return NULL;
}

void expand_blends(Unit *unit, Value function) {
    Map truth_of = {0};
    Blocks order = reverse_post_order(unit->arena, function);
    vec_each (block, &order)
        each_instruction_in (value, *block) {
            if (integer_width(value) <= 1 ||
                !(LLVMIsACastInst(value) || LLVMIsABinaryOperator(value)))
                continue;
            position_before(unit->builder, value);
            Truth truth = build_truth(unit->builder, &truth_of, value);
            Value select = truth.test ? NULL : build_blend(unit->builder, &truth_of, value);
            if (select)
                replace_instruction(value, select);
            else if (truth.test)
                map_set(unit->arena, &truth_of, value,
                        memcpy(arena_new(unit->arena, Truth), &truth, sizeof truth));
        }
}
