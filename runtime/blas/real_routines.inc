/* The routines that have rules for real numbers only. */

/* Level 1. */

ROUTINE(Real, nrm2, Integer n, const Real *x, Integer incx) {
    return euclidean_norm(vector(x, integer(n), incx));
}

ROUTINE(Real, asum, Integer n, const Real *x, Integer incx) {
    Real sum = 0;
    if (integer(incx) > 0)
        call_absolute_sum((Call){.a = vector(x, integer(n), incx), .c = single(&sum)});
    return sum;
}

#define IAMAX JOIN(JOIN(i, LETTER), amax)

static Int index_of_largest(Int n, const Real *x, Int incx);

static size_t extent_of_vector(int index, Int n, const Real *x, Int incx) {
    return (size_t)span(strided(x, n, incx)) * sizeof *x;
}
AD_WITHOUT_DERIVATIVE(index_of_largest, "value " READS " value", extent_of_vector);

NAMED_ROUTINE(Int, IAMAX, Integer n, const Real *x, Integer incx) {
    return index_of_largest(integer(n), x, integer(incx));
}

/* A library of 32 bits may leave anything in the high half of its result. */
static Int index_of_largest(Int n, const Real *x, Int incx) {
    Int index = NAMED_BLAS(IAMAX, INTEGER(n), x, INTEGER(incx));
    return n <= INT32_MAX ? (int32_t)index : index;
}

#if IS_SINGLE
/* These sum in double. The library gives the value, and a plain loop the derivatives. */
void *__ad_stop_pointer(const void *pointer);
static double summed_in_double(Int n, const Real *start, const Real *x, Int incx, const Real *y,
                               Int incy);

static size_t extent_of_terms(int index, Int n, const Real *start, const Real *x, Int incx,
                              const Real *y, Int incy) {
    if (index == 1)
        return start ? sizeof *start : 0;
    return index == 2 ? extent_of_vector(index, n, x, incx) : extent_of_vector(index, n, y, incy);
}
AD_WITHOUT_DERIVATIVE(summed_in_double, "value " READS " " READS " value " READS " value",
                      extent_of_terms);

static inline double dot_in_double(const Real *start, DOT_OPERANDS) {
    Matrix first = vector(x, integer(n), incx), second = vector(y, integer(n), incy);
    double like = start ? *start : 0;
    for (Int i = 0; i < first.rows; i++)
        like += (double)*element(first, i) * *element(second, i);
    return with_value(summed_in_double(first.rows, __ad_stop_pointer(start), __ad_stop_pointer(x),
                                       first.lead, __ad_stop_pointer(y), second.lead),
                      like);
}

NAMED_ROUTINE(double, dsdot, DOT_OPERANDS) { return dot_in_double(NULL, n, x, incx, y, incy); }

NAMED_ROUTINE(Real, sdsdot, Integer n, Number start, const Real *x, Integer incx, const Real *y,
              Integer incy) {
    return (Real)dot_in_double(&(Real){number(start)}, n, x, incx, y, incy);
}

static double summed_in_double(Int n, const Real *start, const Real *x, Int incx, const Real *y,
                               Int incy) {
    if (start)
        return NAMED_BLAS(sdsdot, INTEGER(n), NUMBER(*start), x, INTEGER(incx), y, INTEGER(incy));
    return NAMED_BLAS(dsdot, INTEGER(n), x, INTEGER(incx), y, INTEGER(incy));
}
#endif

/* Level 2. */

/* The square matrices of a routine, from its parameters. */
#define FULL(form, at, lead)                                                                       \
    half(uplo, form, general(layout, at, integer(n), integer(n), integer(lead)))
#define IN_BAND(form) half_banded(integer(k), FULL(form, a, lda))
#define IN_PACKED(form) half(uplo, (form) | PACKED, general(layout, a, integer(n), integer(n), 1))

ROUTINE(void, gbmv, LAYOUT Option trans, Integer m, Integer n, Integer kl, Integer ku, Number alpha,
        const Real *a, Integer lda, X_BETA_Y) {
    Matrix matrix = general(layout, a, integer(m), integer(n), integer(lda));
    times_vector(alpha, after(trans, banded(integer(kl), integer(ku), matrix)), x, incx, beta, y,
                 incy);
}

