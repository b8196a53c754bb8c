/* cuDNN's convolution and pooling. */
#include "cudnn_standin.h"

#include <math.h>
#include <stdlib.h>

enum { X, W, Y, DY, DX };

/* Sets the spatial indices of `from` to the input under a tap; false in the padding. */
static bool find_input(const Options *o, const Layout *x, const int window[RANK],
                       const int tap[RANK], const int *flipped_in, int from[RANK]) {
    for (int i = 2; i < RANK; i++) {
        int step = flipped_in ? flipped_in[i] - 1 - tap[i] : tap[i];
        from[i] = window[i] * o->stride[i - 2] - o->padding[i - 2] + step * o->dilation[i - 2];
        if (from[i] < 0 || from[i] >= x->size[i])
            return false;
    }
    return true;
}

/* The variant says which of the three tensors is the result. */
static void convolve(const Job *job) {
    const Tensor *t = job->t;
    const Layout *w = &t[W].layout;
    Layout taps = *w;
    taps.size[0] = 1;
    bool may_round = w->type == CUDNN_DATA_FLOAT && job->options.math != CUDNN_FMA_MATH;
    int per_group = w->size[0] / job->options.groups, v = job->variant, count = entries(&taps);
    EACH_ENTRY(&t[Y].layout, out, window) {
        EACH_ENTRY(&taps, k, tap) {
            int from[RANK] = {window[0], window[1] / per_group * w->size[1] + tap[1]};
            if (!find_input(&job->options, &t[X].layout, window, tap,
                            job->options.mode == CUDNN_CONVOLUTION ? w->size : NULL, from))
                continue;
            double *at[] = {t[X].numbers + number_of(&t[X].layout, from),
                            t[W].numbers + (ptrdiff_t)window[1] * count + k, t[Y].numbers + out};
            double a = *at[(v + 1) % 3], b = *at[(v + 2) % 3];
            *at[v] += may_round ? emulator_tf32(a) * emulator_tf32(b) : a * b;
        }
    }
}

static cudnnStatus_t check_convolution(const Layout *x, cudnnFilterDescriptor_t filter,
                                       cudnnConvolutionDescriptor_t how, const Layout *y) {
    REQUIRE(is_set(x) && filter && how && is_set(y));
    const Layout *w = &filter->layout;
    REQUIRE(x->rank == how->is.axes + 2 && w->rank == x->rank && y->rank == x->rank);
    REQUIRE(x->size[0] == y->size[0] && x->size[1] == w->size[1] * how->is.groups);
    REQUIRE(y->size[1] == w->size[0] && w->size[0] % how->is.groups == 0);
    REQUIRE(x->type == w->type && x->type == y->type);
    for (int i = 2; i < RANK; i++)
        REQUIRE(y->size[i] == windows_along(&how->is, i - 2, x->size[i], w->size[i]));
    SUPPORT(how->is.type == x->type);
    /* EMULATOR_FEW_LAYOUTS keeps to the filters for which every direction is documented. */
    SUPPORT(w->format == CUDNN_TENSOR_NCHW || (w->type == CUDNN_DATA_FLOAT && w->rank == 4) ||
            !getenv("EMULATOR_FEW_LAYOUTS"));
    return CUDNN_STATUS_SUCCESS;
}

/* Algorithm 0 needs no workspace, 1 needs one, and those from 4 on serve no problem here. 2 and 3 are
 * ranked higher, but should not be chosen: one is not deterministic, and one is ranked for tensor cores. */
static cudnnStatus_t workspace_for(cudnnStatus_t problem, unsigned algorithm, size_t *bytes) {
    if (problem)
        return problem;
    SUPPORT(algorithm <= 3);
    *bytes = algorithm ? 200 : 0;
    return CUDNN_STATUS_SUCCESS;
}

static cudnnStatus_t submit_convolution(cudnnHandle_t handle, Job job, cudnnFilterDescriptor_t w,
                                        cudnnConvolutionDescriptor_t how, unsigned algorithm) {
    size_t needed = 0;
    cudnnStatus_t status = workspace_for(
        check_convolution(job.t[X].described, w, how, job.t[Y].described), algorithm, &needed);
    if (status)
        return status;
    if (algorithm > 1)
        emulator_fail("a convolution runs with an algorithm that does not suit it");
    REQUIRE(job.t[X].memory && job.t[W].memory && job.t[Y].memory);
    REQUIRE(job.workspace_bytes >= needed && (job.workspace || !job.workspace_bytes));
    job.options = how->is;
    return submit(handle, job);
}

