/* How far out a core is worth moving. Each further loop must be counted, run the core in each iteration, and
 * move its operands in even steps. The runtime then reads the factors in memory at other times, and adds to the
 * sums in memory at other times. That is right if nothing else in the nest writes the first or touches the second,
 * which the proviso checks. The nest grows until it holds a matrix product that is long in every dimension. */
#include "plugin/tune/nests.h"

#include "plugin/tune/scalar_loops.h"

#include <stddef.h>

enum {
    ASSUMED_COUNT = 64,
    SHORTEST_SIDE = 4,
    AMPLE_SIDE = 32,
    LEAST_WORK = 1000,
    LONGEST_NEST = 4000
};

typedef struct {
    Arena *arena;
    FunctionAnalyses *flow;
    Nest *nest;
    const CountedLoop *top, *core;
    Module module;
} Planner;

static int64_t lane_stride(const Planner *planner, Type type) {
    return is_vector(type) ? stored_bytes(planner->module, scalar_type(type)) : 0;
}

static Operand resting(const Planner *planner, Value value, Type type) {
    Operand operand = {.value = value};
    for (unsigned i = 0; i < MOST_LOOPS; i++)
        operand.strides[i] = scev_of_number(planner->flow, i ? 0 : lane_stride(planner, type));
    return operand;
}

/* The offsets follow once the cells are counted. */
static Operand in_cell(const Planner *planner, Value input, Type type) {
    Values *inputs = &planner->nest->inputs;
    Operand operand = resting(planner, input, type);
    while (operand.cell < inputs->count && (!input || inputs->at[operand.cell] != input))
        operand.cell++;
    if (operand.cell++ == inputs->count)
        vec_push(planner->arena, inputs, input);
    return operand;
}

static bool find_in_memory(const Planner *planner, Value access, Operand *found) {
    FunctionAnalyses *flow = planner->flow;
    if (!is_load_or_store(access) || !is_plain_access(access))
        return false;
    *found =
        resting(planner, access, LLVMTypeOf(LLVMIsALoadInst(access) ? access : operand(access, 0)));
    found->is_in_memory = true;
    found->start = scev_of(flow, accessed_pointer(access));
    for (unsigned i = 0; i < planner->nest->loops.count; i++) {
        AddRec moving = scev_add_rec(flow, found->start, planner->nest->loops.at[i].header);
        if (!scev_can_be_built(flow, moving.step, planner->top->header))
            return false;
        found->start = moving.start;
        found->strides[i + 1] = moving.step;
    }
    return scev_can_be_built(flow, found->start, planner->top->header);
}

/* What the runtime can read before the nest has come to it. */
static bool find_early(const Planner *planner, Value value, Operand *found) {
    *found = resting(planner, value, LLVMTypeOf(value));
    return !is_defined_in(planner->flow, planner->top, value) ||
           find_in_memory(planner, value, found);
}

/* As above, or `bias ? bias[i] : 0`. */
static bool find_start(const Planner *planner, Value value, Operand *found) {
    FunctionAnalyses *flow = planner->flow;
    if (find_early(planner, value, found))
        return true;
    if (!LLVMIsAPHINode(value) || LLVMCountIncoming(value) != 2)
        return false;
    unsigned loaded = is_defined_in(flow, planner->top, operand(value, 1));
    Block way = LLVMGetIncomingBlock(value, loaded), fork = LLVMGetIncomingBlock(value, !loaded);
    Value branch = LLVMIsABranchInst(LLVMGetBasicBlockTerminator(fork));
    Blocks before = predecessors_of(planner->arena, way);
    if (!branch || before.count != 1 || before.at[0] != fork ||
        LLVMGetNumSuccessors(LLVMGetBasicBlockTerminator(way)) != 1 ||
        is_defined_in(flow, planner->top, LLVMGetCondition(branch)) ||
        is_defined_in(flow, planner->top, operand(value, !loaded)) ||
        !find_in_memory(planner, operand(value, loaded), found))
        return false;
    found->condition = (Condition){LLVMGetCondition(branch), LLVMGetSuccessor(branch, 0) == way};
    found->otherwise = operand(value, !loaded);
    return true;
}

