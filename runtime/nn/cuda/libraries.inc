/* The kernels that run on cuBLAS and cuDNN. */

static const real zero = 0, one = 1;

static const real *beta_for(Update update) { return update == ADD ? &one : &zero; }
static real *temporary(ptrdiff_t count) { return adrt.allocate(count * sizeof(real)); }

static double dot(size_t count, const void *x, const void *y) {
    real sum = 0;
    int length = small_count((ptrdiff_t)count);
    Operands of = operands(x, y, OVERWRITE, NULL);
    CUBLAS(BLAS(dot)(cublas, length, of.a, 1, of.b, 1, &sum));
    return sum;
}

static void add_columns(const Plan *plan, const void *bias, void *c) {
    if (bias)
        strided_linear(adrt.part_of(plan, PART_COLUMNS), OUTPUT, NULL, bias, ADD, c);
}

/* To column-major cuBLAS, this is the transposed product. */
static void matmul(const Plan *plan, Operand result, const void *first, const void *second,
                   const void *bias, Update update, void *c) {
    Gemm g = adrt.gemm_for(&plan->product, result);
    Operands of = operands(g.swaps ? second : first, g.swaps ? first : second, update, c);
    int m = small_count(g.m), n = small_count(g.n), k = small_count(g.k);
    int batch = small_count(g.batch);
    CUBLAS(BLAS(gemmStridedBatched)(cublas, g.transposes_b ? CUBLAS_OP_T : CUBLAS_OP_N,
                                    g.transposes_a ? CUBLAS_OP_T : CUBLAS_OP_N, n, m, k, &one, of.b,
                                    g.transposes_b ? k : n, g.k * g.n, of.a, g.transposes_a ? m : k,
                                    g.m * g.k, beta_for(update), c, n, g.m * g.n, batch));
    add_columns(plan, bias, c);
}

static Direction direction_of(Operand result) {
    return result == FIRST ? TO_INPUT : result == SECOND ? TO_FILTER : TO_OUTPUT;
}

static void convolve_by(Method by, Direction to, Update update, void *at[OPERANDS]) {
    void *workspace = adrt.allocate(by.algorithm.workspace_bytes);
    CUDNN(run_convolution(cudnn, by.form->tensors, to, by.algorithm, workspace, &one,
                          beta_for(update), at[FIRST], at[SECOND], at[OUTPUT]));
    adrt.release(workspace);
}

static void convolve_copies(const Plan *plan, const Form *stored, Method by, Operand result,
                            Update update, void *at[OPERANDS]) {
    const cudnnTensorDescriptor_t *of_copy = by.form->operands;
    void *copies[OPERANDS];
    for (Operand i = FIRST; i < OPERANDS; i++) {
        copies[i] = temporary(plan->elements[i]);
        if (i != result)
            CUDNN(cudnnTransformTensor(cudnn, &one, stored->operands[i], at[i], &zero, of_copy[i],
                                       copies[i]));
    }
    convolve_by(by, direction_of(result), OVERWRITE, copies);
    CUDNN(cudnnTransformTensor(cudnn, &one, of_copy[result], copies[result], beta_for(update),
                               stored->operands[result], at[result]));
    for (Operand i = FIRST; i < OPERANDS; i++)
        adrt.release(copies[i]);
}

static void convolve(const Plan *plan, Operand result, const void *a, const void *b,
                     const void *bias, Update update, void *c) {
    void *at[OPERANDS];
    arrange_operands(result, on_device(a), on_device(b), on_device(c), at);
    Described *layer = described(plan, TYPE);
    Method by = method_for(layer, direction_of(result));
    if (by.form == &layer->stored)
        convolve_by(by, direction_of(result), update, at);
    else
        convolve_copies(plan, &layer->stored, by, result, update, at);
    add_columns(plan, bias, c);
}

static cudnnSoftmaxAlgorithm_t softmax_of(const Plan *plan) {
    return plan->kind == KIND_LOG_SOFTMAX ? CUDNN_SOFTMAX_LOG : CUDNN_SOFTMAX_ACCURATE;
}

static void softmax(const Plan *plan, const void *x, void *y) {
    cudnnTensorDescriptor_t table = described(plan, TYPE)->stored.tensors.x;
    Operands of = operands(x, NULL, OVERWRITE, y);
    CUDNN(cudnnSoftmaxForward(cudnn, softmax_of(plan), CUDNN_SOFTMAX_MODE_INSTANCE, &one, table,
                              of.a, &zero, table, of.y));
}

static void softmax_adjoint(const Plan *plan, const void *y, const void *dy, Update update,
                            void *dx) {
    cudnnTensorDescriptor_t table = described(plan, TYPE)->stored.tensors.x;
    Operands of = operands(y, dy, update, dx);
    CUDNN(cudnnSoftmaxBackward(cudnn, softmax_of(plan), CUDNN_SOFTMAX_MODE_INSTANCE, &one, table,
                               of.a, table, of.b, beta_for(update), table, of.y));
}

