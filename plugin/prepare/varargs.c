/* A variadic function gets one more parameter: the address of its other arguments, laid out as the
 * x86-64 System V convention lays out those that no register is left for. Its `va_list` starts with
 * all registers used up, so `va_arg` and `vprintf` work as they are. */
#include "plugin/prepare/copy.h"

enum { VA_LIST_BYTES = 24, INTEGER_REGISTERS_END = 48, FLOAT_REGISTERS_END = 304, SLOT_BYTES = 8 };

bool can_expand_varargs(Module module) {
    const char *triple = LLVMGetTarget(module);
    return has_prefix(triple, "x86_64") && !strstr(triple, "windows") && !strstr(triple, "x32");
}

static void store_at(Builder builder, Value value, Value base, int64_t offset) {
    Value address = build_offset(builder, base, constant_i64(context_of(base), offset));
    LLVMSetAlignment(LLVMBuildStore(builder, value, address), 4);
}

static void start_list(Unit *unit, Value list, Value arguments) {
    Type word = LLVMInt32TypeInContext(unit->context);
    store_at(unit->builder, LLVMConstInt(word, INTEGER_REGISTERS_END, false), list, 0);
    store_at(unit->builder, LLVMConstInt(word, FLOAT_REGISTERS_END, false), list, 4);
    store_at(unit->builder, arguments, list, 8);
    store_at(unit->builder, LLVMConstNull(pointer_type(unit->context)), list, 16);
}

Value expand_variadic_function(Unit *unit, Value function) {
    Types parameters = {0};
    for (unsigned i = 0; i < LLVMCountParams(function); i++)
        vec_push(unit->arena, &parameters, LLVMTypeOf(LLVMGetParam(function, i)));
    vec_push(unit->arena, &parameters, pointer_type(unit->context));
    Value expanded = function_like(function, result_type(function), &parameters);
    move_function(function, expanded);
    LLVMDeleteFunction(function);

    each_instruction (call, expanded) {
        position_before(unit->builder, call);
        if (calls_named(call, "llvm.va_start"))
            start_list(unit, operand(call, 0), LLVMGetLastParam(expanded));
        else if (!calls_named(call, "llvm.va_end"))
            continue;
        LLVMInstructionEraseFromParent(call);
    }
    return expanded;
}

void expand_list_copies(Unit *unit, Value function) {
    each_instruction (call, function)
        if (calls_named(call, "llvm.va_copy") && can_expand_varargs(unit->module)) {
            position_before(unit->builder, call);
            LLVMBuildMemCpy(unit->builder, operand(call, 0), 8, operand(call, 1), 8,
                            constant_i64(unit->context, VA_LIST_BYTES));
            LLVMInstructionEraseFromParent(call);
        }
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

static Value pack_arguments(Unit *unit, Value call, unsigned first) {
    Builder builder = unit->builder;
    int64_t *offsets = arena_array(unit->arena, int64_t, operand_count(call));
    int64_t end = 0, alignment = 64;
    for (unsigned i = first; i < operand_count(call); i++) {
        int64_t own = passed_alignment(call, i);
        alignment = own > alignment ? own : alignment;
        offsets[i] = rounded_up(end, own);
        end = rounded_up(offsets[i] + allocated_bytes(unit->module, passed_type(call, i)),
                         SLOT_BYTES);
    }
    Value buffer = build_entry_alloca(
        builder, LLVMArrayType2(LLVMInt8TypeInContext(unit->context), (uint64_t)end));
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
