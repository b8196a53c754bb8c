/* The buffers and loops around the sweeps of a Jacobian. An outer derivative differentiates these
 * functions like the user's own, so they move numbers by their types. */
#include "runtime/failure.h"
#include "runtime/workspace.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef ptrdiff_t Index;

/* `padded` is the size with the gaps between directions, unless the product of the others overflows. */
INLINED void *__ad_run_reserve(size_t batch, size_t count, size_t bytes_each, size_t padded,
                               const char *message) {
    size_t bytes = 0;
    bool overflows = __builtin_mul_overflow(batch, count, &bytes) ||
                     __builtin_mul_overflow(bytes, bytes_each, &bytes);
    __ad_fail_if(overflows || bytes > PTRDIFF_MAX, message);
    void *memory = __ad_workspace_take(padded);
    __ad_fail_if(!memory, message);
    return memory;
}

INLINED void __ad_run_copy_char(char *restrict to, const char *restrict from, Index length) {
    __builtin_memcpy(to, from, (size_t)length);
}

/* In each sample, a seed's direction d is 1 at element `first + d`. */
#define DEFINE_LOOPS(Real)                                                                         \
    INLINED void __ad_run_zero_##Real(Real *array, Index length) {                                 \
        for (Index i = 0; i < length; i++)                                                         \
            array[i] = 0;                                                                          \
    }                                                                                              \
                                                                                                   \
    INLINED void __ad_run_copy_##Real(Real *restrict to, const Real *restrict from,                \
                                      Index length) {                                              \
        for (Index i = 0; i < length; i++)                                                         \
            to[i] = from[i];                                                                       \
    }                                                                                              \
                                                                                                   \
    INLINED void __ad_run_seed_##Real(Real *shadow, Index element_stride, Index direction_stride,  \
                                      Index batch, Index count, Index first, Index directions) {   \
        for (Index b = 0; b < batch; b++)                                                          \
            _Pragma("clang loop vectorize(disable) unroll(disable)") for (Index d = 0;             \
                                                                          d < directions; d++)     \
                shadow[(b * count + first + d) * element_stride + d * direction_stride] = 1;       \
    }

/* LLVM would vectorise the adjoint of a dense copy across its rows, so that is one loop. */
#define DEFINE_STRIDED_COPY(From, To)                                                              \
    INLINED void __ad_run_copy_##From##_to_##To(                                                   \
        To *restrict to, Index to_b, Index to_i, Index to_j, const From *restrict from,            \
        Index from_b, Index from_i, Index from_j, Index batch, Index rows, Index columns) {        \
        if (to_j == 1 && from_j == 1 && to_i == columns && from_i == columns &&                    \
            to_b == rows * columns && from_b == to_b) {                                            \
            for (Index i = 0; i < batch * to_b; i++)                                               \
                to[i] = (To)from[i];                                                               \
            return;                                                                                \
        }                                                                                          \
        for (Index b = 0; b < batch; b++)                                                          \
            for (Index i = 0; i < rows; i++)                                                       \
                for (Index j = 0; j < columns; j++)                                                \
                    to[b * to_b + i * to_i + j * to_j] =                                           \
                        (To)from[b * from_b + i * from_i + j * from_j];                            \
    }

DEFINE_LOOPS(float)
DEFINE_LOOPS(double)
DEFINE_STRIDED_COPY(float, float)
DEFINE_STRIDED_COPY(float, double)
DEFINE_STRIDED_COPY(double, float)
DEFINE_STRIDED_COPY(double, double)
