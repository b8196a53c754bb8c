#include "rules/operators.h"

#include "ir/bridge.h"
#include "rules/symbol.h"

#include <float.h>
#include <stdio.h>

typedef enum { EQUAL, EQUAL_OR_UNORDERED, PRODUCT, SCALE, STOP, WITH_VALUE, NO_OPERATOR } Operator;

static const struct {
    const char *name, *name_in_c;
    unsigned arity;
} operators[] = {
    [EQUAL] = {"ad.equal", NULL, 2},
    [EQUAL_OR_UNORDERED] = {"ad.equal_or_unordered", NULL, 2},
    [PRODUCT] = {"ad.product", NULL, 2},
    [SCALE] = {"ad.scale", NULL, 2},
    [STOP] = {"ad.stop", "__ad_stopped", 1},
    [WITH_VALUE] = {"ad.with_value", "__ad_with_value", 2},
};

/* Declarations. */

static Operator operator_of(Value function) {
    Name name = name_from(name_of(function));
    if (has_prefix(name.text, "ad."))
        name = without_type_suffixes(name);
    else if (!has_prefix(name.text, "__ad_") || !drop_width_suffix(&name, result_type(function)))
        return NO_OPERATOR;
    for (Operator op = 0; op < NO_OPERATOR; op++)
        if (name_is(name, operators[op].name) ||
            (operators[op].name_in_c && name_is(name, operators[op].name_in_c)))
            return op;
    return NO_OPERATOR;
}

bool is_operator(Value function) { return operator_of(function) != NO_OPERATOR; }

static Operator operator_called_by(Value value) {
    return callee_of(value) ? operator_of(callee_of(value)) : NO_OPERATOR;
}

static const char *mangled(Type scalar) {
    static const char *const names[] = {
        [LLVMHalfTypeKind] = "f16",   [LLVMBFloatTypeKind] = "bf16",  [LLVMFloatTypeKind] = "f32",
        [LLVMDoubleTypeKind] = "f64", [LLVMX86_FP80TypeKind] = "f80", [LLVMFP128TypeKind] = "f128",
    };
    return names[LLVMGetTypeKind(scalar)];
}

static Type truth_type(Type compared) {
    Type bit = LLVMInt1TypeInContext(LLVMGetTypeContext(compared));
    return is_vector(compared) ? LLVMVectorType(bit, member_count(compared)) : bit;
}

static Value declare_operator(Module module, Operator op, Type type) {
    char lanes[16] = "", name[64];
    if (is_vector(type))
        snprintf(lanes, sizeof lanes, "v%u", member_count(type));
    snprintf(name, sizeof name, "%s.%s%s", operators[op].name, lanes, mangled(scalar_type(type)));
    Value function = LLVMGetNamedFunction(module, name);
    if (function)
        return function;

    Type result = op == EQUAL || op == EQUAL_OR_UNORDERED ? truth_type(type) : type;
    function = LLVMAddFunction(
        module, name, LLVMFunctionType(result, (Type[]){type, type}, operators[op].arity, false));
    mark_pure(function);
    add_attribute(function, LLVMAttributeFunctionIndex, "speculatable");
    return function;
}

static Value build_operator(Builder builder, Operator op, Value *operands) {
    Value function = declare_operator(builder_module(builder), op, LLVMTypeOf(operands[0]));
    return build_call(builder, function, operands, operators[op].arity);
}

Value build_elementwise(Builder builder, Value like, Type type, Value *operands) {
    LLVMOpcode opcode = opcode_of(like);
    switch (opcode) {
    case LLVMFNeg:
        return LLVMBuildFNeg(builder, operands[0], "");
    case LLVMFreeze:
        return LLVMBuildFreeze(builder, operands[0], "");
    case LLVMICmp:
        return LLVMBuildICmp(builder, LLVMGetICmpPredicate(like), operands[0], operands[1], "");
    case LLVMFCmp:
        return LLVMBuildFCmp(builder, LLVMGetFCmpPredicate(like), operands[0], operands[1], "");
    case LLVMSelect:
        return LLVMBuildSelect(builder, operands[0], operands[1], operands[2], "");
    case LLVMGetElementPtr:
        return LLVMBuildGEP2(builder, LLVMGetGEPSourceElementType(like), operands[0], operands + 1,
                             operand_count(like) - 1, "");
    case LLVMCall:
        if (is_operator(callee_of(like)))
            return build_operator(builder, operator_of(callee_of(like)), operands);
        return bridge_build_intrinsic(builder, LLVMGetIntrinsicID(callee_of(like)), type, operands,
                                      operand_count(like));
    default:
        return LLVMIsACastInst(like)
                   ? LLVMBuildCast(builder, opcode, operands[0], type, "")
                   : LLVMBuildBinOp(builder, opcode, operands[0], operands[1], "");
    }
}

