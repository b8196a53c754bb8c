/* Checks at run time that two names of the caller's memory have one shadow.
 *
 * Each access has a *site* outside all loops of the root, and a range of bytes that it is known to touch
 * from there: all of them if one loop walks them densely, and else the byte that its pointer starts at.
 * A site notes its range, and the site of a later access compares its own with that. So the checks cost
 * nothing for each iteration, and they miss what only partly overlaps in a nest or in a callee. */
#include "plugin/generate/derivation.h"

#include "ir/control.h"
#include "ir/metadata.h"
#include "ir/terms.h"

enum { MOST_SITES = 4 }; /* for each object, of reads and of writes */

typedef struct {
    Value access, place; /* the checks come before `place` */
    const Object *object;
    Value base, start, bytes;
    Value noted[3]; /* slots for the start, the bytes and the distance to the shadow */
} Site;

typedef VEC(Site) Sites;

typedef struct {
    Derivation *derivation;
    const Routine *root;
    BridgeFlow *flow;
    Set restricted;
    Sites reads, writes;
} Checker;

static bool is_parameter(const Object *object) {
    return object->origin && LLVMIsAArgument(object->origin);
}

/* The one object of the caller's that an access goes to, or null. */
static const Object *accessed_object(const Checker *checker, Value access) {
    const Targets *targets = targets_of(checker->derivation->types, accessed_pointer(access));
    const Object *object = targets->count ? targets->at[0].object : NULL;
    vec_each (target, targets)
        if (target->object != object)
            return NULL;
    return object && object->kind == OBJECT_OUTSIDE && object->origin && !object->is_private &&
                   !set_has(&checker->restricted, object)
               ? object
               : NULL;
}

/* The access runs in every iteration of `loop`. */
static void widen_to_loop(const Checker *checker, Site *site, const Loop *loop) {
    BridgeFlow *flow = checker->flow;
    Block header = loop->header->block;
    if (!exits_at_latch(loop))
        return;
    Progression walk =
        term_progression(flow, term_of(flow, accessed_pointer(site->access)), header);
    Term count = term_of_iterations(flow, loop->latch->block);
    int64_t step = 0;
    if (!walk.start || !walk.step || !count || !term_is_number(walk.step, &step) ||
        step != accessed_bytes(site->access))
        return;
    Value start = term_build(flow, walk.start, header);
    Value bytes = term_build(flow, term_times(flow, count, walk.step), header);
    if (start && bytes) {
        site->start = start;
        site->bytes = bytes;
    }
}

/* False if nothing is known of it outside loops. */
static bool place_site(const Checker *checker, Site *site) {
    const Program *program = checker->derivation->program;
    Value access = site->access, pointer = accessed_pointer(access);
    const Loop *loop = loop_of(program, access), *outermost = loop;
    bool is_in_root = function_of(access) == checker->root->function;
    site->start = site->base = is_parameter(site->object) ? site->object->origin : base_of(pointer);
    site->bytes = constant_i64(context_of(access), 1);
    if (!is_in_root) {
        site->place = LLVMGetBasicBlockTerminator(checker->root->blocks.at[0]->block);
        return is_parameter(site->object) && !loop && always_runs(program, access);
    }
    while (outermost && outermost->parent)
        outermost = outermost->parent;
    site->place = loop ? LLVMGetBasicBlockTerminator(outermost->preheader->block) : access;
    /* An array that a skipped loop would walk may be empty, and start where another does. */
    if (loop_of(program, site->base) ||
        (loop && !dominates(info_of(program, block_of(access)), outermost->latch)))
        return false;
    if (!loop)
        site->start = pointer;
    else if (loop == outermost)
        widen_to_loop(checker, site, loop);
    return true;
}

static void add_site(Checker *checker, Sites *sites, Value access) {
    Site site = {.access = access, .object = accessed_object(checker, access)};
    unsigned count = 0;
    vec_each (known, sites)
        count += known->object == site.object;
    if (site.object && count < MOST_SITES && place_site(checker, &site))
        vec_push(checker->derivation->arena, sites, site);
}

/* Comparing. */

typedef struct {
    Value start, bytes, distance;
} Range;

/* An active number that goes where there is no shadow disagrees with every reader. */
static Value distance_to_shadow(Derivation *derivation, Value base, Value user) {
    Builder builder = derivation->builder;
    Type wide = LLVMInt64TypeInContext(context_of(base));
    if (!needs_shadow(derivation->activity, base))
        return LLVMConstInt(
            wide, LLVMIsAStoreInst(user) && writes_varied(derivation->activity, user), false);
    return LLVMBuildSub(builder,
                        LLVMBuildPtrToInt(builder, shadows_of(derivation, base, user)[0], wide, ""),
                        LLVMBuildPtrToInt(builder, base, wide, ""), "");
}

/* Leaves the builder at the site. */
static Range range_at(Derivation *derivation, const Site *site) {
    position_before(derivation->builder, site->place);
    return (Range){LLVMBuildPtrToInt(derivation->builder, site->start, LLVMTypeOf(site->bytes), ""),
                   site->bytes, distance_to_shadow(derivation, site->base, site->access)};
}

static void note_range(Derivation *derivation, Site *site) {
    if (site->noted[0])
        return;
    Builder builder = derivation->builder;
    Range range = range_at(derivation, site);
    Value parts[] = {range.start, range.bytes, range.distance};
    for (unsigned i = 0; i < COUNT_OF(parts); i++) {
        position_before(builder, site->place);
        site->noted[i] = build_entry_alloca(builder, LLVMTypeOf(parts[i]));
        LLVMBuildStore(builder, parts[i], site->noted[i]);
        position_after(builder, site->noted[i]);
        LLVMBuildStore(builder, LLVMConstNull(LLVMTypeOf(parts[i])), site->noted[i]);
    }
}

