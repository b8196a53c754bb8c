/* The planner: for each forward value that the reverse sweep needs, store it or compute it again?
 *
 * A value is two vertices of a network, joined by the cost of storing it. The source feeds the first
 * with the cost of computing it, and so do its operands, without limit. Needed values drain into the
 * sink. A minimum cut is then the cheapest plan, with each cost weighted by how often it is paid.
 *
 * A store that overwrites what a load read is one more operand of that load. Its "computation" is to
 * save the old value and put it back, which wins wherever memory is read more often than written.
 * A load with a snapshot has that as its operand instead.
 * Outside loops, and in eager ones, a combined function stores a value by keeping it. */
#include "plugin/reverse/sweep.h"

#include "plugin/reverse/mincut.h"
#include "rules/scalar.h"

/* Each block computes for itself what it needs, so long chains would be computed many times. */
enum { LONGEST_CHAIN = 48 };

typedef struct Item Item;

struct Item {
    Value value;
    unsigned vertex; /* computed; the next one is: at hand */
    VEC(Item *) operands;
    bool is_expanded, can_compute, is_needed;
    unsigned chain;
    unsigned needed_until; /* the latest step at whose reverse block it is used directly */
    unsigned used_until;   /* the same, through what is computed from it */
};

typedef struct {
    Sweep *sweep;
    Map item_of;
    VEC(Item *) items;
    VEC(Item *) order; /* operands first */
    Set not_restorable;
    bool takes_snapshots;
} Planner;

/* The reverse of an eager iteration runs where that ends, so it sees all that dominates the latch. */
static bool is_at_hand(const Sweep *sweep, const Loop *place, Value instruction) {
    const Loop *eager = eager_loop_around(sweep, place);
    const BlockInfo *info = info_of(sweep->program, block_of(instruction));
    return eager && (!loop_contains(eager, info->loop) ||
                     (info->loop == eager && dominates(info, eager->latch)));
}

bool keeps_values(const Sweep *sweep, const Loop *loop) {
    return loop ? is_eager(sweep, loop) : sweep->body->is_combined;
}

bool is_unavailable(const Sweep *sweep, const Loop *place, Value value) {
    const Body *body = sweep->body;
    if (LLVMIsAArgument(value))
        return !body->is_combined && function_of(value) != body->reverse;
    return LLVMIsAInstruction(value) && info_of(sweep->program, block_of(value)) &&
           !(body->is_combined && (is_static_alloca(value) || value == body->record)) &&
           !is_at_hand(sweep, place, value);
}

static Item *item_for(Planner *planner, const Loop *place, Value value) {
    bool takes_work = LLVMIsAStoreInst(value) || snapshot_at(planner->sweep, value);
    if (!is_unavailable(planner->sweep, takes_work ? NULL : place, value) ||
        is_index(planner->sweep, value))
        return NULL;
    Item *item = map_get(&planner->item_of, value);
    if (!item) {
        item = arena_new(planner->sweep->arena, Item);
        *item = (Item){.value = value, .vertex = FIRST_VERTEX + 2 * planner->items.count};
        map_set(planner->sweep->arena, &planner->item_of, value, item);
        vec_push(planner->sweep->arena, &planner->items, item);
    }
    return item;
}

static void add_operand(Planner *planner, Item *item, Value value) {
    Item *operand = item_for(planner, loop_of(planner->sweep->program, item->value), value);
    if (operand)
        vec_push(planner->sweep->arena, &item->operands, operand);
}

static void add_operands_of(Planner *planner, Item *item, Value instruction) {
    for (unsigned i = 0; i < operand_count(instruction); i++)
        add_operand(planner, item, operand(instruction, i));
}

static bool can_reload(Planner *planner, Item *item) {
    const Sweep *sweep = planner->sweep;
    const Derivation *derivation = sweep->derivation;
    Value primal = map_get(&derivation->primal_load_of, item->value),
          load = primal ? primal : item->value;
    if (!is_in_program(sweep->program, load) || set_has(&planner->not_restorable, load))
        return false;
    Clobber clobber = clobber_of_load(sweep->overwrites, load);
    /* Nothing puts old pointers back into a shadow, and the caller may reset it between halves. */
    if (clobber.is_lost ||
        (primal && (clobber.stores.count || sweep->overwrites->pause != PAUSE_NONE)))
        return false;
    vec_each (store, &clobber.stores)
        if (!map_get(&sweep->marker_of, *store))
            return false;
    vec_each (store, &clobber.stores)
        add_operand(planner, item, *store);
    return true;
}

