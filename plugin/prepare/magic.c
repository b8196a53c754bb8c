/* Gives the slope 0 to rounding by a magic constant.
 *
 * Doubles near 1.5 * 2^52 lie 1 apart. So `x + 0x1.8p52` rounds x to an integer, which the program
 * then reads from the sum's low bits, or by subtracting the constant again. Such a sum is a staircase,
 * and the chain rule would give it the slope 1.
 *
 * The derivative is stopped at the sum itself, for all of its uses. That keeps an error-free
 * transformation right even if one of its operands is such a constant: the slope moves from the sum
 * to its error term. It is stopped only where the run finds the sum about as large as the constant,
 * since a subtraction that cancels rounds nothing. */
#include "plugin/prepare/copy.h"

#include "access/reductions.h"
#include "ir/build.h"
#include "rules/operators.h"
#include "rules/scalar.h"

enum { DOUBLE_MANTISSA = 52, DOUBLE_BIAS = 1023 };

/* One of the two terms of a sum. */
typedef struct {
    Value value;
    bool is_negated;
} Addend;

/* What the program does with a sum. */
typedef struct {
    bool cancels;        /* subtracts the addend again */
    bool reads_low_bits; /* as an integer */
    bool has_other_use;
    Type narrowest; /* that the sum is converted to on its way there */
} Uses;

/* The operand that barriers and conversions pass on, or null. */
static Value copied_operand(Value copy) {
    if (opcode_of(copy) == LLVMFPExt || opcode_of(copy) == LLVMFPTrunc ||
        calls_function(copy, "llvm.arithmetic.fence"))
        return operand(copy, 0);
    return is_with_value(copy) ? operand(copy, 1) : NULL;
}

/* Returns how many of the terms are single values: a fused product is not. */
static unsigned addends_of(Value sum, Addend addends[2]) {
    if (!is_float(LLVMTypeOf(sum)))
        return 0;
    unsigned count = 0;
    if (opcode_of(sum) == LLVMFAdd || opcode_of(sum) == LLVMFSub) {
        addends[count++] = (Addend){operand(sum, 1), opcode_of(sum) == LLVMFSub};
        addends[count++] = (Addend){operand(sum, 0), false};
    } else if (is_multiply_add(sum)) {
        addends[count++] = (Addend){operand(sum, 2), false};
    }
    return count;
}

static Addend without_copies(Addend addend) {
    for (;;) {
        bool negates = opcode_of(addend.value) == LLVMFNeg;
        Value inner = negates ? operand(addend.value, 0) : copied_operand(addend.value);
        if (!inner)
            return addend;
        addend = (Addend){inner, addend.is_negated != negates};
    }
}

/* Two reads of one volatile variable count as equal. */
static bool are_opposite(Addend a, Addend b) {
    a = without_copies(a);
    b = without_copies(b);
    if (LLVMIsAConstantFP(a.value) && LLVMIsAConstantFP(b.value))
        return constant_real(a.value) ==
               (a.is_negated == b.is_negated ? -1 : 1) * constant_real(b.value);
    bool are_reads = LLVMIsALoadInst(a.value) && LLVMIsALoadInst(b.value) &&
                     operand(a.value, 0) == operand(b.value, 0);
    return (a.value == b.value || are_reads) && a.is_negated != b.is_negated;
}

/* Unlike a mask that takes the sign, or blends two vectors. */
static bool reads_low_bits(Value cast) {
    each_use (use, cast) {
        Value user = LLVMGetUser(use);
        LLVMOpcode opcode = opcode_of(user);
        int64_t mask = 0;
        if (opcode == LLVMTrunc || opcode == LLVMShl || opcode == LLVMAdd || opcode == LLVMSub ||
            opcode == LLVMURem ||
            (opcode == LLVMAnd && constant_integer(operand(user, 1), &mask) &&
             !(mask >> (LLVMGetIntTypeWidth(LLVMTypeOf(user)) - 2) & 1)))
            return true;
    }
    return false;
}

