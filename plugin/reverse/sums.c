/* A *running sum* is a value that a loop only adds to, and that reaches the result times factors
 * which are known before the loop. Its adjoint is then known before the loop too.
 *
 * The *slice* of a sum is all that is computed from it. The search walks back through the slice from
 * where an adjoint is known, and fails if it meets one value with two different factors. */
#include "plugin/reverse/sweep.h"

#include "rules/operators.h"
#include "rules/scalar.h"

enum { LARGEST_SLICE = 2000 };

/* How the adjoint of a value follows from a known one. */
struct Scaling {
    const Scaling *outer; /* null at the known adjoint */
    Value instruction;    /* that scales its operand `index`; or the known adjoint itself */
    unsigned index;
};

typedef struct {
    Sweep *sweep;
    const Loop *loop;
    Value phi;
    Set slice, reachable;
    Map scaling_of;
} Search;

/* Whether the adjoint of that user is known: it is returned, or goes to a running sum of the parent. */
static bool ends_sum(const Search *search, Value user) {
    const Loop *parent = search->loop->parent;
    if (parent)
        vec_each (sum, &counting_of(search->sweep, parent)->sums)
            if (sum->phi == user)
                return true;
    return LLVMIsAReturnInst(user) ||
           (LLVMIsAPHINode(user) && !loop_contains(parent, loop_of(search->sweep->program, user)));
}

static bool collect_forward_slice(Search *search) {
    const Program *program = search->sweep->program;
    const Loop *parent = search->loop->parent;
    Arena *arena = search->sweep->arena;
    Values pending = {0};
    vec_push(arena, &pending, search->phi);
    while (pending.count) {
        Value value = vec_pop(&pending);
        if (!set_add(arena, &search->slice, value))
            continue;
        if (search->slice.count > LARGEST_SLICE)
            return false;
        each_use (use, value) {
            Value user = LLVMGetUser(use);
            if (!is_in_program(program, user) ||
                !has_reverse_work(search->sweep->derivation, user) || ends_sum(search, user))
                continue;
            /* In another phi of either header, it would change places between iterations. */
            bool is_carried = LLVMIsAPHINode(user) && user != search->phi &&
                              (block_of(user) == search->loop->header->block ||
                               (parent && block_of(user) == parent->header->block));
            if (is_carried || !loop_contains(parent, loop_of(program, user)) ||
                !is_float(LLVMTypeOf(user)))
                return false;
            vec_push(arena, &pending, user);
        }
    }
    return true;
}

/* The blocks that may run after the loop has started, within its scope. */
static void find_reachable(Search *search) {
    const Loop *parent = search->loop->parent;
    const BlockInfos *blocks = &search->sweep->routine->blocks;
    set_add(search->sweep->arena, &search->reachable, search->loop->header);
    for (unsigned i = search->loop->header->index; i < blocks->count; i++)
        vec_each (before, &blocks->at[i]->predecessors)
            if (set_has(&search->reachable, *before) && loop_contains(parent, blocks->at[i]->loop))
                set_add(search->sweep->arena, &search->reachable, blocks->at[i]);
}

static Forecast before_loop(const Sweep *sweep, const Loop *loop) {
    return (Forecast){sweep->program, LLVMGetBasicBlockTerminator(loop->preheader->block), false};
}

static bool scales_operand(const Search *search, Value user, unsigned index) {
    LLVMOpcode opcode = opcode_of(user);
    if (opcode == LLVMFMul || is_multiply_add(user) || (opcode == LLVMFDiv && index == 0))
        return can_forecast(before_loop(search->sweep, search->loop), operand(user, 1 - index));
    return opcode == LLVMFSub || opcode == LLVMFNeg || opcode == LLVMFPExt || opcode == LLVMFPTrunc;
}

static bool trace_back(Search *search, Value value, const Scaling *scaling) {
    const Scaling *earlier = map_get(&search->scaling_of, value);
    if (earlier || !set_has(&search->slice, value))
        return earlier == scaling;
    map_set(search->sweep->arena, &search->scaling_of, value, (void *)scaling);
    if (LLVMIsAPHINode(value)) {
        for (unsigned i = 0; i < LLVMCountIncoming(value); i++)
            if (set_has(&search->reachable,
                        info_of(search->sweep->program, LLVMGetIncomingBlock(value, i))) &&
                !trace_back(search, operand(value, i), scaling))
                return false;
        return true;
    }
    if (LLVMIsASelectInst(value))
        return trace_back(search, operand(value, 1), scaling) &&
               trace_back(search, operand(value, 2), scaling);
    unsigned index = 0, found = 0;
    for (unsigned i = 0; i < operand_count(value); i++)
        if (set_has(&search->slice, operand(value, i)) && !found++)
            index = i;
    if (found != 1)
        return false;
    if (adds_operand(value, index))
        return trace_back(search, operand(value, index), scaling);
    Scaling *inner = arena_new(search->sweep->arena, Scaling);
    *inner = (Scaling){scaling, value, index};
    return scales_operand(search, value, index) && trace_back(search, operand(value, index), inner);
}

static bool trace_from(Search *search, Value value, Value adjoint) {
    Scaling *known = arena_new(search->sweep->arena, Scaling);
    *known = (Scaling){.instruction = adjoint};
    return !set_has(&search->slice, value) || trace_back(search, value, known);
}

const Scaling *find_running_sum(Sweep *sweep, const Loop *loop, Value phi) {
    Search search = {.sweep = sweep, .loop = loop, .phi = phi};
    if (!is_float(LLVMTypeOf(phi)) || !collect_forward_slice(&search))
        return NULL;
    find_reachable(&search);
    Value result = returned_value(sweep->routine);
    if (!loop->parent && !(result && trace_from(&search, result, seed_of(sweep->body))))
        return NULL;
    if (loop->parent)
        vec_each (sum, &counting_of(sweep, loop->parent)->sums)
            if (!trace_from(&search, incoming_from(sum->phi, loop->parent->latch->block),
                            sum->adjoint))
                return NULL;
    return search.scaling_of.count == search.slice.count ? map_get(&search.scaling_of, phi) : NULL;
}

Value build_sum_adjoint(Sweep *sweep, const Loop *loop, const Scaling *scaling) {
    if (!scaling->outer)
        return scaling->instruction;
    Derivation *derivation = sweep->derivation;
    Builder builder = derivation->builder;
    Value adjoint = build_sum_adjoint(sweep, loop, scaling->outer), user = scaling->instruction;
    Type type = LLVMTypeOf(operand(user, scaling->index));
    position_before(builder, LLVMGetBasicBlockTerminator(loop->preheader->block));
    if (LLVMIsACastInst(user))
        return LLVMBuildFPCast(builder, adjoint, derivative_type(derivation, type), "");
    if (opcode_of(user) == LLVMFSub || opcode_of(user) == LLVMFNeg)
        return LLVMBuildFNeg(builder, adjoint, "");
    Value factor = forecast(before_loop(sweep, loop), builder, operand(user, 1 - scaling->index));
    if (opcode_of(user) == LLVMFDiv)
        factor = LLVMBuildFDiv(builder, LLVMConstReal(type, 1), factor, "");
    return build_times(derivation, builder, adjoint, factor);
}