static Value build_contains(Builder builder, Range outer, Range inner) {
    return LLVMBuildICmp(builder, LLVMIntULT, LLVMBuildSub(builder, inner.start, outer.start, ""),
                         outer.bytes, "");
}

/* Nothing is noted of a site that has not run, and null is no memory. */
static Value build_overlap(Builder builder, Range earlier, Range later) {
    Value meets = LLVMBuildOr(builder, build_contains(builder, earlier, later),
                              build_contains(builder, later, earlier), "");
    return LLVMBuildAnd(builder, meets, LLVMBuildIsNotNull(builder, earlier.start, ""), "");
}

static void fail_on_overlap(Derivation *derivation, Range earlier, Range later, bool by_shadows,
                            Problem problem) {
    Builder builder = derivation->builder;
    Value fails = build_overlap(builder, earlier, later);
    if (by_shadows)
        fails = LLVMBuildAnd(
            builder, fails, LLVMBuildICmp(builder, LLVMIntNE, earlier.distance, later.distance, ""),
            "");
    fail_if(derivation, builder, fails, problem);
}

static void compare_sites(Derivation *derivation, Site *first, const Site *second, bool by_shadows,
                          Problem problem) {
    Builder builder = derivation->builder;
    note_range(derivation, first);
    Range later = range_at(derivation, second);
    Range earlier = {load_slot(builder, first->noted[0]), load_slot(builder, first->noted[1]),
                     load_slot(builder, first->noted[2])};
    fail_on_overlap(derivation, earlier, later, by_shadows, problem);
}

static bool may_disagree(const Derivation *derivation, const Site *write, const Site *read) {
    const Activity *activity = derivation->activity;
    if (!carries_floats(derivation->types, operand(write->access, 0)) ||
        !is_useful(activity, read->access) ||
        (write->object->is_mapped && read->object->is_mapped) ||
        (is_interleaved(derivation, write->base) && is_interleaved(derivation, read->base)))
        return false;
    return (writes_varied(activity, write->access) || is_varied(activity, read->access)) &&
           may_follow(derivation->program, write->access, read->access);
}

/* The reverse sweep may load the integer again, trusting its type. */
static bool may_retype(const Derivation *derivation, const Site *write, const Site *read) {
    return is_reverse(derivation) && is_integer(LLVMTypeOf(read->access)) &&
           is_float(LLVMTypeOf(operand(write->access, 0))) &&
           access_type(read->access) == ACCESS_SCALAR &&
           access_type(write->access) == ACCESS_SCALAR && is_parameter(read->object) &&
           is_parameter(write->object) &&
           may_follow(derivation->program, read->access, write->access);
}

static void check_pair(Derivation *derivation, Site *write, Site *read) {
    Arena *arena = derivation->arena;
    if (may_disagree(derivation, write, read))
        compare_sites(derivation, write, read, true,
                      (Problem){read->access,
                                with_place(arena,
                                           "this memory is also written through a pointer with "
                                           "another shadow, or with none",
                                           "it is written", write->access),
                                "pass both pointers under ad_dup with shadows that overlap as they "
                                "do, or both under ad_context"});
    if (may_retype(derivation, write, read))
        compare_sites(
            derivation, read, write, false,
            (Problem){
                write->access,
                with_place(arena, "numbers are stored over integers that another pointer has read",
                           "they are read", read->access),
                "give each type a workspace of its own, or compile with -fno-strict-aliasing"});
}

/* A constant may be the same memory as an input, on purpose. A context is meant to see derivatives. */
static void check_context(Derivation *derivation, const Site *read) {
    Builder builder = derivation->builder;
    const Request *request = derivation->request;
    Value root = program_root(derivation->program)->function;
    if (read->object->home != WORLD_CONTEXT || !is_useful(derivation->activity, read->access) ||
        derivation->types->inputs != request->inputs)
        return;
    for (unsigned i = 0; i < LLVMCountParams(root); i++) {
        Value input = LLVMGetParam(root, i);
        if (request->inputs[i].world != WORLD_SHADOWED || !is_pointer(LLVMTypeOf(input)) ||
            !needs_shadow(derivation->activity, input))
            continue;
        Range later = range_at(derivation, read);
        Range given = {LLVMBuildPtrToInt(builder, input, LLVMTypeOf(later.bytes), ""),
                       constant_i64(context_of(input), 1),
                       distance_to_shadow(derivation, input, read->access)};
        Value is_constant = LLVMBuildIsNull(builder, given.distance, "");
        given.start = LLVMBuildSelect(builder, is_constant, given.distance, given.start, "");
        fail_on_overlap(derivation, given, later, true,
                        (Problem){read->access,
                                  "a context leads to an argument that has a shadow of its own",
                                  "pass that argument under ad_context, and name it with ad_wrt"});
    }
}

void check_aliases(Derivation *derivation) {
    if (!runs_on_host(derivation->unit->module))
        return;
    const Routine *root = program_root(derivation->program);
    Checker checker = {derivation, root, bridge_flow_create(root->function),
                       .restricted = restricted_objects(derivation->types)};
    vec_each (access, &derivation->program->instructions)
        if (is_load_or_store(*access) && is_plain_access(*access) &&
            !is_pointer(LLVMTypeOf(LLVMIsALoadInst(*access) ? *access : operand(*access, 0))))
            add_site(&checker, LLVMIsALoadInst(*access) ? &checker.reads : &checker.writes,
                     *access);
    bridge_flow_dispose(checker.flow);
    vec_each (read, &checker.reads) {
        vec_each (write, &checker.writes)
            if (write->object != read->object &&
                (is_parameter(write->object) || is_parameter(read->object)))
                check_pair(derivation, write, read);
        check_context(derivation, read);
    }
}