/* The loads in its block that read what a store wrote. */
static Values reloads_of(Arena *arena, Value store) {
    Values loads = {0};
    for (Value next = LLVMGetNextInstruction(store); next; next = LLVMGetNextInstruction(next)) {
        if (!is_load_or_store(next) || accessed_pointer(next) != accessed_pointer(store))
            continue;
        if (LLVMTypeOf(next) != LLVMTypeOf(operand(store, 0)))
            break;
        vec_push(arena, &loads, next);
    }
    return loads;
}

/* Follows a sum through its copies, also through a volatile variable. */
static void find_uses(Arena *arena, Value copy, Addend addend, Uses *uses) {
    if (mantissa_bits(LLVMTypeOf(copy)) < mantissa_bits(uses->narrowest))
        uses->narrowest = LLVMTypeOf(copy);
    each_use (use, copy) {
        Value user = LLVMGetUser(use);
        Addend others[2];
        unsigned count = addends_of(user, others);
        if (copied_operand(user) == copy) {
            find_uses(arena, user, addend, uses);
        } else if (LLVMIsAStoreInst(user) && LLVMGetVolatile(user)) {
            Values loads = reloads_of(arena, user);
            uses->has_other_use |= loads.count == 0;
            vec_each (load, &loads)
                find_uses(arena, *load, addend, uses);
        } else if (opcode_of(user) == LLVMBitCast && reads_low_bits(user)) {
            uses->reads_low_bits = true;
        } else if (count == 2) {
            unsigned own = others[1].value == copy;
            Addend other = others[1 - own];
            other.is_negated ^= others[own].is_negated;
            *(are_opposite(addend, other) ? &uses->cancels : &uses->has_other_use) = true;
        } else {
            uses->has_other_use |= !is_stop(user);
        }
    }
}

/* Whether `number` is magic for sums of type `real`: a constant if `number` is one.
 *
 * It is 2^e or 1.5 * 2^e, to which a bias for the exponent may have been added as one run of ones.
 * The steps of the sum are from 2^-17 to 2^8 for a double, and from 2^-8 for a float, though a power
 * of two up to 2^16 is more likely an offset. With `needs_no_context`, they are 1, and the constant
 * is not one that could have another job. */
static Value build_is_magic(Builder builder, Value number, Type real, bool needs_no_context) {
    Context context = context_of(number);
    int mantissa = mantissa_bits(real);
    Value bits = LLVMBuildBitCast(
        builder, LLVMBuildFPCast(builder, number, LLVMDoubleTypeInContext(context), ""),
        LLVMInt64TypeInContext(context), "");
    int64_t half = (int64_t)1 << (DOUBLE_MANTISSA - 1), bias_field = (half >> 8) - 1;
    Value one = constant_i64(context, 1);

    Value bias = LLVMBuildAnd(builder, bits, constant_i64(context, bias_field), "");
    Value filled = LLVMBuildOr(builder, bias, LLVMBuildSub(builder, bias, one, ""), "");
    Value second_run = LLVMBuildAnd(builder, LLVMBuildAdd(builder, filled, one, ""), bias, "");
    Value between = LLVMBuildAnd(builder, bits, constant_i64(context, half - 1 - bias_field), "");
    Value has_form = LLVMBuildIsNull(builder, LLVMBuildOr(builder, second_run, between, ""), "");

    /* In the order of their bits, 2^e comes just before 1.5 * 2^e. */
    int64_t least = needs_no_context ? mantissa : mantissa - (mantissa + 1) / 3;
    int64_t greatest = needs_no_context ? mantissa : mantissa + 8;
    int64_t least_power = needs_no_context ? 33 : 17;
    Value magnitude = LLVMBuildAnd(builder, bits, constant_i64(context, INT64_MAX), "");
    Value exponent = LLVMBuildSub(
        builder, LLVMBuildLShr(builder, magnitude, constant_i64(context, DOUBLE_MANTISSA), ""),
        constant_i64(context, DOUBLE_BIAS), "");
    Value is_power =
        LLVMBuildIsNull(builder, LLVMBuildAnd(builder, bits, constant_i64(context, half), ""), "");
    Value lowest = LLVMBuildSelect(builder, is_power,
                                   constant_i64(context, least > least_power ? least : least_power),
                                   constant_i64(context, least), "");
    Value is_in_range = LLVMBuildAnd(
        builder, LLVMBuildICmp(builder, LLVMIntSGE, exponent, lowest, ""),
        LLVMBuildICmp(builder, LLVMIntSLE, exponent, constant_i64(context, greatest), ""), "");
    return LLVMBuildAnd(builder, has_form, is_in_range, "");
}