#define Filter cudnnFilterDescriptor_t
#define Convolution cudnnConvolutionDescriptor_t

/* The order of these four descriptors differs between the three directions. */
#define QUERIES(Direction, Short, ...)                                                             \
    cudnnStatus_t cudnnGetConvolution##Direction##WorkspaceSize(                                   \
        cudnnHandle_t handle, __VA_ARGS__, cudnnConvolution##Short##Algo_t algo, size_t *bytes) {  \
        REQUIRE(handle);                                                                           \
        return workspace_for(check_convolution(x, w, how, y), algo, bytes);                        \
    }                                                                                              \
    cudnnStatus_t cudnnGetConvolution##Direction##Algorithm_v7(                                    \
        cudnnHandle_t handle, __VA_ARGS__, int requested, int *returned,                           \
        cudnnConvolution##Short##AlgoPerf_t *ranked) {                                             \
        REQUIRE(handle && requested > 0);                                                          \
        *returned = requested < 5 ? requested : 5;                                                 \
        for (int i = 0; i < *returned; i++) {                                                      \
            ranked[i] = (cudnnConvolution##Short##AlgoPerf_t){                                     \
                .algo = 4 - i,                                                                     \
                .determinism = 4 - i == 2 ? CUDNN_NON_DETERMINISTIC : CUDNN_DETERMINISTIC,         \
                .mathType =                                                                        \
                    4 - i == 3 ? CUDNN_TENSOR_OP_MATH_ALLOW_CONVERSION : CUDNN_DEFAULT_MATH};      \
            ranked[i].status = workspace_for(0, ranked[i].algo, &ranked[i].memory);                \
        }                                                                                          \
        return check_convolution(x, w, how, y);                                                    \
    }

QUERIES(Forward, Fwd, Layout *x, Filter w, Convolution how, Layout *y)
QUERIES(BackwardData, BwdData, Filter w, Layout *y, Convolution how, Layout *x)
QUERIES(BackwardFilter, BwdFilter, Layout *x, Layout *y, Convolution how, Filter w)

cudnnStatus_t cudnnConvolutionForward(cudnnHandle_t handle, const void *alpha, Layout *xDesc,
                                      const void *x, Filter wDesc, const void *w,
                                      Convolution convDesc, cudnnConvolutionFwdAlgo_t algo,
                                      void *workSpace, size_t workSpaceSizeInBytes,
                                      const void *beta, Layout *yDesc, void *y) {
    REQUIRE(alpha && beta && wDesc);
    Job job = {convolve,
               {input(xDesc, x), input(&wDesc->layout, w), result(yDesc, y, alpha, beta)},
               .variant = Y,
               workSpace,
               workSpaceSizeInBytes};
    return submit_convolution(handle, job, wDesc, convDesc, algo);
}

cudnnStatus_t cudnnConvolutionBackwardData(cudnnHandle_t handle, const void *alpha, Filter wDesc,
                                           const void *w, Layout *dyDesc, const void *dy,
                                           Convolution convDesc, cudnnConvolutionBwdDataAlgo_t algo,
                                           void *workSpace, size_t workSpaceSizeInBytes,
                                           const void *beta, Layout *dxDesc, void *dx) {
    REQUIRE(alpha && beta && wDesc);
    Job job = {convolve,
               {result(dxDesc, dx, alpha, beta), input(&wDesc->layout, w), input(dyDesc, dy)},
               .variant = X,
               workSpace,
               workSpaceSizeInBytes};
    return submit_convolution(handle, job, wDesc, convDesc, algo);
}

