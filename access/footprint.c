#include "access/footprint.h"

static Scev size_of(const Survey *survey, Value instruction) {
    if (is_load_or_store(instruction))
        return scev_of_number(survey->flow, accessed_bytes(instruction));
    Value factors[2];
    unsigned count = size_operands(instruction, factors);
    Scev size = count ? scev_of(survey->flow, factors[0]) : NULL;
    return count == 2 ? scev_times(survey->flow, size, scev_of(survey->flow, factors[1])) : size;
}

static bool is_steady(const Survey *survey, Scev term) {
    return scev_is_invariant(survey->flow, term, survey->steady->header->block);
}

static bool repeat_over(const Survey *survey, const Loop *loop, Footprint *footprint) {
    if (!exits_at_latch(loop))
        return false;
    AddRec address = scev_add_rec(survey->flow, footprint->start, loop->header->block);
    Repetition repetition = {address.step, scev_of_iterations(survey->flow, loop->latch->block)};
    footprint->start = address.start;
    vec_push(survey->program->arena, &footprint->repetitions, repetition);
    return is_steady(survey, repetition.stride) && is_steady(survey, repetition.count);
}

/* Returns the block of the scope from which the access is reached, or null. */
static const BlockInfo *leave_loops(const Survey *survey, Value access, Footprint *footprint) {
    const Program *program = survey->program;
    *footprint = (Footprint){.start = scev_of(survey->flow, accessed_pointer(access)),
                             .bytes = size_of(survey, access)};
    const BlockInfo *info = info_of(program, block_of(access));
    for (; info->loop != survey->scope; info = info->loop->preheader)
        if (!add_conditions(program, info->loop->header, info, &footprint->conditions) ||
            !repeat_over(survey, info->loop, footprint))
            return NULL;
    return info;
}

static bool stays_the_same(const Survey *survey, const Footprint *footprint) {
    vec_each (condition, &footprint->conditions)
        if (loop_contains(survey->steady, loop_of(survey->program, condition->test)))
            return false;
    return is_steady(survey, footprint->start) && is_steady(survey, footprint->bytes);
}

bool find_footprint(const Survey *survey, Value write, Footprint *footprint) {
    if (!is_write(operation_of(survey->program, write)))
        return false;
    const BlockInfo *info = leave_loops(survey, write, footprint);
    return info &&
           add_conditions(survey->program, survey->scope->header, info, &footprint->conditions) &&
           stays_the_same(survey, footprint);
}

bool find_footprint_in_nest(const Survey *survey, Value access, Footprint *footprint) {
    return leave_loops(survey, access, footprint) && stays_the_same(survey, footprint);
}

bool footprint_can_be_built(const Survey *survey, const Footprint *footprint) {
    Block header = survey->steady->header->block;
    vec_each (repetition, &footprint->repetitions)
        if (!scev_can_be_built(survey->flow, repetition->stride, header) ||
            !scev_can_be_built(survey->flow, repetition->count, header))
            return false;
    return scev_can_be_built(survey->flow, footprint->start, header);
}

bool stands_still(Repetition repetition) {
    int64_t stride = 0;
    return scev_is_number(repetition.stride, &stride) && stride == 0;
}

bool repeat_alike(const Footprint *a, const Footprint *b) {
    return a->repetitions.count == b->repetitions.count &&
           (!a->repetitions.count || memcmp(a->repetitions.at, b->repetitions.at,
                                            a->repetitions.count * sizeof(Repetition)) == 0);
}

/* A run that is as long as its stride is one longer run. */
static Footprint closed_up(const Survey *survey, Footprint footprint) {
    while (footprint.repetitions.count && footprint.repetitions.at[0].stride == footprint.bytes) {
        footprint.bytes =
            scev_times(survey->flow, footprint.bytes, footprint.repetitions.at[0].count);
        footprint.repetitions.at++;
        footprint.repetitions.count--;
    }
    return footprint;
}

