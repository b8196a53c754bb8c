/* All kernels for the type `real`, from loops and its GEMM. */
#include "runtime/nn/failure.h"
#include "runtime/nn/host/host.h"

#include <string.h>
#include <tgmath.h>

/* Where BLAS does the products, the cores are left to its own threads, which would fight ours. */
#ifndef THREADS_FOR
#define THREADS_FOR(numbers) 1
#endif

INLINE real updated(Update update, const real *old, real value) {
    return update == ADD ? *old + value : value;
}

#include "runtime/nn/host/sums.inc"

#include "runtime/nn/host/strided.inc"

#include "runtime/nn/host/activations.inc"
#include "runtime/nn/host/windows.inc"

#include "runtime/nn/host/normalise.inc"
#include "runtime/nn/host/products.inc"

const Kernels PORTABLE = {
    .clear = clear,
    .scale = scale,
    .dot = dot,
    .linear = {[KIND_STRIDED] = strided_linear,
               [KIND_GATHER] = gather,
               [KIND_MEAN_POOL] = mean_pool,
               [KIND_MAX_POOL] = route_maxima,
               [KIND_RELU] = mask},
    .bilinear = {[KIND_STRIDED] = strided_bilinear,
                 [KIND_MATMUL] = matmul,
                 [KIND_CONVOLUTION] = convolve},
    .choose = {[KIND_MAX_POOL] = max_pool, [KIND_RELU] = relu},
    .smooth = {[KIND_GELU] = map,
               [KIND_TANH] = map,
               [KIND_SIGMOID] = map,
               [KIND_EXP] = map,
               [KIND_RSQRT] = map,
               [KIND_SOFTMAX] = softmax,
               [KIND_LOG_SOFTMAX] = softmax},
    .smooth_adjoint = {[KIND_GELU] = map_adjoint,
                       [KIND_TANH] = map_adjoint,
                       [KIND_SIGMOID] = map_adjoint,
                       [KIND_EXP] = map_adjoint,
                       [KIND_RSQRT] = map_adjoint,
                       [KIND_SOFTMAX] = softmax_adjoint,
                       [KIND_LOG_SOFTMAX] = softmax_adjoint},
    .normalise = {[KIND_BATCH_NORM] = batch_norm, [KIND_LAYER_NORM] = layer_norm},
    .normalise_adjoint = {[KIND_BATCH_NORM] = batch_norm_adjoint,
                          [KIND_LAYER_NORM] = layer_norm_adjoint},
};