ROUTINE(void, symv, LAYOUT Option uplo, Integer n, Number alpha, const Real *a, Integer lda,
        X_BETA_Y) {
    times_vector(alpha, FULL(SYMMETRIC, a, lda), x, incx, beta, y, incy);
}

ROUTINE(void, sbmv, LAYOUT Option uplo, Integer n, Integer k, Number alpha, const Real *a,
        Integer lda, X_BETA_Y) {
    times_vector(alpha, IN_BAND(SYMMETRIC), x, incx, beta, y, incy);
}

ROUTINE(void, spmv, LAYOUT Option uplo, Integer n, Number alpha, const Real *a, X_BETA_Y) {
    times_vector(alpha, IN_PACKED(SYMMETRIC), x, incx, beta, y, incy);
}

#define TRIANGULAR_ROUTINE(name, kernel, matrix, ...)                                              \
    ROUTINE(void, name, LAYOUT Option uplo, Option trans, Option diag, Integer n, __VA_ARGS__,     \
            Real *x, Integer incx) {                                                               \
        int form = triangle_with(diag);                                                            \
        kernel(1, after(trans, matrix), vector(x, integer(n), incx));                              \
    }

TRIANGULAR_ROUTINE(trmv, multiply, FULL(form, a, lda), const Real *a, Integer lda)
TRIANGULAR_ROUTINE(trsv, divide, FULL(form, a, lda), const Real *a, Integer lda)
TRIANGULAR_ROUTINE(tbmv, multiply, IN_BAND(form), Integer k, const Real *a, Integer lda)
TRIANGULAR_ROUTINE(tbsv, divide, IN_BAND(form), Integer k, const Real *a, Integer lda)
TRIANGULAR_ROUTINE(tpmv, multiply, IN_PACKED(form), const Real *a)
TRIANGULAR_ROUTINE(tpsv, divide, IN_PACKED(form), const Real *a)

ROUTINE(void, syr, LAYOUT Option uplo, Integer n, Number alpha, const Real *x, Integer incx,
        Real *a, Integer lda) {
    add_outer(0, alpha, x, incx, x, incx, FULL(TRIANGULAR, a, lda));
}

ROUTINE(void, spr, LAYOUT Option uplo, Integer n, Number alpha, const Real *x, Integer incx,
        Real *a) {
    add_outer(0, alpha, x, incx, x, incx, IN_PACKED(TRIANGULAR));
}

ROUTINE(void, syr2, LAYOUT Option uplo, Integer n, ALPHA_X_Y, Real *a, Integer lda) {
    add_outer(0, alpha, x, incx, y, incy, FULL(SYMMETRIC | DOUBLED, a, lda));
}

ROUTINE(void, spr2, LAYOUT Option uplo, Integer n, ALPHA_X_Y, Real *a) {
    add_outer(0, alpha, x, incx, y, incy, IN_PACKED(SYMMETRIC | DOUBLED));
}

/* Level 3. */

ROUTINE(void, symm, LAYOUT Option side, Option uplo, Integer m, Integer n, ALPHA_A_B, BETA_C) {
    Matrix in = seen_from(side, general(layout, b, integer(m), integer(n), integer(ldb)));
    Matrix out = seen_from(side, general(layout, c, integer(m), integer(n), integer(ldc)));
    Matrix square = general(layout, a, in.rows, in.rows, integer(lda));
    product(number(alpha), half(uplo, SYMMETRIC, square), in, number(beta), out);
}

#define FACTOR(at, lead)                                                                           \
    sized_after(trans, general(layout, at, integer(n), integer(k), integer(lead)))

ROUTINE(void, syrk, LAYOUT Option uplo, Option trans, Integer n, Integer k, Number alpha,
        const Real *a, Integer lda, BETA_C) {
    Matrix factor = FACTOR(a, lda);
    product(number(alpha), factor, transposed(factor), number(beta), FULL(TRIANGULAR, c, ldc));
}

ROUTINE(void, syr2k, LAYOUT Option uplo, Option trans, Integer n, Integer k, ALPHA_A_B, BETA_C) {
    product(number(alpha), FACTOR(a, lda), transposed(FACTOR(b, ldb)), number(beta),
            FULL(SYMMETRIC | DOUBLED, c, ldc));
}
