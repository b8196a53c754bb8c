/* Variables that must stay whole in memory, where bytes may be of any kind. In registers, a pointer among them
 * would travel as numbers or in pieces, which no analysis follows. They are buffers of `char`, those that are
 * copied byte by byte, and those with a *mixed* union, which may hold a pointer or a floating number. SROA leaves
 * alone what is given to a function that it cannot see, so each is given to one. */
#include "plugin/prepare/copy.h"

static const char mixed_mark[] = "ad-has-mixed-unions";

/* The type is named like `union.space::name.2`. */
static bool is_listed(Type type, const char *names) {
    const char *name = strchr(LLVMGetStructName(type), '.') + 1;
    name = strrchr(name, ':') ? strrchr(name, ':') + 1 : name;
    size_t length = strcspn(name, ".");
    for (const char *line = names; *line; line += strcspn(line, "\n") + 1)
        if (strncmp(line, name, length) == 0 && line[length] == '\n')
            return true;
    return false;
}

/* Without names, any union counts. */
static bool holds_union(Type type, const char *names) {
    if (!type || !is_compound(type))
        return false;
    if (is_union(type) && (!names || is_listed(type, names)))
        return true;
    for (unsigned i = 0; i < member_count(type) && (i == 0 || is_struct(type)); i++)
        if (holds_union(member_type(type, i), names))
            return true;
    return false;
}

static Values variables_with_unions(Arena *arena, Value function, const char *names) {
    Values variables = {0};
    for (unsigned i = 0; i < LLVMCountParams(function); i++)
        if (holds_union(by_value_type(function, i), names))
            vec_push(arena, &variables, LLVMGetParam(function, i));
    each_instruction_in (local, LLVMGetEntryBasicBlock(function))
        if (LLVMIsAAllocaInst(local) && holds_union(LLVMGetAllocatedType(local), names))
            vec_push(arena, &variables, local);
    return variables;
}

/* A link merges types of the same form, whatever their names. */
void mark_mixed_unions(Unit *unit, const char *names) {
    if (names && *names)
        each_function (function, unit->module)
            if (!LLVMIsDeclaration(function) &&
                variables_with_unions(unit->arena, function, names).count)
                add_mark(function, mixed_mark, "");
}

static void build_keep(Session *session, Value pointer) {
    runtime_call(&session->runtime, session->unit->builder, "__ad_keep_in_memory", &pointer);
}

static bool has_variable_length(Value copy) {
    return (LLVMIsAMemCpyInst(copy) || LLVMIsAMemMoveInst(copy)) &&
           !LLVMIsAConstant(operand(copy, 2));
}

static bool is_in_local_struct(Value pointer) {
    Value local = LLVMIsAAllocaInst(base_of(pointer));
    Type type = local ? LLVMGetAllocatedType(local) : NULL;
    while (type && LLVMGetTypeKind(type) == LLVMArrayTypeKind)
        type = member_type(type, 0);
    return type && is_struct(type);
}

/* SROA cuts a local struct where a copy of unknown length begins, and leaves the rest as plain bytes.
 * The type analysis then cannot tell that the copy stays in its member. SROA leaves alone what a
 * library function is given, so such copies call the library until LLVM turns them back. */
static void keep_structs_whole(Unit *unit, Value function) {
    each_instruction (copy, function) {
        if (!has_variable_length(copy) ||
            !(is_in_local_struct(operand(copy, 0)) || is_in_local_struct(operand(copy, 1))))
            continue;
        Value arguments[] = {operand(copy, 0), operand(copy, 1), operand(copy, 2)};
        position_before(unit->builder, copy);
        build_named_call(unit->builder, LLVMIsAMemCpyInst(copy) ? "memcpy" : "memmove",
                         pointer_type(unit->context), arguments, COUNT_OF(arguments));
        LLVMInstructionEraseFromParent(copy);
    }
}

static bool steps_by_bytes(Value pointer) {
    return LLVMIsAGetElementPtrInst(pointer) && !LLVMIsAConstant(operand(pointer, 1)) &&
           address_step(pointer, 1).bytes == 1;
}

/* Once a loop of such copies is unrolled, each may cut a pointer. */
static void keep_packets(Session *session, Value copy) {
    if (!has_variable_length(copy) || !steps_by_bytes(operand(copy, 0)) ||
        !steps_by_bytes(operand(copy, 1)))
        return;
    position_before(session->unit->builder, copy);
    build_keep(session, operand(copy, 0));
    build_keep(session, operand(copy, 1));
}

/* A shorter one may be a number's bytes, which are best followed in registers. */
static bool is_buffer(Value local) {
    enum { LARGEST_NUMBER = 16 };
    Type type = LLVMIsAAllocaInst(local) ? LLVMGetAllocatedType(local) : NULL;
    return type && LLVMGetTypeKind(type) == LLVMArrayTypeKind &&
           member_type(type, 0) == LLVMInt8TypeInContext(context_of(local)) &&
           member_count(type) > LARGEST_NUMBER;
}

void keep_variables(Session *session, Value function) {
    Unit *unit = session->unit;
    keep_structs_whole(unit, function);
    Values variables = has_mark(function, mixed_mark)
                           ? variables_with_unions(unit->arena, function, NULL)
                           : (Values){0};
    remove_mark(function, mixed_mark);
    each_instruction_in (local, LLVMGetEntryBasicBlock(function))
        if (is_buffer(local))
            vec_push(unit->arena, &variables, local);
    vec_each (variable, &variables) {
        position_after(unit->builder, *variable);
        build_keep(session, *variable);
    }
}

void keep_copied_bytes(Session *session, Value function) {
    each_instruction (copy, function)
        keep_packets(session, copy);
    each_instruction (load, function) {
        if (!is_byte_move(load) || !LLVMGetFirstUse(load))
            continue;
        position_before(session->unit->builder, load);
        build_keep(session, operand(load, 0));
        each_use (use, load) {
            position_after(session->unit->builder, LLVMGetUser(use));
            build_keep(session, operand(LLVMGetUser(use), 1));
        }
    }
}