static bool is_repeatable(const Sweep *sweep, Value instruction) {
    if (LLVMIsAPHINode(instruction) || LLVMIsAFreezeInst(instruction) ||
        LLVMIsAExtractValueInst(instruction) ||
        has_trait(sweep->program, instruction, TRAIT_THREAD_LOCAL) ||
        hangs_on_rounding(instruction) || is_collective(instruction))
        return false;
    if (callee_of(instruction) && !is_in_program(sweep->program, instruction) &&
        !scalar_rule_for(instruction))
        return false;
    switch (operation_of(sweep->program, instruction)) {
    case OPERATION_NONE:
    case OPERATION_ARITHMETIC:
    case OPERATION_MOVE:
    case OPERATION_ADDRESS:
    case OPERATION_BITS:
        return true;
    default:
        return false;
    }
}

static bool find_operands(Planner *planner, Item *item) {
    const Sweep *sweep = planner->sweep;
    Value value = item->value;
    if (!LLVMIsAInstruction(value) || sweep->derivation->session->options.store_all)
        return false;
    Value moved = planner->takes_snapshots ? map_get(&sweep->address_in_snapshot, value) : NULL;
    if (induction_step(sweep, value)) {
        add_operand(planner, item, induction_start(sweep, value));
        add_operand(planner, item, induction_step(sweep, value));
    } else if (moved) {
        /* The address itself is no item: to store it would pass for having the snapshot. */
        add_operands_of(planner, item, moved);
    } else if (LLVMIsAStoreInst(value) || (LLVMIsALoadInst(value) && can_reload(planner, item))) {
        add_operand(planner, item, accessed_pointer(value));
    } else if (is_repeatable(sweep, value)) {
        add_operands_of(planner, item, value);
    } else {
        return false;
    }
    return true;
}

static void finish_item(Planner *planner, Item *item) {
    vec_each (operand, &item->operands)
        if ((*operand)->chain >= item->chain)
            item->chain = (*operand)->chain + 1;
    if (item->chain > LONGEST_CHAIN && !LLVMIsAStoreInst(item->value)) {
        item->can_compute = false;
        item->operands.count = item->chain = 0;
    }
    vec_push(planner->sweep->arena, &planner->order, item);
}

/* Depth first without recursion, as a function may be one chain of many thousand operations. */
static void expand(Planner *planner, Item *start) {
    typedef struct {
        Item *item;
        bool is_finished;
    } Visit;
    VEC(Visit) stack = {0};
    vec_push(planner->sweep->arena, &stack, (Visit){start, false});
    while (stack.count) {
        Visit visit = vec_pop(&stack);
        Item *item = visit.item;
        if (visit.is_finished)
            finish_item(planner, item);
        if (item->is_expanded)
            continue;
        item->is_expanded = true;
        item->can_compute = find_operands(planner, item);
        vec_push(planner->sweep->arena, &stack, (Visit){item, true});
        vec_each (operand, &item->operands)
            vec_push(planner->sweep->arena, &stack, (Visit){*operand, false});
    }
}

/* A use in a loop is at its end, for a value from outside: earlier iterations have run in between. */
static unsigned step_seen_from(const Sweep *sweep, Value value, const Loop *loop, unsigned step) {
    const Loop *own = loop_of(sweep->program, value);
    for (; loop && !loop_contains(loop, own); loop = loop->parent)
        step = loop->last_step;
    return step;
}

static void find_needs(Planner *planner, const ReverseBlock *reverse) {
    const Sweep *sweep = planner->sweep;
    unsigned step = reverse->step;
    each_instruction_in (user, reverse->block) {
        Value passed = map_get(&sweep->store_of, user);
        if (passed)
            step = step_of(sweep->program, passed) - 1;
        for (unsigned i = 0; i < operand_count(user); i++) {
            Item *item = item_for(planner, reverse->loop, operand(user, i));
            if (!item)
                continue;
            item->is_needed = true;
            item->needed_until = later_of(item->needed_until,
                                          step_seen_from(sweep, item->value, reverse->loop, step));
            expand(planner, item);
        }
    }
}