/* A factor of a sum in memory. If the core does not move it, the outer loops supply it. */
static bool find_late(const Planner *planner, Value value, Operand *found) {
    FunctionAnalyses *flow = planner->flow;
    if (!is_defined_in(flow, planner->top, value))
        return find_early(planner, value, found);
    if (is_defined_in(flow, planner->core, value) &&
        !scev_can_be_built(flow, scev_of(flow, operand(value, 0)), planner->core->header))
        return find_in_memory(planner, value, found);
    *found = in_cell(planner, value, LLVMTypeOf(value));
    return true;
}

static bool move_alike(const Operands *a, const Operands *b) {
    for (unsigned i = 0; i < OPERANDS; i++) {
        const Operand *x = &a->of[i], *y = &b->of[i];
        if (!x->cell != !y->cell || x->condition.test != y->condition.test ||
            x->condition.holds != y->condition.holds ||
            memcmp((const void *)x->strides, (const void *)y->strides, sizeof x->strides) != 0)
            return false;
    }
    return true;
}

/* It joins a group like `kind`, which has no terms. */
static const Group *add_term(const Planner *planner, Group kind, Operands term) {
    Nest *nest = planner->nest;
    Operands swapped = {{term.of[RIGHT], term.of[LEFT], term.of[SUM]}};
    vec_each (group, &nest->groups) {
        if (group->flags != kind.flags || group->scale != kind.scale ||
            group->is_negated != kind.is_negated)
            continue;
        for (unsigned swaps = 0; swaps <= !(kind.flags & (IS_COPY | SCALES_LEFT)); swaps++)
            if (move_alike(&group->terms.at[0], swaps ? &swapped : &term)) {
                vec_push(planner->arena, &group->terms, swaps ? swapped : term);
                return group;
            }
    }
    vec_push(planner->arena, &kind.terms, term);
    vec_push(planner->arena, &nest->groups, kind);
    return &vec_last(&nest->groups);
}

/* A free sum starts from zero, and the outer loops add its start. */
static bool add_start(const Planner *planner, const Accumulation *sum, unsigned *cell) {
    Type type = planner->nest->core.type;
    Operands copy = {{[RIGHT] = resting(planner, NULL, scalar_type(type)),
                      [SUM] = in_cell(planner, NULL, type)}};
    *cell = copy.of[SUM].cell;
    return find_start(planner, sum->is_ordered ? sum->start : LLVMConstNull(type),
                      &copy.of[LEFT]) &&
           add_term(planner, (Group){.flags = IS_COPY}, copy);
}

static bool add_summands(const Planner *planner, const Accumulation *sum, unsigned cell) {
    Operands term = {{[SUM] = resting(planner, NULL, planner->nest->core.type)}};
    term.of[SUM].cell = cell;
    if (!cell && !find_in_memory(planner, sum->store, &term.of[SUM]))
        return false;
    ptrdiff_t first_group = -1;
    vec_each (summand, &sum->summands) {
        for (unsigned i = LEFT; i <= RIGHT; i++)
            if (!(cell ? find_early : find_late)(planner, summand->factors[i], &term.of[i]))
                return false;
        if (summand->scale && is_defined_in(planner->flow, planner->top, summand->scale))
            return false;
        int64_t flags = (sum->is_ordered ? IS_ORDERED : 0) |
                        (summand->is_guarded ? IS_GUARDED : 0) |
                        (sum->is_ordered && summand->scale ? SCALES_LEFT : 0);
        const Group *group =
            add_term(planner, (Group){flags, summand->scale, summand->is_negated, {0}}, term);
        ptrdiff_t index = group - planner->nest->groups.at;
        first_group = first_group < 0 ? index : first_group;
        if (sum->is_ordered && index != first_group)
            return false;
    }
    return true;
}

/* The cells of one value lie side by side along the first outer loop. */
static void lay_out_cells(const Planner *planner) {
    FunctionAnalyses *flow = planner->flow;
    Nest *nest = planner->nest;
    unsigned first = nest->core.loops.count + 1, last = nest->loops.count;
    nest->cell_bytes = stored_bytes(planner->module, nest->core.type);
    Scev bytes = scev_of_number(flow, nest->cell_bytes);
    nest->cell_stride = first <= last ? scev_times(flow, bytes, nest->counts[first]) : bytes;
    nest->row_bytes = scev_times(flow, nest->cell_stride, scev_of_number(flow, nest->inputs.count));
    vec_each (group, &nest->groups)
        vec_each (term, &group->terms)
            for (Operand *each = term->of; each < term->of + OPERANDS; each++) {
                if (!each->cell)
                    continue;
                group->flags |= CELL_OPERAND << (each - term->of);
                each->start =
                    scev_times(flow, nest->cell_stride, scev_of_number(flow, each->cell - 1));
                for (unsigned i = first; i <= last; i++)
                    each->strides[i] = i == first       ? bytes
                                       : i == first + 1 ? nest->row_bytes
                                                        : scev_times(flow, each->strides[i - 1],
                                                                     nest->counts[i - 1]);
            }
}

