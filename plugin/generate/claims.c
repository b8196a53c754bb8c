/* Each write to mapped memory claims its shadow, and a read asks whether anything has: if not, it
 * reads constants, whose shadow is never touched. Reads of what is written under the same name claim
 * without asking, which keeps their loops free of conditions.
 *
 * Where scalar evolution knows the addresses, one call before the loop does that for all iterations. One
 * call also serves the accesses of a block that lie close together, such as the members of a struct. */
#include "plugin/generate/mapped.h"

#include "access/hull.h"
#include "plugin/generate/keep.h"
#include "rules/described.h"
#include "runtime/contexts/watch.h"

enum { DEEPEST_NEST = 2, CLUSTERS_TRIED = 12 };

/* The addresses of a load or a store, from `base + offset` on. */
typedef struct {
    const Loop *loop; /* the outermost one that is covered */
    Value base, offset;
    Value pairs[2 * DEEPEST_NEST]; /* of a stride and a count */
    Footprint footprint;
} Walk;

typedef struct {
    Value access;
    int64_t offset; /* from the first's address */
} Neighbour;

/* Accesses that are claimed with the first of them. */
typedef struct {
    VEC(Neighbour) members;
    int64_t low, high;
    bool takes_no_store, takes_no_load;
} Cluster;

typedef VEC(Cluster *) Clusters;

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
        walk.footprint = all;
        if (!walk.offset)
            continue;
        map_set(derivation->arena, &derivation->claims.walk_of, access,
                memcpy(arena_new(derivation->arena, Walk), &walk, sizeof walk));
        return nest;
    }
    return NULL;
}

/* Clusters. */

static bool join_cluster(const Planner *planner, Cluster *cluster, Value access) {
    const Derivation *derivation = planner->derivation;
    Value first = cluster->members.at[0].access;
    const Walk *a = map_get(&derivation->claims.walk_of, first),
               *b = map_get(&derivation->claims.walk_of, access);
    int64_t low = 0;
    if ((LLVMIsAStoreInst(access) ? cluster->takes_no_store : cluster->takes_no_load) || !a != !b ||
        (a && (a->loop != b->loop || !repeat_alike(&a->footprint, &b->footprint))) ||
        !scev_is_number(scev_minus(planner->flow, scev_of(planner->flow, accessed_pointer(access)),
                                   scev_of(planner->flow, accessed_pointer(first))),
                        &low) ||
        low < cluster->high - WIDEST_MEMBERS ||
        low > cluster->low + WIDEST_MEMBERS - accessed_bytes(access))
        return false;
    vec_push(derivation->arena, &cluster->members, (Neighbour){access, low});
    cluster->low = low < cluster->low ? low : cluster->low;
    cluster->high =
        low + accessed_bytes(access) > cluster->high ? low + accessed_bytes(access) : cluster->high;
    return true;
}

/* Outside loops, the check for overlaps goes by the order of the reports, so a write passes no other access. */
static void add_to_clusters(Planner *planner, Clusters *open, Value access) {
    Derivation *derivation = planner->derivation;
    bool is_store = LLVMIsAStoreInst(access);
    bool is_claimed =
        is_store ? writes_map(derivation, access) : loads_from_map(derivation, access);
    bool asks = is_claimed && !is_store && !reads_workspace(derivation, access);
    Cluster *own = NULL;
    for (unsigned i = open->count;
         is_claimed && !asks && !own && i > 0 && i + CLUSTERS_TRIED > open->count; i--)
        own = join_cluster(planner, open->at[i - 1], access) ? open->at[i - 1] : NULL;
    if (is_claimed && !own) {
        own = arena_new(derivation->arena, Cluster);
        *own = (Cluster){
            .high = accessed_bytes(access), .takes_no_store = asks, .takes_no_load = asks};
        vec_push(derivation->arena, &own->members, (Neighbour){access, 0});
        vec_push(derivation->arena, open, own);
        map_set(derivation->arena, &derivation->claims.cluster_of, access, own);
    }
    if (!derivation->claims.watched_site_of.count || loop_of(derivation->program, access))
        return;
    for (unsigned i = open->count; i > 0 && i + CLUSTERS_TRIED > open->count; i--)
        if (open->at[i - 1] != own) {
            open->at[i - 1]->takes_no_store = true;
            open->at[i - 1]->takes_no_load |= is_store;
        }
}

static void plan_clusters(Planner *planner, const Routine *routine) {
    Clusters open = {0};
    vec_each (instruction, &routine->instructions)
        if (is_load_or_store(*instruction) && is_plain_access(*instruction))
            add_to_clusters(planner, &open, *instruction);
        else if (LLVMIsATerminatorInst(*instruction) || bridge_has_effects(*instruction)) {
            open.count = 0;
            if (is_load_or_store(*instruction))
                add_to_clusters(planner, &(Clusters){0}, *instruction);
        }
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
    plan_clusters(&planner, routine);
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
    Value members, tape, primal;
} Watch;