static bool *cut(const Planner *planner) {
    const Sweep *sweep = planner->sweep;
    Network network = network_create(sweep->arena, FIRST_VERTEX + 2 * planner->items.count);
    vec_each (entry, &planner->items) {
        const Item *item = *entry;
        Value value = item->value;
        network_connect(&network, SOURCE, item->vertex,
                        item->can_compute ? compute_cost(sweep, value) : UNCUTTABLE);
        network_connect(&network, item->vertex, item->vertex + 1,
                        LLVMIsAStoreInst(value) ? UNCUTTABLE
                                                : store_cost(sweep, value, LLVMTypeOf(value)));
        vec_each (operand, &item->operands)
            network_connect(&network, (*operand)->vertex + 1, item->vertex, UNCUTTABLE);
        if (item->is_needed)
            network_connect(&network, item->vertex + 1, SINK, UNCUTTABLE);
    }
    return network_cut(&network);
}

/* A load can be run again only after the stores that follow it have been undone. Returns whether
 * the plan holds; if not, the loads at fault are ruled out for the next one. */
static bool reloads_in_time(Planner *planner, const bool *is_chosen) {
    const Sweep *sweep = planner->sweep;
    bool holds = true;
    vec_each_reversed (entry, &planner->order) {
        Item *item = *entry;
        if (!is_chosen[item->vertex])
            continue;
        unsigned until = LLVMIsAStoreInst(item->value)
                             ? step_of(sweep->program, item->value)
                             : later_of(item->used_until, item->needed_until);
        vec_each (next, &item->operands) {
            Item *operand = *next;
            if (!LLVMIsAStoreInst(operand->value)) {
                operand->used_until =
                    later_of(operand->used_until,
                             step_seen_from(sweep, operand->value,
                                            loop_of(sweep->program, item->value), until));
                continue;
            }
            unsigned step = step_of(sweep->program, operand->value);
            unsigned own = step_of(sweep->program, item->value);
            /* Beyond a barrier, another thread may not have undone its store yet. */
            if ((own < step && step <= until) || has_barrier_between(sweep->routine, own, until)) {
                set_add(sweep->arena, &planner->not_restorable, item->value);
                holds = false;
            }
        }
    }
    return holds;
}

static void retain(Sweep *sweep, const Cells *cells) {
    vec_each (cell, cells)
        set_add(sweep->arena, &sweep->derivation->retained, (*cell)->object);
}

static void adopt(const Planner *planner, const bool *is_chosen) {
    Sweep *sweep = planner->sweep;
    vec_each (entry, &planner->order) {
        Value value = (*entry)->value;
        const Access *access = access_of(sweep->derivation->types, value);
        if (!is_chosen[(*entry)->vertex + 1])
            continue;
        if (!is_chosen[(*entry)->vertex]) {
            vec_push(sweep->arena, &sweep->stored, value);
            continue;
        }
        if (!map_get(&sweep->snapshot_of, value))
            retain(sweep, &access->read);
        retain(sweep, &access->written);
        vec_push(sweep->arena, LLVMIsAStoreInst(value) ? &sweep->undone : &sweep->recomputed,
                 value);
    }
}

typedef struct {
    Planner planner;
    const bool *is_chosen;
} Plan;

static Plan make_plan(Sweep *sweep, bool takes_snapshots) {
    Set not_restorable = {0};
    for (;;) {
        Planner planner = {
            .sweep = sweep, .takes_snapshots = takes_snapshots, .not_restorable = not_restorable};
        vec_each (reverse, &sweep->blocks)
            find_needs(&planner, *reverse);
        const bool *is_chosen = cut(&planner);
        if (reloads_in_time(&planner, is_chosen))
            return (Plan){planner, is_chosen};
        not_restorable = planner.not_restorable;
    }
}

static double cost_of(const Plan *plan) {
    const Sweep *sweep = plan->planner.sweep;
    double cost = 0;
    vec_each (item, &plan->planner.items) {
        Value value = (*item)->value;
        if (plan->is_chosen[(*item)->vertex])
            cost += (double)compute_cost(sweep, value);
        else if (plan->is_chosen[(*item)->vertex + 1])
            cost += (double)store_cost(sweep, value, LLVMTypeOf(value));
    }
    return cost;
}

/* A load has one way to be repeated in a network, so undoing and snapshots each get their own. */
void plan_sweep(Sweep *sweep) {
    /* The tape and what is computed again will about double it. */
    sweep->is_huge = 2 * instruction_count(sweep->routine->function) > HUGE_FUNCTION ||
                     sweep->derivation->session->options.outline_all;
    Plan plan = make_plan(sweep, false);
    Plan other = sweep->snapshot_of.count ? make_plan(sweep, true) : plan;
    if (sweep->snapshot_of.count && cost_of(&other) < cost_of(&plan))
        plan = other;
    else
        sweep->snapshot_of = sweep->address_in_snapshot = (Map){0};
    adopt(&plan.planner, plan.is_chosen);
}
