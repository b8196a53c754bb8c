/* A value is *free* if it can be computed for later iterations before the earlier ones have run. Counters are,
 * and loads from where no earlier iteration stores, and all that is computed from those without effects. A value
 * under a branch may then be computed in vain, which is harmless while traps are masked. The slice is the free
 * arithmetic that the rest of the loop uses, with all that it needs. */
#include "plugin/tune/slices.h"

#include "access/reductions.h"
#include "plugin/tune/scalar_loops.h"
#include "rules/scalar.h"

enum { LONGEST_LOOP = 1000, DEEPEST_TWIN = 8 };

/* In operations, of which a processor starts about four in a cycle. */
static const double operation_cost = 1.5, division_cost = 14, gather_cost = 0.8, result_cost = 1.2,
                    least_gain = 10, least_ratio = 1.1;

typedef struct {
    Arena *arena;
    FunctionAnalyses *flow;
    Slice *slice;
    Touches touches;
    Set is_free; /* and the blocks whose masks are */
    Set is_needed;
    Set is_addition; /* of an addend */
    Set is_updated; /* loads that are only added to and stored back, which costs less where they are */
    double scalar_cost, vector_cost;
    bool has_dependence;
} Search;

static bool is_free(const Search *search, Value value) {
    return set_has(&search->is_free, value) ||
           !is_defined_in(search->flow, &search->slice->loop, value);
}

static AddRec address_of(const Search *search, Value access) {
    return scev_add_rec(search->flow, scev_of(search->flow, accessed_pointer(access)),
                        search->slice->loop.header);
}

static bool is_unwritten(Search *search, Value load, Proviso *proviso) {
    vec_each (touch, &search->touches) {
        Value store = LLVMIsAStoreInst(touch->instruction);
        if (touch->is_written &&
            !(store && order_in_stream(search->flow, store, load) == LOAD_COMES_FIRST) &&
            !assume_apart(proviso, touch_of(load), *touch))
            return false;
    }
    return true;
}

static bool compute_the_same(const Search *search, Value a, Value b, unsigned depth) {
    if (a == b || !depth || !set_has(&search->is_free, a) ||
        !is_defined_in(search->flow, &search->slice->loop, b) || LLVMIsAPHINode(a) ||
        LLVMIsACallInst(a) || !bridge_is_same_operation(a, b))
        return a == b;
    for (unsigned i = 0; i < operand_count(a); i++)
        if (!compute_the_same(search, operand(a, i), operand(b, i), depth - 1))
            return false;
    return true;
}

/* Each block of a reverse sweep loads for itself what it needs, so a load often has such a twin. */
static bool is_loaded_anyway(const Search *search, Value load) {
    vec_each (other, &search->touches)
        if (set_has(&search->slice->vectoriser.always, block_of(other->instruction)) &&
            is_load_or_store(other->instruction) &&
            accessed_bytes(other->instruction) >= accessed_bytes(load) &&
            compute_the_same(search, operand(load, 0), other->pointer, DEEPEST_TWIN))
            return true;
    return false;
}

static bool has_free_edges(const Search *search, Block block) {
    Blocks before = predecessors_of(search->arena, block);
    vec_each (from, &before) {
        Value branch = LLVMIsABranchInst(LLVMGetBasicBlockTerminator(*from));
        if (!branch || !set_has(&search->is_free, *from) ||
            (LLVMIsConditional(branch) &&
             (!is_free(search, LLVMGetCondition(branch)) ||
              LLVMGetSuccessor(branch, 0) == LLVMGetSuccessor(branch, 1))))
            return false;
    }
    return true;
}

static bool is_free_load(Search *search, Value load) {
    Vectoriser *v = &search->slice->vectoriser;
    Proviso trial = {
        .arena = search->arena, .flow = search->flow, .header = search->slice->loop.header};
    bool is_unchanged = is_unwritten(search, load, &trial);
    search->has_dependence |= !is_unchanged;
    if (!is_unchanged || set_has(&search->is_updated, load) ||
        accessed_bytes(load) > (int64_t)sizeof(double))
        return false;
    if (!set_has(&v->always, block_of(load)) && is_loaded_anyway(search, load))
        set_add(search->arena, &v->always, load);
    int64_t step = 0;
    if (scev_is_number(address_of(search, load).step, &step) &&
        (step < 0 ? -step : step) == accessed_bytes(load))
        set_add(search->arena, step < 0 ? &v->descends : &v->ascends, load);
    return set_has(&v->always, load) || set_has(&search->is_free, block_of(load));
}

