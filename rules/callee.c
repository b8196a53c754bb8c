/* Finds a function in the table of rules/known.h. The rows are split once into an entry for each name,
 * and sorted. A lookup goes through the families that the name belongs to, the widest first, and then
 * bisects the exact names. Traits go by the name alone. The effects hold only if the module has no body of its
 * own for the function, and its prototype fits. */
#include "rules/known.h"

#include <pthread.h>
#include <stdlib.h>

typedef struct {
    LibraryRule rule; /* first, for `find_named`; a family's name is without its `*` */
    const KnownFunctions *row;
    Traits traits;
    bool has_prototype;
} Entry;

static VEC(Entry) exact, families;

static int compare_entries(const void *a, const void *b) {
    return strcmp(((const Entry *)a)->rule.name, ((const Entry *)b)->rule.name);
}

static void build_index(void) {
    static const struct {
        const KnownFunctions *rows;
        bool has_prototypes;
        Traits traits;
    } parts[] = {{known_intrinsics}, {known_runtime, true}, {known_libc, true},
                 {known_cxx},        {known_fortran},       {known_threads, false, TRAIT_THREADS},
                 {known_cuda, true}, {known_device}};
    static Arena arena;
    for (unsigned i = 0; i < COUNT_OF(parts); i++)
        for (const KnownFunctions *row = parts[i].rows; row->names; row++)
            for (const char *names = row->names; *names;) {
                Name name = next_word(&names);
                bool is_family = drop_suffix(&name, "*");
                char *text =
                    memcpy(arena_allocate(&arena, name.length + 1), name.text, name.length);
                Entry entry = {{text, row->role, row->arguments, row->result},
                               row,
                               row->traits | parts[i].traits,
                               parts[i].has_prototypes && !is_family};
                vec_push(&arena, is_family ? &families : &exact, entry);
            }
    qsort(exact.at, exact.count, sizeof(Entry), compare_entries);
    qsort(families.at, families.count, sizeof(Entry), compare_entries);
    for (unsigned i = 1; i < exact.count; i++) /* no name is in two rows */
        ASSERT(compare_entries(&exact.at[i - 1], &exact.at[i]) != 0);
}

static const Entry *entry_named(Name name) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, build_index);
    return find_named(name, exact.at, exact.count, sizeof(Entry));
}

static bool fits_parameter(LibraryArgument argument, Type type, Type result) {
    switch (argument) {
    case ARGUMENT_PLAIN:
        return !is_float(type) || !is_float(result);
    case ARGUMENT_INTEGER:
    case ARGUMENT_SIZE:
        return is_integer(type);
    case ARGUMENT_REST:
        return !is_pointer(type);
    default:
        return is_pointer(type);
    }
}

static bool fits_result(const LibraryRule *rule, Type type) {
    switch (rule->result) {
    case RESULT_INTEGER:
        return is_integer(type);
    case RESULT_FLOAT:
        return is_float(type);
    case RESULT_PLAIN:
        return !is_floating(type) && is_pointer(type) == (rule->role == ROLE_ALLOCATE);
    default:
        return is_pointer(type);
    }
}

static bool fits_prototype(Value function, const LibraryRule *rule) {
    Type result = result_type(function);
    if (!fits_result(rule, result))
        return false;
    unsigned count = LLVMCountParams(function);
    bool variadic = LLVMIsFunctionVarArg(LLVMGlobalGetValueType(function));
    if (variadic && count == 0) /* declared without a prototype */
        return true;
    if (count + variadic != strlen(rule->arguments))
        return false;
    for (unsigned i = 0; i < count; i++)
        if (!fits_parameter(library_argument(rule, i), LLVMTypeOf(LLVMGetParam(function, i)),
                            result))
            return false;
    return true;
}

static void add_entry(Callee *callee, const Entry *entry, Value function) {
    callee->traits |= entry->traits;
    callee->written_bytes |= entry->row->written_bytes;
    callee->device = entry->row->device ? entry->row->device : callee->device;
    if (entry->rule.arguments && function && lacks_own_body(function) &&
        (!entry->has_prototype || fits_prototype(function, &entry->rule))) {
        callee->library = *entry->rule.arguments == ARGUMENT_UNKNOWN ? NULL : &entry->rule;
        callee->sync = entry->row->sync;
    }
}

static Callee look_up(const char *text, Value function) {
    Name name =
        has_prefix(text, "llvm.") ? without_type_suffixes(name_from(text)) : name_from(text);
    const Entry *entry = entry_named(name);
    Callee callee = {0};
    vec_each (family, &families)
        if (*text == *family->rule.name && has_prefix(text, family->rule.name))
            add_entry(&callee, family, function);
    /* glibc's headers redirect many calls to variants with the same parameters. */
    bool is_variant = drop_prefix(&name, "__isoc99_") || drop_prefix(&name, "__isoc23_");
    is_variant |= drop_suffix(&name, "_unlocked");
    bool is_wide = !entry && drop_suffix(&name, "64");
    if (!entry && (is_variant || is_wide)) {
        entry = entry_named(name);
        /* `memset64` is another library's, and may count words. */
        if (!entry || !entry->has_prototype || entry->rule.role >= ROLE_COPY)
            return callee;
    }
    Callee of_families = callee;
    if (entry)
        add_entry(&callee, entry, function);
    if (is_wide) { /* nor need `abs64` have the traits of `abs` */
        callee.traits = of_families.traits;
        callee.written_bytes = 0;
    }
    return callee;
}

Traits traits_of_name(const char *name) { return look_up(name, NULL).traits; }

Callee describe_function(Value function) {
    if (!function)
        return (Callee){0};
    Callee callee = look_up(name_of(function), function);
    if (has_mark(function, USER_ALLOCATES)) {
        callee.library = &entry_named(name_from("malloc"))->rule;
        callee.traits |= TRAIT_ZEROES;
    } else if (has_mark(function, USER_RELEASES)) {
        callee.library = &entry_named(name_from("free"))->rule;
    }
    return callee;
}

const LibraryRule *library_rule_for(Value function) { return describe_function(function).library; }

const Callee *describe_callee(const Program *program, Value value) {
    static const Callee unknown;
    Value function = callee_of(value);
    if (!function)
        return &unknown;
    Callee *callee = map_get(program->descriptions, function);
    if (!callee) {
        callee = arena_new(program->arena, Callee);
        *callee = describe_function(function);
        map_set(program->arena, program->descriptions, function, callee);
    }
    return callee;
}
