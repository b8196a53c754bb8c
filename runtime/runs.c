/* What copies and fills do to a shadow in reverse mode, for `count` scalars that are `step` bytes
 * apart. The plugin passes constants, so that each call becomes a loop of its own. An outer
 * derivative differentiates these functions like the user's own. */
#include "runtime/failure.h"
#include "runtime/reals.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define UNALIGNED __attribute__((aligned(1), may_alias))

typedef void *UNALIGNED Pointer;

static INLINED inline bool is_above(const char *to, const char *from) {
    return (uintptr_t)to > (uintptr_t)from;
}

INLINED void __ad_run_clear(char *to, const char *unused, size_t count, size_t step, size_t bytes) {
    (void)unused;
    if (step == bytes)
        __builtin_memset(to, 0, count * bytes);
    else
        for (size_t i = 0; i < count; i++)
            __builtin_memset(to + i * step, 0, bytes);
}

INLINED void __ad_run_copy_pointers(char *to, const char *from, size_t count, size_t step,
                                    size_t may_overlap) {
    /* As two loops, a short run unrolls to offsets that an outer derivative can tell apart. */
    if (may_overlap && is_above(to, from))
        for (size_t i = count; i-- > 0;)
            *(Pointer *)(to + i * step) = *(const Pointer *)(from + i * step);
    else
        for (size_t i = 0; i < count; i++)
            *(Pointer *)(to + i * step) = *(const Pointer *)(from + i * step);
}

/* The adjoints of a copy return to its source, in the order opposite to the copy's. */
#define DEFINE_RETURN(function, Real, addition)                                                    \
    INLINED void function(char *to, char *from, size_t count, size_t step, size_t may_overlap) {   \
        typedef Real UNALIGNED Adjoint;                                                            \
        bool descends = may_overlap && !is_above(to, from);                                        \
        for (size_t i = 0; i < count; i++) {                                                       \
            size_t at = (descends ? count - 1 - i : i) * step;                                     \
            Real adjoint = *(Adjoint *)(to + at);                                                  \
            *(Adjoint *)(to + at) = 0;                                                             \
            addition;                                                                              \
        }                                                                                          \
    }

/* The second is for a source that other threads may have read too. */
#define DEFINE_RETURNS(name, Real)                                                                 \
    DEFINE_RETURN(__ad_run_return_##name, Real, *(Adjoint *)(from + at) += adjoint)                \
    DEFINE_RETURN(__ad_run_return_shared_##name, Real, __ad_team_add_##name(from + at, adjoint))

EACH_REAL(DEFINE_RETURNS)

/* One member of the elements of an `ad_wrt`: each has `rows` of `length` numbers, `stride` apart. */
#define DEFINE_WRT_MOVE(function, Real, move)                                                      \
    INLINED void function(char *to, char *from, size_t count, size_t step, size_t rows,            \
                          size_t stride, size_t length) {                                          \
        typedef Real UNALIGNED Number;                                                             \
        for (size_t element = 0; element < count; element++)                                       \
            for (size_t row = 0; row < rows; row++) {                                              \
                Number *target = (Number *)(to + element * step + row * stride);                   \
                Number *source = (Number *)(from + element * step + row * stride);                 \
                for (size_t i = 0; i < length; i++)                                                \
                    move;                                                                          \
            }                                                                                      \
    }

#define DEFINE_WRT_MOVES(name, Real)                                                               \
    DEFINE_WRT_MOVE(__ad_run_copy_tangents_##name, Real, target[i] = source[i])                    \
    DEFINE_WRT_MOVE(__ad_run_move_adjoints_##name, Real, (target[i] += source[i], source[i] = 0))

EACH_REAL(DEFINE_WRT_MOVES)
