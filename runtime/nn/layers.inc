/* The layers of <ad/nn.h> in terms of kernels.h. They are compiled into libadrt, and again as the
 * models that the plugin differentiates. */

static size_t TYPED(bytes_of)(PlanId plan, Operand operand) {
    return __ad_nn_elements(plan, operand) * sizeof(real);
}

static real *TYPED(temporary)(PlanId plan, Operand operand) {
    return ad_nn_alloc(TYPED(bytes_of)(plan, operand));
}

/* Subtracts the mean of each group of a normalisation, and leaves its negative in `minus_means`. */
static void TYPED(centre)(PlanId plan, const real *x, real *minus_means, real *centred) {
    KERNEL(scale)(__ad_nn_elements(plan, OUTPUT), 1, x, OVERWRITE, centred);
    KERNEL(linear)(__ad_nn_part(plan, PART_MINUS_MEANS), FIRST, NULL, x, OVERWRITE, minus_means);
    KERNEL(linear)(__ad_nn_part(plan, PART_GROUPS), OUTPUT, NULL, minus_means, ADD, centred);
}

static void TYPED(mean_squares)(PlanId plan, const real *x, real *y) {
    PlanId minus_means = __ad_nn_part(plan, PART_MINUS_MEANS);
    KERNEL(bilinear)(minus_means, FIRST, x, x, NULL, OVERWRITE, y);
    KERNEL(scale)(__ad_nn_elements(minus_means, FIRST), -1, y, OVERWRITE, y);
}

/* 1 / sqrt(variance + epsilon) for each group of a normalisation. It may work in place. */
static void TYPED(invert_deviations)(PlanId plan, double epsilon, const real *variance, real *y) {
    PlanId rsqrt = __ad_nn_part(plan, PART_GROUP_RSQRT);
    size_t count = __ad_nn_elements(rsqrt, OUTPUT);
    real *sum = TYPED(temporary)(rsqrt, OUTPUT);
    KERNEL(clear)(count, sum);
    KERNEL(smooth)(__ad_nn_part(rsqrt, PART_EXP), sum, sum); /* ones */
    KERNEL(scale)(count, epsilon, sum, OVERWRITE, sum);
    KERNEL(scale)(count, 1, variance, ADD, sum);
    KERNEL(smooth)(rsqrt, sum, y);
    ad_nn_free(sum);
}

LINKAGE ad_shape LAYER(conv)(real *y, ad_shape xs, const real *x, ad_shape ws, const real *w,
                             const real *bias, ad_convolution how) {
    PlanId plan = __ad_nn_plan_conv(&xs, &ws, &how);
    if (how.transposed)
        KERNEL(bilinear)(plan, FIRST, w, x, bias, OVERWRITE, y);
    else
        KERNEL(bilinear)(plan, OUTPUT, x, w, bias, OVERWRITE, y);
    return xs;
}

LINKAGE ad_shape LAYER(max_pool)(real *y, ad_shape xs, const real *x, ad_pooling how) {
    KERNEL(choose)(__ad_nn_plan_pool(&xs, KIND_MAX_POOL, &how), x, y, NULL);
    return xs;
}

LINKAGE ad_shape LAYER(mean_pool)(real *y, ad_shape xs, const real *x, ad_pooling how) {
    PlanId plan = __ad_nn_plan_pool(&xs, KIND_MEAN_POOL, &how);
    KERNEL(linear)(plan, OUTPUT, NULL, x, OVERWRITE, y);
    return xs;
}

LINKAGE ad_shape LAYER(dense)(real *y, ad_shape xs, const real *x, ad_shape ws, const real *w,
                              const real *bias) {
    KERNEL(bilinear)(__ad_nn_plan_dense(&xs, &ws), OUTPUT, x, w, bias, OVERWRITE, y);
    return xs;
}

LINKAGE ad_shape LAYER(matmul)(real *c, ad_shape as, const real *a, ad_shape bs, const real *b,
                               int transposes) {
    PlanId plan = __ad_nn_plan_matmul(&as, &bs, transposes);
    KERNEL(bilinear)(plan, OUTPUT, a, b, NULL, OVERWRITE, c);
    return as;
}

