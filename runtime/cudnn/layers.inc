/* The derivatives of f, for all routines but the normalisations. A `push` returns the tangent of f.
 * A `pull` adds alpha times the adjoints that follow from the seed. */

/* All that the choice of an algorithm depends on. It has no padding. */
typedef struct {
    Layout x, y;
    Filter filter;
    Sliding sliding;
    Direction to;
    int device;
} Shape;

typedef struct Choice {
    Shape shape;
    Algorithm algorithm;
    struct Choice *next;
} Choice;

/* The library's heuristics may take longer than the convolution. Choices are only ever added. */
static Algorithm algorithm_for(const Step *step, Convolution c, Direction to) {
    static Choice *choices;
    Choice own = {.shape = {layout_of(c.x), layout_of(c.y), filter_of(c.w), sliding_of(c.how), to,
                            __ad_cuda_queue_of(NULL).device},
                  .next = __atomic_load_n(&choices, __ATOMIC_ACQUIRE)};
    for (const Choice *known = own.next; known; known = known->next)
        if (__builtin_memcmp(&known->shape, &own.shape, sizeof own.shape) == 0)
            return known->algorithm;
    must(choose_algorithm(step->handle, c, to, &own.algorithm));
    Choice *added = malloc(sizeof *added);
    if (added)
        *added = own;
    while (added && !__atomic_compare_exchange_n(&choices, &added->next, added, true,
                                                 __ATOMIC_RELEASE, __ATOMIC_ACQUIRE))
        ;
    return own.algorithm;
}

static void add_convolution(Step *step, const Call *call, Direction to, double alpha, void *x,
                            void *w, void *y) {
    if (!x || !w)
        return;
    Convolution c = {call->x, call->filter, call->y, call->how};
    Algorithm by = {call->algorithm, call->workspace_bytes};
    if (to != TO_OUTPUT)
        by = algorithm_for(step, c, to);
    must(run_convolution(step->handle, c, to, by, buffer(step, by.workspace_bytes), NUMBER(alpha),
                         NUMBER(1), x, w, y));
}

static Tensor push_convolution(Step *step, const Call *call, const Call *d) {
    Tensor sum = filled(step, 0, temporary(step, call->y));
    add_convolution(step, call, TO_OUTPUT, 1, d->at[INPUT], call->at[WEIGHTS], sum.at);
    add_convolution(step, call, TO_OUTPUT, 1, call->at[INPUT], d->at[WEIGHTS], sum.at);
    return sum;
}

static void pull_convolution(Step *step, const Call *call, double alpha, Tensor seed,
                             const Call *d) {
    add_convolution(step, call, TO_FILTER, alpha, call->at[INPUT], d->at[WEIGHTS], seed.at);
    add_convolution(step, call, TO_INPUT, alpha, d->at[INPUT], call->at[WEIGHTS], seed.at);
}

static Tensor laid_out_like(Step *step, Tensor model, Tensor t) {
    Layout wanted = layout_of(model.is), own = layout_of(t.is);
    return __builtin_memcmp(&wanted, &own, sizeof own) == 0
               ? t
               : blend(step, 1, t, 0, temporary(step, model.is));
}

/* dx = alpha (the adjoint) + beta dx, for the routines whose backward pass takes f as `y`. */
static Tensor backward(Step *step, const Call *call, double alpha, Tensor y, Tensor seed,
                       double beta, Tensor dx) {
    if (call->routine == ACTIVATE) { /* whose backward pass wants one layout for all */
        y = laid_out_like(step, dx, y);
        seed = laid_out_like(step, dx, seed);
    }
    if (call->routine == SOFTMAX)
        must(cudnnSoftmaxBackward(step->handle, call->algorithm, call->mode, NUMBER(alpha), y.is,
                                  y.at, seed.is, seed.at, NUMBER(beta), dx.is, dx.at));
    else if (call->routine == POOL)
        must(cudnnPoolingBackward(step->handle, call->how, NUMBER(alpha), y.is, y.at, seed.is,
                                  seed.at, call->x, call->at[INPUT], NUMBER(beta), dx.is, dx.at));
    else
        must(cudnnActivationBackward(step->handle, call->how, NUMBER(alpha), y.is, y.at, seed.is,
                                     seed.at, call->x, call->at[INPUT], NUMBER(beta), dx.is,
                                     dx.at));
    return dx;
}

