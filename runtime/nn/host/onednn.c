/* The kernels for float that oneDNN does: products, convolutions and transcendental functions. */
#include "runtime/nn/host/host.h"
#include "runtime/nn/host/primitives.h"

#include <math.h>

/* How much a product of two numbers counts towards the size from which threads pay. Below it, moving
 * tensors between the cores' caches can cost more than a second core saves. */
#define COST_OF_PRODUCT (1.0 / 256)

enum { VECTOR = 16 }; /* the floats in one of AVX-512 */

static Layout strided(int rank, const dnnl_dims_t sizes, const dnnl_dims_t strides) {
    Layout layout = {.rank = rank};
    for (int i = 0; i < rank; i++)
        layout.sizes[i] = sizes[i], layout.strides[i] = strides[i];
    return layout;
}

static Layout vector_of(ptrdiff_t count) {
    return (Layout){.rank = 1, .sizes = {count}, .strides = {1}};
}

static void set_argument(Description *description, int index, int name, Layout layout) {
    description->arguments[index].name = name;
    description->arguments[index].layout = layout;
}

/* Matrix products. */

static Layout matrices(ptrdiff_t batch, ptrdiff_t rows, ptrdiff_t columns, bool is_transposed) {
    is_transposed &= rows > 1 && columns > 1;
    dnnl_dim_t sizes[1 + DNNL_MAX_NDIMS] = {batch, rows, columns};
    dnnl_dim_t strides[1 + DNNL_MAX_NDIMS] = {rows * columns, is_transposed ? 1 : columns,
                                              is_transposed ? rows : 1};
    return batch == 1 ? strided(2, sizes + 1, strides + 1) : strided(3, sizes, strides);
}

static void describe_matmul(const Job *job, Description *description) {
    Gemm g = gemm_for(&job->plan->product, job->result);
    Layout a = matrices(g.batch, g.m, g.k, g.transposes_a),
           b = matrices(g.batch, g.k, g.n, g.transposes_b);
    Layout c = matrices(g.batch, g.m, g.n, false), bias = matrices(1, 1, g.n, false);
    description->operation = MATMUL;
    description->can_add = true;
    /* brgemm copies a transposed first factor, which a product with few columns does not repay. */
    bool is_narrow = g.batch == 1 && g.n <= 2 * VECTOR && g.m > 4 * VECTOR;
    description->avoided[0] = g.transposes_a && is_narrow ? "brg" : NULL;
    set_argument(description, 0, DNNL_ARG_DST, c);
    set_argument(description, 1, DNNL_ARG_SRC, a);
    set_argument(description, 2, DNNL_ARG_WEIGHTS, b);
    set_argument(description, 3, job->has_bias ? DNNL_ARG_BIAS : 0, bias);
}

static void matmul(const Plan *plan, Operand result, const void *a, const void *b, const void *bias,
                   Update update, void *c) {
    Gemm g = gemm_for(&plan->product, result);
    Job job = {plan, result, update, bias != NULL,
               threads_for(COST_OF_PRODUCT * g.batch * g.m * g.n * g.k)};
    if (!run_primitive(job, describe_matmul,
                       (const void *[]){c, g.swaps ? b : a, g.swaps ? a : b, bias}))
        portable_f32.bilinear[KIND_MATMUL](plan, result, a, b, bias, update, c);
}

/* Convolutions. */

/* oneDNN lists channels before the spatial axes, and groups first if there are several. */
static Layout channels_last(const Window *w, ptrdiff_t groups, ptrdiff_t outer,
                            const ptrdiff_t space[AXES], ptrdiff_t channels) {
    dnnl_dim_t sizes[1 + DNNL_MAX_NDIMS] = {groups, outer, channels},
                         strides[1 + DNNL_MAX_NDIMS] = {[2] = 1};
    ptrdiff_t stride = channels;
    for (ptrdiff_t i = w->axes - 1; i >= 0; i--) {
        sizes[3 + i] = space[AXES - w->axes + i];
        strides[3 + i] = stride;
        stride *= sizes[3 + i];
    }
    strides[1] = stride;
    strides[0] = stride * outer;
    return groups == 1 ? strided(2 + w->axes, sizes + 1, strides + 1)
                       : strided(3 + w->axes, sizes, strides);
}