LINKAGE ad_shape LAYER(gather)(real *y, ad_shape xs, const real *x, int axis, ptrdiff_t count,
                               const int32_t *indices) {
    PlanId plan = __ad_nn_plan_gather(&xs, axis, count);
    KERNEL(linear)(plan, OUTPUT, indices, x, OVERWRITE, y);
    return xs;
}

LINKAGE ad_shape LAYER(permute)(real *y, ad_shape xs, const real *x, ad_shape order) {
    KERNEL(linear)(__ad_nn_plan_permute(&xs, &order), OUTPUT, NULL, x, OVERWRITE, y);
    return xs;
}

LINKAGE ad_shape LAYER(sum)(real *y, ad_shape xs, const real *x, int axis) {
    KERNEL(linear)(__ad_nn_plan_sum(&xs, axis, false), OUTPUT, NULL, x, OVERWRITE, y);
    return xs;
}

LINKAGE ad_shape LAYER(mean)(real *y, ad_shape xs, const real *x, int axis) {
    KERNEL(linear)(__ad_nn_plan_sum(&xs, axis, true), OUTPUT, NULL, x, OVERWRITE, y);
    return xs;
}

LINKAGE ad_shape LAYER(moments)(real *mean, real *variance, ad_shape xs, const real *x) {
    PlanId plan = __ad_nn_plan_table(&xs, KIND_BATCH_NORM, 0);
    size_t channels = __ad_nn_elements(__ad_nn_part(plan, PART_GROUPS), FIRST);
    real *centred = TYPED(temporary)(plan, OUTPUT);
    TYPED(centre)(plan, x, mean, centred);
    KERNEL(scale)(channels, -1, mean, OVERWRITE, mean);
    TYPED(mean_squares)(plan, centred, variance);
    ad_nn_free(centred);
    return AD_SHAPE((ptrdiff_t)channels);
}

LINKAGE real LAYER(dot)(const real *x, ad_shape xs, const real *y) {
    return KERNEL(dot)(ad_nn_count(xs), x, y);
}

LINKAGE ad_shape LAYER(batch_norm)(real *y, ad_shape xs, const real *x, const real *scale,
                                   const real *shift, double epsilon) {
    PlanId plan = __ad_nn_plan_table(&xs, KIND_BATCH_NORM, epsilon);
    KERNEL(normalise)(plan, epsilon, x, scale, shift, y, NULL);
    return xs;
}

LINKAGE ad_shape LAYER(batch_norm_with)(real *y, ad_shape xs, const real *x, const real *mean,
                                        const real *variance, const real *scale, const real *shift,
                                        double epsilon) {
    PlanId plan = __ad_nn_plan_table(&xs, KIND_BATCH_NORM, epsilon);
    PlanId columns = __ad_nn_part(plan, PART_COLUMNS), rsqrt = __ad_nn_part(plan, PART_GROUP_RSQRT);
    size_t count = __ad_nn_elements(plan, FIRST), channels = __ad_nn_elements(rsqrt, FIRST);
    real *centred = TYPED(temporary)(plan, OUTPUT);
    real *row = TYPED(temporary)(rsqrt, OUTPUT), *factor = TYPED(temporary)(rsqrt, OUTPUT);
    KERNEL(scale)(channels, -1, mean, OVERWRITE, row);
    KERNEL(scale)(count, 1, x, OVERWRITE, centred);
    KERNEL(linear)(columns, OUTPUT, NULL, row, ADD, centred);
    TYPED(invert_deviations)(plan, epsilon, variance, scale ? row : factor);
    if (scale)
        KERNEL(bilinear)(__ad_nn_part(rsqrt, PART_ELEMENTS), OUTPUT, row, scale, NULL, OVERWRITE,
                         factor);
    KERNEL(bilinear)(columns, OUTPUT, factor, centred, NULL, OVERWRITE, y);
    if (shift)
        KERNEL(linear)(columns, OUTPUT, NULL, shift, ADD, y);
    ad_nn_free(factor);
    ad_nn_free(row);
    ad_nn_free(centred);
    return xs;
}

