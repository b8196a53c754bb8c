/* The routines that have rules in every precision. */

/* Level 1. */

ROUTINE(void, axpy, Integer n, Number alpha, const Scalar *x, Integer incx, Scalar *y,
        Integer incy) {
    add(number(alpha), vector(x, integer(n), incx), vector(y, integer(n), incy));
}

ROUTINE(void, copy, Integer n, const Scalar *x, Integer incx, Scalar *y, Integer incy) {
    Int count = integer(n), step = integer(incy);
    /* Without a step, only the last entry stays. */
    Int skipped = step == 0 && count > 1 ? count - 1 : 0;
    assign(part(vector(x, count, incx), skipped, count - skipped),
           strided(y, count - skipped, step));
}

static inline void scale_as_called(Scalar alpha, Matrix x) {
    if (x.lead > 0)
        scale(alpha, with(AS_CALLED, x));
}

ROUTINE(void, scal, Integer n, Number alpha, Scalar *x, Integer incx) {
    scale_as_called(number(alpha), vector(x, integer(n), incx));
}

#define DOT_OPERANDS Integer n, const Scalar *x, Integer incx, const Scalar *y, Integer incy

static inline Scalar dot(int x_form, DOT_OPERANDS) {
    Scalar sum = 0;
    inner(with(x_form, vector(x, integer(n), incx)), vector(y, integer(n), incy), &sum);
    return sum;
}

#if IS_COMPLEX
NAMED_ROUTINE(void, JOIN(JOIN(LETTER, REAL_LETTER), scal), Integer n, RealNumber alpha, Scalar *x,
              Integer incx) {
    scale_as_called(real_number(alpha), vector(x, integer(n), incx));
}

ROUTINE(Scalar, dotu, DOT_OPERANDS) { return dot(0, n, x, incx, y, incy); }
ROUTINE(Scalar, dotc, DOT_OPERANDS) { return dot(CONJUGATED, n, x, incx, y, incy); }
#ifdef CBLAS
ROUTINE(void, dotu_sub, DOT_OPERANDS, Scalar *sum) { *sum = dot(0, n, x, incx, y, incy); }
ROUTINE(void, dotc_sub, DOT_OPERANDS, Scalar *sum) { *sum = dot(CONJUGATED, n, x, incx, y, incy); }
#else
/* Under the convention of f2c, which MKL and Accelerate keep, the result is a first argument. */
#define WITH_HIDDEN_RESULT(name, x_form)                                                           \
    void hidden_##name(Scalar *, DOT_OPERANDS) __asm__(STRING(SYMBOL(JOIN(LETTER, name))));        \
    static void model_hidden_##name(Scalar *, DOT_OPERANDS);                                       \
    BLAS_MODEL(hidden_##name, model_hidden_##name);                                                \
    static void model_hidden_##name(Scalar *sum, DOT_OPERANDS) {                                   \
        *sum = dot(x_form, n, x, incx, y, incy);                                                   \
    }

WITH_HIDDEN_RESULT(dotu, 0)
WITH_HIDDEN_RESULT(dotc, CONJUGATED)
#endif
#else
ROUTINE(Scalar, dot, DOT_OPERANDS) { return dot(0, n, x, incx, y, incy); }
#endif

/* Level 2. */

#define X_BETA_Y const Scalar *x, Integer incx, Number beta, Scalar *y, Integer incy

/* Unlike gemm, these leave y alone if the matrix is empty. */
static inline void times_vector(Number alpha, Matrix a, X_BETA_Y) {
    if (a.rows != 0 && a.columns != 0)
        product(number(alpha), a, vector(x, a.columns, incx), number(beta),
                vector(y, a.rows, incy));
}

ROUTINE(void, gemv, LAYOUT Option trans, Integer m, Integer n, Number alpha, const Scalar *a,
        Integer lda, X_BETA_Y) {
    Matrix matrix = general(layout, a, integer(m), integer(n), integer(lda));
    times_vector(alpha, after(trans, matrix), x, incx, beta, y, incy);
}

#define ALPHA_X_Y Number alpha, const Scalar *x, Integer incx, const Scalar *y, Integer incy

static inline void add_outer(int y_form, ALPHA_X_Y, Matrix a) {
    product(number(alpha), vector(x, a.rows, incx),
            with(y_form, transposed(vector(y, a.columns, incy))), 1, a);
}

#define OUTER_ROUTINE(name, y_form)                                                                \
    ROUTINE(void, name, LAYOUT Integer m, Integer n, ALPHA_X_Y, Scalar *a, Integer lda) {          \
        add_outer(y_form, alpha, x, incx, y, incy,                                                 \
                  general(layout, a, integer(m), integer(n), integer(lda)));                       \
    }

#if IS_COMPLEX
OUTER_ROUTINE(geru, 0)
OUTER_ROUTINE(gerc, CONJUGATED)
#else
OUTER_ROUTINE(ger, 0)
#endif

/* Level 3. */

#define ALPHA_A_B Number alpha, const Scalar *a, Integer lda, const Scalar *b, Integer ldb
#define BETA_C Number beta, Scalar *c, Integer ldc

ROUTINE(void, gemm, LAYOUT Option transa, Option transb, Integer m, Integer n, Integer k, ALPHA_A_B,
        BETA_C) {
    Int rows = integer(m), columns = integer(n), depth = integer(k);
    product(number(alpha), sized_after(transa, general(layout, a, rows, depth, integer(lda))),
            sized_after(transb, general(layout, b, depth, columns, integer(ldb))), number(beta),
            general(layout, c, rows, columns, integer(ldc)));
}

/* A matrix on the right is one on the left of the transposes. */
static inline Matrix seen_from(Option side, Matrix m) {
    return is_rather(side, LEFT_SIDE, RIGHT_SIDE) ? m : transposed(m);
}

#define TRIANGULAR_MATRIX_ROUTINE(name, kernel)                                                    \
    ROUTINE(void, name, LAYOUT Option side, Option uplo, Option trans, Option diag, Integer m,     \
            Integer n, Number alpha, const Scalar *a, Integer lda, Scalar *b, Integer ldb) {       \
        Matrix out = seen_from(side, general(layout, b, integer(m), integer(n), integer(ldb)));    \
        Matrix square = general(layout, a, out.rows, out.rows, integer(lda));                      \
        kernel(number(alpha),                                                                      \
               seen_from(side, after(trans, half(uplo, triangle_with(diag), square))), out);       \
    }

TRIANGULAR_MATRIX_ROUTINE(trmm, multiply)
TRIANGULAR_MATRIX_ROUTINE(trsm, divide)