static bool continues(const Survey *survey, const Footprint *first, const Footprint *second) {
    return first != second && repeat_alike(first, second) &&
           scev_plus(survey->flow, first->start, first->bytes) == second->start &&
           conditions_imply(&first->conditions, &second->conditions) &&
           conditions_imply(&second->conditions, &first->conditions);
}

static bool join_one(const Survey *survey, Footprints *footprints) {
    vec_each (first, footprints)
        vec_each (second, footprints)
            if (continues(survey, first, second)) {
                first->bytes = scev_plus(survey->flow, first->bytes, second->bytes);
                *second = vec_pop(footprints);
                return true;
            }
    return false;
}

void join_footprints(const Survey *survey, Footprints *footprints) {
    for (bool changed = true; changed;) {
        changed = join_one(survey, footprints);
        vec_each (footprint, footprints) {
            unsigned before = footprint->repetitions.count;
            *footprint = changed ? *footprint : closed_up(survey, *footprint);
            changed |= footprint->repetitions.count != before;
        }
    }
}

static bool is_at_most(const Survey *survey, Scev a, Scev b) {
    int64_t difference = 0;
    return scev_is_number(scev_minus(survey->flow, b, a), &difference) && difference >= 0;
}

bool footprint_covers(const Survey *survey, const Footprint *outer, const Footprint *inner) {
    FunctionAnalyses *flow = survey->flow;
    Footprint part = *inner;
    /* Its gaps do not matter, so it is taken from its first byte to its last. */
    while (part.repetitions.count > outer->repetitions.count) {
        Repetition first = part.repetitions.at[0];
        if (first.stride != part.bytes && !is_at_most(survey, part.bytes, first.stride))
            return false;
        Scev gaps = scev_minus(flow, first.count, scev_of_number(flow, 1));
        part.bytes = scev_plus(flow, part.bytes, scev_times(flow, first.stride, gaps));
        part.repetitions.at++;
        part.repetitions.count--;
    }
    return repeat_alike(outer, &part) && conditions_imply(&part.conditions, &outer->conditions) &&
           is_at_most(survey, outer->start, part.start) &&
           is_at_most(survey, scev_plus(flow, part.start, part.bytes),
                      scev_plus(flow, outer->start, outer->bytes));
}

/* The `n` of a condition `n > 0` or `n != 0`, as guards a loop over `n` elements; or null. */
static Value count_guarded_by(Condition condition) {
    Value test = LLVMIsAICmpInst(condition.test);
    if (!test)
        return NULL;
    bool is_first = LLVMIsNull(operand(test, 1));
    if (!LLVMIsNull(operand(test, is_first)) || !is_integer(LLVMTypeOf(operand(test, 0))))
        return NULL;
    LLVMIntPredicate predicate = LLVMGetICmpPredicate(test);
    bool is_positive = predicate == LLVMIntNE ||
                       predicate == (is_first ? LLVMIntSGT : LLVMIntSLT) ||
                       predicate == (is_first ? LLVMIntUGT : LLVMIntULT);
    return (condition.holds ? is_positive : predicate == LLVMIntEQ) ? operand(test, !is_first)
                                                                    : NULL;
}

/* If a size is a multiple of `n`, nothing is allocated where the guard of `n` fails. */
static bool is_guard_of(const Survey *survey, Condition condition, Scev size) {
    enum { LARGEST_ELEMENT = 256 };
    Value count = count_guarded_by(condition);
    Scev elements = count ? scev_as_signed(survey->flow, scev_of(survey->flow, count)) : NULL;
    for (int64_t element = 1; elements && element <= LARGEST_ELEMENT; element++)
        if (scev_times(survey->flow, elements, scev_of_number(survey->flow, element)) == size)
            return true;
    return false;
}

bool footprint_fills(const Survey *survey, const Footprint *footprint, Value allocation) {
    Scev size = scev_as_signed(survey->flow, size_of(survey, allocation));
    if (footprint->repetitions.count || footprint->start != scev_of(survey->flow, allocation) ||
        !size || scev_as_signed(survey->flow, footprint->bytes) != size)
        return false;
    vec_each (condition, &footprint->conditions)
        if (!is_guard_of(survey, *condition, size))
            return false;
    return true;
}
