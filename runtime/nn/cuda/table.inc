/* All kernels for the type `real`. */
#include "runtime/nn/cuda/context.h"
#include "runtime/nn/cuda/kernels.h"

#include "runtime/nn/cuda/own.inc"

#include "runtime/nn/cuda/libraries.inc"

#define SMOOTH(each, by_row)                                                                       \
    {[KIND_GELU] = (each),         [KIND_TANH] = (each),  [KIND_SIGMOID] = (each),                 \
     [KIND_EXP] = (each),          [KIND_RSQRT] = (each), [KIND_SOFTMAX] = (by_row),               \
     [KIND_LOG_SOFTMAX] = (by_row)}

const Kernels TABLE = {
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
    .smooth = SMOOTH(map, softmax),
    .smooth_adjoint = SMOOTH(map_adjoint, softmax_adjoint),
    .normalise = {[KIND_BATCH_NORM] = batch_norm, [KIND_LAYER_NORM] = layer_norm},
    .normalise_adjoint = {[KIND_BATCH_NORM] = batch_norm_adjoint,
                          [KIND_LAYER_NORM] = layer_norm_adjoint},
};
