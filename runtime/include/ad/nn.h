/* Kernels for neural networks, with derivatives. Link with -ladrt.
 *
 * A tensor is a plain buffer of float or double, dense and row-major. Images have their channels
 * last. A kernel takes its output first, overwrites it and returns its shape. The type of that
 * first argument picks `NAME_f32` or `NAME_f64`. A bias, scale or shift may be null. */
#ifndef __AD_NN_H
#define __AD_NN_H
#pragma GCC system_header

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#pragma GCC visibility push(default)
#ifdef __cplusplus
extern "C" {
#endif

enum { AD_MAX_RANK = 5 };

typedef struct {
    int rank;
    ptrdiff_t size[AD_MAX_RANK];
} ad_shape;

#define AD_SHAPE(...)                                                                              \
    ((ad_shape){sizeof((ptrdiff_t[]){__VA_ARGS__}) / sizeof(ptrdiff_t), {__VA_ARGS__}})

/* Arrays have an entry for each spatial axis. A stride, dilation or `groups` of 0 means 1. */
typedef struct {
    int stride[3], padding[3], dilation[3];
    int groups;
    bool flipped;          /* a true convolution, not a cross-correlation */
    bool transposed;       /* from the output of the convolution with these weights to its input */
    int output_padding[3]; /* added to the sizes of a transposed convolution's result */
} ad_convolution;

/* A stride of 0 means the window's size. */
typedef struct {
    int size[3], stride[3], padding[3];
} ad_pooling;

enum { AD_TRANSPOSE_A = 1, AD_TRANSPOSE_B = 2 };

/* The number of elements, and the shapes that kernels will return. */
size_t ad_nn_count(ad_shape);
ad_shape ad_nn_conv_shape(ad_shape x, ad_shape weights, ad_convolution);
ad_shape ad_nn_pool_shape(ad_shape x, ad_pooling);

typedef enum { AD_NN_HOST, AD_NN_DEVICE } ad_nn_place;

/* Where later buffers lie and all kernels run, for the whole program. At first that is the host. To
 * ask for a device where there is none is an error. */
void ad_nn_use(ad_nn_place);
bool ad_nn_has_device(void);

/* Like malloc and free, but never null, aligned for the kernels, and kept for reuse. */
void *ad_nn_alloc(size_t bytes);
void ad_nn_free(void *memory);
/* Gives the buffers that were freed back to the system. */
void ad_nn_trim(void);
/* Copies between ordinary memory and a buffer. They have no derivatives. */
void ad_nn_upload(void *buffer, const void *from, size_t bytes);
void ad_nn_download(void *to, const void *buffer, size_t bytes);

/* Each kernel's result, name and parameters, and those again as arguments. */
/* clang-format off */
#define __AD_NN_KERNELS(T, X)                                                                      \
    /* x: [batch, 1 to 3 spatial axes, channels]; w: [filters, spatial axes, channels / groups] */ \
    X(ad_shape, conv, (T *y, ad_shape xs, const T *x, ad_shape ws, const T *w, const T *bias,      \
                       ad_convolution how), (y, xs, x, ws, w, bias, how))                          \
    X(ad_shape, max_pool, (T *y, ad_shape xs, const T *x, ad_pooling how), (y, xs, x, how))        \
    X(ad_shape, mean_pool, (T *y, ad_shape xs, const T *x, ad_pooling how), (y, xs, x, how))       \
    /* x: [..., inputs]; w: [inputs, outputs] */                                                   \
    X(ad_shape, dense, (T *y, ad_shape xs, const T *x, ad_shape ws, const T *w, const T *bias),    \
      (y, xs, x, ws, w, bias))                                                                     \
    /* A product of the last two axes, for each index of the others. */                            \
    X(ad_shape, matmul, (T *c, ad_shape as, const T *a, ad_shape bs, const T *b, int transposes),  \
      (c, as, a, bs, b, transposes))                                                               \
    /* The entries `indices[0..count)` of one axis. */                                             \
    X(ad_shape, gather, (T *y, ad_shape xs, const T *x, int axis, ptrdiff_t count,                 \
                         const int32_t *indices), (y, xs, x, axis, count, indices))                \
    /* Axis i of y is axis order[i] of x. Write the order with AD_SHAPE. */                        \
    X(ad_shape, permute, (T *y, ad_shape xs, const T *x, ad_shape order), (y, xs, x, order))       \
    /* Over one axis, which the result lacks. */                                                   \
    X(ad_shape, sum, (T *y, ad_shape xs, const T *x, int axis), (y, xs, x, axis))                  \
    X(ad_shape, mean, (T *y, ad_shape xs, const T *x, int axis), (y, xs, x, axis))                 \
    /* Each channel's mean and biased variance. */                                                 \
    X(ad_shape, moments, (T *mean, T *variance, ad_shape xs, const T *x), (mean, variance, xs, x)) \
    X(T, dot, (const T *x, ad_shape xs, const T *y), (x, xs, y))                                   \
                                                                                                   \
    /* The rest may work in place. */                                                              \
    X(ad_shape, batch_norm, (T *y, ad_shape xs, const T *x, const T *scale, const T *shift,        \
                             double epsilon), (y, xs, x, scale, shift, epsilon))                   \
    X(ad_shape, batch_norm_with, (T *y, ad_shape xs, const T *x, const T *mean, const T *variance, \
                                  const T *scale, const T *shift, double epsilon),                 \
      (y, xs, x, mean, variance, scale, shift, epsilon))                                           \
    /* These three work along the last axis. */                                                    \
    X(ad_shape, layer_norm, (T *y, ad_shape xs, const T *x, const T *scale, const T *shift,        \
                             double epsilon), (y, xs, x, scale, shift, epsilon))                   \
    X(ad_shape, softmax, (T *y, ad_shape xs, const T *x), (y, xs, x))                              \
    X(ad_shape, log_softmax, (T *y, ad_shape xs, const T *x), (y, xs, x))                          \
    X(ad_shape, relu, (T *y, ad_shape xs, const T *x), (y, xs, x))                                 \
    X(ad_shape, gelu, (T *y, ad_shape xs, const T *x), (y, xs, x)) /* in the form with tanh */     \
    X(ad_shape, tanh, (T *y, ad_shape xs, const T *x), (y, xs, x))                                 \
    X(ad_shape, sigmoid, (T *y, ad_shape xs, const T *x), (y, xs, x))                              \
    /* Shapes are aligned at their ends. An axis that is missing or of size 1 is repeated. */      \
    X(ad_shape, add, (T *c, ad_shape as, const T *a, ad_shape bs, const T *b), (c, as, a, bs, b))  \
    X(ad_shape, multiply, (T *c, ad_shape as, const T *a, ad_shape bs, const T *b),                \
      (c, as, a, bs, b))                                                                           \
    /* y = alpha x, and y += alpha x */                                                            \
    X(ad_shape, scale, (T *y, ad_shape xs, T alpha, const T *x), (y, xs, alpha, x))                \
    X(ad_shape, axpy, (T *y, ad_shape xs, T alpha, const T *x), (y, xs, alpha, x))                 \
    X(ad_shape, copy, (T *y, ad_shape xs, const T *x), (y, xs, x))                                 \
    X(ad_shape, zero, (T *y, ad_shape xs), (y, xs))
/* clang-format on */

/* Names the line of the calling thread's errors, until it is given a null file. */
void __ad_nn_at(const char *__file, int __line);

/* Without lines of its own, the plugin's errors and a debugger show the caller's. */
#ifdef __clang__
#define __AD_NN_INLINE static __inline__ __attribute__((__always_inline__, __nodebug__))
#else
#define __AD_NN_INLINE static __inline__ __attribute__((__always_inline__, __artificial__))
#endif

#define __AD_NN_OPENED(...) __VA_ARGS__
#define __AD_NN_DECLARE(R, f, parameters, arguments)                                               \
    R f parameters;                                                                                \
    __AD_NN_INLINE R __##f##_at(const char *__file, int __line, __AD_NN_OPENED parameters) {       \
        __ad_nn_at(__file, __line);                                                                \
        R __result = f arguments;                                                                  \
        __ad_nn_at(0, 0);                                                                          \
        return __result;                                                                           \
    }