cudnnStatus_t cudnnConvolutionBackwardFilter(cudnnHandle_t handle, const void *alpha, Layout *xDesc,
                                             const void *x, Layout *dyDesc, const void *dy,
                                             Convolution convDesc,
                                             cudnnConvolutionBwdFilterAlgo_t algo, void *workSpace,
                                             size_t workSpaceSizeInBytes, const void *beta,
                                             Filter dwDesc, void *dw) {
    REQUIRE(alpha && beta && dwDesc);
    Job job = {convolve,
               {input(xDesc, x), result(&dwDesc->layout, dw, alpha, beta), input(dyDesc, dy)},
               .variant = W,
               workSpace,
               workSpaceSizeInBytes};
    return submit_convolution(handle, job, dwDesc, convDesc, algo);
}

/* Pooling. Like the library, the backward pass looks for the first input that equals y. */

static void pool_window(const Job *job, int out, const int *inputs, int count, int taps) {
    const Tensor *t = job->t;
    int mode = job->options.mode;
    bool is_max = mode == CUDNN_POOLING_MAX || mode == CUDNN_POOLING_MAX_DETERMINISTIC;
    double share = 1.0 / (mode == CUDNN_POOLING_AVERAGE_COUNT_INCLUDE_PADDING ? taps : count);
    double *y = t[Y].numbers + out;
    for (int i = 0; i < count; i++) {
        double x = t[X].numbers[inputs[i]];
        if (!t[DX].memory) {
            *y = !is_max ? *y + share * x : i ? fmax(*y, x) : x;
        } else if (!is_max || x == *y) {
            t[DX].numbers[inputs[i]] += (is_max ? 1 : share) * t[DY].numbers[out];
            if (is_max)
                return;
        }
    }
}

static void pool(const Job *job) {
    const int *size = job->options.size;
    Layout taps = {.size = {1, 1, size[0], size[1], size[2]}};
    int *inputs = calloc(entries(&taps), sizeof *inputs);
    EACH_ENTRY(&job->t[Y].layout, out, window) {
        int count = 0, from[RANK] = {window[0], window[1]};
        EACH_ENTRY(&taps, k, tap) {
            if (find_input(&job->options, &job->t[X].layout, window, tap, NULL, from))
                inputs[count++] = number_of(&job->t[X].layout, from);
        }
        pool_window(job, out, inputs, count, entries(&taps));
    }
    free(inputs);
}

static cudnnStatus_t submit_pooling(cudnnHandle_t handle, cudnnPoolingDescriptor_t how, Job job) {
    const Layout *x = job.t[X].described, *y = job.t[Y].described;
    REQUIRE(how && is_set(x) && is_set(y) && job.t[X].memory && job.t[Y].memory);
    REQUIRE(x->rank == how->is.axes + 2 && y->rank == x->rank);
    REQUIRE(x->size[0] == y->size[0] && x->size[1] == y->size[1]);
    for (int i = 2; i < RANK; i++) {
        REQUIRE(y->size[i] <= windows_along(&how->is, i - 2, x->size[i], how->is.size[i - 2]));
        SUPPORT(how->is.padding[i - 2] < how->is.size[i - 2]);
    }
    job.options = how->is;
    return submit(handle, job);
}

cudnnStatus_t cudnnPoolingForward(cudnnHandle_t handle, cudnnPoolingDescriptor_t poolingDesc,
                                  const void *alpha, Layout *xDesc, const void *x, const void *beta,
                                  Layout *yDesc, void *y) {
    REQUIRE(alpha && beta);
    return submit_pooling(
        handle, poolingDesc,
        (Job){pool, .t = {[X] = input(xDesc, x), [Y] = result(yDesc, y, alpha, beta)}});
}

cudnnStatus_t cudnnPoolingBackward(cudnnHandle_t handle, cudnnPoolingDescriptor_t poolingDesc,
                                   const void *alpha, Layout *yDesc, const void *y, Layout *dyDesc,
                                   const void *dy, Layout *xDesc, const void *x, const void *beta,
                                   Layout *dxDesc, void *dx) {
    REQUIRE(alpha && beta && dy && dx && same_strides(yDesc, dyDesc) &&
            same_strides(xDesc, dxDesc));
    return submit_pooling(handle, poolingDesc,
                          (Job){pool, .t = {[X] = input(xDesc, x),
                                            [Y] = input(yDesc, y),
                                            [DY] = input(dyDesc, dy),
                                            [DX] = result(dxDesc, dx, alpha, beta)}});
}