static bool can_be_free(Search *search, Value instruction) {
    const CountedLoop *loop = &search->slice->loop;
    Type type = LLVMTypeOf(instruction);
    LLVMTypeKind kind = LLVMGetTypeKind(type);
    if (kind != LLVMFloatTypeKind && kind != LLVMDoubleTypeKind && !is_pointer(type) &&
        !is_integer(type))
        return false;
    if (LLVMIsAPHINode(instruction) && block_of(instruction) == loop->header)
        return is_counter(search->flow, instruction);
    for (unsigned i = 0; i < operand_count(instruction); i++)
        if (!is_free(search, operand(instruction, i)) ||
            is_compound(LLVMTypeOf(operand(instruction, i))))
            return false;
    if (LLVMIsAPHINode(instruction))
        return has_free_edges(search, block_of(instruction));
    if (LLVMIsALoadInst(instruction))
        return is_free_load(search, instruction);
    if (bridge_has_effects(instruction))
        return false;
    /* A freeze has one value, which each copy of it would choose anew. */
    return !LLVMIsAFreezeInst(instruction) &&
           (scalar_rule_for(instruction) || bridge_can_speculate(instruction));
}

static void find_free_values(Search *search) {
    Slice *slice = search->slice;
    Vectoriser *v = &slice->vectoriser;
    vec_each (block, &slice->loop.blocks)
        if (bridge_dominates(search->flow, *block, slice->loop.latch))
            set_add(search->arena, &v->always, *block);
    vec_each (block, &slice->loop.blocks) {
        if (set_has(&v->always, *block) || has_free_edges(search, *block))
            set_add(search->arena, &search->is_free, *block);
        each_instruction_in (instruction, *block) {
            set_add(search->arena, &v->values, instruction);
            if (!can_be_free(search, instruction))
                continue;
            set_add(search->arena, &search->is_free, instruction);
            for (unsigned i = 0; i < operand_count(instruction); i++)
                if (is_float(LLVMTypeOf(operand(instruction, i))) ||
                    set_has(&v->is_wide, operand(instruction, i)))
                    set_add(search->arena, &v->is_wide, instruction);
        }
    }
}

static void weigh(Search *search, Value instruction) {
    const Vectoriser *v = &search->slice->vectoriser;
    double share = set_has(&v->always, block_of(instruction)) ? 1 : 0.6;
    if (LLVMIsALoadInst(instruction)) {
        bool is_contiguous =
            set_has(&v->ascends, instruction) || set_has(&v->descends, instruction);
        search->vector_cost += is_contiguous && share == 1 ? 0 : gather_cost / share;
        return;
    }
    if (!set_has(&v->is_wide, instruction) || opcode_of(instruction) == LLVMFNeg)
        return;
    const ScalarRule *rule = scalar_rule_for(instruction);
    if (has_no_vector_form(instruction)) {
        search->vector_cost +=
            2 * result_cost + (1 - share) * 4 * (rule ? scalar_rule_cost(rule) : 1);
        return;
    }
    double cost = opcode_of(instruction) == LLVMFDiv || (rule && scalar_rule_cost(rule) > 4)
                      ? division_cost
                      : operation_cost;
    search->scalar_cost += cost * share;
    search->vector_cost += cost / v->lanes;
}

static void need_edges(Search *search, Block block, Values *pending) {
    if (!set_add(search->arena, &search->is_needed, block))
        return;
    Blocks before = predecessors_of(search->arena, block);
    vec_each (from, &before) {
        Value branch = LLVMGetBasicBlockTerminator(*from);
        if (LLVMIsConditional(branch))
            vec_push(search->arena, pending, LLVMGetCondition(branch));
        if (!set_has(&search->slice->vectoriser.always, *from))
            need_edges(search, *from, pending);
    }
}

/* False if the checks of its loads are too many. */
static bool need_all(Search *search, Values pending) {
    Slice *slice = search->slice;
    const Set *always = &slice->vectoriser.always;
    while (pending.count) {
        Value value = vec_pop(&pending);
        if (!set_has(&search->is_free, value) || !set_add(search->arena, &search->is_needed, value))
            continue;
        if (LLVMIsAPHINode(value) && block_of(value) == slice->loop.header) {
            vec_push(search->arena, &slice->counters, value);
            continue;
        }
        if (LLVMIsALoadInst(value) && !is_unwritten(search, value, &slice->proviso))
            return false;
        if (LLVMIsAPHINode(value) || (LLVMIsALoadInst(value) && !set_has(always, value) &&
                                      !set_has(always, block_of(value))))
            need_edges(search, block_of(value), &pending);
        weigh(search, value);
        for (unsigned i = 0; i < operand_count(value); i++)
            vec_push(search->arena, &pending, operand(value, i));
    }
    return true;
}

