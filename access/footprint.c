/* A footprint grows from the inside out. It starts as the bytes of one access. Each loop around the
 * access must move their address in even steps and have a known trip count: it then adds a
 * repetition, and the start becomes that of its first iteration. The branches that lead to the access
 * become conditions. If none of these terms changes during the nest, the footprint is exact: it holds
 * each byte that is touched and no other, so it serves as a bound from above and from below. */
#include "access/footprint.h"

static Scev size_of(const Survey *survey, Value instruction) {
    if (is_load_or_store(instruction) || is_simple_update(instruction))
        return scev_of_number(survey->flow, accessed_bytes(instruction));
    Value factors[2];
    unsigned count = size_operands(instruction, factors);
    Scev size = count ? scev_of(survey->flow, factors[0]) : NULL;
    return count == 2 ? scev_times(survey->flow, size, scev_of(survey->flow, factors[1])) : size;
}

static bool is_steady(const Survey *survey, Scev term) {
    return scev_is_invariant(survey->flow, term, survey->steady->header->block);
}

/* A block that comes before the loop's only exit is reached in the last iteration too. */
static bool repeat_over_loop(const Survey *survey, const BlockInfo *info, Footprint *footprint) {
    const Loop *loop = info->loop;
    const BlockInfo *exiting = loop->exits.count == 1 ? loop->exits.at[0].from : NULL;
    if (!exiting || exiting->loop != loop || (exiting != loop->latch && !dominates(info, exiting)))
        return false;
    AddRec address = scev_add_rec(survey->flow, footprint->start, loop->header->block);
    Repetition repetition = {address.step, scev_of_iterations(survey->flow, exiting->block)};
    footprint->start = address.start;
    vec_push(survey->program->arena, &footprint->repetitions, repetition);
    return is_steady(survey, repetition.stride) && is_steady(survey, repetition.count) &&
           add_conditions(survey->program, loop->header, info, &footprint->conditions);
}

/* The conditions start at the block `from` of the scope, or if that is null, inside the nest. */
static bool grow(const Survey *survey, Value access, const BlockInfo *from, Footprint *footprint) {
    const Program *program = survey->program;
    *footprint = (Footprint){.start = scev_of(survey->flow, accessed_pointer(access)),
                             .bytes = size_of(survey, access)};
    const BlockInfo *info = info_of(program, block_of(access));
    for (; info->loop != survey->scope; info = info->loop->preheader)
        if (!repeat_over_loop(survey, info, footprint))
            return false;
    if (from && !add_conditions(program, from, info, &footprint->conditions))
        return false;
    vec_each (condition, &footprint->conditions)
        if (loop_contains(survey->steady, loop_of(program, condition->test)))
            return false;
    return is_steady(survey, footprint->start) && is_steady(survey, footprint->bytes);
}

bool find_footprint(const Survey *survey, Value write, Footprint *footprint) {
    return is_write(operation_of(survey->program, write)) &&
           grow(survey, write, survey->scope->header, footprint);
}

bool find_footprint_unless_aborted(const Survey *survey, Value access, Footprint *footprint) {
    Block header = survey->steady->header->block;
    if (!grow(survey, access, NULL, footprint))
        return false;
    vec_each (repetition, &footprint->repetitions)
        if (!scev_can_be_built(survey->flow, repetition->stride, header) ||
            !scev_can_be_built(survey->flow, repetition->count, header))
            return false;
    return scev_can_be_built(survey->flow, footprint->start, header);
}

/* A nest that may end the program never reaches the rest, which need not even exist. */
bool find_footprint_in_nest(const Survey *survey, Value access, Footprint *footprint) {
    const Loop *nest = survey->steady;
    const BlockInfos *blocks = &nest->header->routine->blocks;
    if (!find_footprint_unless_aborted(survey, access, footprint))
        return false;
    for (unsigned i = nest->header->index;
         i < blocks->count && loop_contains(nest, blocks->at[i]->loop); i++) {
        Value jump = LLVMGetBasicBlockTerminator(blocks->at[i]->block);
        for (unsigned k = 0; k < LLVMGetNumSuccessors(jump); k++)
            if (!info_of(survey->program, LLVMGetSuccessor(jump, k))->returns)
                return false;
    }
    return true;
}

Value invariant_base(const Program *program, const Loop *loop, Value pointer) {
    Value base = NULL;
    Set seen = {0};
    Values pending = {0};
    vec_push(program->arena, &pending, pointer);
    while (pending.count) {
        Value value = vec_pop(&pending);
        if (!set_add(program->arena, &seen, value))
            continue;
        if (!loop_contains(loop, loop_of(program, value))) {
            if (base)
                return NULL;
            base = value;
        } else if (LLVMIsAGetElementPtrInst(value)) {
            vec_push(program->arena, &pending, operand(value, 0));
        } else if (LLVMIsAPHINode(value) || LLVMIsASelectInst(value)) {
            for (unsigned i = LLVMIsASelectInst(value) != NULL; i < operand_count(value); i++)
                vec_push(program->arena, &pending, operand(value, i));
        } else {
            return NULL;
        }
    }
    return base;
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

static bool join_two(const Survey *survey, Footprints *footprints) {
    vec_each (first, footprints)
        vec_each (second, footprints)
            if (first != second && repeat_alike(first, second) &&
                scev_plus(survey->flow, first->start, first->bytes) == second->start &&
                conditions_imply(&first->conditions, &second->conditions) &&
                conditions_imply(&second->conditions, &first->conditions)) {
                first->bytes = scev_plus(survey->flow, first->bytes, second->bytes);
                *second = vec_pop(footprints);
                return true;
            }
    return false;
}

void join_footprints(const Survey *survey, Footprints *footprints) {
    for (bool changed = true; changed;) {
        changed = join_two(survey, footprints);
        /* A run that is as long as its stride is one longer run. */
        for (Footprint *run = footprints->at; !changed && run < footprints->at + footprints->count;
             run++)
            for (; run->repetitions.count && run->repetitions.at[0].stride == run->bytes;
                 changed = true) {
                run->bytes = scev_times(survey->flow, run->bytes, run->repetitions.at[0].count);
                run->repetitions.at++;
                run->repetitions.count--;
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

bool footprint_fills(const Survey *survey, const Footprint *footprint, Value allocation) {
    enum { LARGEST_ELEMENT = 256 };
    FunctionAnalyses *flow = survey->flow;
    Scev size = scev_as_signed(flow, size_of(survey, allocation));
    if (footprint->repetitions.count || footprint->start != scev_of(flow, allocation) || !size ||
        scev_as_signed(flow, footprint->bytes) != size)
        return false;
    /* If the size is a multiple of `n`, nothing is allocated where the guard of `n` fails. */
    vec_each (condition, &footprint->conditions) {
        Value count = count_guarded_by(*condition);
        Scev elements = count ? scev_as_signed(flow, scev_of(flow, count)) : NULL;
        int64_t element = 1;
        while (scev_times(flow, elements, scev_of_number(flow, element)) != size)
            if (!elements || ++element > LARGEST_ELEMENT)
                return false;
    }
    return true;
}
