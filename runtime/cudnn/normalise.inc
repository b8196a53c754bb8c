/* The derivatives of batch normalisation, in the terms of layers.inc. */

static Tensor for_each(Step *step, const Call *call) { return temporary(step, call->each); }

static Tensor or_zeros(Step *step, Tensor t) {
    return t.at ? t : filled(step, 0, temporary(step, t.is));
}

static Tensor centred(Step *step, const Call *call, Tensor mean) {
    return blend(step, -1, mean, 1,
                 blend(step, 1, tensor(call, INPUT), 0, temporary(step, call->x)));
}

/* 1 / sqrt(variance + epsilon), as the normalisation of ones. */
static Tensor inverse_deviation(Step *step, Call call, Tensor variance) {
    call.routine = INFER;
    if (call.mode == CUDNN_BATCHNORM_SPATIAL_PERSISTENT) /* which is for training */
        call.mode = CUDNN_BATCHNORM_SPATIAL;
    call.x = call.each;
    call.at[INPUT] = call.at[WEIGHTS] = filled(step, 1, for_each(step, &call)).at;
    call.at[MEAN] = call.at[BIAS] = filled(step, 0, for_each(step, &call)).at;
    call.at[VARIANCE] = variance.at;
    return value_of(step, call, call.each);
}

static Tensor slope_by_variance(Step *step, Tensor inverse) {
    return product(step, -0.5, product(step, 1, inverse, inverse), inverse);
}

/* With given moments, f = gain (x - mean) + bias. */
typedef struct {
    Tensor centred, gain, gain_by_scale, gain_by_variance;
} Affine;

static Affine affine_of(Step *step, const Call *call) {
    Tensor inverse = inverse_deviation(step, *call, tensor(call, VARIANCE));
    Tensor scale = tensor(call, WEIGHTS);
    return (Affine){centred(step, call, tensor(call, MEAN)), product(step, 1, scale, inverse),
                    inverse, product(step, 1, scale, slope_by_variance(step, inverse))};
}

static Tensor push_inference(Step *step, const Call *call, const Call *d) {
    Affine f = affine_of(step, call);
    Tensor dgain = product(step, 1, f.gain_by_scale, tensor(d, WEIGHTS));
    times(step, 1, f.gain_by_variance, tensor(d, VARIANCE), 1, dgain);
    Tensor sum = product(step, 1, f.centred, dgain);
    times(step, 1, tensor(d, INPUT), f.gain, 1, sum);
    blend(step, 1, product(step, -1, f.gain, tensor(d, MEAN)), 1, sum);
    return blend(step, 1, tensor(d, BIAS), 1, sum);
}

static void pull_inference(Step *step, const Call *call, double alpha, Tensor seed, const Call *d) {
    Affine f = affine_of(step, call);
    Tensor dbias = blend(step, alpha, seed, 0, for_each(step, call));
    Tensor dgain = times(step, alpha, seed, f.centred, 0, for_each(step, call));
    times(step, alpha, seed, f.gain, 1, tensor(d, INPUT));
    times(step, 1, dgain, f.gain_by_scale, 1, tensor(d, WEIGHTS));
    times(step, 1, dgain, f.gain_by_variance, 1, tensor(d, VARIANCE));
    times(step, -1, dbias, f.gain, 1, tensor(d, MEAN));
    blend(step, 1, dbias, 1, tensor(d, BIAS));
}

/* The library takes only a seed that is laid out as x is. */
static void pull_training(Step *step, const Call *call, double alpha, Tensor seed, const Call *d) {
    seed = laid_out_like(step, tensor(call, INPUT), seed);
    must(cudnnBatchNormalizationBackward(
        step->handle, call->mode, NUMBER(alpha), NUMBER(1), NUMBER(alpha), NUMBER(1), call->x,
        call->at[INPUT], seed.is, seed.at, call->x, or_zeros(step, tensor(d, INPUT)).at, call->each,
        call->at[WEIGHTS], or_zeros(step, tensor(d, WEIGHTS)).at,
        or_zeros(step, tensor(d, BIAS)).at, call->epsilon, NULL, NULL));
}

/* f is linear in the scale and the bias, and has a symmetric Jacobian by x. */
static Tensor push_training(Step *step, const Call *call, const Call *d) {
    Call by_parameters = with(WEIGHTS, or_zeros(step, tensor(d, WEIGHTS)).at,
                              with(BIAS, or_zeros(step, tensor(d, BIAS)).at, *call));
    Tensor sum = value_of(step, by_parameters, call->x);
    if (d->at[INPUT])
        pull_training(step, call, 1, tensor(d, INPUT),
                      &(Call){.x = call->x, .each = call->each, .at[INPUT] = sum.at});
    return sum;
}

/* The moments that a training call gives. The running variance is the unbiased one. */
typedef struct {
    double share, unbiased;
    Tensor centred, inverse_by_variance;
} Moments;

static bool has_moments(const Call *d) {
    return d->at[RUNNING_MEAN] || d->at[RUNNING_VARIANCE] || d->at[SAVED_MEAN] ||
           d->at[SAVED_INVERSE];
}

static Moments moments_of(Step *step, const Call *call) {
    Tensor x = tensor(call, INPUT), mean = for_each(step, call);
    double share = (double)count_of(mean) / count_of(x);
    Tensor off = centred(step, call, blend(step, share, x, 0, mean));
    Tensor variance = times(step, share, off, off, 0, for_each(step, call));
    return (Moments){share, 1 / (1 - share), off,
                     slope_by_variance(step, inverse_deviation(step, *call, variance))};
}

static void push_moments(Step *step, const Call *call, const Call *d) {
    Moments m = moments_of(step, call);
    Tensor dx = tensor(d, INPUT), dmean = blend(step, m.share, dx, 0, for_each(step, call));
    Tensor dvariance = times(step, 2 * m.share, dx, m.centred, 0, for_each(step, call));
    double taken = call->momentum;
    blend(step, taken, dmean, 1 - taken, tensor(d, RUNNING_MEAN));
    blend(step, taken * m.unbiased, dvariance, 1 - taken, tensor(d, RUNNING_VARIANCE));
    blend(step, 1, dmean, 0, tensor(d, SAVED_MEAN));
    times(step, 1, dvariance, m.inverse_by_variance, 0, tensor(d, SAVED_INVERSE));
}

static void pull_moments(Step *step, const Call *call, const Call *d) {
    Moments m = moments_of(step, call);
    double taken = call->momentum;
    Tensor dmean = blend(step, 1, tensor(d, SAVED_MEAN), 0, for_each(step, call));
    Tensor dvariance = product(step, 1, m.inverse_by_variance, tensor(d, SAVED_INVERSE));
    blend(step, taken, tensor(d, RUNNING_MEAN), 1, dmean);
    blend(step, taken * m.unbiased, tensor(d, RUNNING_VARIANCE), 1, dvariance);
    blend(step, m.share, dmean, 1, tensor(d, INPUT));
    times(step, 2 * m.share, m.centred, dvariance, 1, tensor(d, INPUT));
    for (Operand output = RUNNING_MEAN; output < OPERANDS; output++)
        scale(step, output < SAVED_MEAN ? 1 - taken : 0, tensor(d, output));
}
