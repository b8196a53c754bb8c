#include "ir/ir.h"

#include "ir/bridge.h"

Context context_of(Value value) { return LLVMGetTypeContext(LLVMTypeOf(value)); }

const char *name_of(Value value) {
    size_t length = 0;
    const char *name = LLVMGetValueName2(value, &length);
    return length ? name : "";
}

bool has_prefix(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

LLVMOpcode opcode_of(Value value) {
    return LLVMIsAConstantExpr(value) ? LLVMGetConstOpcode(value) : LLVMGetInstructionOpcode(value);
}

Value operand(Value user, unsigned index) { return LLVMGetOperand(user, index); }

unsigned operand_count(Value user) {
    return LLVMIsACallInst(user) ? LLVMGetNumArgOperands(user) : (unsigned)LLVMGetNumOperands(user);
}

bool constant_integer(Value value, int64_t *result) {
    if (!LLVMIsAConstantInt(value) || !is_integer(LLVMTypeOf(value)) ||
        LLVMGetIntTypeWidth(LLVMTypeOf(value)) > 64)
        return false;
    *result = LLVMConstIntGetSExtValue(value);
    return true;
}

double constant_real(Value value) {
    return LLVMIsAConstantFP(value) ? LLVMConstRealGetDouble(value, &(LLVMBool){0})
                                    : __builtin_nan("");
}

Value constant_i64(Context context, int64_t value) {
    return LLVMConstInt(LLVMInt64TypeInContext(context), (uint64_t)value, true);
}

Value constant_true(Context context) { return LLVMConstAllOnes(LLVMInt1TypeInContext(context)); }

Value constant_splat(Type type, Value scalar) {
    if (!is_vector(type))
        return scalar;
    unsigned count = LLVMGetVectorSize(type);
    Value elements[count];
    for (unsigned i = 0; i < count; i++)
        elements[i] = scalar;
    return LLVMConstVector(elements, count);
}

bool has_value(const Values *values, Value wanted) {
    vec_each_reversed (value, values)
        if (*value == wanted)
            return true;
    return false;
}

void add_once(Arena *arena, Values *values, Value value) {
    if (!has_value(values, value))
        vec_push(arena, values, value);
}

Values users_of(Arena *arena, Value value) {
    Values users = {0};
    each_use (use, value)
        vec_push(arena, &users, LLVMGetUser(use));
    return users;
}

unsigned parameter_index(Value parameter) {
    unsigned index = 0;
    while (LLVMGetParam(function_of(parameter), index) != parameter)
        index++;
    return index;
}

Value base_of(Value pointer) {
    while (LLVMIsAGetElementPtrInst(pointer))
        pointer = operand(pointer, 0);
    return pointer;
}

AddressStep address_step(Value address, unsigned operand_index) {
    Type type = LLVMGetGEPSourceElementType(address);
    for (unsigned i = 2; i <= operand_index; i++) {
        unsigned member =
            is_struct(type) ? (unsigned)LLVMConstIntGetZExtValue(operand(address, i)) : 0;
        if (i == operand_index && is_struct(type))
            return (AddressStep){NULL, member_offset(module_of(address), type, member)};
        type = member_type(type, member);
    }
    return (AddressStep){operand(address, operand_index),
                         allocated_bytes(module_of(address), type)};
}

Type addressed_type(Value address) {
    Type type = LLVMGetGEPSourceElementType(address);
    for (unsigned i = 2; i < operand_count(address); i++)
        type = member_type(
            type, is_struct(type) ? (unsigned)LLVMConstIntGetZExtValue(operand(address, i)) : 0);
    return type;
}

bool is_load_or_store(Value value) { return LLVMIsALoadInst(value) || LLVMIsAStoreInst(value); }

Value moved_value(Value load_or_store) {
    return LLVMIsAStoreInst(load_or_store) ? operand(load_or_store, 0) : load_or_store;
}

bool is_atomic_update(Value value) {
    return LLVMIsAAtomicRMWInst(value) || LLVMIsAAtomicCmpXchgInst(value);
}

bool is_static_alloca(Value value) {
    return LLVMIsAAllocaInst(value) && LLVMIsAConstantInt(operand(value, 0)) &&
           block_of(value) == LLVMGetEntryBasicBlock(function_of(value));
}

bool is_plain_access(Value load_or_store) {
    return !LLVMGetVolatile(load_or_store) &&
           LLVMGetOrdering(load_or_store) == LLVMAtomicOrderingNotAtomic;
}

Blocks predecessors_of(Arena *arena, Block block) {
    Blocks predecessors = {0};
    each_use (use, LLVMBasicBlockAsValue(block))
        if (LLVMIsATerminatorInst(LLVMGetUser(use)))
            vec_push(arena, &predecessors, block_of(LLVMGetUser(use)));
    return predecessors;
}

Block block_of(Value instruction) { return LLVMGetInstructionParent(instruction); }

Value function_of(Value instruction_or_argument) {
    if (LLVMIsAArgument(instruction_or_argument))
        return LLVMGetParamParent(instruction_or_argument);
    return LLVMGetBasicBlockParent(block_of(instruction_or_argument));
}

Module module_of(Value instruction_argument_or_global) {
    Value value = instruction_argument_or_global;
    return LLVMGetGlobalParent(LLVMIsAGlobalValue(value) ? value : function_of(value));
}

static Value first_instruction_from(Block block) {
    while (block && !LLVMGetFirstInstruction(block))
        block = LLVMGetNextBasicBlock(block);
    return block ? LLVMGetFirstInstruction(block) : NULL;
}

Value first_instruction(Value function) {
    return first_instruction_from(LLVMGetFirstBasicBlock(function));
}

Value next_instruction(Value instruction) {
    Value next = LLVMGetNextInstruction(instruction);
    return next ? next : first_instruction_from(LLVMGetNextBasicBlock(block_of(instruction)));
}

Value first_non_phi(Block block) {
    Value instruction = LLVMGetFirstInstruction(block);
    while (instruction && LLVMIsAPHINode(instruction))
        instruction = LLVMGetNextInstruction(instruction);
    return instruction;
}

Value callee_of(Value value) {
    return LLVMIsACallInst(value) ? LLVMIsAFunction(LLVMGetCalledValue(value)) : NULL;
}

static bool calls_named(Value value, const char *prefix) {
    Value callee = callee_of(value);
    return callee && has_prefix(name_of(callee), prefix);
}

/* Whether a use can put the address into a pointer of the program's. */
static bool hands_out_address(Value user, Value used) {
    if (LLVMIsAGlobalVariable(user))
        return !has_prefix(name_of(user), "llvm.");
    if (LLVMIsAConstant(user) && !LLVMIsAGlobalValue(user)) {
        each_use (use, user)
            if (hands_out_address(LLVMGetUser(use), user))
                return true;
        return false;
    }
    if (!LLVMIsACallInst(user))
        return !LLVMIsAICmpInst(user);
    for (unsigned i = calls_named(user, "__ad_request"); i < operand_count(user); i++)
        if (operand(user, i) == used)
            return true;
    return false;
}

bool has_address_taken(Value function) {
    each_use (use, function)
        if (hands_out_address(LLVMGetUser(use), function))
            return true;
    return false;
}

bool has_final_body(Value function) {
    return function && !LLVMIsDeclaration(function) && !bridge_may_be_replaced(function);
}

bool is_indirect_call(Value value) {
    return LLVMIsACallInst(value) && !LLVMIsAConstant(LLVMGetCalledValue(value)) &&
           !LLVMIsAInlineAsm(LLVMGetCalledValue(value));
}

bool call_fits(Value call, Value function) {
    unsigned count = LLVMCountParams(function);
    bool is_variadic = LLVMIsFunctionVarArg(LLVMGlobalGetValueType(function));
    if (is_variadic ? operand_count(call) < count : operand_count(call) != count)
        return false;
    for (unsigned i = 0; i < count; i++)
        if (LLVMTypeOf(operand(call, i)) != LLVMTypeOf(LLVMGetParam(function, i)))
            return false;
    return LLVMTypeOf(call) == result_type(function);
}

Type result_type(Value function) { return LLVMGetReturnType(LLVMGlobalGetValueType(function)); }

unsigned instruction_count(Value function) {
    unsigned count = 0;
    each_instruction (instruction, function)
        count++;
    return count;
}

Value incoming_from(Value phi, Block predecessor) {
    unsigned index = 0;
    while (LLVMGetIncomingBlock(phi, index) != predecessor)
        index++;
    return LLVMGetIncomingValue(phi, index);
}

void add_incoming(Value phi, Value value, Block predecessor) {
    Value jump = LLVMGetBasicBlockTerminator(predecessor);
    for (unsigned i = 0; i < LLVMGetNumSuccessors(jump); i++)
        if (LLVMGetSuccessor(jump, i) == block_of(phi))
            LLVMAddIncoming(phi, &value, &predecessor, 1);
}

void replace_instruction(Value instruction, Value replacement) {
    if (LLVMGetFirstUse(instruction))
        LLVMReplaceAllUsesWith(instruction, replacement);
    LLVMInstructionEraseFromParent(instruction);
}

void replace_operand(Value user, Value old, Value replacement) {
    for (unsigned i = 0; i < operand_count(user); i++)
        if (operand(user, i) == old)
            LLVMSetOperand(user, i, replacement);
}

/* The value of the only store, if nothing else can change the variable. */
static Value sole_value_of(Value variable) {
    Value stored = NULL;
    each_use (use, variable) {
        Value user = LLVMGetUser(use);
        if (LLVMIsALoadInst(user) || calls_named(user, "llvm.lifetime."))
            continue;
        if (stored || !LLVMIsAStoreInst(user) || operand(user, 0) == variable)
            return NULL;
        stored = operand(user, 0);
    }
    return stored;
}

Value origin_of(Value value) {
    enum { MOST_STEPS = 32 }; /* `int i = i;` has no end */
    for (unsigned i = 0; i < MOST_STEPS; i++) {
        Value next = opcode_of(value) == LLVMAddrSpaceCast ? operand(value, 0) : NULL;
        if (LLVMIsALoadInst(value) && LLVMIsAAllocaInst(operand(value, 0))) {
            next = sole_value_of(operand(value, 0));
            next = next && LLVMTypeOf(next) == LLVMTypeOf(value) ? next : NULL;
        }
        if (!next)
            break;
        value = next;
    }
    return value;
}
