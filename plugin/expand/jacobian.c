/* A Jacobian: its arrays, and the mode of its sweeps. */
#include "plugin/expand/sweeps.h"

static Value count_chunks(const Jacobian *jacobian, Value directions) {
    int64_t width = widest_chunk(jacobian->request, directions);
    Value padded = LLVMBuildAdd(jacobian->builder, directions, constant(jacobian, width - 1), "");
    return LLVMBuildUDiv(jacobian->builder, padded, constant(jacobian, width), "");
}

typedef enum { PREFERS_FORWARD, PREFERS_BACKWARD, DEPENDS_ON_COUNTS } Preference;

/* The mode with fewer sweeps, wherever the call tells, so that only that one is generated. */
static Preference preference_of(const Request *request) {
    Value n = operand(request->call, request->input->count);
    Value m = operand(request->call, request->output->count);
    int64_t columns = 0, rows = 0;
    if (request->forward || request->backward || n == m)
        return request->backward ? PREFERS_BACKWARD : PREFERS_FORWARD;
    if (constant_integer(n, &columns) && constant_integer(m, &rows))
        return columns <= rows ? PREFERS_FORWARD : PREFERS_BACKWARD;
    if (fits_one_chunk(request, n))
        return PREFERS_FORWARD;
    return fits_one_chunk(request, m) ? PREFERS_BACKWARD : DEPENDS_ON_COUNTS;
}

bool may_repeat_forward(const Request *request) {
    if (request->mode == MODE_JACOBIAN && is_sparse(request))
        return true;
    return request->mode == MODE_JACOBIAN && preference_of(request) != PREFERS_BACKWARD &&
           !fits_one_chunk(request, operand(request->call, request->input->count));
}

static Value prefers_forward(const Jacobian *jacobian) {
    Preference preference = preference_of(jacobian->request);
    if (preference != DEPENDS_ON_COUNTS)
        return LLVMConstInt(LLVMInt1TypeInContext(jacobian->expansion->context),
                            preference == PREFERS_FORWARD, false);
    return LLVMBuildICmp(jacobian->builder, LLVMIntULE, count_chunks(jacobian, jacobian->x.count),
                         count_chunks(jacobian, jacobian->y.count), "");
}

/* Backward mode runs the function once, and so needs nothing undone. */
static Value chooses_forward(const Jacobian *jacobian) {
    Value is_preferred = prefers_forward(jacobian), n = jacobian->x.count;
    if (!jacobian->expansion->changes.are_lasting)
        return is_preferred;
    Value width = constant(jacobian, widest_chunk(jacobian->request, n));
    return LLVMBuildAnd(jacobian->builder, is_preferred,
                        LLVMBuildICmp(jacobian->builder, LLVMIntSLE, n, width, ""), "");
}

static void build_both_modes(const Jacobian *jacobian, Value is_forward) {
    Block modes[] = {new_block(jacobian), new_block(jacobian)}, done = new_block(jacobian);
    LLVMBuildCondBr(jacobian->builder, is_forward, modes[true], modes[false]);
    for (unsigned forward = 0; forward < COUNT_OF(modes); forward++) {
        LLVMPositionBuilderAtEnd(jacobian->builder, modes[forward]);
        build_sweeps(jacobian, forward);
        LLVMBuildBr(jacobian->builder, done);
    }
    LLVMPositionBuilderAtEnd(jacobian->builder, done);
}

static Strides strides_of(const Jacobian *jacobian) {
    const Expansion *expansion = jacobian->expansion;
    unsigned first = jacobian->request->strides;
    if (first)
        return (Strides){given_integer(expansion, first), given_integer(expansion, first + 1),
                         given_integer(expansion, first + 2)};
    return (Strides){LLVMBuildMul(jacobian->builder, jacobian->y.count, jacobian->x.count, ""),
                     jacobian->x.count, constant(jacobian, 1)};
}

static void check_overlaps(const Jacobian *jacobian) {
    static const char cause[] = "the matrix overlaps the input or the output",
                      way_out[] = "give ad_into memory of its own";
    Matrices into = jacobian->into;
    if (!is_in_place(jacobian))
        check_apart(jacobian->expansion, jacobian->x, jacobian->y,
                    "the input and the output overlap",
                    "check the counts, or pass one pointer under ad_inout");
    /* The gaps between strides may hold anything. */
    if (jacobian->request->strides || is_sparse(jacobian->request))
        return;
    Array entries = {.start = into.start,
                     .batch = jacobian->x.batch,
                     .count = into.strides.sample,
                     .element = into.element};
    check_apart(jacobian->expansion, entries, jacobian->x, cause, way_out);
    if (!is_in_place(jacobian))
        check_apart(jacobian->expansion, entries, jacobian->y, cause, way_out);
}

void expand_jacobian(Expansion *expansion) {
    const Request *request = expansion->request;
    Jacobian jacobian = {.expansion = expansion, .request = request, .builder = expansion->builder};
    Value batch = request->batch ? given_count(expansion, request->batch) : constant(&jacobian, 1);
    jacobian.x = given_array(expansion, request->input, batch);
    jacobian.y =
        is_in_place(&jacobian) ? jacobian.x : given_array(expansion, request->output, batch);
    jacobian.into =
        (Matrices){given(expansion, request->into), request->into_element, strides_of(&jacobian)};
    check_overlaps(&jacobian);
    if (is_sparse(request)) {
        build_sparse_sweeps(&jacobian);
        return;
    }
    Value is_forward = chooses_forward(&jacobian);
    if (LLVMIsAConstantInt(is_forward))
        build_sweeps(&jacobian, !LLVMIsNull(is_forward));
    else
        build_both_modes(&jacobian, is_forward);
}