/* The brgemm convolutions are slow on short rows, and on fewer channels than fill a vector. */
static const char *slow_implementation(const Window *w) {
    enum { SHORT_ROW = 4 };
    return w->output[AXES - 1] <= SHORT_ROW || w->channels < VECTOR ? "brg" : NULL;
}

static const char *faulty_implementation(const Job *job) {
    /* Without AVX2, the depthwise kernel crashes when it adds to numbers that are not aligned. */
    if (job->result == OUTPUT && job->update == ADD)
        return "dw:sse41";
    /* With a stride, and fewer channels than fill their vector, the kernels for the adjoint of 1x1
     * weights write past their scratchpad: https://github.com/uxlfoundation/oneDNN/issues/6035 */
    const Window *w = &job->plan->window;
    ptrdiff_t channels = w->channels / w->groups;
    bool is_strided = w->stride[0] > 1 || w->stride[1] > 1 || w->stride[2] > 1;
    if (job->result != SECOND || !is_strided || channels >= VECTOR)
        return NULL;
    return channels < VECTOR / 2 ? "1x1" : "1x1:avx512";
}

static void describe_convolution(const Job *job, Description *description) {
    static const int names[OPERANDS][OPERANDS] = {
        [FIRST] = {DNNL_ARG_DIFF_SRC, DNNL_ARG_WEIGHTS, DNNL_ARG_DIFF_DST},
        [SECOND] = {DNNL_ARG_SRC, DNNL_ARG_DIFF_WEIGHTS, DNNL_ARG_DIFF_DST},
        [OUTPUT] = {DNNL_ARG_SRC, DNNL_ARG_WEIGHTS, DNNL_ARG_DST}};
    const Window *w = &job->plan->window;
    Layout layouts[] = {
        channels_last(w, 1, w->batch, w->input, w->channels),
        channels_last(w, w->groups, w->filters / w->groups, w->size, w->channels / w->groups),
        channels_last(w, 1, w->batch, w->output, w->filters)};
    layouts[SECOND].is_free = true;
    for (Operand i = 0, operand = job->result; i < OPERANDS; i++, operand = next_operand(operand))
        set_argument(description, i, names[job->result][operand], layouts[operand]);
    set_argument(description, 3, job->has_bias ? DNNL_ARG_BIAS : 0, vector_of(w->filters));
    description->operation = CONVOLUTION;
    description->can_add = job->result == OUTPUT;
    description->avoided[0] = slow_implementation(w);
    description->avoided[1] = faulty_implementation(job);
    for (ptrdiff_t i = 0, axis = AXES - w->axes; axis < AXES; i++, axis++) {
        description->strides[i] = w->stride[axis];
        description->gaps[i] = w->dilation[axis] - 1;
        description->padding[i] = w->padding[axis];
    }
}

/* Ignores whether the plan is flipped. Only the forward primitive takes a bias. */
static bool correlate(const Plan *plan, Operand result, const void *a, const void *b,
                      const void *bias, Update update, void *c) {
    const Window *w = &plan->window;
    bool fuses_bias = bias && result == OUTPUT;
    double lanes = fmax(w->filters, VECTOR) / w->filters;
    double products = lanes * w->batch * volume(w->output) * plan->elements[SECOND];
    Job job = {plan, result, update, fuses_bias, threads_for(COST_OF_PRODUCT * products)};
    if (!run_primitive(job, describe_convolution, (const void *[]){c, a, b, bias}))
        return false;
    if (bias && !fuses_bias)
        portable_f32.linear[KIND_STRIDED](part_of(plan, PART_COLUMNS), OUTPUT, NULL, bias, ADD, c);
    return true;
}

static void flip(const Window *w, const float *weights, Update update, float *flipped) {
    ptrdiff_t taps = volume(w->size), width = w->channels / w->groups;
    for (ptrdiff_t first = 0; first < w->filters * taps; first += taps)
        for (ptrdiff_t tap = 0; tap < taps; tap++)
            portable_f32.scale(width, 1, weights + (first + tap) * width, update,
                               flipped + (first + taps - 1 - tap) * width);
}

static bool correlate_flipped(const Plan *plan, Operand result, const void *a, const void *b,
                              const void *bias, Update update, void *c) {
    float *flipped = ad_nn_alloc(plan->elements[SECOND] * sizeof *flipped);
    bool is_done = false;
    if (result == SECOND) {
        if ((is_done = correlate(plan, result, a, b, bias, OVERWRITE, flipped)))
            flip(&plan->window, flipped, update, c);
    } else {
        flip(&plan->window, result == FIRST ? a : b, OVERWRITE, flipped);
        is_done = correlate(plan, result, result == FIRST ? flipped : a,
                            result == FIRST ? b : flipped, bias, update, c);
    }
    ad_nn_free(flipped);
    return is_done;
}

