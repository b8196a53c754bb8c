/* Multiples, gathers, and the nests of loops that broadcast, permute and reduce. */

static void clear(size_t count, void *y) {
    IN_TEAM(THREADS_FOR(count), (ptrdiff_t)count,
            memset((real *)y + share.begin, 0, (share.end - share.begin) * sizeof(real)));
}

VECTORISED void scale_range(Range range, real alpha, const real *x, Update update, real *y) {
    if (update == ADD) {
#pragma omp simd
        for (ptrdiff_t i = range.begin; i < range.end; i++)
            y[i] += alpha * x[i];
    } else {
#pragma omp simd
        for (ptrdiff_t i = range.begin; i < range.end; i++)
            y[i] = alpha * x[i];
    }
}

static void scale(size_t count, double alpha, const void *x, Update update, void *y) {
    IN_TEAM(THREADS_FOR(count), (ptrdiff_t)count, scale_range(share, alpha, x, update, y));
}

/* c = factor a b over a plan's loops, with the strides of these three. */
typedef struct {
    ptrdiff_t last;
    const ptrdiff_t *size, *a, *b, *c;
    real factor;
    Update update;
} Nest;

INLINE void multiply_row(const Nest *nest, ptrdiff_t count, const real *a, ptrdiff_t a_step,
                         const real *b, ptrdiff_t b_step, real *c, ptrdiff_t c_step) {
    real factor = nest->factor;
    if (!c_step) {
        *c = updated(nest->update, c, factor * sum_products(count, a, a_step, b, b_step));
    } else if (nest->update == ADD) {
#pragma omp simd
        for (ptrdiff_t i = 0; i < count; i++)
            c[i * c_step] += factor * a[i * a_step] * b[i * b_step];
    } else {
#pragma omp simd
        for (ptrdiff_t i = 0; i < count; i++)
            c[i * c_step] = factor * a[i * a_step] * b[i * b_step];
    }
}

VECTORISED void multiply_innermost(const Nest *nest, ptrdiff_t count, const real *a, const real *b,
                                   real *c) {
    ptrdiff_t last = nest->last, sa = nest->a[last], sb = nest->b[last], sc = nest->c[last];
    if (sa == 1 && sb == 1 && sc == 1)
        multiply_row(nest, count, a, 1, b, 1, c, 1);
    else if (sa == 1 && sb == 0 && sc == 1)
        multiply_row(nest, count, a, 1, b, 0, c, 1);
    else if (sa == 0 && sb == 1 && sc == 1)
        multiply_row(nest, count, a, 0, b, 1, c, 1);
    else if (sa == 1 && sb == 1 && sc == 0)
        multiply_row(nest, count, a, 1, b, 1, c, 0);
    else if (sa == 1 && sb == 0 && sc == 0)
        multiply_row(nest, count, a, 1, b, 0, c, 0);
    else
        multiply_row(nest, count, a, sa, b, sb, c, sc);
}

static void run_nest(const Nest *nest, int level, Range range, const real *a, const real *b,
                     real *c) {
    for (ptrdiff_t i = range.begin; i < range.end; i++) {
        const real *next_a = a + i * nest->a[level], *next_b = b + i * nest->b[level];
        real *next_c = c + i * nest->c[level];
        if (level == nest->last) {
            multiply_innermost(nest, range.end - i, next_a, next_b, next_c);
            return;
        }
        run_nest(nest, level + 1, (Range){0, nest->size[level + 1]}, next_a, next_b, next_c);
    }
}

static bool is_table(const Loops *loops, const ptrdiff_t *stride) {
    return stride[0] == loops->size[1] && stride[1] == 1;
}

/* A null `b` is 1. */
static void multiply(const Plan *plan, Operand result, Operand first, const real *a, const real *b,
                     Update update, real *c) {
    static const ptrdiff_t still[AD_MAX_RANK];
    static const real one = 1;
    const Loops *loops = &plan->loops;
    Nest nest = {loops->depth - 1,
                 loops->size,
                 loops->stride[first],
                 b ? loops->stride[next_operand(first)] : still,
                 loops->stride[result],
                 plan->constant,
                 update};
    if (loops->depth == 2 && !nest.c[0] && nest.c[1] == 1 && is_table(loops, nest.a) &&
        (!b || is_table(loops, nest.b))) {
        double *sums = sum_columns(loops->size[0], loops->size[1], (Terms){.a = a, .b = b});
        for (ptrdiff_t j = 0; j < loops->size[1]; j++)
            c[j] = updated(update, &c[j], nest.factor * sums[j]);
        ad_nn_free(sums);
        return;
    }
    for (int level = 0; level < loops->depth - 1; level++)
        if (!nest.c[level] && nest.update == OVERWRITE) {
            clear(plan->elements[result], c);
            nest.update = ADD;
        }
    int threads = nest.c[0] ? THREADS_FOR(plan->elements[first] + plan->elements[result]) : 1;
    IN_TEAM(threads, loops->size[0], run_nest(&nest, 0, share, a, b ? b : &one, c));
}

static void strided_bilinear(const Plan *plan, Operand result, const void *a, const void *b,
                             __attribute__((unused)) const void *bias, Update update, void *c) {
    multiply(plan, result, next_operand(result), a, b, update, c);
}

static void strided_linear(const Plan *plan, Operand result,
                           __attribute__((unused)) const int32_t *memo, const void *x,
                           Update update, void *y) {
    multiply(plan, result, other_end(result), x, NULL, update, y);
}

static void gather(const Plan *plan, Operand result, const int32_t *indices, const void *x,
                   Update update, void *y) {
    Gather g = plan->gather;
    for (ptrdiff_t i = 0; i < g.to; i++)
        if (indices[i] < 0 || indices[i] >= g.from)
            fail("keep each index within the axis, counting from 0",
                 "index %td of a gather is %d, on an axis of size %td", i, indices[i], g.from);
    if (result == FIRST && update == OVERWRITE)
        clear(plan->elements[FIRST], y);
    for (ptrdiff_t outer = 0; outer < g.outer; outer++)
        for (ptrdiff_t i = 0; i < g.to; i++) {
            ptrdiff_t from = (outer * g.from + indices[i]) * g.inner,
                      to = (outer * g.to + i) * g.inner;
            if (result == OUTPUT)
                scale_range((Range){0, g.inner}, 1, (const real *)x + from, update, (real *)y + to);
            else
                scale_range((Range){0, g.inner}, 1, (const real *)x + to, ADD, (real *)y + from);
        }
}
