#define _GNU_SOURCE // NOLINT(bugprone-reserved-identifier)
#include "plugin/session/families.h"

#include "ir/bridge.h"
#include "plugin/session/embedded.h"
#include "plugin/session/globals.h"
#include "rules/callee.h"

static const char shipped_mark[] = "ad-shipped";

#define BITCODE(machine, name, stem) EMBED(name, stem ".bc") EMBED(name##_symbols, stem ".symbols")
#include "families.def"
#undef BITCODE

typedef struct {
    Machine machine;
    Embedded bitcode;
    const char *symbols; /* that it defines, one to a line */
} Family;

static const Family families[] = {
#define BITCODE(machine, name, stem) {machine, EMBEDDED(name), name##_symbols_start},
#include "families.def"
#undef BITCODE
    {0}};

/* The builds of a library with a Fortran interface end its names in different ways. Its family ends
 * them in placeholders, and is linked with the endings of the build that the program calls. */
typedef const char *Spelling[5];
#define SPELLING(c, fortran) {"_ad_c", c, "_ad_fortran", fortran}
static const Spelling spellings[] = {SPELLING("", "_"), SPELLING("64_", "_64_"),
                                     SPELLING("_64", "_64_"), SPELLING("", ""),
                                     SPELLING("_64", "_64")};

static void link_family(Module module, Embedded bitcode, const Spelling spelling) {
    Value last = LLVMGetLastFunction(module);
    bridge_link_family(module, bitcode.start, embedded_bytes(bitcode), spelling);
    for (Value added = LLVMGetNextFunction(last); added; added = LLVMGetNextFunction(added))
        if (!LLVMIsDeclaration(added))
            add_mark(added, shipped_mark, "");
}

/* Whether it has a rule for the first `length` characters of the name, and an ending. Every call of a
 * declared function asks each family, so the usual answer comes first. */
static bool covers(Arena *arena, const Family *family, const char *name, int length,
                   const char *ending) {
    static const char *const kinds[] = {"model", "library", "allocator"};
    if (!memmem(family->symbols, strlen(family->symbols), name, (size_t)length))
        return false;
    for (unsigned i = 0; i < COUNT_OF(kinds); i++)
        if (strstr(family->symbols,
                   arena_format(arena, "__ad_rule_%s_%.*s%s\n", kinds[i], length, name, ending)))
            return true;
    return false;
}

/* The index of the first spelling in which the family covers the name, or -1. */
static int spelling_for(Arena *arena, const Family *family, const char *name) {
    if (covers(arena, family, name, (int)strlen(name), ""))
        return 0;
    for (unsigned i = 0; i < COUNT_OF(spellings); i++)
        for (const char *const *pair = spellings[i]; *pair; pair += 2) {
            int stem = (int)strlen(name) - (int)strlen(pair[1]);
            if (stem > 0 && strcmp(name + stem, pair[1]) == 0 &&
                covers(arena, family, name, stem, pair[0]))
                return (int)i;
        }
    return -1;
}

/* Each file that calls MPI brings the family along, as the front end compiled it. */
static const char mpi_family[] = "__ad_mpi_family";

static Value mpi_family_for(const Session *session, Value function) {
    return (describe_function(function).traits & (TRAIT_MPI | TRAIT_RUNTIME)) == TRAIT_MPI
               ? first_global_named(session->unit->module, mpi_family)
               : NULL;
}

bool is_from_library(const Session *session, Value function) {
    return LLVMIsDeclaration(function) || mpi_family_for(session, function);
}

static bool link_mpi_family(Session *session, Value global) {
    if (!set_add(session->unit->arena, &session->linked_families, global))
        return false;
    size_t bytes = 0;
    const char *text = LLVMGetAsString(LLVMGetInitializer(global), &bytes);
    link_family(session->unit->module, (Embedded){text, text + bytes - 1}, spellings[0]);
    return true;
}

static void install_hook(Module module, Value hook, const char *name) {
    Value declared = LLVMGetNamedFunction(module, name);
    if (declared && !LLVMIsDeclaration(declared))
        return;
    if (declared) {
        LLVMReplaceAllUsesWith(declared, hook);
        LLVMDeleteFunction(declared);
    }
    LLVMSetValueName2(hook, name, strlen(name));
    LLVMSetLinkage(hook, LLVMWeakAnyLinkage);
}

void finish_families(Session *session) {
    static const char hook_prefix[] = "__ad_hook_";
    Unit *unit = session->unit;
    Values hooks = {0};
    each_function (function, unit->module)
        if (has_prefix(name_of(function), hook_prefix))
            vec_push(unit->arena, &hooks, function);
    vec_each (hook, &hooks)
        install_hook(unit->module, *hook,
                     arena_format(unit->arena, "%s", name_of(*hook) + strlen(hook_prefix)));
    Values carried = globals_named(unit->arena, unit->module, mpi_family);
    if (carried.count)
        bridge_erase_kept(unit->module, carried.at, carried.count);
}

bool link_family_for(Session *session, Value function) {
    Arena *arena = session->unit->arena;
    Value carried = mpi_family_for(session, function);
    if (carried)
        return link_mpi_family(session, carried);
    if (!LLVMIsDeclaration(function) || LLVMGetIntrinsicID(function))
        return false;
    for (const Family *family = families; family->symbols; family++) {
        if (family->machine != session->unit->target->machine)
            continue;
        int spelling = spelling_for(arena, family, name_of(function));
        if (spelling >= 0 &&
            set_add(arena, &session->linked_families, family->bitcode.start + spelling)) {
            link_family(session->unit->module, family->bitcode, spellings[spelling]);
            return true;
        }
    }
    return false;
}

bool is_shipped(Value function) {
    return describe_function(function).traits & TRAIT_RUNTIME || has_mark(function, shipped_mark);
}
