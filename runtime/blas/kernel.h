/* All kernels take two scalars and three views. A call with a rule cannot take structs, so KERNEL
 * spreads them into arguments, and gathers them again for each function of the rule. */
#ifndef AD_RUNTIME_BLAS_KERNEL_H
#define AD_RUNTIME_BLAS_KERNEL_H

#include "runtime/blas/matrix.h"
#include "runtime/models/model.h"

#include <stdlib.h>

/* The operands of a call, or their derivatives. */
typedef struct {
    Scalar *alpha, *beta;
    Matrix a, b, c;
} Call;

typedef struct {
    ad_state alpha, beta, a, b, c;
} States;

/* Starts as the operands. An augmented rule replaces those that will not last by copies. */
typedef struct {
    Scalar alpha, beta;
    Matrix a, b, c;
    Int status;
} Saved;

#define ALONE(m)
#define WITH_SHADOW(m) Scalar *d##m,
#define WITH_STATE(m) ad_state m##_state,
#define VIEW(m, WITH)                                                                              \
    Scalar *m, WITH(m) Int m##_rows, Int m##_columns, Int m##_lead, Int m##_below, Int m##_above,  \
        int m##_form
#define OPERANDS(WITH)                                                                             \
    Scalar *alpha, WITH(alpha) Scalar *beta, WITH(beta) VIEW(a, WITH), VIEW(b, WITH), VIEW(c, WITH)

#define SPREAD(m) (m).at, (m).rows, (m).columns, (m).lead, (m).below, (m).above, (m).form
#define GATHER(m, at)                                                                              \
    (Matrix) { at, m##_rows, m##_columns, m##_lead, m##_below, m##_above, m##_form }
#define PRIMALS                                                                                    \
    (Call) { alpha, beta, GATHER(a, a), GATHER(b, b), GATHER(c, c) }
#define DERIVATIVES                                                                                \
    (Call) {                                                                                       \
        dalpha, dbeta, derivative(GATHER(a, da)), derivative(GATHER(b, db)),                       \
            derivative(GATHER(c, dc))                                                              \
    }

#define READS "reads" REAL_WORD
#define WRITES "writes" REAL_WORD
#define FILLS "fills" REAL_WORD
#define VIEW_WORDS(use) " " use " value value value value value value"
#define KERNEL_WORDS(a, b, c) READS " " READS VIEW_WORDS(a) VIEW_WORDS(b) VIEW_WORDS(c)

enum { FIRST_VIEW = 2, VIEW_ARGUMENTS = 7 };

static size_t integer_bytes(void);

static size_t extent(int index, OPERANDS(ALONE)) {
    Call call = PRIMALS;
    if (index < FIRST_VIEW)
        return (index ? beta : alpha) ? sizeof(Scalar) : 0;
    Matrix m = (Matrix[]){call.a, call.b, call.c}[(index - FIRST_VIEW) / VIEW_ARGUMENTS];
    return m.at ? (size_t)span(m) * (m.form & PIVOTS ? integer_bytes() : sizeof(Scalar)) : 0;
}

#define SPREAD_CALL(function, call)                                                                \
    function((call).alpha, (call).beta, SPREAD((call).a), SPREAD((call).b), SPREAD((call).c))

/* Declares `Int call_NAME(Call)`, for the rules to use. */
#define DECLARE_KERNEL(name)                                                                       \
    static Int kernel_##name(OPERANDS(ALONE));                                                     \
    static Int call_##name(Call call) { return SPREAD_CALL(kernel_##name, call); }

/* The same for a kernel whose `trace_NAME` says what its entries depend on. */
#if IS_COMPLEX
#define DECLARE_TRACED_KERNEL DECLARE_KERNEL
#else
#define DECLARE_TRACED_KERNEL(name)                                                                \
    static Int kernel_##name(OPERANDS(ALONE));                                                     \
    static Int trace_##name(OPERANDS(ALONE));                                                      \
    static Int call_##name(Call call) {                                                            \
        return __ad_is_tracing() ? SPREAD_CALL(trace_##name, call)                                 \
                                 : SPREAD_CALL(kernel_##name, call);                               \
    }
#endif

/* Defines a kernel by the uses of its views, and by these functions:
 *
 *     Int run_NAME(Call)                                   gives LAPACK's status, or 0
 *     void before(Call, Call tangents)
 *     void after(Call, Call tangents, Int status)
 *     Int augment(ad_tape *, Saved *, Call, States)
 *     void reverse(Saved, Call adjoints) */
#define KERNEL(name, a_use, b_use, c_use, before, after, augment, reverse)                         \
    static Int kernel_##name(OPERANDS(ALONE)) { return run_##name(PRIMALS); }                      \
    static void flat_before_##name(OPERANDS(WITH_SHADOW)) { before(PRIMALS, DERIVATIVES); }        \
    static void flat_after_##name(OPERANDS(WITH_SHADOW), Int status) {                             \
        after(PRIMALS, DERIVATIVES, status);                                                       \
    }                                                                                              \
    static Int flat_augment_##name(ad_tape *tape, Saved **slot, OPERANDS(WITH_STATE)) {            \
        Saved saved = {alpha ? *alpha : 1, beta ? *beta : 1, GATHER(a, a),                         \
                       GATHER(b, b),       GATHER(c, c),     0};                                   \
        States states = {alpha_state, beta_state, a_state, b_state, c_state};                      \
        saved.status = augment(tape, &saved, PRIMALS, states);                                     \
        *slot = ad_allocate(tape, sizeof saved);                                                   \
        **slot = saved;                                                                            \
        return saved.status;                                                                       \
    }                                                                                              \
    static void flat_reverse_##name(const Saved *saved, OPERANDS(WITH_SHADOW)) {                   \
        reverse(*saved, DERIVATIVES);                                                              \
    }                                                                                              \
    AD_LIBRARY_RULE(kernel_##name, KERNEL_WORDS(a_use, b_use, c_use), flat_before_##name,          \
                    flat_after_##name, flat_augment_##name, flat_reverse_##name, extent)

static inline void nothing_before(Call call, Call d) {}
static inline void nothing_after(Call call, Call d, Int status) {}

/* Defines `augment_NAME` for a kernel whose reverse rule reads no operand. */
#define KEEPS_NOTHING(name)                                                                        \
    static inline Int augment_##name(ad_tape *tape, Saved *saved, Call call, States is) {          \
        return call_##name(call);                                                                  \
    }