/* Dependences. */

/* The group that adds to memory by that load or store, or null. */
static const Group *group_adding(const Nest *nest, Value access) {
    vec_each (sum, &nest->core.sums)
        if (!sum->start && (sum->load == access || sum->store == access))
            vec_each (group, &nest->groups)
                vec_each (term, &group->terms)
                    if (term->of[SUM].value == sum->store)
                        return group;
    return NULL;
}

/* Free sums may meet each other, and the runtime checks an ordered group in itself. */
static bool is_deferred_safely(Nest *nest, const Touches *all, Value store) {
    const Group *own = group_adding(nest, store);
    vec_each (touch, all) {
        const Group *other = group_adding(nest, touch->instruction);
        bool commutes = other && (other == own || !((own->flags | other->flags) & IS_ORDERED));
        if (!commutes && !assume_apart(&nest->proviso, touch_of(store), *touch))
            return false;
    }
    return true;
}

static bool is_written_back(const Planner *planner, Value load, Value store) {
    FunctionAnalyses *flow = planner->flow;
    return LLVMIsAStoreInst(store) && accessed_bytes(store) == accessed_bytes(load) &&
           scev_of(flow, operand(load, 0)) == scev_of(flow, operand(store, 1)) &&
           block_of(load) != block_of(store) &&
           bridge_dominates(flow, block_of(load), block_of(store));
}

static bool is_read_safely(const Planner *planner, const Touches *all, Group *group,
                           const Operand *read) {
    bool is_hoisted =
        read->cell && read->value && is_defined_in(planner->flow, planner->core, read->value);
    vec_each (touch, all) {
        if (!touch->is_written ||
            !(read->is_in_memory ||
              (is_hoisted && is_defined_in(planner->flow, planner->core, touch->instruction))))
            continue;
        if (group->flags & IS_COPY && is_written_back(planner, read->value, touch->instruction))
            group->flags |= IS_IN_PLACE;
        else if (!assume_apart(&planner->nest->proviso, touch_of(read->value), *touch))
            return false;
    }
    return true;
}

static bool find_proviso(const Planner *planner) {
    Nest *nest = planner->nest;
    Touches all = {0};
    unsigned length = 0;
    each_instruction_of_loop (instruction, planner->top)
        if (++length > LONGEST_NEST || !add_touches(planner->arena, instruction, &all))
            return false;
    nest->proviso =
        (Proviso){.arena = planner->arena, .flow = planner->flow, .header = planner->top->header};
    vec_each (sum, &nest->core.sums) {
        if (!sum->start && !is_deferred_safely(nest, &all, sum->store))
            return false;
        vec_each (other, &nest->core.sums)
            if (sum != other && sum->start && sum->store && other->store &&
                !assume_apart(&nest->proviso, touch_of(sum->store), touch_of(other->store)))
                return false;
    }
    vec_each (group, &nest->groups)
        vec_each (term, &group->terms)
            if (!is_read_safely(planner, &all, group, &term->of[LEFT]) ||
                !is_read_safely(planner, &all, group, &term->of[RIGHT]))
                return false;
    return true;
}

static bool describe(Arena *arena, FunctionAnalyses *flow, Nest *nest) {
    const Core *core = &nest->core;
    Planner planner = {arena,
                       flow,
                       nest,
                       &vec_last(&nest->loops),
                       &vec_last(&core->loops),
                       module_of(LLVMGetFirstInstruction(core->loops.at[0].header))};
    nest->counts[0] = scev_of_number(flow, is_vector(core->type) ? member_count(core->type) : 1);
    for (unsigned i = 0; i < nest->loops.count; i++) {
        Scev count = nest->counts[i + 1] = nest->loops.at[i].iterations;
        if (!scev_can_be_built(flow, count, planner.top->header))
            return false;
    }
    vec_each (guard, &nest->guards)
        if (is_defined_in(flow, planner.top, guard->test))
            return false;
    nest->cell_of_sum = arena_array(arena, unsigned, core->sums.count);
    for (unsigned i = 0; i < core->sums.count; i++)
        if (core->sums.at[i].start &&
            !add_start(&planner, &core->sums.at[i], &nest->cell_of_sum[i]))
            return false;
    for (unsigned i = 0; i < core->sums.count; i++)
        if (!add_summands(&planner, &core->sums.at[i], nest->cell_of_sum[i]))
            return false;
    lay_out_cells(&planner);
    return find_proviso(&planner);
}