/* Normalisations. The memo has each group's mean, and then 1 / its deviation. cuDNN takes no null
 * operand, and does not promise to work in place. */

static ptrdiff_t groups_of(const Plan *plan) {
    return plan->kind == KIND_LAYER_NORM ? plan->rows : plan->columns;
}

static real *given_or(const void *given, ptrdiff_t count, real fill) {
    if (given)
        return on_device(given);
    real *made = temporary(count);
    scale(count, fill, NULL, OVERWRITE, made);
    return made;
}

static void release_unless(const void *given, real *used) {
    if (used != given)
        adrt.release(used);
}

static real *apart_from(const void *input, void *y, const Plan *plan) {
    return y && y != input ? on_device(y) : temporary(plan->elements[OUTPUT]);
}

static void move_back(const Plan *plan, real *apart, void *y) {
    if (y && apart != y)
        scale(plan->elements[OUTPUT], 1, apart, OVERWRITE, y);
    release_unless(y, apart);
}

static real *inverses_in(const Plan *plan, const int32_t *memo) {
    return memo ? (real *)on_device(memo) + groups_of(plan) : NULL;
}

static void batch_norm(const Plan *plan, const void *x, const void *gain, const void *shift,
                       void *y, int32_t *memo) {
    Convolution is = described(plan, TYPE)->stored.tensors;
    real *gains = given_or(gain, groups_of(plan), 1), *shifts = given_or(shift, groups_of(plan), 0);
    real *result = apart_from(on_device(x), y, plan), *inverses = inverses_in(plan, memo);
    CUDNN(cudnnBatchNormalizationForwardTraining(cudnn, CUDNN_BATCHNORM_SPATIAL, &one, &zero, is.x,
                                                 x, is.x, result, is.y, gains, shifts, 0, NULL,
                                                 NULL, plan->constant, memo, inverses));
    move_back(plan, result, y);
    release_unless(shift, shifts);
    release_unless(gain, gains);
}

static void batch_norm_adjoint(const Plan *plan, const void *x, const void *gain,
                               const int32_t *memo, const void *dy, Update update, void *dx,
                               void *dgain, void *dshift) {
    Convolution is = described(plan, TYPE)->stored.tensors;
    ptrdiff_t groups = groups_of(plan);
    real *gains = given_or(gain, groups, 1), *inverses = inverses_in(plan, memo);
    real *dgains = given_or(dgain, groups, 0), *dshifts = given_or(dshift, groups, 0);
    real *result = apart_from(on_device(dy), dx, plan);
    on_device(x);
    CUDNN(cudnnBatchNormalizationBackward(cudnn, CUDNN_BATCHNORM_SPATIAL, &one,
                                          result == dx ? beta_for(update) : &zero, &one, &one, is.x,
                                          x, is.x, dy, is.x, result, is.y, gains, dgains, dshifts,
                                          plan->constant, memo, inverses));
    move_back(plan, result, dx);
    release_unless(dshift, dshifts);
    release_unless(dgain, dgains);
    release_unless(gain, gains);
}

/* A layer's is a batch normalisation of the rows, with a scale and a shift for the columns. */
static void layer_norm(const Plan *plan, const void *x, const void *gain, const void *shift,
                       void *y, int32_t *memo) {
    real *normal = gain ? temporary(plan->elements[OUTPUT]) : y;
    batch_norm(plan, x, NULL, NULL, normal, memo);
    if (gain)
        strided_bilinear(adrt.part_of(plan, PART_COLUMNS), OUTPUT, gain, normal, NULL, OVERWRITE,
                         y);
    add_columns(plan, shift, y);
    release_unless(y, normal);
}

static void layer_norm_adjoint(const Plan *plan, const void *x, const void *gain,
                               const int32_t *memo, const void *dy, Update update, void *dx,
                               void *dgain, void *dshift) {
    const Plan *columns = adrt.part_of(plan, PART_COLUMNS);
    real *table = temporary(plan->elements[OUTPUT]);
    if (dshift)
        strided_linear(columns, FIRST, NULL, dy, ADD, dshift);
    if (dgain) {
        batch_norm(plan, x, NULL, NULL, table, NULL);
        strided_bilinear(columns, FIRST, table, dy, NULL, ADD, dgain);
    }
    if (dx && gain)
        strided_bilinear(columns, OUTPUT, gain, dy, NULL, OVERWRITE, table);
    if (dx)
        batch_norm_adjoint(plan, x, NULL, memo, gain ? table : dy, update, dx, NULL, NULL);
    adrt.release(table);
}
