/* cuDNN's tensor arithmetic, activations, softmax and batch normalisation. */
#include "cudnn_standin.h"

#include <math.h>
#include <stdlib.h>

/* The limit for training is one that PyTorch keeps to. That for inference is the library's own. */
enum {
    REDUCTION_WORKSPACE = 64,
    LARGEST_NORMALISED_BATCH = 880801,
    LARGEST_INFERRED_BATCH = 65535
};

static bool broadcasts(const Layout *small, const Layout *large) {
    bool holds = is_set(small) && is_set(large) && small->rank == large->rank;
    for (int i = 0; holds && i < RANK; i++)
        holds = small->size[i] == 1 || small->size[i] == large->size[i];
    return holds;
}

static double *at_of(const Tensor *t, const int at[RANK]) {
    return t->numbers + number_of(&t->layout, at);
}

/* The first tensor gets the second, or ones. Whichever is smaller than the one that the variant names
 * is repeated, or summed into. */
static void spread(const Job *job) {
    const Tensor *t = job->t;
    EACH_ENTRY(&t[job->variant].layout, i, at) {
        *at_of(t, at) += t[1].memory ? *at_of(t + 1, at) : 1;
    }
}

cudnnStatus_t cudnnAddTensor(cudnnHandle_t handle, const void *alpha, Layout *aDesc, const void *A,
                             const void *beta, Layout *cDesc, void *C) {
    REQUIRE(alpha && beta && A && C && broadcasts(aDesc, cDesc));
    SUPPORT(aDesc->size[0] == 1 || same_sizes(aDesc, cDesc)); /* as the library's users report */
    return submit(handle, (Job){spread, .t = {result(cDesc, C, alpha, beta), input(aDesc, A)}});
}

cudnnStatus_t cudnnTransformTensor(cudnnHandle_t handle, const void *alpha, Layout *xDesc,
                                   const void *x, const void *beta, Layout *yDesc, void *y) {
    REQUIRE(same_sizes(xDesc, yDesc) && x != y);
    return cudnnAddTensor(handle, alpha, xDesc, x, beta, yDesc, y);
}

cudnnStatus_t cudnnSetTensor(cudnnHandle_t handle, Layout *yDesc, void *y, const void *valuePtr) {
    REQUIRE(y && valuePtr);
    return submit(handle, (Job){spread, .t = {result(yDesc, y, valuePtr, NULL)}});
}

cudnnStatus_t cudnnScaleTensor(cudnnHandle_t handle, Layout *yDesc, void *y, const void *alpha) {
    REQUIRE(y && alpha);
    return submit(handle, (Job){spread, .t = {result(yDesc, y, alpha, NULL), input(yDesc, y)}});
}

static void operate(const Job *job) {
    const Tensor *t = job->t;
    EACH_ENTRY(&t->layout, i, at) {
        double a = t[1].alpha * *at_of(t + 1, at), b = t[2].alpha * *at_of(t + 2, at);
        t->numbers[i] = job->options.mode == CUDNN_OP_TENSOR_ADD ? a + b : a * b;
    }
}

cudnnStatus_t cudnnOpTensor(cudnnHandle_t handle, cudnnOpTensorDescriptor_t opTensorDesc,
                            const void *alpha1, Layout *aDesc, const void *A, const void *alpha2,
                            Layout *bDesc, const void *B, const void *beta, Layout *cDesc,
                            void *C) {
    REQUIRE(opTensorDesc && alpha1 && alpha2 && beta && A && B && C);
    REQUIRE(same_sizes(aDesc, cDesc) && broadcasts(bDesc, cDesc));
    REQUIRE(B != C || (A == C && same_strides(aDesc, cDesc)));
    SUPPORT(opTensorDesc->is.mode <= CUDNN_OP_TENSOR_MUL && opTensorDesc->is.type == cDesc->type);
    Job job = {operate, .t = {result(cDesc, C, NULL, beta), input(aDesc, A), input(bDesc, B)},
               .options = opTensorDesc->is};
    job.t[1].alpha = factor_at(cDesc, alpha1);
    job.t[2].alpha = factor_at(cDesc, alpha2);
    return submit(handle, job);
}