/* Profit. */

static bool is_zero(Scev term) {
    int64_t number = 0;
    return scev_is_number(term, &number) && !number;
}

static bool is_within(Scev stride, int64_t bytes) {
    int64_t number = 0;
    return scev_is_number(stride, &number) && (!number || number == bytes || number == -bytes);
}

/* Whether the inner loop strides through memory, and the outer one would not. A sum that keeps its order must be
 * alone in its cell, and then only the inner loop adds to it. */
static bool gains_by_interchange(const Nest *nest) {
    bool strides = false;
    int64_t count = ASSUMED_COUNT;
    if (nest->loops.count != 2 || is_vector(nest->core.type) ||
        (scev_is_number(nest->counts[2], &count) && count < FEWEST_VECTOR_ITERATIONS))
        return false;
    vec_each (sum, &nest->core.sums)
        if (sum->is_ordered &&
            (!sum->start || sum->summands.count > 1 || nest->core.loops.count > 1))
            return false;
    vec_each (group, &nest->groups)
        for (const Operand *each = group->terms.at[0].of; each < group->terms.at[0].of + OPERANDS;
             each++) {
            if (group->flags & IS_IN_PLACE ||
                (group->flags & IS_COPY && nest->core.loops.count > 1) ||
                !is_within(each->strides[2], nest->cell_bytes))
                return false;
            strides |= !is_within(each->strides[1], nest->cell_bytes);
        }
    return strides;
}

/* The shortest side of its best matrix product. */
static int64_t merit_of(const Nest *nest) {
    int64_t merit = 0;
    vec_each (group, &nest->groups) {
        const Operand *operands = group->terms.at[0].of;
        double sides[OPERANDS] = {1, 1, 1}, work = group->terms.count, shortest = AMPLE_SIDE;
        for (unsigned i = 0; i <= nest->loops.count; i++) {
            int64_t count = ASSUMED_COUNT;
            scev_is_number(nest->counts[i], &count);
            unsigned still =
                is_zero(operands[SUM].strides[i]) ? SUM : !is_zero(operands[LEFT].strides[i]);
            sides[still] *= is_zero(operands[still].strides[i]) ? (double)count : 1;
            work *= (double)count;
        }
        for (unsigned i = 0; i < OPERANDS; i++)
            shortest = sides[i] < shortest ? sides[i] : shortest;
        if (!(group->flags & IS_COPY) && work >= LEAST_WORK && (int64_t)shortest > merit)
            merit = (int64_t)shortest;
    }
    return merit;
}

Nest *choose_nest(Arena *arena, FunctionAnalyses *flow, Block innermost) {
    Nest bare = {0}, *best = NULL;
    if (!find_core(arena, flow, innermost, &bare.core))
        return NULL;
    vec_each (loop, &bare.core.loops)
        vec_push(arena, &bare.loops, *loop);
    bare.guards = bare.core.guards;
    for (int64_t most = SHORTEST_SIDE - 1;;) {
        Nest *nest = arena_new(arena, Nest);
        *nest = bare;
        if (!describe(arena, flow, nest))
            return best;
        if (merit_of(nest) > most) {
            most = merit_of(nest);
            best = nest;
        } else if (!best && gains_by_interchange(nest)) {
            nest->is_interchanged = true;
            best = nest;
        }
        CountedLoop inner = vec_last(&bare.loops), outer;
        if (most == AMPLE_SIDE || bare.loops.count + 1 == MOST_LOOPS ||
            !find_counted_loop(arena, flow, bridge_outer_header(flow, inner.header), &outer) ||
            !add_guards(arena, flow, &outer, inner.preheader, &bare.guards))
            return best;
        vec_push(arena, &bare.loops, outer);
    }
}
