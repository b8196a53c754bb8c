#include "typeanalysis/operation.h"

#include "rules/described.h"
#include "rules/scalar.h"
#include "typeanalysis/position.h"

static Operation library_operation(const LibraryRule *rule) {
    switch (rule->role) {
    case ROLE_ALLOCATE:
        return OPERATION_ALLOCATE;
    case ROLE_FREE:
        return OPERATION_FREE;
    case ROLE_COPY:
    case ROLE_MOVE:
        return OPERATION_COPY;
    case ROLE_FILL:
        return OPERATION_FILL;
    default:
        return OPERATION_INERT;
    }
}

static bool is_integer_intrinsic(Value call) {
    if (!LLVMGetIntrinsicID(callee_of(call)) || !is_integer(LLVMTypeOf(call)))
        return false;
    for (unsigned i = 0; i < operand_count(call); i++)
        if (!is_integer(LLVMTypeOf(operand(call, i))))
            return false;
    return operand_count(call) > 0;
}

static Operation call_operation(const Program *program, Value call) {
    Value callee = callee_of(call);
    if (!callee)
        return OPERATION_OPAQUE;
    if (routine_of(program, callee))
        return OPERATION_CALL;
    if (call_kind(call) != CALL_PLAIN)
        return call_kind(call) == CALL_RULED ? OPERATION_RULED : OPERATION_OPAQUE;
    const Callee *known = describe_callee(program, call);
    if (known->traits & (TRAIT_THREAD_LOCAL | TRAIT_MASKS_ADDRESS) ||
        known->device == DEVICE_SHUFFLE)
        return OPERATION_MOVE;
    if (known->device == DEVICE_REGISTER)
        return OPERATION_NONE;
    if (scalar_rule_for(call))
        return OPERATION_ARITHMETIC;
    if (known->library)
        return library_operation(known->library);
    return is_integer_intrinsic(call) ? OPERATION_BITS : OPERATION_OPAQUE;
}

bool is_simple_update(Value instruction) {
    if (LLVMIsAAtomicRMWInst(instruction)
            ? LLVMGetAtomicRMWBinOp(instruction) > LLVMAtomicRMWBinOpFMin
            : !LLVMIsAAtomicCmpXchgInst(instruction))
        return false;
    Type type = LLVMTypeOf(operand(instruction, 1));
    return !is_vector(type) && stored_bytes(module_of(instruction), type) <= 8;
}

static Operation classify(const Program *program, Value instruction) {
    switch (opcode_of(instruction)) {
    case LLVMPHI:
    case LLVMSelect:
    case LLVMFreeze:
    case LLVMBitCast:
    case LLVMPtrToInt:
    case LLVMIntToPtr:
    case LLVMAddrSpaceCast:
    case LLVMExtractValue:
    case LLVMInsertValue:
    case LLVMExtractElement:
    case LLVMInsertElement:
    case LLVMShuffleVector:
        return OPERATION_MOVE;
    case LLVMGetElementPtr:
        return OPERATION_ADDRESS;
    case LLVMLoad:
        return OPERATION_LOAD;
    case LLVMStore:
        return OPERATION_STORE;
    case LLVMAlloca:
        return OPERATION_ALLOCATE;
    case LLVMRet:
        return OPERATION_RETURN;
    case LLVMCall:
        return call_operation(program, instruction);
    case LLVMAtomicRMW:
    case LLVMAtomicCmpXchg:
        return is_simple_update(instruction) ? OPERATION_INERT : OPERATION_OPAQUE;
    case LLVMBr:
    case LLVMSwitch:
    case LLVMUnreachable:
    case LLVMFence:
    case LLVMICmp:
    case LLVMFCmp:
    case LLVMFPToSI:
    case LLVMFPToUI:
    case LLVMSIToFP:
    case LLVMUIToFP:
        return OPERATION_NONE;
    case LLVMTrunc:
    case LLVMZExt:
    case LLVMSExt:
        return OPERATION_BITS;
    default:
        if (LLVMIsABinaryOperator(instruction) && is_integer(LLVMTypeOf(instruction)))
            return OPERATION_BITS;
        return scalar_rule_for(instruction) ? OPERATION_ARITHMETIC : OPERATION_OPAQUE;
    }
}

/* What is not in the program may be erased, and its address given to another instruction. */
Operation operation_of(const Program *program, Value instruction) {
    uintptr_t known = map_get_number(program->descriptions, instruction);
    if (known)
        return (Operation)(known - 1);
    Operation operation = classify(program, instruction);
    if (is_in_program(program, instruction))
        map_set_number(program->arena, program->descriptions, instruction, operation + 1);
    return operation;
}

bool move_passes(Value move, unsigned index) {
    if (LLVMIsASelectInst(move))
        return index > 0;
    if (LLVMIsAInsertValueInst(move) || LLVMIsAInsertElementInst(move))
        return index < 2;
    return index == 0 || LLVMIsAPHINode(move);
}

BitOperation bit_operation_of(Value bits) {
    switch (opcode_of(bits)) {
    case LLVMTrunc:
    case LLVMZExt:
        return BITS_SHIFT;
    case LLVMShl:
    case LLVMLShr:
        return LLVMIsAConstantInt(operand(bits, 1)) ? BITS_SHIFT : BITS_OTHER;
    case LLVMAnd:
    case LLVMOr:
    case LLVMXor:
        return BITS_MASK;
    default:
        return BITS_OTHER;
    }
}