cudnnStatus_t cudnnGetReductionWorkspaceSize(cudnnHandle_t handle,
                                             cudnnReduceTensorDescriptor_t reduceTensorDesc,
                                             Layout *aDesc, Layout *cDesc, size_t *sizeInBytes) {
    REQUIRE(handle && reduceTensorDesc && broadcasts(cDesc, aDesc));
    *sizeInBytes = REDUCTION_WORKSPACE;
    return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnReduceTensor(cudnnHandle_t handle,
                                cudnnReduceTensorDescriptor_t reduceTensorDesc, void *indices,
                                size_t indicesSizeInBytes, void *workspace,
                                size_t workspaceSizeInBytes, const void *alpha, Layout *aDesc,
                                const void *A, const void *beta, Layout *cDesc, void *C) {
    REQUIRE(reduceTensorDesc && alpha && beta && A && C && (indices || !indicesSizeInBytes));
    REQUIRE(broadcasts(cDesc, aDesc) && !same_sizes(aDesc, cDesc));
    REQUIRE(workspace && workspaceSizeInBytes >= REDUCTION_WORKSPACE);
    SUPPORT(reduceTensorDesc->is.mode == CUDNN_REDUCE_TENSOR_ADD &&
            reduceTensorDesc->is.type == aDesc->type);
    return submit(handle, (Job){spread,
                                {result(cDesc, C, alpha, beta), input(aDesc, A)},
                                .variant = 1,
                                workspace,
                                workspaceSizeInBytes});
}

cudnnStatus_t cudnnConvolutionBackwardBias(cudnnHandle_t handle, const void *alpha, Layout *dyDesc,
                                           const void *dy, const void *beta, Layout *dbDesc,
                                           void *db) {
    REQUIRE(alpha && beta && dy && db && broadcasts(dbDesc, dyDesc));
    REQUIRE(entries(dbDesc) == dbDesc->size[1] && dbDesc->size[1] == dyDesc->size[1]);
    return submit(
        handle, (Job){spread, {result(dbDesc, db, alpha, beta), input(dyDesc, dy)}, .variant = 1});
}

/* Activations and softmax. Their slopes use y where the library may. */

enum { Y, X, DY, DX };

static double sigmoid(double x) { return 1 / (1 + exp(-x)); }

static void activate(const Job *job) {
    const Tensor *t = job->t;
    double top = job->options.coefficient, swish = job->options.swish;
    EACH_ENTRY(&t[Y].layout, i, at) {
        double x = t[X].numbers[i], y = t[Y].numbers[i], gate = sigmoid(swish * x);
        double value_and_slope[][2] = {
            [CUDNN_ACTIVATION_SIGMOID] = {sigmoid(x), y * (1 - y)},
            [CUDNN_ACTIVATION_RELU] = {fmax(x, 0), y > 0},
            [CUDNN_ACTIVATION_TANH] = {tanh(x), 1 - y * y},
            [CUDNN_ACTIVATION_CLIPPED_RELU] = {fmin(fmax(x, 0), top), x > 0 && x < top},
            [CUDNN_ACTIVATION_ELU] = {x > 0 ? x : top * expm1(x), x > 0 ? 1 : y + top},
            [CUDNN_ACTIVATION_SWISH] = {x * gate, gate + swish * x * gate * (1 - gate)}};
        if (t[DX].memory)
            t[DX].numbers[i] = value_and_slope[job->options.mode][1] * t[DY].numbers[i];
        else
            t[Y].numbers[i] = value_and_slope[job->options.mode][0];
    }
}

static bool is_activation(cudnnActivationDescriptor_t how) {
    return how && how->is.axes && how->is.mode != CUDNN_ACTIVATION_IDENTITY;
}

cudnnStatus_t cudnnActivationForward(cudnnHandle_t handle,
                                     cudnnActivationDescriptor_t activationDesc, const void *alpha,
                                     Layout *xDesc, const void *x, const void *beta, Layout *yDesc,
                                     void *y) {
    REQUIRE(is_activation(activationDesc) && alpha && beta && x && y);
    REQUIRE((x == y ? same_strides : same_sizes)(xDesc, yDesc));
    return submit(handle, (Job){activate,
                                {result(yDesc, y, alpha, beta), input(xDesc, x)},
                                .options = activationDesc->is});
}

cudnnStatus_t cudnnActivationBackward(cudnnHandle_t handle,
                                      cudnnActivationDescriptor_t activationDesc, const void *alpha,
                                      Layout *yDesc, const void *y, Layout *dyDesc, const void *dy,
                                      Layout *xDesc, const void *x, const void *beta,
                                      Layout *dxDesc, void *dx) {
    REQUIRE(is_activation(activationDesc) && alpha && beta && x && y && dx && dy);
    REQUIRE(dx != dy || same_strides(dxDesc, dyDesc));
    SUPPORT(same_strides(dxDesc, dyDesc) && same_strides(yDesc, dyDesc) &&
            same_strides(xDesc, dxDesc));
    return submit(handle, (Job){activate,
                                {input(yDesc, y), input(xDesc, x), input(dyDesc, dy),
                                 result(dxDesc, dx, alpha, beta)},
                                .options = activationDesc->is});
}

static void softmax_group(const Job *job, int first, int count, int step) {
    const Tensor *t = job->t;
    bool is_log = job->variant == CUDNN_SOFTMAX_LOG;
    double *y = t[Y].numbers, largest = -INFINITY, sum = 0;
    const double *x = t[X].numbers, *dy = t[DY].numbers;
    int end = first + count * step;
    for (int i = first; x && i < end; i += step)
        largest = fmax(largest, x[i]);
    for (int i = first; i < end; i += step)
        sum += x ? exp(x[i] - largest) : dy[i] * (is_log ? 1 : y[i]);
    for (int i = first; i < end; i += step)
        if (x)
            y[i] = is_log ? x[i] - largest - log(sum) : exp(x[i] - largest) / sum;
        else
            t[DX].numbers[i] = is_log ? dy[i] - exp(y[i]) * sum : y[i] * (dy[i] - sum);
}

static void softmax(const Job *job) {
    const Layout *l = &job->t[Y].layout;
    int sample = entries(l) / l->size[0];
    int count = job->options.mode == CUDNN_SOFTMAX_MODE_INSTANCE ? sample : l->size[1];
    for (int n = 0; n < l->size[0]; n++)
        for (int pixel = 0; pixel < sample / count; pixel++)
            softmax_group(job, n * sample + pixel, count, sample / count);
}

cudnnStatus_t cudnnSoftmaxForward(cudnnHandle_t handle, cudnnSoftmaxAlgorithm_t algo,
                                  cudnnSoftmaxMode_t mode, const void *alpha, Layout *xDesc,
                                  const void *x, const void *beta, Layout *yDesc, void *y) {
    REQUIRE(algo <= CUDNN_SOFTMAX_LOG && mode <= CUDNN_SOFTMAX_MODE_CHANNEL);
    REQUIRE(alpha && beta && x && y && same_sizes(xDesc, yDesc));
    return submit(handle, (Job){softmax,
                                {result(yDesc, y, alpha, beta), input(xDesc, x)},
                                {.mode = (int)mode},
                                .variant = (int)algo});
}

cudnnStatus_t cudnnSoftmaxBackward(cudnnHandle_t handle, cudnnSoftmaxAlgorithm_t algo,
                                   cudnnSoftmaxMode_t mode, const void *alpha, Layout *yDesc,
                                   const void *y, Layout *dyDesc, const void *dy, const void *beta,
                                   Layout *dxDesc, void *dx) {
    REQUIRE(algo <= CUDNN_SOFTMAX_LOG && mode <= CUDNN_SOFTMAX_MODE_CHANNEL && alpha && beta);
    REQUIRE(y && dy && dx && same_strides(yDesc, dyDesc) && same_sizes(yDesc, dxDesc));
    return submit(
        handle, (Job){softmax,
                      {input(yDesc, y), [DY] = input(dyDesc, dy), result(dxDesc, dx, alpha, beta)},
                      {.mode = (int)mode},
                      .variant = (int)algo});
}

/* Batch normalisation. The coefficient is epsilon. */

enum { SCALE = 2, BIAS, MEAN, VARIANCE, SAVED_MEAN, SAVED_INVERSE };
enum { SEED = 3, DSCALE, DBIAS };

typedef struct {
    double mean, variance, inverse, seeds, products;
} Moments;

static int group_of(const Job *job, const int at[RANK]) {
    return number_of(&job->t[SCALE].layout, at);
}

static int group_size(const Job *job) {
    return entries(&job->t[X].layout) / entries(&job->t[SCALE].layout);
}

static Moments *moments_of(const Job *job) {
    const Tensor *x = &job->t[X];
    int groups = entries(&job->t[SCALE].layout), size = group_size(job);
    Moments *all = calloc(groups, sizeof *all);
    EACH_ENTRY(&x->layout, i, at) { all[group_of(job, at)].mean += x->numbers[i] / size; }
    EACH_ENTRY(&x->layout, i, at) {
        Moments *m = &all[group_of(job, at)];
        m->variance += pow(x->numbers[i] - m->mean, 2) / size;
    }
    for (int g = 0; g < groups; g++)
        all[g].inverse = 1 / sqrt(all[g].variance + job->options.coefficient);
    return all;
}

static void note(const Tensor *t, int group, double value) {
    if (t->memory && t->is_result)
        t->numbers[group] = value;
}

static void normalise(const Job *job) {
    const Tensor *t = job->t;
    Moments *all = moments_of(job);
    int size = group_size(job);
    EACH_ENTRY(&t[X].layout, i, at) {
        int g = group_of(job, at);
        Moments m = all[g];
        if (t[MEAN].memory && !t[MEAN].is_result) {
            m.mean = t[MEAN].numbers[g];
            m.inverse = 1 / sqrt(t[VARIANCE].numbers[g] + job->options.coefficient);
        }
        t[Y].numbers[i] =
            (t[X].numbers[i] - m.mean) * m.inverse * t[SCALE].numbers[g] + t[BIAS].numbers[g];
        note(t + MEAN, g, m.mean);
        note(t + VARIANCE, g, m.variance * size / (size - 1));
        note(t + SAVED_MEAN, g, m.mean);
        note(t + SAVED_INVERSE, g, m.inverse);
    }
    free(all);
}

static void normalise_backward(const Job *job) {
    const Tensor *t = job->t;
    Moments *all = moments_of(job);
    for (int g = 0; t[SAVED_MEAN].memory && g < entries(&t[SCALE].layout); g++)
        all[g] = (Moments){t[SAVED_MEAN].numbers[g], .inverse = t[SAVED_INVERSE].numbers[g]};
    EACH_ENTRY(&t[X].layout, i, at) {
        Moments *m = &all[group_of(job, at)];
        m->seeds += t[SEED].numbers[i];
        m->products += t[SEED].numbers[i] * (t[X].numbers[i] - m->mean) * m->inverse;
    }
    EACH_ENTRY(&t[X].layout, i, at) {
        int g = group_of(job, at);
        Moments m = all[g];
        double shared = m.seeds + (t[X].numbers[i] - m.mean) * m.inverse * m.products;
        t[Y].numbers[i] =
            t[SCALE].numbers[g] * m.inverse * (t[SEED].numbers[i] - shared / group_size(job));
        note(t + DSCALE, g, m.products);
        note(t + DBIAS, g, m.seeds);
    }
    free(all);
}

/* The documentation does not allow these to work in place. */
static cudnnStatus_t submit_normalisation(cudnnHandle_t handle, cudnnBatchNormMode_t mode,
                                          double epsilon, Job job) {
    const Tensor *t = job.t;
    Layout derived;
    REQUIRE(epsilon >= CUDNN_BN_MIN_EPSILON && same_sizes(t[X].described, t[Y].described));
    REQUIRE(!cudnnDeriveBNTensorDescriptor(&derived, (Layout *)t[X].described, mode));
    REQUIRE(same_sizes(&derived, t[SCALE].described));
    REQUIRE(t[X].memory && t[Y].memory && t[SCALE].memory && t[BIAS].memory);
    REQUIRE(!t[MEAN].memory == !t[VARIANCE].memory);
    REQUIRE(!t[SAVED_MEAN].memory == !t[SAVED_INVERSE].memory);
    SUPPORT(t[X].described->size[0] <= LARGEST_NORMALISED_BATCH);
    if (t[Y].memory == t[X].memory || t[Y].memory == t[SEED].memory)
        emulator_fail("cuDNN's batch normalisation is called in place");
    job.options.coefficient = epsilon;
    return submit(handle, job);
}

cudnnStatus_t cudnnBatchNormalizationForwardInference(
    cudnnHandle_t handle, cudnnBatchNormMode_t mode, const void *alpha, const void *beta,
    Layout *xDesc, const void *x, Layout *yDesc, void *y, Layout *each, const void *bnScale,
    const void *bnBias, const void *estimatedMean, const void *estimatedVariance, double epsilon) {
    REQUIRE(alpha && beta && estimatedMean && is_set(xDesc));
    SUPPORT(xDesc->size[0] <= LARGEST_INFERRED_BATCH);
    Job job = {normalise, .t = {result(yDesc, y, alpha, beta), input(xDesc, x),
                                input(each, bnScale), input(each, bnBias),
                                input(each, estimatedMean), input(each, estimatedVariance)}};
    return submit_normalisation(handle, mode, epsilon, job);
}

cudnnStatus_t cudnnBatchNormalizationForwardTraining(
    cudnnHandle_t handle, cudnnBatchNormMode_t mode, const void *alpha, const void *beta,
    Layout *xDesc, const void *x, Layout *yDesc, void *y, Layout *each, const void *bnScale,
    const void *bnBias, double exponentialAverageFactor, void *resultRunningMean,
    void *resultRunningVariance, double epsilon, void *resultSaveMean,
    void *resultSaveInvVariance) {
    REQUIRE(alpha && beta);
    Job job = {normalise,
               .t = {result(yDesc, y, alpha, beta), input(xDesc, x), input(each, bnScale),
                     input(each, bnBias), result(each, resultRunningMean, NULL, NULL),
                     result(each, resultRunningVariance, NULL, NULL),
                     result(each, resultSaveMean, NULL, NULL),
                     result(each, resultSaveInvVariance, NULL, NULL)}};
    job.t[MEAN].alpha = job.t[VARIANCE].alpha = exponentialAverageFactor;
    job.t[MEAN].beta = job.t[VARIANCE].beta = 1 - exponentialAverageFactor;
    return submit_normalisation(handle, mode, epsilon, job);
}

cudnnStatus_t cudnnBatchNormalizationBackward(
    cudnnHandle_t handle, cudnnBatchNormMode_t mode, const void *alphaDataDiff,
    const void *betaDataDiff, const void *alphaParamDiff, const void *betaParamDiff, Layout *xDesc,
    const void *x, Layout *dyDesc, const void *dy, Layout *dxDesc, void *dx, Layout *each,
    const void *bnScale, void *dBnScaleResult, void *dBnBiasResult, double epsilon,
    const void *savedMean, const void *savedInvVariance) {
    REQUIRE(alphaDataDiff && betaDataDiff && alphaParamDiff && betaParamDiff && dBnScaleResult);
    REQUIRE(same_strides(xDesc, dyDesc) && same_strides(xDesc, dxDesc));
    Job job = {normalise_backward,
               .t = {result(dxDesc, dx, alphaDataDiff, betaDataDiff), input(xDesc, x),
                     input(each, bnScale), input(dyDesc, dy),
                     result(each, dBnScaleResult, alphaParamDiff, betaParamDiff),
                     result(each, dBnBiasResult, alphaParamDiff, betaParamDiff),
                     input(each, savedMean), input(each, savedInvVariance)}};
    return submit_normalisation(handle, mode, epsilon, job);
}
