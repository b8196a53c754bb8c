#include "rules/symbol.h"

#include <stdlib.h>

Name name_from(const char *text) { return (Name){text, strlen(text)}; }

static int compare_name(Name name, const char *text) {
    int order = strncmp(name.text, text, name.length);
    return order ? order : -(text[name.length] != '\0');
}

bool name_is(Name name, const char *text) { return compare_name(name, text) == 0; }

bool drop_prefix(Name *name, const char *prefix) {
    size_t length = strlen(prefix);
    if (name->length < length || memcmp(name->text, prefix, length) != 0)
        return false;
    *name = (Name){name->text + length, name->length - length};
    return true;
}

bool drop_suffix(Name *name, const char *suffix) {
    size_t length = strlen(suffix);
    if (name->length < length || memcmp(name->text + name->length - length, suffix, length) != 0)
        return false;
    name->length -= length;
    return true;
}

Name next_word(const char **words) {
    Name word = {*words, strcspn(*words, " ")};
    *words += word.length + (word.text[word.length] == ' ');
    return word;
}

static bool matches(Name name, Name word) {
    bool is_family = drop_suffix(&word, "*");
    return (is_family ? name.length >= word.length : name.length == word.length) &&
           memcmp(name.text, word.text, word.length) == 0;
}

bool name_is_in(Name name, const char *names) {
    while (*names)
        if (matches(name, next_word(&names)))
            return true;
    return false;
}

bool calls_function(Value value, const char *names) {
    Value callee = callee_of(value);
    unsigned id = callee ? LLVMGetIntrinsicID(callee) : 0;
    while (callee && *names) {
        Name word = next_word(&names);
        if (id && word.text[word.length - 1] != '*'
                ? has_prefix(word.text, "llvm.") &&
                      id == LLVMLookupIntrinsicID(word.text, word.length)
                : matches(name_from(name_of(callee)), word))
            return true;
    }
    return false;
}

/* As in `f64`, `bf16`, `i32`, `p0` and `v4f32`. */
static bool starts_with_type(Name name) {
    drop_prefix(&name, "b");
    return name.length >= 2 && strchr("fipv", name.text[0]) && name.text[1] >= '0' &&
           name.text[1] <= '9';
}

Name without_type_suffixes(Name name) {
    for (size_t i = 0; i < name.length; i++)
        if (name.text[i] == '.' && starts_with_type((Name){name.text + i + 1, name.length - i - 1}))
            return (Name){name.text, i};
    return name;
}

static int compare_with_entry(const void *name, const void *entry) {
    return compare_name(*(const Name *)name, *(const char *const *)entry);
}

const void *find_named(Name name, const void *entries, size_t count, size_t entry_bytes) {
    return bsearch(&name, entries, count, entry_bytes, compare_with_entry);
}

/* The runtime's functions keep their rules where a file got their bodies before the link. */
bool lacks_own_body(Value function) {
    return LLVMIsDeclaration(function) || has_prefix(name_of(function), "__ad_") ||
           LLVMGetLinkage(function) == LLVMAvailableExternallyLinkage;
}

/* A type's usual suffix comes first. */
static const struct {
    LLVMTypeKind kind;
    const char *suffix;
} widths[] = {
    {LLVMFloatTypeKind, "f"},    {LLVMFloatTypeKind, "f32"},     {LLVMDoubleTypeKind, ""},
    {LLVMX86_FP80TypeKind, "l"}, {LLVMX86_FP80TypeKind, "f64x"}, {LLVMFP128TypeKind, "f128"},
    {LLVMFP128TypeKind, "l"},    {LLVMDoubleTypeKind, "f64"},    {LLVMDoubleTypeKind, "f32x"},
    {LLVMFP128TypeKind, "f64x"},
};

const char *width_suffix(Type type) {
    LLVMTypeKind kind = LLVMGetTypeKind(type);
    for (unsigned i = 0; i < COUNT_OF(widths); i++)
        if (widths[i].kind == kind)
            return widths[i].suffix;
    return NULL;
}

bool drop_width_suffix(Name *name, Type type) {
    LLVMTypeKind kind = LLVMGetTypeKind(type);
    /* Backwards, since the empty suffix always fits. */
    for (unsigned i = COUNT_OF(widths); i-- > 0;)
        if (widths[i].kind == kind && drop_suffix(name, widths[i].suffix))
            return true;
    return false;
}