/* The kernels of every precision. Each writes only the entries of its output that are stored. */

DECLARE_TRACED_KERNEL(combine)
DECLARE_KERNEL(inner)
DECLARE_TRACED_KERNEL(product)
DECLARE_KERNEL(multiply)
DECLARE_KERNEL(divide)

/* c = alpha a + beta c, where both store the same entries. If beta is 0, c is not read. */
static inline void combine(Scalar alpha, Matrix a, Scalar beta, Matrix c) {
    call_combine((Call){&alpha, &beta, a, absent, c});
}

static inline void scale(Scalar beta, Matrix c) { combine(0, absent, beta, c); }
static inline void add(Scalar alpha, Matrix a, Matrix c) { combine(alpha, a, 1, c); }
static inline void clear(Matrix c) {
    if (c.at)
        scale(0, c);
}
static inline void assign(Matrix a, Matrix c) { combine(1, a, 0, c); }

/* Adds the products of the stored entries to `sum`. */
static inline void inner(Matrix a, Matrix b, Scalar *sum) {
    call_inner((Call){.a = a, .b = b, .c = single(sum)});
}

/* c = alpha a b + beta c, where at most one has a structure, and none or two are vectors. A mirrored
 * c takes both entries of a b that an entry stands for. So reading a structure and writing it are
 * each other's transposes, and the adjoints of a product are products. With a mirrored operand,
 * alpha is real. */
static inline void product(Scalar alpha, Matrix a, Matrix b, Scalar beta, Matrix c) {
    call_product((Call){&alpha, &beta, a, b, c});
}

/* c = alpha a c, and c = alpha a^-1 c, for a triangular a. Of a vector, alpha is 1. */
static inline void multiply(Scalar alpha, Matrix a, Matrix c) {
    call_multiply((Call){.alpha = &alpha, .a = a, .c = c});
}

static inline void divide(Scalar alpha, Matrix a, Matrix c) {
    call_divide((Call){.alpha = &alpha, .a = a, .c = c});
}

#if !IS_COMPLEX
DECLARE_KERNEL(mix)
DECLARE_KERNEL(norm)
DECLARE_KERNEL(absolute_sum)

static inline Real euclidean_norm(Matrix x) {
    Real norm = 0;
    call_norm((Call){.a = x, .c = single(&norm)});
    return norm;
}

/* Multiplies each pair of entries of two vectors by a 2 by 2 matrix. */
static inline void mix(Matrix a, Matrix b, Matrix c) { call_mix((Call){.a = a, .b = b, .c = c}); }
#endif

/* Memory. */

/* Never zero, so that the memory is not null, and differs from its shadow. */
static inline size_t bytes_of(Matrix m) { return (size_t)larger(span(m), 1) * sizeof(Scalar); }

static inline void *or_fail(void *memory) {
    __ad_fail_if(!memory, "libad: error: no memory for the workspace of a BLAS or LAPACK rule\n"
                          "  way out: give the program more memory");
    return memory;
}

/* The caller frees its `at`. */
static inline Matrix temporary_like(Matrix m) {
    Matrix made = compact(m);
    made.at = or_fail(malloc(bytes_of(made)));
    return made;
}

static inline Matrix temporary(Int rows, Int columns) {
    return temporary_like(dense(NULL, rows, columns, 0));
}

static inline Matrix temporary_vector(Int count) { return temporary_like(strided(NULL, count, 1)); }

static inline Matrix temporary_copy(Matrix m) {
    Matrix copy = temporary_like(m);
    assign(m, copy);
    return copy;
}

static inline Matrix copy_by_columns(Matrix m) {
    Matrix copy = temporary_like(without(TRANSPOSED, m));
    assign(m, copy);
    return copy;
}

static inline Matrix zeros(Int rows, Int columns) {
    Matrix made = temporary(rows, columns);
    clear(made);
    return made;
}

/* A copy by columns that also has the entries which `m` does not store. */
static inline Matrix expanded(Matrix m) {
    Matrix full = zeros(m.rows, m.columns);
    assign(m, with(m.form & STRUCTURE, full));
    if (m.form & MIRRORED)
        assign(adjoint(m), with(adjoint(m).form & STRUCTURE, full));
    for (Int i = 0; m.form & UNIT && i < smaller(m.rows, m.columns); i++)
        *entry(full, i, i) = 1;
    return full;
}

static inline Matrix copy_on_tape(ad_tape *tape, Matrix m) {
    Matrix copy = compact(m);
    copy.at = ad_allocate(tape, bytes_of(copy));
    assign(m, copy);
    return copy;
}

/* For the derivatives of the operands whose states are joined in `users`. */
static inline Matrix kept(ad_tape *tape, Matrix m, ad_state own, ad_state users) {
    return own & AD_OVERWRITTEN && users & AD_ACTIVE ? copy_on_tape(tape, m) : m;
}

/* The same for what the call itself is about to overwrite. */
static inline Matrix kept_old(ad_tape *tape, Matrix m, ad_state users) {
    return kept(tape, m, AD_OVERWRITTEN, users);
}

#endif
