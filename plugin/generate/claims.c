/* Each write to mapped memory claims its shadow, and a read asks whether anything has: if not, it
 * reads constants, whose shadow is never touched. Reads of what is written under the same name claim
 * without asking, which keeps their loops free of conditions.
 *
 * Where scalar evolution knows the addresses, one call before the loop does that for all iterations. */
#include "plugin/generate/mapped.h"

#include "access/hull.h"
#include "plugin/generate/keep.h"
#include "rules/described.h"

enum { DEEPEST_NEST = 2 };

/* The addresses of a load or a store, from `base + offset` on. */
typedef struct {
    const Loop *loop; /* the outermost one that is covered */
    Value base, offset;
    Value pairs[2 * DEEPEST_NEST]; /* of a stride and a count */
} Walk;

typedef struct {
    Derivation *derivation;
    FunctionAnalyses *flow;
    Set busy; /* loops in which something may be claimed for the first time */
} Planner;

/* What needs a claim. */

static bool writes_map(const Derivation *derivation, Value instruction) {
    const Activity *activity = derivation->activity;
    Operation operation = operation_of(derivation->program, instruction);
    return is_write(operation) && !has_trait(derivation->program, instruction, TRAIT_WIPES) &&
           may_be_mapped(activity, accessed_pointer(instruction)) &&
           (writes_derivatives(activity, instruction) ||
            map_get(&derivation->claims.watched_site_of, instruction));
}

static bool reads_workspace(const Derivation *derivation, Value load) {
    vec_each (cell, &access_of(derivation->types, load)->read) {
        bool is_written_here = false;
        vec_each (other, &(*cell)->overlaps)
            is_written_here |= (*other)->writers.count != 0;
        if ((*cell)->object->is_mapped && !is_written_here)
            return false;
    }
    return true;
}

/* Reading a tangent leaves nothing to clear, and a private sum is claimed as a whole. */
static bool loads_from_map(const Derivation *derivation, Value instruction) {
    return LLVMIsALoadInst(instruction) && is_active(derivation->activity, instruction) &&
           may_be_mapped(derivation->activity, operand(instruction, 0)) &&
           !set_has(&derivation->settled, instruction) &&
           (is_reverse(derivation) || !reads_workspace(derivation, instruction) ||
            map_get(&derivation->claims.watched_site_of, instruction));
}

/* Walks. */

/* An answer is good only until the next claim. Returns the loop that the walk covers, or null. */
static const Loop *plan_walk(Planner *planner, Value access, bool asks) {
    Derivation *derivation = planner->derivation;
    const Program *program = derivation->program;
    FunctionAnalyses *flow = planner->flow;
    const Loop *own = loop_of(program, access);
    const Loop *nests[DEEPEST_NEST] = {own ? own->parent : NULL, own};
    for (unsigned i = 0; i < DEEPEST_NEST; i++) {
        const Loop *nest = nests[i];
        if (!nest || (asks && set_has(&planner->busy, nest)))
            continue;
        Value base = invariant_base(program, nest, accessed_pointer(access));
        Walk walk = {nest, .base = base ? base_of(base) : NULL};
        Footprint all;
        /* It must run in every iteration, so that no address is outside its object. */
        if (!base || !needs_shadow(derivation->activity, walk.base) ||
            !find_footprint_in_nest(&(Survey){program, flow, nest->parent, nest}, access, &all) ||
            all.conditions.count || !build_repetitions(flow, nest, &all, walk.pairs, DEEPEST_NEST))
            continue;
        walk.offset = scev_build(flow, scev_minus(flow, all.start, scev_of(flow, walk.base)),
                                 nest->header->block);
        if (!walk.offset)
            continue;
        map_set(derivation->arena, &derivation->claims.walk_of, access,
                memcpy(arena_new(derivation->arena, Walk), &walk, sizeof walk));
        return nest;
    }
    return NULL;
}

static void mark_busy(Planner *planner, const Loop *loop) {
    for (; loop; loop = loop->parent)
        set_add(planner->derivation->arena, &planner->busy, loop);
}