bool keeps_floats_whole(Value bits, Kinds floats) {
    int64_t width = 8 * sole_float_bytes(floats), shift = 0;
    if (!width || bit_operation_of(bits) == BITS_OTHER)
        return false;
    if (opcode_of(bits) == LLVMShl || opcode_of(bits) == LLVMLShr)
        constant_integer(operand(bits, 1), &shift);
    return shift % width == 0 && LLVMGetIntTypeWidth(LLVMTypeOf(bits)) % width == 0 &&
           LLVMGetIntTypeWidth(LLVMTypeOf(operand(bits, 0))) % width == 0;
}

bool passes_derivative(Value instruction, Operation operation, unsigned index) {
    if (operation == OPERATION_ARITHMETIC)
        return scalar_rule_depends_on(scalar_rule_for(instruction), index);
    return operation == OPERATION_BITS ||
           (operation == OPERATION_MOVE && move_passes(instruction, index));
}

Value accessed_pointer(Value access) { return operand(access, LLVMIsAStoreInst(access) ? 1 : 0); }

int64_t accessed_bytes(Value access) {
    Value moved = LLVMIsAAtomicCmpXchgInst(access) ? operand(access, 1) : moved_value(access);
    return stored_bytes(module_of(access), LLVMTypeOf(moved));
}

unsigned size_operands(Value instruction, Value factors[2]) {
    if (LLVMIsAAllocaInst(instruction)) {
        int64_t bytes = allocated_bytes(module_of(instruction), LLVMGetAllocatedType(instruction));
        factors[0] = operand(instruction, 0);
        factors[1] = constant_i64(context_of(instruction), bytes);
        return 2;
    }
    const LibraryRule *rule = library_rule_for(callee_of(instruction));
    if (rule->role == ROLE_COPY || rule->role == ROLE_MOVE) {
        factors[0] = operand(instruction, 2);
        return 1;
    }
    unsigned count = 0;
    for (unsigned i = 0; i < operand_count(instruction) && count < 2; i++)
        if (library_argument(rule, i) == ARGUMENT_SIZE)
            factors[count++] = operand(instruction, i);
    return count;
}

int64_t constant_size(Value instruction) {
    Value factors[2];
    int64_t product = 1, factor = 0;
    for (unsigned i = 0, count = size_operands(instruction, factors); i < count; i++)
        if (!constant_integer(factors[i], &factor) || factor < 0 ||
            __builtin_mul_overflow(product, factor, &product))
            return UNBOUNDED;
    return product < UNBOUNDED ? product : UNBOUNDED;
}

Value heap_operand(const Program *program, Value instruction) {
    if (has_trait(program, instruction, TRAIT_MEASURES))
        return operand(instruction, 0);
    if (!LLVMIsACallInst(instruction) || operation_of(program, instruction) != OPERATION_FREE)
        return NULL;
    const LibraryRule *rule = describe_callee(program, instruction)->library;
    unsigned index = 0;
    while (library_argument(rule, index) != ARGUMENT_FREED)
        index++;
    return operand(instruction, index);
}

enum { DEEPEST_MULTIPLE = 5, LARGEST_MULTIPLE = 1 << 30 };

static int64_t capped_product(int64_t a, int64_t b) { return a * b < LARGEST_MULTIPLE ? a * b : a; }

static int64_t multiple_within(Value integer, unsigned depth) {
    int64_t constant = 0;
    if (constant_integer(integer, &constant))
        return constant > -LARGEST_MULTIPLE && constant < LARGEST_MULTIPLE ? gcd(constant, 0) : 1;
    if (depth == 0 || !LLVMIsAInstruction(integer))
        return 1;
    switch (opcode_of(integer)) {
    case LLVMSExt:
    case LLVMZExt:
        return multiple_within(operand(integer, 0), depth - 1);
    case LLVMAdd:
    case LLVMSub:
        return gcd(multiple_within(operand(integer, 0), depth - 1),
                   multiple_within(operand(integer, 1), depth - 1));
    case LLVMMul:
        return capped_product(multiple_within(operand(integer, 0), depth - 1),
                              multiple_within(operand(integer, 1), depth - 1));
    case LLVMShl:
        if (!constant_integer(operand(integer, 1), &constant) || constant < 0 || constant > 24)
            return 1;
        return capped_product((int64_t)1 << constant,
                              multiple_within(operand(integer, 0), depth - 1));
    default:
        return 1;
    }
}

int64_t known_multiple(Value integer) { return multiple_within(integer, DEEPEST_MULTIPLE); }

bool is_unused(Value value) {
    each_use (use, value)
        if (!LLVMIsABinaryOperator(LLVMGetUser(use)) || !is_unused(LLVMGetUser(use)))
            return false;
    return true;
}

bool is_byte_move(Value load) {
    if (!LLVMIsALoadInst(load) || accessed_bytes(load) != 1 || !is_integer(LLVMTypeOf(load)))
        return false;
    each_use (use, load)
        if (!LLVMIsAStoreInst(LLVMGetUser(use)))
            return false;
    return true;
}
