/* LAPACK's auxiliary routines: copying, filling, interchanging rows, and norms. */

/* Any letter but U and L means the whole matrix. */
static inline Matrix trapezoid(Option side, Matrix m) {
    return is(side, UPPER_HALF) ? upper(m) : is(side, LOWER_HALF) ? lower(m) : m;
}

AUXILIARY(lacpy, (Letter uplo, Size m, Size n, const Real *a, Size lda, Real *b, Size ldb),
          assign(trapezoid(letter(uplo), GENERAL(a, m, n, lda)),
                 trapezoid(letter(uplo), with(ALIASED, GENERAL(b, m, n, ldb)))))

static inline void fill(Real off_diagonal, Real on_diagonal, Matrix view) {
    Matrix m = stored(view);
    for (Int j = 0; j < m.columns; j++) {
        Range rows = stored_rows(m, j);
        for (Int i = rows.first; i < rows.first + rows.count; i++)
            *entry(m, i, j) = i == j ? on_diagonal : off_diagonal;
    }
}

AUXILIARY(laset, (Letter uplo, Size m, Size n, Value alpha, Value beta, Real *a, Size lda),
          fill(value_of(alpha), value_of(beta), trapezoid(letter(uplo), GENERAL(a, m, n, lda))))

/* Of the rows from `first` to before `end`, backwards if the step between pivots is negative. */
static inline void interchange(Matrix m, Int first, Int end, const void *pivots, Int step) {
    for (Int i = 0; step != 0 && i < end - first; i++) {
        Int offset = step > 0 ? i : end - first - 1 - i;
        swap_rows(m, first + offset, pivot(pivots, first + offset * magnitude(step)));
    }
}

AUXILIARY(laswp, (Size n, Real *a, Size lda, Size k1, Size k2, const void *ipiv, Size incx),
          interchange(GENERAL(a, k2, n, lda), size(k1) - 1, size(k2), ipiv, size(incx)))

/* lange. A NaN wins over every number. */

static inline Real greater(Real old, Real value) {
    return value > old || value != value ? value : old;
}

static inline Real largest_entry(Matrix m) {
    Real largest = -1;
    for (Int j = 0; j < m.columns; j++)
        for (Int i = 0; i < m.rows; i++)
            largest = greater(largest, absolute(*entry(m, i, j)));
    return largest;
}

static inline Real largest_column(Matrix m) {
    Real largest = -1;
    for (Int j = 0; j < m.columns; j++) {
        Real sum = 0;
        for (Int i = 0; i < m.rows; i++)
            sum += absolute(*entry(m, i, j));
        largest = greater(largest, sum);
    }
    return largest;
}

/* A norm of the norms of columns would have a kink wherever one of them is zero. */
static inline Real frobenius_norm(Matrix m) {
    Matrix copy = temporary_copy(m);
    Real norm = euclidean_norm(strided(copy.at, span(copy), 1));
    free(copy.at);
    return norm;
}

static inline Real matrix_norm(Option kind, Matrix m) {
    if (m.rows <= 0 || m.columns <= 0)
        return 0;
    if (is(kind, "F") || is(kind, "E"))
        return frobenius_norm(m);
    if (is(kind, "M"))
        return largest_entry(stored(m));
    return largest_column(*kind == '1' || is_rather(kind, "O", "I") ? m : transposed(m));
}

#define NORM_OPERANDS Letter norm, Size m, Size n, const Real *a, Size lda
#ifdef LAPACKE
LAPACK_FUNCTION(Real, lange, NORM_OPERANDS) {
    return matrix_norm(letter(norm), GENERAL(a, m, n, lda));
}
LAPACK_FUNCTION(Real, lange_work, NORM_OPERANDS, Real *work)
#else
ROUTINE(Real, lange, NORM_OPERANDS, Real *work)
#endif
{
    (void)work;
    return matrix_norm(letter(norm), GENERAL(a, m, n, lda));
}
