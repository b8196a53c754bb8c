/* A variadic function gets one more parameter: the address of a buffer with its other arguments. They
 * lie where the machine's convention, x86-64 System V or AAPCS64, has them after the callee's prologue:
 * in the save area of the integer or of the floating registers while those last, and else in the
 * overflow area. The three follow each other in the buffer. So `va_arg` and `vprintf` work as they are.
 *
 * The overflow area alone would not do. Clang cuts a small struct into the scalars that go into
 * registers, and those do not show the alignment and the padding that it would have on the stack. */
#include "plugin/prepare/copy.h"

enum { SLOT_BYTES = 8, FLOAT_REGISTER_BYTES = 16 };

/* Where in the buffer the next argument of each class goes. */
typedef struct {
    int64_t integers, floats, overflow;
} Cursor;

typedef struct {
    int64_t list_bytes, integers_end, floats_end;
    /* Returns the offset in a save area, or -1 if the argument goes on the stack. */
    int64_t (*take_registers)(Cursor *cursor, Value function_or_call, unsigned index);
    void (*start_list)(Builder builder, Value list, Cursor cursor, Value buffer);
} Convention;

static Value address_in(Builder builder, Value base, int64_t offset) {
    return build_offset(builder, base, constant_i64(context_of(base), offset));
}

static void store_at(Builder builder, Value value, Value base, int64_t offset) {
    LLVMSetAlignment(LLVMBuildStore(builder, value, address_in(builder, base, offset)), 4);
}

static void store_int_at(Builder builder, int64_t number, Value base, int64_t offset) {
    Type type = LLVMInt32TypeInContext(context_of(base));
    store_at(builder, LLVMConstInt(type, (uint64_t)number, true), base, offset);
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
    const char *name = by_value_type(call, index) ? "align" : "alignstack";
    LLVMAttributeRef stated = find_attribute(call, index + 1, name);
    if (stated)
        return (int64_t)LLVMGetEnumAttributeValue(stated);
    return LLVMABIAlignmentOfType(LLVMGetModuleDataLayout(module_of(call)),
                                  passed_type(call, index));
}

static int64_t rounded_up(int64_t bytes, int64_t unit) { return (bytes + unit - 1) / unit * unit; }

static int64_t integer_bytes(Value function_or_call, Type type) {
    return rounded_up(allocated_bytes(module_of(function_or_call), type), SLOT_BYTES);
}

/* x86-64 System V. */

enum { SYSV_INTEGERS_END = 6 * SLOT_BYTES };
enum { SYSV_FLOATS_END = SYSV_INTEGERS_END + 8 * FLOAT_REGISTER_BYTES };

static int64_t take_sysv_registers(Cursor *cursor, Value function_or_call, unsigned index) {
    Type type = LLVMTypeOf(passed_value(function_or_call, index));
    if (by_value_type(function_or_call, index) || LLVMGetTypeKind(type) == LLVMX86_FP80TypeKind)
        return -1;
    bool is_sse = is_float(type) || is_vector(type);
    int64_t *next = is_sse ? &cursor->floats : &cursor->integers;
    int64_t bytes = is_sse ? FLOAT_REGISTER_BYTES : integer_bytes(function_or_call, type);
    if (*next + bytes > (is_sse ? SYSV_FLOATS_END : SYSV_INTEGERS_END))
        return -1;
    *next += bytes;
    return *next - bytes;
}

/* gp_offset, fp_offset, overflow_arg_area and reg_save_area. */
static void start_sysv_list(Builder builder, Value list, Cursor cursor, Value buffer) {
    store_int_at(builder, cursor.integers, list, 0);
    store_int_at(builder, cursor.floats, list, 4);
    store_at(builder, address_in(builder, buffer, cursor.overflow), list, 8);
    store_at(builder, buffer, list, 16);
}

/* AAPCS64. Clang passes a large struct by address, and a small one as an array or an integer. */

enum { AAPCS_INTEGERS_END = 8 * SLOT_BYTES };
enum { AAPCS_FLOATS_END = AAPCS_INTEGERS_END + 8 * FLOAT_REGISTER_BYTES };

/* A homogeneous aggregate takes one for each member. */
static unsigned float_registers(Type type) {
    if (LLVMGetTypeKind(type) == LLVMArrayTypeKind)
        return member_count(type) * float_registers(member_type(type, 0));
    return is_float(type) || is_vector(type);
}

/* The address of a result has a register of its own. An integer of 16 bytes starts at an even one.
 * What does not fit closes its class of registers to all that follows. */
