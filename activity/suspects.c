/* Which accesses need a check for overlaps at run time.
 *
 * The analyses take the caller's pointers, the globals and the contexts for distinct. If two of them
 * lead to one byte and have different shadows, a derivative is lost in these cases:
 *
 *   - one writes and the other reads later, and either has a derivative there;
 *   - one writes where the caller has a seed, and the other writes later;
 *   - one is a context or a global, and the other has a shadow of the caller's;
 *   - one reads an integer that the reverse sweep may read again, and the other writes a number later.
 *
 * An access is a *suspect* if it can be half of such a pair. Accesses that are alike are summed up
 * first, so that this takes no time for each pair. */
#include "activity/activity.h"

#include "activity/overwritten.h"
#include "activity/ruled.h"
#include "ir/bridge.h"
#include "ir/metadata.h"
#include "rules/described.h"

enum {
    MAY_VARY = 1 << 16, /* what it reads or writes */
    IS_USEFUL = 1 << 17,
    IS_SCALAR = 1 << 18,    /* a number of a declared type, in an array that is an argument */
    ONLY_GLOBALS = 1 << 19, /* by their names */
    IS_MANY = 1 << 20,      /* its object stands for many, and each has a shadow of its own */
};

/* One access, or the sum of those that differ only in their time. */
typedef struct {
    Suspect suspect;
    unsigned traits; /* its flags, and those above */
    Span span;
} Use;

typedef VEC(Use) Uses;

typedef struct {
    const Activity *activity;
    const TypeFacts *types;
    Set restricted;
    Closure contexts, constants; /* what those reach */
    const Object *apart;         /* stands for all arguments that are known to lie apart */
    bool has_wrt, has_shadowed_guests;
    Uses uses, sums;
} Search;

/* Objects. */

static bool is_parameter(const Object *object) {
    return object->origin && LLVMIsAArgument(object->origin);
}

/* An inner derivative's map is its own. What `__ad_stop` gives is a constant on purpose. */
static bool may_have_other_names(const Search *search, const Object *object) {
    if (object->kind == OBJECT_GLOBAL)
        return !object_is_read_only(object) && bridge_address_escapes(object->origin);
    if (object == search->types->foreign)
        return !search->types->has_stops;
    return object->kind == OBJECT_OUTSIDE && !object->is_private &&
           !set_has(&search->restricted, object) &&
           !(object->origin && has_trait(search->types->program, object->origin, TRAIT_RUNTIME));
}

static void find_closures(Search *search) {
    const TypeFacts *types = search->types;
    Arena *arena = search->activity->arena;
    Value root = program_root(types->program)->function;
    for (unsigned i = 0; i < LLVMCountParams(root); i++) {
        const Input *input = &types->inputs[i];
        Object *object = object_of(types, LLVMGetParam(root, i));
        if (object && input->world & (WORLD_CONTEXT | WORLD_CONSTANT))
            closure_add(arena,
                        input->world == WORLD_CONTEXT && !input->is_constant ? &search->contexts
                                                                             : &search->constants,
                        object);
    }
    vec_each (object, &types->memory.objects)
        if ((*object)->kind == OBJECT_GLOBAL && (*object)->home == WORLD_GLOBAL)
            closure_add(arena, &search->contexts, *object);
    vec_each (object, &search->contexts.objects)
        if (is_collapsed(*object) && may_have_other_names(search, *object))
            set_add(arena, &search->contexts.members, types->universal);
    set_add(arena, &search->contexts.members, types->foreign);
}

static bool is_context(const Search *search, const Object *object) {
    return set_has(&search->contexts.members, object) &&
           (object->home & (WORLD_CONTEXT | WORLD_GLOBAL) || object == search->types->foreign);
}

/* Uses. */

/* False if no other name can lead there. */
static bool describe_targets(Search *search, Use *use) {
    const TypeFacts *types = search->types;
    const Object *only = NULL;
    unsigned some = 0, all = ~0U, count = 0;
    use->suspect.is_mapped = true;
    vec_each (target, targets_of(types, use->suspect.pointer)) {
        const Object *object = target->object;
        bool is_global = object->kind == OBJECT_GLOBAL;
        bool may_be_guest =
            object->kind == OBJECT_OUTSIDE && object->is_mapped && types->stores_guests;
        use->suspect.is_mapped &= object->is_mapped && !may_be_guest;
        if (object == types->foreign && search->types->has_stops)
            return false;
        if (!may_have_other_names(search, object))
            continue;
        bool is_input = caller_sees_shadow(object) || (may_be_guest && search->has_shadowed_guests);
        unsigned own = (is_input ? SITE_INPUT : 0) | (is_global ? ONLY_GLOBALS : 0) |
                       (is_input && !is_global && !is_parameter(object) ? IS_MANY : 0) |
                       (is_context(search, object) ? SITE_CONTEXT | SITE_GLOBAL : 0) |
                       (is_parameter(object) ? IS_SCALAR : 0);
        if (search->has_wrt && object->is_mapped && !is_context(search, object) &&
            set_has(&search->constants.members, object))
            own |= SITE_HIDES;
        some |= own;
        all &= own;
        if (object->is_mapped)
            object = types->universal;
        else if (is_parameter(object) && types->inputs[parameter_index(object->origin)].is_apart)
            object = search->apart = search->apart ? search->apart : object;
        count += (object != only) + may_be_guest;
        only = object;
    }
    const unsigned of_all = SITE_GLOBAL | SITE_HIDES | ONLY_GLOBALS | IS_SCALAR;
    use->traits =
        (use->traits & (all | ~IS_SCALAR)) | (some & ~of_all) | (all & of_all & ~IS_SCALAR);
    use->suspect.kind.name = count == 1 ? (uint16_t)(only->id % UINT16_MAX + 1) : 0;
    return count > 0;
}