/* What is known of a value. */

static bool is_number(Value value, double number) {
    return value == LLVMConstReal(LLVMTypeOf(value), number);
}

static bool is_zero(Value value) { return is_number(value, 0.0) || is_number(value, -0.0); }

/* Whether `value` is a constant, each element of which has a magnitude in [low, high]. Wider types
 * are rounded to `double` first, which can only fail the tests that are made here. */
static bool is_constant_within(Value value, double low, double high) {
    if (!LLVMIsConstant(value))
        return false;
    Type type = LLVMTypeOf(value);
    for (unsigned i = 0; i < lane_count(type); i++) {
        Value element = is_vector(type) ? LLVMGetAggregateElement(value, i) : value;
        double magnitude = element ? __builtin_fabs(constant_real(element)) : -1;
        if (!(magnitude >= low && magnitude <= high))
            return false;
    }
    return true;
}

static bool is_finite_constant(Value value) { return is_constant_within(value, 0, DBL_MAX); }
static bool is_nonzero_constant(Value value) { return is_constant_within(value, DBL_MIN, DBL_MAX); }

static bool converts_without_overflow(Value conversion) {
    unsigned bits = LLVMGetIntTypeWidth(scalar_type(LLVMTypeOf(operand(conversion, 0))));
    bool to_half = LLVMGetTypeKind(scalar_type(LLVMTypeOf(conversion))) == LLVMHalfTypeKind;
    return bits <= (to_half ? 15 : 64);
}

static bool is_finite_within(Value value, unsigned depth) {
    if (!LLVMIsAInstruction(value) || depth == 0)
        return is_finite_constant(value);
    switch (opcode_of(value)) {
    case LLVMSIToFP:
    case LLVMUIToFP:
        return converts_without_overflow(value);
    case LLVMSelect:
        return is_finite_within(operand(value, 1), depth - 1) &&
               is_finite_within(operand(value, 2), depth - 1);
    case LLVMFNeg:
    case LLVMFPExt:
        return is_finite_within(operand(value, 0), depth - 1);
    default:
        return calls_function(value, "llvm.fabs llvm.copysign") &&
               is_finite_within(operand(value, 0), depth - 1);
    }
}

static bool is_finite(Value value) { return is_finite_within(value, 4); }

/* Products. */

static Value build_multiply(Builder builder, Value left, Value right) {
    if (is_number(left, 1))
        return right;
    if (is_number(right, 1))
        return left;
    if (is_number(left, -1) || is_number(right, -1))
        return LLVMBuildFNeg(builder, is_number(left, -1) ? right : left, "");
    Value product = LLVMBuildFMul(builder, left, right, "");
    if (LLVMIsAInstruction(product))
        LLVMSetFastMathFlags(product, LLVMFastMathAllowContract);
    return product;
}

Value build_scale(Builder builder, Value derivative, Value factor) {
    if (is_zero(derivative) || is_zero(factor))
        return LLVMConstNull(LLVMTypeOf(factor));
    if (is_nonzero_constant(derivative) || is_finite_constant(factor))
        return build_multiply(builder, derivative, factor);
    return build_operator(builder, SCALE, (Value[]){derivative, factor});
}

Value build_absorbing_scale(Builder builder, Value derivative, Value factor) {
    if (is_zero(factor) || is_nonzero_constant(factor) || is_finite_constant(derivative))
        return build_scale(builder, derivative, factor);
    return build_operator(builder, PRODUCT, (Value[]){derivative, factor});
}

/* `value`, made harmless for a product with `other` where that is zero. */
static Value guarded_by(Builder builder, Value value, Value other) {
    if (is_finite(value) || is_nonzero_constant(other) || value == other)
        return value;
    Value zero = LLVMConstNull(LLVMTypeOf(value));
    Value vanishes = LLVMBuildFCmp(builder, LLVMRealOEQ, other, zero, "");
    return build_branchless_select(builder, vanishes, zero, value);
}

bool is_product(Value value) {
    return operator_called_by(value) == PRODUCT || operator_called_by(value) == SCALE;
}

