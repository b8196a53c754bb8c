/* Which floats that are made from bits have the slope 0: those with a constant mantissa, those that
 * were cut off at a fixed point as by `floor`, and the short heads of a split into head and tail. */
#include "plugin/prepare/copy.h"

#include "access/reductions.h"
#include "plugin/prepare/provenance.h"
#include "rules/operators.h"

/* How many instructions each search goes through. */
enum { ARITHMETIC_DEPTH = 3, COPY_DEPTH = 5 };

/* Cuts. */

typedef enum { NO_CUT = 0, KEEPS_HIGH = 1, KEEPS_LOW = -1 } Cut;

static bool is_minus_one(Value value) { return value == LLVMConstAllOnes(LLVMTypeOf(value)); }

/* The constant that is shifted by a distance which follows from a float's bits, or 0. */
static int64_t shifted_constant(const Provenance *provenance, Value shift) {
    int64_t constant = 0;
    LLVMOpcode opcode = opcode_of(shift);
    if ((opcode == LLVMShl || opcode == LLVMLShr || opcode == LLVMAShr) &&
        set_has(&provenance->derived, operand(shift, 1)))
        constant_integer(operand(shift, 0), &constant);
    return constant;
}

/* Which bits a mask such as `ones >> e`, `-1 << e` or `(1 << e) - 1` keeps. */
static Cut cut_of(const Provenance *provenance, Value mask) {
    LLVMOpcode opcode = opcode_of(mask);
    if (opcode == LLVMXor && is_minus_one(operand(mask, 1)))
        return (Cut)-cut_of(provenance, operand(mask, 0));
    if ((opcode == LLVMAdd && is_minus_one(operand(mask, 1))) ||
        (opcode == LLVMSub && operand(mask, 1) == LLVMConstInt(LLVMTypeOf(mask), 1, false)))
        return opcode_of(operand(mask, 0)) == LLVMShl &&
                       shifted_constant(provenance, operand(mask, 0)) == 1
                   ? KEEPS_LOW
                   : NO_CUT;
    int64_t constant = shifted_constant(provenance, mask);
    if (opcode == LLVMShl)
        return constant == -1 ? KEEPS_HIGH : NO_CUT;
    bool is_low_ones = constant && !((uint64_t)constant & ((uint64_t)constant + 1));
    return is_low_ones && (constant > 0 || opcode == LLVMLShr) ? KEEPS_LOW : NO_CUT;
}

/* Whether each way to `integer` is constant or ends in a cut, perhaps of the high word alone. */
static bool is_cut_off(const Provenance *provenance, Value integer, int depth) {
    LLVMOpcode opcode = opcode_of(integer);
    if (opcode == LLVMAnd && (cut_of(provenance, operand(integer, 0)) == KEEPS_HIGH ||
                              cut_of(provenance, operand(integer, 1)) == KEEPS_HIGH))
        return true;
    bool passes = is_choice(integer) || opcode == LLVMZExt || opcode == LLVMShl || opcode == LLVMOr;
    if (!passes || depth == 0)
        return LLVMIsAConstant(integer);
    for (unsigned i = opcode == LLVMSelect; i < operand_count(integer); i++)
        if (!is_cut_off(provenance, operand(integer, i), depth - 1))
            return false;
    return true;
}

/* Heads. */

typedef struct {
    const Provenance *provenance;
    Value head;
    Map origins; /* the floats that it is made from, and those that they are computed from */
} Split;

static void find_origins(Split *split, Value value, int depth) {
    bool is_number = is_float(LLVMTypeOf(value));
    if (LLVMIsAConstant(value) || (!is_number && !set_has(&split->provenance->derived, value)) ||
        map_get_number(&split->origins, value) > (uintptr_t)depth)
        return;
    map_set_number(split->provenance->arena, &split->origins, value, (uintptr_t)depth + 1);
    if (!LLVMIsAInstruction(value) || (is_number && depth == 0))
        return;
    for (unsigned i = 0; i < operand_count(value); i++)
        find_origins(split, operand(value, i), depth - is_number);
}

/* An origin still counts once it has been converted, rescaled, given a sign or chosen. */
static bool is_origin(const Split *split, Value value, int depth) {
    if (!is_float(LLVMTypeOf(value))) {
        Bits bits = bits_of(split->provenance, value);
        for (int i = 0; i < bits.width; i++)
            if (is_lead(bits.at[i]) && map_get_number(&split->origins, bits.at[i].source.integer))
                return true;
        return false;
    }
    if (map_get_number(&split->origins, value))
        return value != split->head;
    bool is_copy = LLVMIsACastInst(value) || opcode_of(value) == LLVMFNeg || is_choice(value) ||
                   calls_function(value, "llvm.fabs") || is_with_value(value) || is_stop(value);
    for (unsigned i = 0; is_copy && depth > 0 && i < operand_count(value); i++)
        if (is_origin(split, operand(value, i), depth - 1))
            return true;
    return false;
}

/* Whether a sum or a quotient soon compares the head with what it was cut from. Without that it may
 * stand for a conversion to a narrower type, whose slope is 1. */
static bool meets_origin(const Split *split, Value from, int depth) {
    each_use (use, from) {
        Value user = LLVMGetUser(use);
        if (!is_float(LLVMTypeOf(user)))
            continue;
        bool compares = opcode_of(user) == LLVMFAdd || opcode_of(user) == LLVMFSub ||
                        opcode_of(user) == LLVMFDiv || is_multiply_add(user);
        for (unsigned i = 0; compares && i < operand_count(user); i++)
            if (operand(user, i) != from && is_origin(split, operand(user, i), COPY_DEPTH))
                return true;
        if (depth > 0 && meets_origin(split, user, depth - 1))
            return true;
    }
    return false;
}

bool is_step_function(const Provenance *provenance, Value cast) {
    Bits bits = bits_of(provenance, operand(cast, 0));
    bool is_constant = true;
    for (int i = 0; i < mantissa_bits(LLVMTypeOf(cast)); i++) {
        if (is_known(bits.at[i]))
            continue;
        if (bits.at[i].kind != BIT_COPIED || is_fine(bits.at[i]) ||
            i <= lead_place(LLVMTypeOf(cast)))
            return is_cut_off(provenance, operand(cast, 0), COPY_DEPTH);
        is_constant = false;
    }
    if (is_constant)
        return true;
    Split split = {provenance, cast, {0}};
    find_origins(&split, operand(cast, 0), ARITHMETIC_DEPTH);
    return meets_origin(&split, cast, ARITHMETIC_DEPTH);
}
