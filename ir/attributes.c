#include "ir/ir.h"

static unsigned attribute_kind(const char *name) {
    return LLVMGetEnumAttributeKindForName(name, strlen(name));
}

LLVMAttributeRef find_attribute(Value function_or_call, LLVMAttributeIndex index,
                                const char *name) {
    return (LLVMIsAFunction(function_or_call)
                ? LLVMGetEnumAttributeAtIndex
                : LLVMGetCallSiteEnumAttribute)(function_or_call, index, attribute_kind(name));
}

bool has_attribute(Value function_or_call, LLVMAttributeIndex index, const char *name) {
    return find_attribute(function_or_call, index, name) != NULL;
}

void add_attribute(Value function_or_call, LLVMAttributeIndex index, const char *name) {
    LLVMAttributeRef attribute =
        LLVMCreateEnumAttribute(context_of(function_or_call), attribute_kind(name), 0);
    if (LLVMIsAFunction(function_or_call))
        LLVMAddAttributeAtIndex(function_or_call, index, attribute);
    else
        LLVMAddCallSiteAttribute(function_or_call, index, attribute);
}

void remove_attribute(Value function_or_call, LLVMAttributeIndex index, const char *name) {
    if (LLVMIsAFunction(function_or_call))
        LLVMRemoveEnumAttributeAtIndex(function_or_call, index, attribute_kind(name));
    else
        LLVMRemoveCallSiteEnumAttribute(function_or_call, index, attribute_kind(name));
}

static LLVMAttributeRef find_mark(Value function_or_call, const char *name) {
    return (LLVMIsAFunction(function_or_call) ? LLVMGetStringAttributeAtIndex
                                              : LLVMGetCallSiteStringAttribute)(
        function_or_call, LLVMAttributeFunctionIndex, name, (unsigned)strlen(name));
}

bool has_mark(Value function_or_call, const char *name) {
    return find_mark(function_or_call, name) != NULL;
}

const char *mark_of(Value function_or_call, const char *name) {
    LLVMAttributeRef mark = find_mark(function_or_call, name);
    unsigned length = 0;
    return mark ? LLVMGetStringAttributeValue(mark, &length) : "";
}

void add_mark(Value function_or_call, const char *name, const char *text) {
    LLVMAttributeRef mark = LLVMCreateStringAttribute(
        context_of(function_or_call), name, (unsigned)strlen(name), text, (unsigned)strlen(text));
    (LLVMIsAFunction(function_or_call) ? LLVMAddAttributeAtIndex : LLVMAddCallSiteAttribute)(
        function_or_call, LLVMAttributeFunctionIndex, mark);
}

void remove_mark(Value function_or_call, const char *name) {
    (LLVMIsAFunction(function_or_call) ? LLVMRemoveStringAttributeAtIndex
                                       : LLVMRemoveCallSiteStringAttribute)(
        function_or_call, LLVMAttributeFunctionIndex, name, (unsigned)strlen(name));
}

void copy_fast_math(Value from, Value to) {
    if (LLVMIsAInstruction(to) && LLVMCanValueUseFastMathFlags(from) &&
        LLVMCanValueUseFastMathFlags(to))
        LLVMSetFastMathFlags(to, LLVMGetFastMathFlags(from));
}

void mark_pure(Value function_or_call) {
    /* `memory` with a value of zero is memory(none). */
    static const char *const names[] = {"memory", "nounwind", "willreturn", "nosync", "nofree"};
    for (unsigned i = 0; i < COUNT_OF(names); i++)
        add_attribute(function_or_call, LLVMAttributeFunctionIndex, names[i]);
}