/* A constant that only run time knows was read or given a sign. Veltkamp's split computes its own. */
static bool may_hold_constant(Builder builder, Value addend) {
    Addend terms[2];
    if (addends_of(addend, terms))
        return false;
    if (opcode_of(addend) != LLVMFMul)
        return true;
    Value factor = LLVMIsAConstantFP(operand(addend, 1));
    return factor && !LLVMIsNull(build_is_magic(builder, factor, LLVMTypeOf(addend), false));
}

static Value build_magnitude(Builder builder, Value number) {
    return build_intrinsic(builder, "llvm.fabs", LLVMTypeOf(number), &number, 1);
}

/* Whether the sum is between a half of the addend and twice as much. */
static Value build_is_near(Builder builder, Value sum, Value addend) {
    Value size = build_magnitude(builder, sum), magic = build_magnitude(builder, addend);
    Value two = LLVMConstReal(LLVMTypeOf(sum), 2);
    Value above =
        LLVMBuildFCmp(builder, LLVMRealOGE, size, LLVMBuildFDiv(builder, magic, two, ""), "");
    Value below =
        LLVMBuildFCmp(builder, LLVMRealOLE, size, LLVMBuildFMul(builder, magic, two, ""), "");
    return LLVMBuildAnd(builder, above, below, "");
}

/* Whether `sum` rounds by this addend, as a truth value; null if it never does. */
static Value build_rounds(Unit *unit, Value sum, Addend addend) {
    Builder builder = unit->builder;
    Uses uses = {.narrowest = LLVMTypeOf(sum)};
    Value number = without_copies(addend).value;
    find_uses(unit->arena, sum, addend, &uses);
    Type real = uses.has_other_use ? LLVMTypeOf(sum) : uses.narrowest;
    if (LLVMIsAConstantFP(number)) {
        if (LLVMIsNull(
                build_is_magic(builder, number, real, !uses.cancels && !uses.reads_low_bits)))
            return NULL;
        return uses.reads_low_bits ? constant_true(context_of(sum))
                                   : build_is_near(builder, sum, addend.value);
    }
    /* A compensated sum cancels too, but goes on to use the sum. */
    if (!uses.cancels || uses.has_other_use || !may_hold_constant(builder, number))
        return NULL;
    return LLVMBuildAnd(builder, build_is_magic(builder, number, real, false),
                        build_is_near(builder, sum, addend.value), "");
}

static bool is_stopped_already(Value sum) {
    each_use (use, sum)
        if (is_with_value(LLVMGetUser(use)) && is_stop(operand(LLVMGetUser(use), 0)) &&
            operand(operand(LLVMGetUser(use), 0), 0) == sum)
            return true;
    return false;
}

/* The sum keeps the derivative of the addend, which the subtraction takes away again. */
static void stop_if_rounding(Unit *unit, Value sum, Addend addend) {
    Builder builder = unit->builder;
    Values users = users_of(unit->arena, sum);
    position_after(builder, sum);
    Value rounds = build_rounds(unit, sum, addend);
    if (!rounds)
        return;
    Value like = addend.is_negated ? LLVMBuildFNeg(builder, addend.value, "") : addend.value;
    Value result = build_with_value(builder, build_stop(builder, sum), like);
    if (!LLVMIsAConstant(rounds))
        result = LLVMBuildSelect(builder, rounds, result, sum, "");
    vec_each (user, &users)
        replace_operand(*user, sum, result);
}

void stop_magic_roundings(Unit *unit, Value function) {
    each_instruction (sum, function) {
        Addend addends[2];
        unsigned count = addends_of(sum, addends);
        for (unsigned i = 0; i < count && !is_stopped_already(sum); i++)
            stop_if_rounding(unit, sum, addends[i]);
    }
}
