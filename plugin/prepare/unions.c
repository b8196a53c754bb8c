/* SROA gives a word of a local union the type that all its accesses have, or else that of the union's
 * first member. If that is `double`, a pointer in the union travels as a number, where no analysis
 * follows it. So such a union is declared as integers, and is first cleared as integers. */
#include "plugin/prepare/copy.h"

/* SROA leaves larger variables in memory, unless their indices are all constant. */
enum { WORD = 8, MOST_BYTES = 1024 };

/* One of vectors is aligned further, and one without a pointer may be aligned less. */
static bool is_union_of_words(Module module, Type type) {
    return is_union(type) && LLVMABIAlignmentOfType(LLVMGetModuleDataLayout(module), type) == WORD;
}

static Type words_like(Module module, Type type) {
    Context context = LLVMGetModuleContext(module);
    Type words = LLVMArrayType2(LLVMInt64TypeInContext(context),
                                (uint64_t)allocated_bytes(module, type) / WORD);
    Type named = LLVMStructCreateNamed(context, "union.words");
    LLVMStructSetBody(named, &words, 1, false);
    return named;
}

/* Clears the unions in the part of `local` at `offset`, and returns the new type of that part. */
static Type untype(Unit *unit, Value local, Type type, int64_t offset) {
    Module module = unit->module;
    if (is_union_of_words(module, type)) {
        for (int64_t at = offset; at < offset + allocated_bytes(module, type); at += WORD) {
            Value word = build_offset(unit->builder, local, constant_i64(unit->context, at));
            LLVMSetAlignment(LLVMBuildStore(unit->builder, constant_i64(unit->context, 0), word), 1);
        }
        return words_like(module, type);
    }
    if (!is_compound(type) || is_vector(type) || is_union(type))
        return type;
    Types members = {0};
    bool has_changed = false;
    for (unsigned i = 0; i < member_count(type); i++) {
        Type member = member_type(type, i);
        vec_push(unit->arena, &members,
                 untype(unit, local, member, offset + member_offset(module, type, i)));
        has_changed |= vec_last(&members) != member;
        if (!has_changed && !is_struct(type))
            break;
    }
    if (!has_changed)
        return type;
    return is_struct(type) ? LLVMStructTypeInContext(unit->context, members.at, members.count,
                                                     LLVMIsPackedStruct(type))
                           : LLVMArrayType2(members.at[0], members.count);
}

void keep_unions_untyped(Unit *unit, Value function) {
    each_instruction_in (local, LLVMGetEntryBasicBlock(function)) {
        Type type = is_static_alloca(local) ? LLVMGetAllocatedType(local) : NULL;
        if (!type || allocated_bytes(unit->module, type) > MOST_BYTES)
            continue;
        position_after(unit->builder, local);
        Type untyped = untype(unit, local, type, 0);
        if (untyped == type)
            continue;
        position_before(unit->builder, local);
        Value words = LLVMBuildArrayAlloca(unit->builder, untyped, operand(local, 0), "");
        LLVMSetAlignment(words, LLVMGetAlignment(local));
        replace_instruction(local, words);
    }
}