bool is_guarded_product(Value value) {
    Operator op = operator_called_by(value);
    return op == PRODUCT || (op == SCALE && !is_finite(operand(value, 1)));
}

bool guards_against(Value product, unsigned index) {
    return (index == 1 || operator_called_by(product) == PRODUCT) &&
           !is_finite(operand(product, index));
}

void relax_guard(Builder builder, Value product, bool is_left_safe, bool is_right_safe) {
    bool guards_left = !is_left_safe && guards_against(product, 0);
    bool guards_right = !is_right_safe && guards_against(product, 1);
    if (guards_left && guards_right)
        return;
    Value first = operand(product, guards_left), second = operand(product, !guards_left);
    position_before(builder, product);
    replace_instruction(product, (guards_left || guards_right ? build_scale : build_multiply)(
                                     builder, first, second));
}

void drop_guard(Builder builder, Value product) { relax_guard(builder, product, true, true); }

/* Barriers. */

Value build_stop(Builder builder, Value value) {
    return LLVMIsConstant(value) ? value : build_operator(builder, STOP, &value);
}

Value build_with_value(Builder builder, Value value, Value like) {
    return build_operator(builder, WITH_VALUE, (Value[]){value, like});
}

bool is_stop(Value value) { return operator_called_by(value) == STOP; }
bool is_with_value(Value value) { return operator_called_by(value) == WITH_VALUE; }

bool is_equality_test(Value value) {
    return operator_called_by(value) == EQUAL || operator_called_by(value) == EQUAL_OR_UNORDERED;
}

static const char stopped_mark[] = "ad-stopped";

Value build_stopped_copy(Builder builder, Value call) {
    Value copy = LLVMInstructionClone(call);
    for (unsigned i = 0; i < operand_count(call); i++)
        if (is_floating(LLVMTypeOf(operand(call, i))))
            LLVMSetOperand(copy, i, build_stop(builder, operand(call, i)));
    LLVMInsertIntoBuilder(builder, copy);
    add_mark(copy, stopped_mark, "");
    return copy;
}

bool is_stopped_copy(Value call) { return has_mark(call, stopped_mark); }

static void hide_equality_test(Builder builder, Value test, Operator op, bool negated) {
    position_before(builder, test);
    Value hidden = build_operator(builder, op, (Value[]){operand(test, 0), operand(test, 1)});
    replace_instruction(test, negated ? LLVMBuildNot(builder, hidden, "") : hidden);
}

void hide_equality_tests(Builder builder, Value function) {
    each_instruction (instruction, function) {
        if (!LLVMIsAFCmpInst(instruction))
            continue;
        LLVMRealPredicate predicate = LLVMGetFCmpPredicate(instruction);
        if (predicate == LLVMRealOEQ || predicate == LLVMRealUNE)
            hide_equality_test(builder, instruction, EQUAL, predicate == LLVMRealUNE);
        else if (predicate == LLVMRealUEQ || predicate == LLVMRealONE)
            hide_equality_test(builder, instruction, EQUAL_OR_UNORDERED, predicate == LLVMRealONE);
    }
}

/* Lowering. */

static Value build_plain_form(Builder builder, Operator op, Value call) {
    Value left = operand(call, 0), right = operand(call, operators[op].arity - 1);
    switch (op) {
    case EQUAL:
        return LLVMBuildFCmp(builder, LLVMRealOEQ, left, right, "");
    case EQUAL_OR_UNORDERED:
        return LLVMBuildFCmp(builder, LLVMRealUEQ, left, right, "");
    case PRODUCT: {
        Value guarded_left = guarded_by(builder, left, right);
        return build_multiply(builder, guarded_left, guarded_by(builder, right, left));
    }
    case SCALE:
        return build_multiply(builder, left, guarded_by(builder, right, left));
    default:
        return left;
    }
}

static void lower_operator(Builder builder, Value function, Operator op) {
    each_use (use, function) {
        Value call = LLVMGetUser(use);
        if (callee_of(call) != function)
            continue;
        position_before(builder, call);
        replace_instruction(call, build_plain_form(builder, op, call));
    }
    if (!LLVMGetFirstUse(function))
        LLVMDeleteFunction(function);
}

void lower_operators(Builder builder, Module module) {
    each_function (function, module) {
        Operator op = operator_of(function);
        if (op != NO_OPERATOR)
            lower_operator(builder, function, op);
    }
}