#define __AD_NN_F32(R, name, ...) __AD_NN_DECLARE(R, ad_nn_##name##_f32, __VA_ARGS__)
#define __AD_NN_F64(R, name, ...) __AD_NN_DECLARE(R, ad_nn_##name##_f64, __VA_ARGS__)
__AD_NN_KERNELS(float, __AD_NN_F32)
__AD_NN_KERNELS(double, __AD_NN_F64)

/* To call a static function from an inline one is an extension. */
#define __AD_NN(name, first, ...)                                                                  \
    (__extension__ _Generic(+*(first), float: __##name##_f32_at, double: __##name##_f64_at))(      \
        __FILE__, __LINE__, first, __VA_ARGS__)

#define ad_nn_conv(...) __AD_NN(ad_nn_conv, __VA_ARGS__)
#define ad_nn_max_pool(...) __AD_NN(ad_nn_max_pool, __VA_ARGS__)
#define ad_nn_mean_pool(...) __AD_NN(ad_nn_mean_pool, __VA_ARGS__)
#define ad_nn_dense(...) __AD_NN(ad_nn_dense, __VA_ARGS__)
#define ad_nn_matmul(...) __AD_NN(ad_nn_matmul, __VA_ARGS__)
#define ad_nn_gather(...) __AD_NN(ad_nn_gather, __VA_ARGS__)
#define ad_nn_permute(...) __AD_NN(ad_nn_permute, __VA_ARGS__)
#define ad_nn_sum(...) __AD_NN(ad_nn_sum, __VA_ARGS__)
#define ad_nn_mean(...) __AD_NN(ad_nn_mean, __VA_ARGS__)
#define ad_nn_moments(...) __AD_NN(ad_nn_moments, __VA_ARGS__)
#define ad_nn_dot(...) __AD_NN(ad_nn_dot, __VA_ARGS__)
#define ad_nn_batch_norm(...) __AD_NN(ad_nn_batch_norm, __VA_ARGS__)
#define ad_nn_batch_norm_with(...) __AD_NN(ad_nn_batch_norm_with, __VA_ARGS__)
#define ad_nn_layer_norm(...) __AD_NN(ad_nn_layer_norm, __VA_ARGS__)
#define ad_nn_softmax(...) __AD_NN(ad_nn_softmax, __VA_ARGS__)
#define ad_nn_log_softmax(...) __AD_NN(ad_nn_log_softmax, __VA_ARGS__)
#define ad_nn_relu(...) __AD_NN(ad_nn_relu, __VA_ARGS__)
#define ad_nn_gelu(...) __AD_NN(ad_nn_gelu, __VA_ARGS__)
#define ad_nn_tanh(...) __AD_NN(ad_nn_tanh, __VA_ARGS__)
#define ad_nn_sigmoid(...) __AD_NN(ad_nn_sigmoid, __VA_ARGS__)
#define ad_nn_add(...) __AD_NN(ad_nn_add, __VA_ARGS__)
#define ad_nn_multiply(...) __AD_NN(ad_nn_multiply, __VA_ARGS__)
#define ad_nn_scale(...) __AD_NN(ad_nn_scale, __VA_ARGS__)
#define ad_nn_axpy(...) __AD_NN(ad_nn_axpy, __VA_ARGS__)
#define ad_nn_copy(...) __AD_NN(ad_nn_copy, __VA_ARGS__)
#define ad_nn_zero(...) __AD_NN(ad_nn_zero, __VA_ARGS__)

#ifdef __cplusplus
}
#endif
#pragma GCC visibility pop

#endif