/* An activation and a softmax have a symmetric Jacobian. */
static Tensor push_symmetric(Step *step, const Call *call, Tensor dx) {
    return backward(step, call, 1, value_of(step, *call, call->x), dx, 0, temporary(step, call->x));
}

static Tensor push_log_softmax(Step *step, Call call, Tensor dx) {
    call.algorithm = CUDNN_SOFTMAX_ACCURATE;
    Tensor sums = shrunk(step, dx, call.mode == CUDNN_SOFTMAX_MODE_INSTANCE ? 1U : ~2U);
    times(step, 1, value_of(step, call, call.x), dx, 0, sums);
    return blend(step, -1, sums, 1, blend(step, 1, dx, 0, temporary(step, call.x)));
}

/* Windows have colours, so that those of one colour do not overlap. */
static int colours_along(const Pooling *p, int axis) {
    return (p->size[axis] + p->stride[axis] - 1) / p->stride[axis];
}

/* Sets `marks`, which is packed, to 1 for the windows of a colour and to 0 for the others. */
static void mark_colour(Step *step, const Pooling *p, int colour, Tensor marks) {
    Layout l = layout_of(marks.is);
    void *numbers = malloc(bytes_of(marks.is));
    __ad_fail_if(!numbers, "libad: error: no memory for the workspace of a cuDNN rule\n"
                           "  way out: give the program more memory");
    for (size_t i = 0, count = count_of(marks); i < count; i++) {
        size_t own = 0;
        for (int axis = 0; axis < p->axes; axis++)
            own = own * colours_along(p, axis) +
                  i / l.stride[axis + 2] % l.size[axis + 2] % colours_along(p, axis);
        set_number(step, numbers, i, own == (size_t)colour);
    }
    upload(step->stream, marks.at, numbers, bytes_of(marks.is));
    free(numbers);
}

/* cuDNN cannot pick tangents at the maxima. But its backward pass shows where they are, and a sum
 * over each window collects them. */
static Tensor push_maxima(Step *step, const Call *call, Pooling p, Tensor dx) {
    int colours = 1, taps = 1;
    for (int axis = 0; axis < p.axes; axis++) {
        colours *= colours_along(&p, axis);
        taps *= p.size[axis];
    }
    Tensor y = value_of(step, *call, call->y), marks = shrunk(step, y, ~3U);
    Tensor seed = temporary(step, call->y), means = temporary(step, call->y);
    Tensor chosen = temporary(step, call->x), picked = temporary(step, call->x);
    Tensor sum = temporary(step, call->y);
    Call mean = with(INPUT, picked.at, *call);
    p.mode = CUDNN_POOLING_AVERAGE_COUNT_INCLUDE_PADDING;
    mean.how = described_pooling(p);
    for (int colour = 0; colour < colours; colour++) {
        mark_colour(step, &p, colour, marks);
        backward(step, call, 1, y, blend(step, 1, marks, 0, seed), 0, chosen);
        times(step, 1, dx, chosen, 0, picked);
        must(try_value(step, mean, means));
        times(step, taps, means, seed, colour > 0, sum);
    }
    destroy_Pooling(mean.how);
    return sum;
}

static Tensor push_pooling(Step *step, const Call *call, Tensor dx) {
    Pooling p = pooling_of(call->how);
    if (p.mode == CUDNN_POOLING_MAX || p.mode == CUDNN_POOLING_MAX_DETERMINISTIC)
        return push_maxima(step, call, p, dx);
    return value_of(step, with(INPUT, dx.at, *call), call->y);
}
