/* Accesses fall into classes that share no memory: the tape, and the primal and the shadow of each
 * group of objects. Scoped no-alias metadata passes that on, so that LLVM can vectorise, and keep
 * sums in registers, without checks at run time. */
#include "plugin/generate/shadows.h"

#include "ir/bridge.h"

/* Group 0 is all memory that the caller may know under several names. */
enum { GROUPS = 12, TAPE_CLASS = 2 * GROUPS, CLASSES };

typedef uintptr_t Classes;

static unsigned group_of(Derivation *derivation, const Object *object) {
    if (object->worlds)
        return 0;
    uintptr_t group = map_get_number(&derivation->scopes.group_of, object);
    if (!group) {
        group = 1 + derivation->scopes.group_of.count % (GROUPS - 1);
        map_set_number(derivation->arena, &derivation->scopes.group_of, object, group);
    }
    return (unsigned)group;
}

void classify_access(Derivation *derivation, Value access, Side side, Value like) {
    Classes classes = (Classes)1 << TAPE_CLASS;
    if (side != SIDE_TAPE) {
        const Access *touched = access_of(derivation->types, like);
        classes = 0;
        vec_each (cell, touched->read.count ? &touched->read : &touched->written)
            classes |= (Classes)1 << (side * GROUPS + group_of(derivation, (*cell)->object));
    }
    map_set_number(derivation->arena, &derivation->scopes.classes_of, access, classes);
}

void classify_like(Derivation *derivation, Value access, Value classified) {
    map_set_number(derivation->arena, &derivation->scopes.classes_of, access,
                   map_get_number(&derivation->scopes.classes_of, classified));
}

static LLVMMetadataRef scope_list(Context context, const LLVMMetadataRef *scopes, Classes classes) {
    LLVMMetadataRef members[CLASSES];
    unsigned count = 0;
    for (unsigned i = 0; i < CLASSES; i++)
        if (classes >> i & 1)
            members[count++] = scopes[i];
    return LLVMMDNodeInContext2(context, members, count);
}

/* The promise holds within one call: the caller may swap a primal and its shadow for the next. */
void declare_scopes(Derivation *derivation, Value function) {
    Context context = derivation->unit->context;
    Classes used = 0;
    each_instruction (access, function)
        used |= map_get_number(&derivation->scopes.classes_of, access);
    if (!(used & (used - 1)))
        return;
    LLVMMetadataRef scopes[CLASSES];
    bridge_new_alias_scopes(context, scopes, CLASSES);
    position_at_entry(derivation->builder, function);
    for (unsigned i = 0; i < CLASSES; i++)
        if (used >> i & 1)
            declare_scope(derivation->builder, scope_list(context, scopes, (Classes)1 << i));
    each_instruction (access, function) {
        Classes own = map_get_number(&derivation->scopes.classes_of, access);
        if (own)
            bridge_add_alias_scopes(access, scope_list(context, scopes, own),
                                    scope_list(context, scopes, used & ~own));
    }
}