static void add_use(Search *search, Value instruction, Value pointer, int index, unsigned traits) {
    Use use = {{instruction, pointer, index, {0}, false, false},
               traits | (traits & SITE_WRITES && traits & MAY_VARY ? SITE_VARIED : 0),
               root_span(search->types->program, instruction)};
    if (!describe_targets(search, &use) || (traits & SITE_INTEGER && !(use.traits & IS_SCALAR)))
        return;
    Arena *arena = search->activity->arena;
    vec_push(arena, &search->uses, use);
    vec_each (sum, &search->sums)
        if (sum->traits == use.traits && sum->suspect.kind.name == use.suspect.kind.name &&
            sum->suspect.is_mapped == use.suspect.is_mapped) {
            sum->span.latest = later_of(sum->span.latest, use.span.latest);
            if (use.span.earliest < sum->span.earliest)
                sum->span.earliest = use.span.earliest;
            return;
        }
    vec_push(arena, &search->sums, use);
}

static bool any_floats(const Cells *cells) {
    vec_each (cell, cells)
        if (may_hold_floats(*cell))
            return true;
    return false;
}

static void add_cells(Search *search, Value instruction, unsigned index, const Cells *cells,
                      bool writes, bool is_varied) {
    unsigned traits = writes ? SITE_WRITES | (is_varied ? MAY_VARY : 0) : 0;
    if (!writes)
        vec_each (cell, cells) {
            const FlowNode *read = &search->activity->read[(*cell)->id];
            traits |= (read->varied ? MAY_VARY : 0) | (read->useful ? IS_USEFUL : 0);
        }
    if (any_floats(cells))
        add_use(search, instruction, operand(instruction, index), (int)index, traits);
}

static void add_scalar(Search *search, Value access) {
    const Activity *activity = search->activity;
    bool writes = LLVMIsAStoreInst(access);
    Value value = moved_value(access);
    unsigned traits = access_type(access) == ACCESS_SCALAR ? IS_SCALAR : 0;
    if (is_pointer(LLVMTypeOf(value)) || access_of(search->types, access)->is_integral)
        return;
    if (carries_floats(search->types, value) || (writes && writes_derivatives(activity, access)))
        traits |= (writes ? SITE_WRITES : 0) | (is_varied(activity, value) ? MAY_VARY : 0) |
                  (!writes && is_useful(activity, value) ? IS_USEFUL : 0);
    else if (!writes && traits && is_integer(LLVMTypeOf(value)))
        traits |= SITE_INTEGER;
    else
        return;
    add_use(search, access, accessed_pointer(access), writes, traits);
}

static void add_uses_of(Search *search, Value instruction) {
    const Activity *activity = search->activity;
    const Access *access = access_of(search->types, instruction);
    switch (operation_of(activity->program, instruction)) {
    case OPERATION_LOAD:
    case OPERATION_STORE:
        add_scalar(search, instruction);
        break;
    case OPERATION_COPY:
        add_cells(search, instruction, 1, &access->read, false, false);
        add_cells(search, instruction, 0, &access->written, true,
                  writes_varied(activity, instruction));
        break;
    case OPERATION_FILL:
        if (!has_trait(activity->program, instruction, TRAIT_WIPES))
            add_cells(search, instruction, 0, &access->written, true, false);
        break;
    case OPERATION_RULED:
        for (unsigned i = 0; i < operand_count(instruction); i++)
            if (may_reach_floats(described_argument(instruction, i))) {
                const Access *own = argument_access(activity, instruction, i);
                add_cells(search, instruction, i, &own->read, false, false);
                add_cells(search, instruction, i, &own->written, true,
                          node_of_call(activity, instruction)->varied);
            }
        break;
    default:
        break;
    }
}

/* An array of any length may be empty, and a pointer that is only compared may be an array's end. */
static bool has_first_number(const Object *object, Value parameter) {
    bool is_touched = false;
    vec_each (cell, &object->cells)
        if ((*cell)->readers.count || (*cell)->writers.count) {
            if ((*cell)->extent.start.stride)
                return false;
            is_touched = true;
        }
    return is_touched || !LLVMGetFirstUse(parameter);
}

