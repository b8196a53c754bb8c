/* Each nest is tried, the outer ones first. Its loads are grouped by their footprints: those with the same
 * repetitions and nearby starts make one tile. A tile is kept if some element is read twice, if its loops leave
 * no large gaps, and if a check before the nest can show that no store of the nest hits it. */
#include "activity/tiles.h"

#include "access/dependences.h"
#include "access/reductions.h"
#include "ir/metadata.h"
#include "rules/scalar.h"

enum { WIDEST_HALO = 8, LONGEST_NEST = 1000, DEEPEST_USE = 12, MOST_ALIASING_STORES = 16 };

typedef struct {
    const Activity *activity;
    const Overwrites *overwrites;
    const Program *program;
    const Routine *routine;
    FunctionAnalyses *flow;
} Search;

/* Whether the partials of an operation depend on that operand. */
static bool feeds_partial(const Activity *activity, Value user, Value value) {
    LLVMOpcode opcode = opcode_of(user);
    if (!is_active(activity, user) || opcode == LLVMFAdd || opcode == LLVMFSub ||
        opcode == LLVMFNeg || LLVMIsACastInst(user))
        return false;
    if (opcode != LLVMFMul && !has_trait(activity->program, user, TRAIT_MULTIPLY_ADD))
        return opcode != LLVMFDiv || is_active(activity, operand(user, 1)) ||
               operand(user, 1) == value;
    return (operand(user, 0) == value && is_active(activity, operand(user, 1))) ||
           (operand(user, 1) == value && is_active(activity, operand(user, 0)));
}

static bool may_be_needed(const Search *search, Set *seen, Value value, unsigned depth) {
    if (!depth || !set_add(search->activity->arena, seen, value))
        return false;
    each_use (use, value) {
        Value user = LLVMGetUser(use);
        if (is_in_program(search->program, user) && scalar_rule_for(user) &&
            (feeds_partial(search->activity, user, value) ||
             may_be_needed(search, seen, user, depth - 1)))
            return true;
    }
    return false;
}

static bool is_candidate(const Search *search, Value load) {
    if (!LLVMIsALoadInst(load) || !is_plain_access(load) || !is_float(LLVMTypeOf(load)) ||
        LLVMGetAlignment(load) < allocated_bytes(module_of(load), LLVMTypeOf(load)) ||
        !may_be_needed(search, &(Set){0}, load, DEEPEST_USE))
        return false;
    Clobber clobber = clobber_of_load(search->overwrites, load);
    return clobber.is_lost || clobber.stores.count;
}

/* Whether it is short, and only stores, fills and copies write in it. */
static bool is_plain_nest(const Search *search, const Loop *nest) {
    if (nest->last_step - nest->first_step > LONGEST_NEST ||
        is_kept_small(LLVMGetBasicBlockTerminator(nest->latch->block)))
        return false;
    for (unsigned step = nest->first_step; step <= nest->last_step; step++) {
        Value instruction = search->routine->instructions.at[step];
        bool is_access = is_load_or_store(instruction);
        if (is_access ? !is_plain_access(instruction)
                      : bridge_has_effects(instruction) && !scalar_rule_for(instruction) &&
                            !LLVMIsAMemIntrinsic(instruction))
            return false;
    }
    return true;
}

/* Null if no loop moves it. */
static Scev longest_stride(const Search *search, const Footprint *footprint) {
    Scev longest = NULL;
    vec_each_reversed (repetition, &footprint->repetitions)
        if (!stands_still(*repetition) &&
            (!longest || scev_is_about(search->flow, longest, repetition->stride, 0, 0.99)))
            longest = repetition->stride;
    return longest;
}

/* The next loop that strides no more than that far, or null. */
static const Repetition *take_repetition(const Search *search, const Footprint *footprint,
                                         Set *taken, Scev covered, double times) {
    vec_each (repetition, &footprint->repetitions)
        if (scev_is_about(search->flow, repetition->stride, covered, 0, times) &&
            set_add(search->activity->arena, taken, repetition))
            return repetition;
    return NULL;
}

/* Whether its loops, in some order, each leave no more than a halo out. The loads of an unrolled loop fill each
 * other's gaps. */
static bool is_dense(const Search *search, const Tile *tile) {
    FunctionAnalyses *flow = search->flow;
    const Footprint *footprint = &tile->loads.at[0].footprint;
    Scev covered = footprint->bytes, zero = scev_of_number(flow, 0);
    Set taken = {0};
    double spare = tile->loads.count;
    for (unsigned i = 0; i < footprint->repetitions.count; i++) {
        const Repetition *next = take_repetition(search, footprint, &taken, covered, 1.25);
        if (!next) {
            next = take_repetition(search, footprint, &taken, covered, 1.25 * spare);
            spare = 1;
        }
        if (!next)
            return false;
        Scev stride = scev_greatest(flow, next->stride, scev_minus(flow, zero, next->stride));
        covered = scev_plus(flow, scev_times(flow, stride, next->count),
                            scev_greatest(flow, scev_minus(flow, covered, stride), zero));
    }
    return true;
}

bool reads_again(const Footprint *footprint, const Repetition *repetition) {
    vec_each (outer, &footprint->repetitions)
        if (outer > repetition && outer->stride == repetition->stride)
            return true;
    return stands_still(*repetition);
}

