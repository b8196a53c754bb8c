#include "typeanalysis/kinds.h"

static const struct {
    Kinds kind;
    const char *name;
    LLVMTypeKind type_kind;
    Type (*type)(Context);
    int64_t bytes;
} table[] = {
    {KIND_INTEGER, "integer", LLVMIntegerTypeKind, NULL, 0},
    {KIND_POINTER, "pointer", LLVMPointerTypeKind, NULL, 0},
    {KIND_HALF, "half", LLVMHalfTypeKind, LLVMHalfTypeInContext, 2},
    {KIND_BFLOAT, "bfloat", LLVMBFloatTypeKind, LLVMBFloatTypeInContext, 2},
    {KIND_FLOAT, "float", LLVMFloatTypeKind, LLVMFloatTypeInContext, 4},
    {KIND_DOUBLE, "double", LLVMDoubleTypeKind, LLVMDoubleTypeInContext, 8},
    {KIND_EXTENDED, "extended", LLVMX86_FP80TypeKind, LLVMX86FP80TypeInContext, 16},
    {KIND_QUAD, "quad", LLVMFP128TypeKind, LLVMFP128TypeInContext, 16},
    {KIND_FRAGMENT, "fragment", LLVMLabelTypeKind, NULL, 0},
    {KIND_UNKNOWN, "unknown", LLVMLabelTypeKind, NULL, 0},
    {KIND_CHARS, "chars", LLVMLabelTypeKind, NULL, 0},
};

Kinds kind_of_type(Type type) {
    if (is_compound(type)) {
        Kinds kinds = 0;
        for (unsigned i = 0; i < (is_struct(type) ? member_count(type) : 1); i++)
            kinds |= kind_of_type(member_type(type, i));
        return kinds;
    }
    for (unsigned i = 0; i < COUNT_OF(table); i++)
        if (table[i].type_kind == LLVMGetTypeKind(type))
            return table[i].kind;
    return 0;
}

Type sole_float_type(Context context, Kinds kinds) {
    for (unsigned i = 0; i < COUNT_OF(table); i++)
        if (table[i].type && (kinds & KINDS_FLOATING) == table[i].kind)
            return table[i].type(context);
    return NULL;
}

int64_t sole_float_bytes(Kinds kinds) {
    for (unsigned i = 0; i < COUNT_OF(table); i++)
        if ((kinds & KINDS_FLOATING) == table[i].kind)
            return table[i].bytes;
    return 0;
}

bool is_mixed(Kinds kinds) { return (kinds & KIND_POINTER) && (kinds & KINDS_FLOATING); }

const char *spell_kinds(Arena *arena, Kinds kinds) {
    const char *text = NULL;
    for (unsigned i = 0; i < COUNT_OF(table); i++)
        if (kinds & table[i].kind)
            text = text ? arena_format(arena, "%s|%s", text, table[i].name) : table[i].name;
    return text ? text : "nothing";
}