static void plan_routine(Derivation *derivation, const Routine *routine) {
    const Body *body = body_of(derivation, routine->function);
    Planner planner = {derivation, analyses_create(routine->function), {0}};
    vec_each (entry, &routine->instructions) {
        const Loop *own = loop_of(derivation->program, *entry);
        Operation operation = operation_of(derivation->program, *entry);
        if (LLVMIsAStoreInst(*entry) && writes_map(derivation, *entry)) {
            const Loop *covered = plan_walk(&planner, *entry, false);
            mark_busy(&planner, covered ? covered->parent : own);
        }
        /* A callee may claim something there, or another thread that is waited for. */
        if (set_has(&derivation->ordered, *entry) ||
            (LLVMIsACallInst(*entry) && operation != OPERATION_ARITHMETIC &&
             operation != OPERATION_BITS && operation != OPERATION_MOVE))
            mark_busy(&planner, own);
    }
    vec_each (load, &routine->instructions) {
        if (!loads_from_map(derivation, *load))
            continue;
        bool asks = !reads_workspace(derivation, *load);
        if (plan_walk(&planner, *load, asks) && asks)
            add_mark(body->reverse ? body->reverse : body->function, ASKS_BEFORE_LOOPS, "");
    }
    analyses_dispose(planner.flow);
}

void plan_claims(Derivation *derivation) {
    if (uses_map(derivation->activity))
        vec_each (routine, &derivation->program->routines)
            plan_routine(derivation, *routine);
}

/* The calls. Each leaves the builder after itself, and if it asks, returns whether the memory is
 * constant. */

/* The further arguments of a claim that also reports its access. */
typedef struct {
    Value site, tape, primal;
} Watch;

static Value call_watched(const Derivation *derivation, Builder builder, const char *name,
                          const Watch *watch, Value *arguments) {
    return call_runtime(derivation, builder,
                        watch->site ? arena_format(derivation->arena, "%s_watched", name) : name,
                        arguments);
}

static Value claim_walk(const Derivation *derivation, Builder builder, Value shadow, Value bytes,
                        const Walk *walk, bool asks, const Watch *watch) {
    Context context = derivation->unit->context;
    Value zero = constant_i64(context, 0), one = constant_i64(context, 1);
    const Value once[] = {zero, one, zero, one}, *pairs = walk ? walk->pairs : once;
    const Watch none = {0};
    watch = watch ? watch : &none;
    Value answer =
        call_watched(derivation, builder, "__ad_map_claim", watch,
                     (Value[]){shadow, bytes, pairs[0], pairs[1], pairs[2], pairs[3],
                               asks ? one : zero, watch->site, watch->tape, watch->primal});
    return asks ? LLVMBuildIsNotNull(builder, answer, "") : NULL;
}

void claim_bytes(Derivation *derivation, Value shadow, Value bytes) {
    claim_walk(derivation, derivation->builder, shadow, bytes, NULL, false, NULL);
}

Value claim_between(Derivation *derivation, Builder builder, Value load, Value shadow, Value low,
                    Value high) {
    if (!may_be_mapped(derivation->activity, operand(load, 0)))
        return NULL;
    Value bytes =
        LLVMBuildSelect(builder, LLVMBuildICmp(builder, LLVMIntSLT, low, high, ""),
                        LLVMBuildSub(builder, high, low, ""), LLVMConstNull(LLVMTypeOf(low)), "");
    return claim_walk(derivation, builder, build_offset(builder, shadow, low), bytes, NULL,
                      !reads_workspace(derivation, load), NULL);
}

static Value claim_range(Derivation *derivation, Value instruction, Value pointer, bool asks) {
    position_before(derivation->builder, instruction);
    Value shadow = first_shadow(derivation, derivation->builder, pointer, instruction);
    return claim_walk(derivation, derivation->builder, shadow,
                      build_size(derivation->builder, instruction), NULL, asks, NULL);
}

/* A scalar is marked where it starts, but the floats in an integer may start in different blocks. */
static bool may_span_blocks(const Derivation *derivation, Value access) {
    Value value = LLVMIsAStoreInst(access) ? operand(access, 0) : access;
    if (!is_integer(LLVMTypeOf(value)) || LLVMGetAlignment(access) >= accessed_bytes(access))
        return false;
    Type element = carried_float(derivation, value);
    return !element || stored_bytes(module_of(access), element) < accessed_bytes(access);
}

