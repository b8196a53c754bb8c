/* The kernel for each type and each size of vectors. The plugin gives it the features of the derivative's
 * target, so it must be one function. */
#include "runtime/contraction/product.h"
#include "runtime/failure.h"

#include <stdbool.h>

#define PART static inline INLINED
#define ROLLED _Pragma("clang loop unroll(disable) vectorize(disable)")
#define UNROLLED _Pragma("clang loop unroll(full)")

enum { BLOCK_ROWS = 240, BLOCK_DEPTH = 128 };

PART int64_t lesser(int64_t a, int64_t b) { return a < b ? a : b; }

/* Where `count` steps of a dimension, from `first` on, lead two of the operands. */
static __attribute__((noinline)) void list_offsets(const Dimension *dimension, int64_t first,
                                                   int64_t count, int x, uintptr_t *xs, int y,
                                                   uintptr_t *ys) {
    for (const Axis *run = dimension->at; count > 0;) {
        int64_t at_x = 0, at_y = 0, rest = first;
        const Axis *axis = run;
        ROLLED for (; rest >= axis->count; rest /= axis++->count) {
            at_x += rest % axis->count * axis->strides[x];
            at_y += rest % axis->count * axis->strides[y];
        }
        at_x += rest * axis->strides[x];
        at_y += rest * axis->strides[y];
        int64_t length = lesser(count, run->count - (axis == run ? rest : first % run->count));
        int64_t step_x = run->strides[x], step_y = run->strides[y];
        ROLLED for (int64_t i = 0; i < length; i++, at_x += step_x, at_y += step_y) {
            *xs++ = (uintptr_t)at_x;
            *ys++ = (uintptr_t)at_y;
        }
        first += length;
        count -= length;
    }
}

/* The lanes of two vectors in turn, from one lane on. */
#define ZIP_2(from) (from), (from) + LANES
#define ZIP_4(from) ZIP_2(from), ZIP_2((from) + 1)
#define ZIP_8(from) ZIP_4(from), ZIP_4((from) + 2)
#define ZIP_16(from) ZIP_8(from), ZIP_8((from) + 4)

#define JOIN(name, real, bytes) name##_##real##_##bytes
#define EXPANDED(name, real, bytes) JOIN(name, real, bytes)
#define OWN(name) EXPANDED(name, REAL, VECTOR_BYTES)

#define REAL float
#define REAL_BYTES 4
#define BITS int32_t
#include "runtime/contraction/each_size.inc"
#undef REAL
#undef REAL_BYTES
#undef BITS

#define REAL double
#define REAL_BYTES 8
#define BITS int64_t
#include "runtime/contraction/each_size.inc"