static int64_t take_aapcs_registers(Cursor *cursor, Value function_or_call, unsigned index) {
    if (has_attribute(function_or_call, index + 1, "sret"))
        return -1;
    Type type = LLVMTypeOf(passed_value(function_or_call, index));
    int64_t floats = float_registers(type);
    int64_t bytes = floats ? floats * FLOAT_REGISTER_BYTES : integer_bytes(function_or_call, type);
    int64_t *next = floats ? &cursor->floats : &cursor->integers;
    int64_t start = is_integer(type) ? rounded_up(*next, bytes) : *next;
    int64_t end = floats ? AAPCS_FLOATS_END : AAPCS_INTEGERS_END;
    bool fits = start + bytes <= end;
    *next = fits ? start + bytes : end;
    return fits ? start : -1;
}

/* __stack, __gr_top, __vr_top, __gr_offs and __vr_offs. */
static void start_aapcs_list(Builder builder, Value list, Cursor cursor, Value buffer) {
    store_at(builder, address_in(builder, buffer, cursor.overflow), list, 0);
    store_at(builder, address_in(builder, buffer, AAPCS_INTEGERS_END), list, 8);
    store_at(builder, address_in(builder, buffer, AAPCS_FLOATS_END), list, 16);
    store_int_at(builder, cursor.integers - AAPCS_INTEGERS_END, list, 24);
    store_int_at(builder, cursor.floats - AAPCS_FLOATS_END, list, 28);
}

/* Both. */

static const Convention *convention_of(const Unit *unit) {
    static const Convention conventions[MACHINES] = {
        [MACHINE_X86_64] = {24, SYSV_INTEGERS_END, SYSV_FLOATS_END, take_sysv_registers,
                            start_sysv_list},
        [MACHINE_AARCH64] = {32, AAPCS_INTEGERS_END, AAPCS_FLOATS_END, take_aapcs_registers,
                             start_aapcs_list}};
    return &conventions[unit->target->machine];
}

static Cursor after_fixed_arguments(const Unit *unit, Value function_or_call, unsigned count) {
    const Convention *convention = convention_of(unit);
    Cursor cursor = {0, convention->integers_end, convention->floats_end};
    for (unsigned i = 0; i < count; i++)
        convention->take_registers(&cursor, function_or_call, i);
    return cursor;
}

Value expand_variadic_function(Unit *unit, Value function) {
    Cursor cursor = after_fixed_arguments(unit, function, LLVMCountParams(function));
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
            convention_of(unit)->start_list(unit->builder, operand(call, 0), cursor,
                                            LLVMGetLastParam(expanded));
        else if (!calls_function(call, "llvm.va_end"))
            continue;
        LLVMInstructionEraseFromParent(call);
    }
    return expanded;
}

void expand_list_copies(Unit *unit, Value function) {
    each_instruction (call, function)
        if (calls_function(call, "llvm.va_copy") && unit->target->has_varargs) {
            position_before(unit->builder, call);
            LLVMBuildMemCpy(unit->builder, operand(call, 0), 8, operand(call, 1), 8,
                            constant_i64(unit->context, convention_of(unit)->list_bytes));
            LLVMInstructionEraseFromParent(call);
        }
}

static void store_argument(Unit *unit, Value call, unsigned index, Value buffer, int64_t offset) {
    Builder builder = unit->builder;
    Value argument = operand(call, index);
    Type type = passed_type(call, index);
    const Convention *convention = convention_of(unit);
    bool is_in_floats = offset >= convention->integers_end && offset < convention->floats_end;
    if (by_value_type(call, index))
        LLVMBuildMemCpy(builder, address_in(builder, buffer, offset), 1, argument, 1,
                        constant_i64(unit->context, allocated_bytes(unit->module, type)));
    else if (is_in_floats && LLVMGetTypeKind(type) == LLVMArrayTypeKind)
        for (unsigned i = 0; i < member_count(type); i++, offset += FLOAT_REGISTER_BYTES)
            store_at(builder, LLVMBuildExtractValue(builder, argument, i, ""), buffer, offset);
    else
        store_at(builder, argument, buffer, offset);
}

static Value pack_arguments(Unit *unit, Value call, unsigned first) {
    Builder builder = unit->builder;
    int64_t *offsets = arena_array(unit->arena, int64_t, operand_count(call));
    Cursor cursor = after_fixed_arguments(unit, call, first);
    int64_t alignment = 64;
    for (unsigned i = first; i < operand_count(call); i++) {
        offsets[i] = convention_of(unit)->take_registers(&cursor, call, i);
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
    for (unsigned i = first; i < operand_count(call); i++)
        store_argument(unit, call, i, buffer, offsets[i]);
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