/* Whether the rest of the loop uses it, maybe negated, and other than as a term. */
static bool is_wanted(const Search *search, Value value) {
    each_use (use, value) {
        Value user = LLVMGetUser(use);
        if (set_has(&search->is_free, user) ? opcode_of(user) == LLVMFNeg && is_wanted(search, user)
                                            : !set_has(&search->is_addition, user))
            return true;
    }
    return false;
}

static bool is_result(const Search *search, Value value) {
    return set_has(&search->slice->vectoriser.is_wide, value) && opcode_of(value) != LLVMFNeg &&
           is_wanted(search, value);
}

/* Only links in blocks that always run are followed, so that the terms need no masks. */
static void find_addends(Search *search, Value phi, Values *pending) {
    Slice *slice = search->slice;
    Addends terms = {0};
    Value last = incoming_from(phi, slice->loop.latch);
    for (Value link = phi, next = NULL; link != last; link = next) {
        LLVMUseRef use = LLVMGetFirstUse(link);
        next = use && !LLVMGetNextUse(use) ? LLVMGetUser(use) : NULL;
        if (!next || reduction_step(next, link) != REDUCTION_FREE_SUM ||
            !set_has(&slice->vectoriser.always, block_of(next)))
            return;
        Value term = operand(next, operand(next, 0) == link);
        if (opcode_of(next) == LLVMFAdd && set_has(&search->is_free, term))
            vec_push(search->arena, &terms, (Addend){phi, next, term});
    }
    each_use (use, last)
        if (LLVMGetUser(use) != phi && is_defined_in(search->flow, &slice->loop, LLVMGetUser(use)))
            return;
    vec_each (term, &terms) {
        vec_push(search->arena, &slice->addends, *term);
        vec_push(search->arena, pending, term->value);
        set_add(search->arena, &search->is_addition, term->addition);
    }
}

bool find_slice(Unit *unit, FunctionAnalyses *flow, Block header, bool stays_scalar, Slice *slice) {
    Arena *arena = unit->arena;
    *slice = (Slice){.proviso = {.arena = arena, .flow = flow, .header = header},
                     .vectoriser = {.unit = unit}};
    Search search = {.arena = arena, .flow = flow, .slice = slice};
    if (!find_counted_loop(arena, flow, header, &slice->loop) ||
        !scev_can_be_built(flow, slice->loop.iterations, header))
        return false;
    unsigned length = 0, number_bytes = sizeof(float);
    each_instruction_of_loop (instruction, &slice->loop) {
        if (++length > LONGEST_LOOP || !add_touches(arena, instruction, &search.touches))
            return false;
        if (updated_by(instruction, REDUCTION_ORDERED_SUM))
            set_add(arena, &search.is_updated, updated_by(instruction, REDUCTION_ORDERED_SUM));
        if (LLVMGetTypeKind(LLVMTypeOf(instruction)) == LLVMDoubleTypeKind)
            number_bytes = sizeof(double);
    }
    /* Lists of neighbours are short, and each lane costs code. */
    unsigned lanes = vector_bytes(LLVMGetBasicBlockParent(header)) / number_bytes;
    slice->vectoriser.lanes = lanes < MOST_LANES ? lanes : MOST_LANES;
    int64_t iterations = MOST_LANES;
    if (scev_is_number(slice->loop.iterations, &iterations) && iterations < lanes)
        return false;
    find_free_values(&search);
    Values pending = {0};
    each_instruction_in (phi, header)
        if (LLVMIsAPHINode(phi) && is_float(LLVMTypeOf(phi)))
            find_addends(&search, phi, &pending);
    each_instruction_of_loop (instruction, &slice->loop)
        if (is_result(&search, instruction)) {
            vec_push(arena, &slice->results, instruction);
            vec_push(arena, &pending, instruction);
        }
    return (stays_scalar || search.has_dependence) && need_all(&search, pending) &&
           search.scalar_cost + slice->addends.count >=
               least_ratio * (search.vector_cost + result_cost * slice->results.count) + least_gain;
}