LINKAGE ad_shape LAYER(layer_norm)(real *y, ad_shape xs, const real *x, const real *scale,
                                   const real *shift, double epsilon) {
    PlanId plan = __ad_nn_plan_table(&xs, KIND_LAYER_NORM, epsilon);
    KERNEL(normalise)(plan, epsilon, x, scale, shift, y, NULL);
    return xs;
}

LINKAGE ad_shape LAYER(relu)(real *y, ad_shape xs, const real *x) {
    KERNEL(choose)(__ad_nn_plan_table(&xs, KIND_RELU, 0), x, y, NULL);
    return xs;
}

#define SMOOTH_LAYER(name, kind)                                                                   \
    LINKAGE ad_shape name(real *y, ad_shape xs, const real *x) {                                   \
        KERNEL(smooth)(__ad_nn_plan_table(&xs, kind, 0), x, y);                                    \
        return xs;                                                                                 \
    }

SMOOTH_LAYER(LAYER(softmax), KIND_SOFTMAX)
SMOOTH_LAYER(LAYER(log_softmax), KIND_LOG_SOFTMAX)
SMOOTH_LAYER(LAYER(gelu), KIND_GELU)
SMOOTH_LAYER(LAYER(tanh), KIND_TANH)
SMOOTH_LAYER(LAYER(sigmoid), KIND_SIGMOID)

LINKAGE ad_shape LAYER(add)(real *c, ad_shape as, const real *a, ad_shape bs, const real *b) {
    ad_shape cs = as;
    PlanId from_a = __ad_nn_plan_broadcast(&cs, &bs), from_b = __ad_nn_plan_broadcast(&bs, &as);
    size_t count = __ad_nn_elements(from_a, OUTPUT);
    bool holds_a = c == a && __ad_nn_elements(from_a, FIRST) == count;
    bool holds_b = c == b && __ad_nn_elements(from_b, FIRST) == count;
    if (holds_a && holds_b)
        KERNEL(scale)(count, 2, c, OVERWRITE, c);
    if (!holds_a)
        KERNEL(linear)(from_a, OUTPUT, NULL, a, holds_b ? ADD : OVERWRITE, c);
    if (!holds_b)
        KERNEL(linear)(from_b, OUTPUT, NULL, b, ADD, c);
    return cs;
}

LINKAGE ad_shape LAYER(multiply)(real *c, ad_shape as, const real *a, ad_shape bs, const real *b) {
    PlanId plan = __ad_nn_plan_broadcast(&as, &bs);
    if (c != a && c != b) {
        KERNEL(bilinear)(plan, OUTPUT, a, b, NULL, OVERWRITE, c);
        return as;
    }
    real *product = TYPED(temporary)(plan, OUTPUT);
    KERNEL(bilinear)(plan, OUTPUT, a, b, NULL, OVERWRITE, product);
    KERNEL(scale)(__ad_nn_elements(plan, OUTPUT), 1, product, OVERWRITE, c);
    ad_nn_free(product);
    return as;
}

LINKAGE ad_shape LAYER(scale)(real *y, ad_shape xs, real alpha, const real *x) {
    KERNEL(scale)(ad_nn_count(xs), alpha, x, OVERWRITE, y);
    return xs;
}

LINKAGE ad_shape LAYER(axpy)(real *y, ad_shape xs, real alpha, const real *x) {
    KERNEL(scale)(ad_nn_count(xs), alpha, x, ADD, y);
    return xs;
}

LINKAGE ad_shape LAYER(copy)(real *y, ad_shape xs, const real *x) {
    KERNEL(scale)(ad_nn_count(xs), 1, x, OVERWRITE, y);
    return xs;
}

LINKAGE ad_shape LAYER(zero)(real *y, ad_shape xs) {
    KERNEL(clear)(ad_nn_count(xs), y);
    return xs;
}