static void convolve(const Plan *plan, Operand result, const void *a, const void *b,
                     const void *bias, Update update, void *c) {
    if (!(plan->window.is_flipped ? correlate_flipped : correlate)(plan, result, a, b, bias, update,
                                                                   c))
        portable_f32.bilinear[KIND_CONVOLUTION](plan, result, a, b, bias, update, c);
}

/* Functions. A job whose result is FIRST is an adjoint. */

static const dnnl_alg_kind_t algorithms[KINDS] = {[KIND_GELU] = dnnl_eltwise_gelu_tanh,
                                                  [KIND_TANH] = dnnl_eltwise_tanh,
                                                  [KIND_SIGMOID] = dnnl_eltwise_logistic};

static void describe_map(const Job *job, Description *description) {
    Layout all = vector_of(job->plan->elements[OUTPUT]);
    description->operation = ELTWISE;
    description->algorithm = algorithms[job->plan->kind];
    set_argument(description, 0, job->result == OUTPUT ? DNNL_ARG_DST : DNNL_ARG_DIFF_SRC, all);
    set_argument(description, 1, DNNL_ARG_SRC, all);
    set_argument(description, 2, job->result == OUTPUT ? 0 : DNNL_ARG_DIFF_DST, all);
}

static Job function_job(const Plan *plan, Operand result, Update update) {
    return (Job){plan, result, update, false, threads_for(plan->elements[OUTPUT])};
}

static void map(const Plan *plan, const void *x, void *y) {
    if (!run_primitive(function_job(plan, OUTPUT, OVERWRITE), describe_map,
                       (const void *[MOST_ARGUMENTS]){y, x}))
        portable_f32.smooth[plan->kind](plan, x, y);
}

static void map_adjoint(const Plan *plan, const void *x, const void *dy, Update update, void *dx) {
    if (!run_primitive(function_job(plan, FIRST, update), describe_map,
                       (const void *[MOST_ARGUMENTS]){dx, x, dy}))
        portable_f32.smooth_adjoint[plan->kind](plan, x, dy, update, dx);
}

static void describe_softmax(const Job *job, Description *description) {
    Layout table = matrices(1, job->plan->rows, job->plan->columns, false);
    set_argument(description, 0, DNNL_ARG_DST, table);
    set_argument(description, 1, DNNL_ARG_SRC, table);
    description->operation = job->plan->kind == KIND_SOFTMAX ? SOFTMAX : LOG_SOFTMAX;
}

/* oneDNN needs a finite number in each row, and neither NaN nor +infinity. */
VECTORISED bool are_tame(Range rows, ptrdiff_t columns, const float *x) {
    for (ptrdiff_t i = rows.begin; i < rows.end; i++) {
        int has_finite = 0, has_wild = 0;
#pragma omp simd reduction(| : has_finite, has_wild)
        for (ptrdiff_t j = i * columns; j < (i + 1) * columns; j++) {
            has_finite |= x[j] > -INFINITY;
            has_wild |= !(x[j] < INFINITY);
        }
        if (!has_finite || has_wild)
            return false;
    }
    return true;
}

static void softmax(const Plan *plan, const void *x, void *y) {
    _Atomic bool is_tame = true;
    IN_TEAM(threads_for(plan->elements[OUTPUT]), plan->rows,
            if (!are_tame(share, plan->columns, x)) is_tame = false);
    if (!is_tame || !run_primitive(function_job(plan, OUTPUT, OVERWRITE), describe_softmax,
                                   (const void *[MOST_ARGUMENTS]){y, x}))
        portable_f32.smooth[plan->kind](plan, x, y);
}

void prefer_onednn(Kernels *kernels) {
    kernels->bilinear[KIND_MATMUL] = matmul;
    kernels->bilinear[KIND_CONVOLUTION] = convolve;
    kernels->smooth[KIND_SOFTMAX] = kernels->smooth[KIND_LOG_SOFTMAX] = softmax;
    for (int kind = 0; kind < KINDS; kind++)
        if (algorithms[kind]) {
            kernels->smooth[kind] = map;
            kernels->smooth_adjoint[kind] = map_adjoint;
        }
}