static Value claim_scalar(Derivation *derivation, Value access, bool asks) {
    Builder builder = derivation->builder;
    const Walk *walk = map_get(&derivation->claims.walk_of, access);
    Watch watch = {map_get(&derivation->claims.watched_site_of, access),
                   tape_at(derivation, access), walk ? walk->base : accessed_pointer(access)};
    position_before(builder,
                    walk ? LLVMGetBasicBlockTerminator(walk->loop->preheader->block) : access);
    Value shadow = first_shadow(derivation, builder, watch.primal, access);
    if (!walk && !may_span_blocks(derivation, access)) {
        Value answer = call_watched(
            derivation, builder, asks ? "__ad_map_is_unclaimed" : "__ad_map_claim_scalar", &watch,
            (Value[]){shadow, watch.site, watch.tape, watch.primal});
        return asks ? LLVMBuildIsNotNull(builder, answer, "") : NULL;
    }
    if (walk && watch.site)
        watch.primal = build_offset(builder, watch.primal, walk->offset);
    return claim_walk(derivation, builder,
                      walk ? build_offset(builder, shadow, walk->offset) : shadow,
                      build_i64(derivation, accessed_bytes(access)), walk, asks, &watch);
}

static Value read_pointer(Value load_or_copy) {
    return operand(load_or_copy, !LLVMIsALoadInst(load_or_copy));
}

static void narrow_source(Derivation *derivation, Value instruction, Value is_unclaimed) {
    if (!is_unclaimed)
        return;
    Place *place = arena_new(derivation->arena, Place);
    *place = place_of(derivation, instruction, read_pointer(instruction));
    position_before(derivation->builder, instruction);
    if (LLVMIsALoadInst(instruction)) {
        /* Even reading an untouched shadow would cost a page fault. */
        Value zero = add_constant(derivation->unit->module, LLVMConstNull(LLVMTypeOf(instruction)),
                                  "ad.zero");
        LLVMSetUnnamedAddress(zero, LLVMGlobalUnnamedAddr);
        place->shadow = LLVMBuildSelect(derivation->builder, is_unclaimed, zero, place->shadow, "");
    }
    place->is_never_primal = !place->is_constant;
    place->is_constant =
        place->is_constant ? LLVMBuildOr(derivation->builder, place->is_constant, is_unclaimed, "")
                           : is_unclaimed;
    map_set(derivation->arena, &derivation->claims.source_of, instruction, place);
}

/* Before a loop, the claims of its writes come before the questions of its reads. */
void build_claims(Derivation *derivation, Body *body) {
    if (!uses_map(derivation->activity))
        return;
    vec_each (write, &body->routine->instructions)
        if (writes_map(derivation, *write) && LLVMIsAStoreInst(*write))
            claim_scalar(derivation, *write, false);
        else if (writes_map(derivation, *write))
            claim_range(derivation, *write, accessed_pointer(*write), false);
    vec_each (read, &body->routine->instructions)
        if (loads_from_map(derivation, *read))
            narrow_source(derivation, *read,
                          claim_scalar(derivation, *read, !reads_workspace(derivation, *read)));
        else if (is_reverse(derivation) &&
                 operation_of(derivation->program, *read) == OPERATION_COPY &&
                 writes_derivatives(derivation->activity, *read) &&
                 may_be_mapped(derivation->activity, read_pointer(*read)))
            narrow_source(derivation, *read,
                          claim_range(derivation, *read, read_pointer(*read), true));
}

const Place *claimed_source(const Derivation *derivation, Value instruction, Value pointer) {
    const Place *place = map_get(&derivation->claims.source_of, instruction);
    return place && pointer == read_pointer(instruction) ? place : NULL;
}

Problem device_context_problem(Value call) {
    return (Problem){
        call, "device memory in a context, or behind a global pointer, cannot carry derivatives",
        "pass it as an argument: under ad_dup with a shadow on the device, or under ad_const"};
}

Value claim_argument(Derivation *derivation, Value call, unsigned index, Value shadow) {
    Builder builder = derivation->builder;
    Value pointer = operand(call, index);
    if (!may_be_mapped(derivation->activity, pointer))
        return shadow;
    Value first = pick_lane(derivation, builder, shadow, 0);
    Value bytes = build_operand_bytes(derivation, call, index);
    if (!bytes) {
        Value is_out_of_reach = build_runtime_call(derivation, "__ad_map_claim_zone", &first);
        fail_if(derivation, builder, LLVMBuildIsNotNull(builder, is_out_of_reach, ""),
                device_context_problem(call));
        return shadow;
    }
    bool asks = !is_written(described_argument(call, index));
    Value is_unclaimed = claim_walk(derivation, builder, first, bytes, NULL, asks, NULL);
    return asks ? LLVMBuildSelect(builder, is_unclaimed, LLVMConstNull(LLVMTypeOf(pointer)), shadow,
                                  "")
                : shadow;
}