static Value call_watched(const Derivation *derivation, Builder builder, const char *name,
                          const Watch *watch, Value *arguments) {
    return call_runtime(derivation, builder,
                        watch->members ? arena_format(derivation->arena, "%s_watched", name) : name,
                        arguments);
}

static Value claim_walk(const Derivation *derivation, Builder builder, Value shadow, Value bytes,
                        const Walk *walk, bool asks, const Watch *watch) {
    Value zero = build_i64(derivation, 0), one = build_i64(derivation, 1);
    const Value once[] = {zero, one, zero, one}, *pairs = walk ? walk->pairs : once;
    const Watch none = {0};
    watch = watch ? watch : &none;
    Value answer =
        call_watched(derivation, builder, "__ad_map_claim", watch,
                     (Value[]){shadow, bytes, pairs[0], pairs[1], pairs[2], pairs[3],
                               asks ? one : zero, watch->members, watch->tape, watch->primal});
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

/* The `Members` of runtime/contexts/watch.h, or null if none is watched. Equal ones are shared. */
static Value describe_members(Derivation *derivation, const Cluster *cluster) {
    Values words = {0};
    vec_push(derivation->arena, &words, build_i64(derivation, cluster->high - cluster->low));
    vec_each (member, &cluster->members) {
        Value site = map_get(&derivation->claims.watched_site_of, member->access);
        if (!site)
            continue;
        vec_push(derivation->arena, &words, site);
        vec_push(derivation->arena, &words, build_i64(derivation, member->offset - cluster->low));
        vec_push(derivation->arena, &words, build_i64(derivation, accessed_bytes(member->access)));
    }
    if (words.count == 1)
        return NULL;
    vec_push(derivation->arena, &words, build_i64(derivation, 0));
    Value table = LLVMConstStructInContext(derivation->unit->context, words.at, words.count, false);
    if (!map_get(&derivation->claims.global_of, table))
        map_set(derivation->arena, &derivation->claims.global_of, table,
                add_constant(derivation->unit->module, table, "ad.members"));
    return map_get(&derivation->claims.global_of, table);
}

/* Nothing if the access is not the first of its cluster. */
static Value claim_cluster(Derivation *derivation, Value access, bool asks) {
    Builder builder = derivation->builder;
    const Walk *walk = map_get(&derivation->claims.walk_of, access);
    const Cluster *cluster = map_get(&derivation->claims.cluster_of, access);
    if (!cluster)
        return NULL;
    position_before(builder,
                    walk ? LLVMGetBasicBlockTerminator(walk->loop->preheader->block) : access);
    Value base = walk ? walk->base : accessed_pointer(access),
          low = build_i64(derivation, cluster->low);
    Value shadow = first_shadow(derivation, builder, base, access);
    Watch watch = {describe_members(derivation, cluster), tape_at(derivation, access), base};
    if (walk || cluster->low) {
        low = walk ? LLVMBuildAdd(builder, walk->offset, low, "") : low;
        shadow = build_offset(builder, shadow, low);
        watch.primal = build_offset(builder, base, low);
    }
    int64_t bytes = cluster->high - cluster->low;
    if (walk || (asks && may_span_blocks(derivation, access)))
        return claim_walk(derivation, builder, shadow, build_i64(derivation, bytes), walk, asks,
                          &watch);
    Value answer =
        call_watched(derivation, builder, asks ? "__ad_map_is_unclaimed" : "__ad_map_claim_scalar",
                     &watch, (Value[]){shadow, watch.members, watch.tape, watch.primal});
    /* A cluster is no wider than a block, so its two ends serve for all of it. */
    if (!watch.members && (cluster->members.count > 1 || may_span_blocks(derivation, access)))
        build_runtime_call(
            derivation, "__ad_map_claim_scalar",
            (Value[]){build_offset(builder, shadow, build_i64(derivation, bytes - 1))});
    return asks ? LLVMBuildIsNotNull(builder, answer, "") : NULL;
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

/* Before a loop, the claims come before the questions. */
void build_claims(Derivation *derivation, Body *body) {
    if (!uses_map(derivation->activity))
        return;
    vec_each (access, &body->routine->instructions)
        if (LLVMIsAStoreInst(*access) ||
            (loads_from_map(derivation, *access) && reads_workspace(derivation, *access)))
            claim_cluster(derivation, *access, false);
        else if (writes_map(derivation, *access))
            claim_range(derivation, *access, accessed_pointer(*access), false);
    vec_each (read, &body->routine->instructions)
        if (loads_from_map(derivation, *read) && !reads_workspace(derivation, *read))
            narrow_source(derivation, *read, claim_cluster(derivation, *read, true));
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