static bool joins(const Search *search, const Visit *first, const Visit *other) {
    const Footprint *a = &first->footprint, *b = &other->footprint;
    Scev distance = scev_minus(search->flow, b->start, a->start);
    return LLVMTypeOf(first->access) == LLVMTypeOf(other->access) && repeat_alike(a, b) &&
           conditions_imply(&a->conditions, &b->conditions) &&
           conditions_imply(&b->conditions, &a->conditions) &&
           scev_is_about(search->flow, distance, longest_stride(search, a), 0, WIDEST_HALO);
}

static void add_visit(const Search *search, Tiles *tiles, const Loop *nest, Visit visit) {
    Arena *arena = search->activity->arena;
    vec_each (tile, tiles)
        if (joins(search, &tile->loads.at[0], &visit)) {
            vec_push(arena, &tile->loads, visit);
            return;
        }
    vec_push(arena, tiles, (Tile){.nest = nest});
    vec_push(arena, &vec_last(tiles).loads, visit);
}

/* By a loop, or by a neighbour, which is a whole step of the innermost loop or more away. */
static bool is_read_again(const Search *search, const Tile *tile) {
    const Footprint *first = &tile->loads.at[0].footprint;
    vec_each (repetition, &first->repetitions)
        if (reads_again(first, repetition))
            return true;
    vec_each (load, &tile->loads)
        if (!scev_is_about(search->flow,
                           scev_minus(search->flow, load->footprint.start, first->start),
                           first->repetitions.at[0].stride, 0, 0.99))
            return true;
    return false;
}

static bool may_hit(const Search *search, Value store, const Tile *tile) {
    const TypeFacts *types = search->activity->types;
    vec_each (load, &tile->loads)
        if (cells_may_meet(&access_of(types, store)->written,
                           &access_of(types, load->access)->read) &&
            may_meet(search->flow, tile->nest->header->block, touch_of(store),
                     touch_of(load->access)))
            return true;
    return false;
}

static bool find_visit(const Search *search, const Loop *nest, Value access, Visit *visit) {
    visit->access = access;
    Survey survey = {search->program, search->flow, nest->parent, nest};
    return find_footprint_in_nest(&survey, access, &visit->footprint);
}

static bool seems_to_start_in(FunctionAnalyses *flow, const Footprint *inner,
                              const Footprint *outer) {
    Scev distance = scev_minus(flow, inner->start, outer->start);
    vec_each (repetition, &outer->repetitions)
        if (!stands_still(*repetition) &&
            scev_seems_negative(flow, distance) == scev_seems_negative(flow, repetition->stride) &&
            scev_is_about(flow, distance, scev_times(flow, repetition->stride, repetition->count),
                          0, 0.99))
            return true;
    return false;
}

/* A store beside or among the loads, or one that fills the same workspace in each round, as a sum does not. */
static bool seems_meant_for(const Search *search, const Visit *store, const Tile *tile) {
    const Footprint *written = &store->footprint, *read = &tile->loads.at[0].footprint;
    Scev distance = scev_minus(search->flow, written->start, read->start);
    return (stands_still(vec_last(&written->repetitions)) &&
            !updated_by(store->access, REDUCTION_ORDERED_SUM)) ||
           scev_is_about(search->flow, distance, longest_stride(search, written), 0, WIDEST_HALO) ||
           seems_to_start_in(search->flow, read, written) ||
           seems_to_start_in(search->flow, written, read);
}

/* False if a check before the nest could not clear them. */
static bool find_may_alias_stores(const Search *search, Tile *tile) {
    for (unsigned step = tile->nest->first_step; step <= tile->nest->last_step; step++) {
        Value store = search->routine->instructions.at[step];
        if (!(LLVMIsAStoreInst(store) || LLVMIsAMemIntrinsic(store)) ||
            !may_hit(search, store, tile))
            continue;
        Visit visit;
        if (!LLVMIsAStoreInst(store) || tile->may_alias_stores.count == MOST_ALIASING_STORES ||
            !find_visit(search, tile->nest, store, &visit) || seems_meant_for(search, &visit, tile))
            return false;
        vec_push(search->activity->arena, &tile->may_alias_stores, visit);
    }
    return true;
}

static Tiles tiles_of_nest(const Search *search, const Loop *nest, const Set *taken) {
    Tiles tiles = {0};
    for (unsigned step = nest->first_step; step <= nest->last_step; step++) {
        Value load = search->routine->instructions.at[step];
        Visit visit;
        if (!set_has(taken, load) && is_candidate(search, load) &&
            find_visit(search, nest, load, &visit) && longest_stride(search, &visit.footprint))
            add_visit(search, &tiles, nest, visit);
    }
    return tiles;
}

Tiles find_tiles(const Activity *activity, const Overwrites *overwrites, FunctionAnalyses *flow,
                 const Routine *routine) {
    Search search = {activity, overwrites, activity->program, routine, flow};
    Tiles found = {0};
    Set taken = {0};
    vec_each (nest, &routine->loops) {
        if (!is_plain_nest(&search, *nest))
            continue;
        Tiles tiles = tiles_of_nest(&search, *nest, &taken);
        vec_each (tile, &tiles) {
            if (!is_read_again(&search, tile) || !is_dense(&search, tile) ||
                !find_may_alias_stores(&search, tile))
                continue;
            vec_push(activity->arena, &found, *tile);
            vec_each (load, &tile->loads)
                set_add(activity->arena, &taken, load->access);
        }
    }
    return found;
}
