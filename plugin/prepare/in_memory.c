/* Variables that must stay in memory, where bytes may be of any kind. In registers, a pointer among them
 * would travel as numbers or in pieces, which no analysis follows. They are buffers of `char`, those that are copied byte by
 * byte, and those with a *mixed* union, which may hold a pointer or a floating number. LLVM leaves alone
 * what is given to a function that it cannot see. */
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

static bool steps_by_bytes(Value pointer) {
    return LLVMIsAGetElementPtrInst(pointer) && !LLVMIsAConstant(operand(pointer, 1)) &&
           address_step(pointer, 1).bytes == 1;
}

/* Once a loop of such copies is unrolled, each may cut a pointer. */
static void keep_packets(Session *session, Value copy) {
    if (!(LLVMIsAMemCpyInst(copy) || LLVMIsAMemMoveInst(copy)) ||
        LLVMIsAConstant(operand(copy, 2)) || !steps_by_bytes(operand(copy, 0)) ||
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

void keep_buffers(Session *session, Value function) {
    each_instruction_in (local, LLVMGetEntryBasicBlock(function))
        if (is_buffer(local)) {
            position_after(session->unit->builder, local);
            build_keep(session, local);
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

void keep_mixed_unions(Session *session, Value function) {
    Unit *unit = session->unit;
    if (!has_mark(function, mixed_mark))
        return;
    remove_mark(function, mixed_mark);
    Values variables = variables_with_unions(unit->arena, function, NULL);
    vec_each (variable, &variables) {
        if (LLVMIsAArgument(*variable))
            position_at_entry(unit->builder, function);
        else
            position_after(unit->builder, *variable);
        build_keep(session, *variable);
    }
}
