/* A variadic function gets one more parameter: the address of a buffer with its other arguments. They
 * lie where the x86-64 System V convention has them after the callee's prologue: in the register save
 * area while registers last, and else in the overflow area, which follows. So `va_arg` and `vprintf`
 * work as they are.
 *
 * The overflow area alone would not do. Clang cuts a small struct into the scalars that go into
 * registers, and those do not show the alignment and the padding that it would have on the stack. */
#include "plugin/prepare/copy.h"

enum {
    VA_LIST_BYTES = 24,
    SLOT_BYTES = 8,
    FLOAT_REGISTER_BYTES = 16,
    INTEGER_REGISTERS_END = 48,
    FLOAT_REGISTERS_END = 176
};

/* Where in the buffer the next argument of each class goes. */
typedef struct {
    int64_t integers, floats, overflow;
} Cursor;

static void store_at(Builder builder, Value value, Value base, int64_t offset) {
    Value address = build_offset(builder, base, constant_i64(context_of(base), offset));
    LLVMSetAlignment(LLVMBuildStore(builder, value, address), 4);
}

static Value passed_value(Value function_or_call, unsigned index) {
    return LLVMIsAFunction(function_or_call) ? LLVMGetParam(function_or_call, index)
                                             : operand(function_or_call, index);
}

static Type passed_type(Value call, unsigned index) {
    Type pointee = by_value_type(call, index);
    return pointee ? pointee : LLVMTypeOf(operand(call, index));
}

/* LLVM's type of a struct does not show `alignas`. */
static int64_t passed_alignment(Value call, unsigned index) {
    unsigned kind = LLVMGetEnumAttributeKindForName("align", strlen("align"));
    LLVMAttributeRef stated = LLVMGetCallSiteEnumAttribute(call, index + 1, kind);
    if (stated && by_value_type(call, index))
        return (int64_t)LLVMGetEnumAttributeValue(stated);
    return LLVMABIAlignmentOfType(LLVMGetModuleDataLayout(module_of(call)),
                                  passed_type(call, index));
}

static int64_t rounded_up(int64_t bytes, int64_t unit) { return (bytes + unit - 1) / unit * unit; }

/* Returns the offset in the register save area, or -1 if the argument goes on the stack. */
static int64_t take_registers(Cursor *cursor, Value function_or_call, unsigned index) {
    Type type = LLVMTypeOf(passed_value(function_or_call, index));
    if (by_value_type(function_or_call, index) || LLVMGetTypeKind(type) == LLVMX86_FP80TypeKind)
        return -1;
    bool is_sse = is_float(type) || is_vector(type);
    int64_t *next = is_sse ? &cursor->floats : &cursor->integers;
    int64_t bytes =
        is_sse ? FLOAT_REGISTER_BYTES
               : rounded_up(allocated_bytes(module_of(function_or_call), type), SLOT_BYTES);
    if (*next + bytes > (is_sse ? FLOAT_REGISTERS_END : INTEGER_REGISTERS_END))
        return -1;
    *next += bytes;
    return *next - bytes;
}

static Cursor after_fixed_arguments(Value function_or_call, unsigned count) {
    Cursor cursor = {0, INTEGER_REGISTERS_END, FLOAT_REGISTERS_END};
    for (unsigned i = 0; i < count; i++)
        take_registers(&cursor, function_or_call, i);
    return cursor;
}

static void start_list(Unit *unit, Value list, Cursor cursor, Value buffer) {
    Builder builder = unit->builder;
    Type word = LLVMInt32TypeInContext(unit->context);
    store_at(builder, LLVMConstInt(word, (uint64_t)cursor.integers, false), list, 0);
    store_at(builder, LLVMConstInt(word, (uint64_t)cursor.floats, false), list, 4);
    store_at(builder, build_offset(builder, buffer, constant_i64(unit->context, cursor.overflow)),
             list, 8);
    store_at(builder, buffer, list, 16);
}

Value expand_variadic_function(Unit *unit, Value function) {
    Cursor cursor = after_fixed_arguments(function, LLVMCountParams(function));
    Types parameters = {0};
    for (unsigned i = 0; i < LLVMCountParams(function); i++)
        vec_push(unit->arena, &parameters, LLVMTypeOf(LLVMGetParam(function, i)));
    vec_push(unit->arena, &parameters, pointer_type(unit->context));
    Value expanded = function_like(function, result_type(function), &parameters);
    move_function(function, expanded);
    LLVMDeleteFunction(function);

    each_instruction (call, expanded) {
        position_before(unit->builder, call);
        if (calls_function(call, "llvm.va_start"))
            start_list(unit, operand(call, 0), cursor, LLVMGetLastParam(expanded));
        else if (!calls_function(call, "llvm.va_end"))
            continue;
        LLVMInstructionEraseFromParent(call);
    }
    return expanded;
}

void expand_list_copies(Unit *unit, Value function) {
    each_instruction (call, function)
        if (calls_function(call, "llvm.va_copy") && unit->target->has_sysv_varargs) {
            position_before(unit->builder, call);
            LLVMBuildMemCpy(unit->builder, operand(call, 0), 8, operand(call, 1), 8,
                            constant_i64(unit->context, VA_LIST_BYTES));
            LLVMInstructionEraseFromParent(call);
        }
}

static Value pack_arguments(Unit *unit, Value call, unsigned first) {
    Builder builder = unit->builder;
    int64_t *offsets = arena_array(unit->arena, int64_t, operand_count(call));
    Cursor cursor = after_fixed_arguments(call, first);
    int64_t alignment = 64;
    for (unsigned i = first; i < operand_count(call); i++) {
        offsets[i] = take_registers(&cursor, call, i);
        if (offsets[i] >= 0)
            continue;
        int64_t own = passed_alignment(call, i);
        alignment = own > alignment ? own : alignment;
        offsets[i] = rounded_up(cursor.overflow, own);
        cursor.overflow = rounded_up(
            offsets[i] + allocated_bytes(unit->module, passed_type(call, i)), SLOT_BYTES);
    }
    Value buffer = build_entry_alloca(
        builder, LLVMArrayType2(LLVMInt8TypeInContext(unit->context), (uint64_t)cursor.overflow));
    LLVMSetAlignment(buffer, (unsigned)alignment);
    for (unsigned i = first; i < operand_count(call); i++) {
        if (!by_value_type(call, i)) {
            store_at(builder, operand(call, i), buffer, offsets[i]);
            continue;
        }
        Value bytes =
            constant_i64(unit->context, allocated_bytes(unit->module, passed_type(call, i)));
        Value slot = build_offset(builder, buffer, constant_i64(unit->context, offsets[i]));
        LLVMBuildMemCpy(builder, slot, 1, operand(call, i), 1, bytes);
    }
    return buffer;
}

void pack_variadic_call(Unit *unit, Value call, Value expanded) {
    unsigned fixed = LLVMCountParams(expanded) - 1;
    position_before(unit->builder, call);
    Values arguments = {0};
    for (unsigned i = 0; i < fixed; i++)
        vec_push(unit->arena, &arguments, pass_argument(unit, call, i));
    vec_push(unit->arena, &arguments, pack_arguments(unit, call, fixed));
    replace_instruction(call, build_call_like(unit, call, expanded, &arguments));
}