/* A context may read an argument that the function never reads by its own name. */
static void add_inputs(Search *search) {
    const Routine *root = program_root(search->types->program);
    for (unsigned i = 0; i < LLVMCountParams(root->function); i++) {
        Value parameter = LLVMGetParam(root->function, i);
        const Object *object = object_of(search->types, parameter);
        if (object && object->kind == OBJECT_OUTSIDE && caller_sees_shadow(object) &&
            has_first_number(object, parameter))
            add_use(search, LLVMGetBasicBlockTerminator(root->blocks.at[0]->block), parameter, -1,
                    0);
    }
}

/* Pairs. */

static bool may_differ(const Use *a, const Use *b) {
    if (a->traits & b->traits & ONLY_GLOBALS)
        return false;
    return !a->suspect.kind.name || a->suspect.kind.name != b->suspect.kind.name ||
           a->traits & IS_MANY;
}

static bool may_lose(const Use *first, const Use *second) {
    unsigned a = first->traits, b = second->traits;
    bool follows = second->span.latest >= first->span.earliest;
    if (!may_differ(first, second))
        return false;
    if ((a | b) & SITE_INTEGER)
        return follows && a & SITE_INTEGER && b & SITE_WRITES && b & IS_SCALAR;
    if (a & SITE_CONTEXT && a & (SITE_WRITES | IS_USEFUL) && b & SITE_INPUT)
        return true;
    if (!follows || !(a & SITE_WRITES))
        return false;
    return b & SITE_WRITES ? a & SITE_INPUT : b & IS_USEFUL && (a | b) & MAY_VARY;
}

/* A workspace may serve under two names in turn. Only its new write shows that a read loses nothing. */
static bool may_excuse(const Search *search, const Use *write, const Use *read) {
    if (!(write->traits & SITE_WRITES) || read->traits & SITE_WRITES ||
        write->suspect.kind.name != read->suspect.kind.name ||
        read->span.latest < write->span.earliest)
        return false;
    vec_each (sum, &search->sums)
        if (sum->traits & SITE_WRITES && may_lose(sum, read))
            return true;
    return false;
}

static bool is_suspect(const Search *search, const Use *use) {
    vec_each (sum, &search->sums)
        if (may_lose(use, sum) || may_lose(sum, use) || may_excuse(search, use, sum))
            return true;
    return use->traits & SITE_HIDES && use->traits & IS_USEFUL;
}

static bool can_be_watched(const Search *search, const Suspect *suspect) {
    return suspect->kind.flags & SITE_CONTEXT && !(suspect->kind.flags & SITE_INTEGER) &&
           is_load_or_store(suspect->instruction) &&
           points_to_collapsed(search->types, suspect->pointer) &&
           (suspect->kind.flags & SITE_WRITES || is_active(search->activity, suspect->instruction));
}

static void choose_watched(const Search *search, Suspects *suspects) {
    enum { MOST_REPORTED = 200 };
    unsigned count = 0;
    vec_each (suspect, suspects)
        count += can_be_watched(search, suspect);
    if (count > MOST_REPORTED && uses_map(search->activity) && !search->types->concurrent.count)
        vec_each (suspect, suspects)
            suspect->is_watched = can_be_watched(search, suspect);
}

/* Phases are coarser than steps, so that the runtime has few kinds of sites to keep apart. */
static Suspects list_suspects(const Search *search) {
    Arena *arena = search->activity->arena;
    unsigned steps = program_root(search->types->program)->instructions.count;
    uint16_t *phase_at = arena_array(arena, uint16_t, steps + 1);
    Uses chosen = {0};
    vec_each (use, &search->uses)
        if (is_suspect(search, use)) {
            vec_push(arena, &chosen, *use);
            phase_at[use->span.earliest] |= (use->traits & (SITE_WRITES | SITE_INTEGER)) != 0;
        }
    for (unsigned step = 1; step < steps; step++)
        phase_at[step] = phase_at[step - 1] + (phase_at[step - 1] < UINT16_MAX && phase_at[step]);
    Suspects suspects = {0};
    vec_each (use, &chosen) {
        SiteKind *kind = &use->suspect.kind;
        kind->flags = (uint16_t)use->traits;
        kind->first = kind->flags & (SITE_WRITES | SITE_INTEGER) ? phase_at[use->span.earliest] : 0;
        kind->last = phase_at[use->span.latest];
        vec_push(arena, &suspects, use->suspect);
    }
    choose_watched(search, &suspects);
    return suspects;
}

Suspects find_suspects(const Activity *activity) {
    const Program *program = activity->program;
    if (!program->unit->target->checks_late)
        return (Suspects){0};
    Search search = {activity, activity->types, restricted_objects(activity->types),
                     .has_wrt = has_mark(program_root(program)->function, HAS_WRT)};
    vec_each (object, &activity->types->memory.objects)
        search.has_shadowed_guests |= is_collapsed(*object) && caller_sees_shadow(*object);
    find_closures(&search);
    add_inputs(&search);
    vec_each (instruction, &program->instructions)
        add_uses_of(&search, *instruction);
    return list_suspects(&search);
}
