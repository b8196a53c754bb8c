/* LAPACK's auxiliary routines: copying, filling, interchanging rows, and norms. The first three are
 * linear. Only LAPACKE gives them a status, when it refuses a NaN. */

DECLARE_KERNEL(copy)
DECLARE_KERNEL(fill)
DECLARE_KERNEL(interchange)
DECLARE_KERNEL(matrix_norm)

/* Any letter but U and L means the whole matrix. */
static inline Matrix trapezoid(Option side, Matrix m) {
    return is(side, UPPER_HALF) ? upper(m) : is(side, LOWER_HALF) ? lower(m) : m;
}

#define TRAPEZOID(m) CHARACTER((m).form &TRIANGULAR ? ((m).form & LOWER ? "L" : "U") : "A")

/* c = a */

AUXILIARY(lacpy, (Letter uplo, Size m, Size n, const Real *a, Size lda, Real *b, Size ldb),
          call_copy((Call){.a = trapezoid(letter(uplo), GENERAL(a, m, n, lda)),
                           .c = trapezoid(letter(uplo), with(ALIASED, GENERAL(b, m, n, ldb)))}))

static Int run_copy(Call call) {
    Matrix c = call.c;
    return LAPACK_AUXILIARY(lacpy, c, TRAPEZOID(c), SIZE(c.rows), SIZE(c.columns),
                            LAPACK_MATRIX(call.a), LAPACK_MATRIX(c));
}

static inline void after_copy(Call call, Call d, Int status) {
    if (status == 0 && d.c.at)
        assign(d.a, d.c);
}

KEEPS_NOTHING(copy)

static inline void reverse_copy(Saved saved, Call d) {
    if (saved.status == 0)
        reverse_combine((Saved){.alpha = 1, .beta = 0}, d);
}

KERNEL(copy, READS, READS, FILLS, nothing_before, after_copy, augment_copy, reverse_copy);

/* c = beta on the diagonal, and alpha elsewhere */

static inline Int fill(Real off_diagonal, Real on_diagonal, Matrix m) {
    return call_fill((Call){&off_diagonal, &on_diagonal, .c = m});
}

AUXILIARY(laset, (Letter uplo, Size m, Size n, Value alpha, Value beta, Real *a, Size lda),
          fill(value_of(alpha), value_of(beta), trapezoid(letter(uplo), GENERAL(a, m, n, lda))))

static Int run_fill(Call call) {
    Matrix c = call.c;
    return LAPACK_AUXILIARY(laset, c, TRAPEZOID(c), SIZE(c.rows), SIZE(c.columns),
                            VALUE(*call.alpha), VALUE(*call.beta), LAPACK_MATRIX(c));
}

static inline void after_fill(Call call, Call d, Int status) {
    if (status == 0 && d.c.at)
        fill(d.alpha ? *d.alpha : 0, d.beta ? *d.beta : 0, with(UNCHECKED, d.c));
}

KEEPS_NOTHING(fill)

static inline void reverse_fill(Saved saved, Call d) {
    if (saved.status != 0 || !d.c.at)
        return;
    Matrix m = stored(d.c);
    Real off_diagonal = 0, on_diagonal = 0;
    for (Int j = 0; (d.alpha || d.beta) && j < m.columns; j++) {
        Range rows = stored_rows(m, j);
        for (Int i = rows.first; i < rows.first + rows.count; i++)
            if (i == j)
                on_diagonal += *entry(m, i, j);
            else
                off_diagonal += *entry(m, i, j);
    }
    clear(d.c);
    if (d.alpha)
        *d.alpha += off_diagonal;
    if (d.beta)
        *d.beta += on_diagonal;
}

KERNEL(fill, READS, READS, FILLS, nothing_before, after_fill, augment_fill, reverse_fill);

/* Interchanges rows of c by the pivots in a, which belong to the rows from `a.below` on. */

static inline Int interchange(Matrix m, Int first, const void *all, Int step) {
    Matrix order = pivots(integer_at(all, first), step ? m.rows - first : 0);
    order.below = first, order.lead = step;
    for (Int i = 0; i < order.rows; i++)
        m.rows = larger(m.rows, pivot(all, first + i * magnitude(step)) + 1);
    return call_interchange((Call){.a = order, .c = m});
}

AUXILIARY(laswp, (Size n, Real *a, Size lda, Size k1, Size k2, const void *ipiv, Size incx),
          interchange(GENERAL(a, k2, n, lda), size(k1) - 1, ipiv, size(incx)))

static Int run_interchange(Call call) {
    Matrix a = call.a, c = call.c;
    return LAPACK_AUXILIARY(laswp, c, SIZE(c.columns), LAPACK_MATRIX(c), SIZE(a.below + 1),
                            SIZE(a.below + a.rows), integer_at(a.at, -a.below), SIZE(a.lead));
}

/* Backwards if the step between the pivots is negative. */
static inline void interchange_derivative(Matrix order, Int step, Matrix d) {
    for (Int i = 0; d.at && i < order.rows; i++) {
        Int index = step > 0 ? i : order.rows - 1 - i;
        swap_rows(d, order.below + index, pivot(order.at, index * magnitude(step)));
    }
}

static inline void after_interchange(Call call, Call d, Int status) {
    if (status == 0)
        interchange_derivative(call.a, call.a.lead, d.c);
}

static inline Int augment_interchange(ad_tape *tape, Saved *saved, Call call, States is) {
    saved->a = kept_pivots(tape, call.a, is.a);
    return call_interchange(call);
}

static inline void reverse_interchange(Saved saved, Call d) {
    if (saved.status == 0)
        interchange_derivative(saved.a, -saved.a.lead, d.c);
}

KERNEL(interchange, "reads:int", READS, WRITES, nothing_before, after_interchange,
       augment_interchange, reverse_interchange);

/* c = the norm of a whose letter is `c.below`. It is saved as alpha. */

static inline Real matrix_norm(Option kind, Matrix m) {
    Real norm = 0;
    Matrix result = single(&norm);
    result.below = (unsigned char)*kind;
    call_matrix_norm((Call){.a = m, .c = result});
    return norm;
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
    enum { notes = UNCHECKED };
    return matrix_norm(letter(norm), GENERAL(a, m, n, lda));
}

static Int run_matrix_norm(Call call) {
    Matrix a = call.a, work = temporary_vector(larger(a.rows, a.columns));
    char kind = (char)call.c.below;
#define NORM_ARGUMENTS CHARACTER(&kind), SIZE(a.rows), SIZE(a.columns), LAPACK_MATRIX(a)
#ifdef LAPACKE
    *call.c.at = a.form & UNCHECKED
                     ? LAPACK_SYMBOL(lange_work)(LAYOUT_OF(a) NORM_ARGUMENTS, work.at)
                     : LAPACK_SYMBOL(lange)(LAYOUT_OF(a) NORM_ARGUMENTS);
#else
    *call.c.at = BLAS(lange, NORM_ARGUMENTS, work.at);
#endif
    free(work.at);
    return 0;
}

/* Of all runs of `height` entries down a column, the one with the largest sum gets its signs. */
static inline void take_largest_signs(Matrix m, Int height, Matrix signs) {
    Int row = 0, column = 0;
    Real largest = -1;
    for (Int j = 0; j < m.columns; j++)
        for (Int first = 0; first < m.rows; first += height) {
            Real sum = 0;
            for (Int i = first; i < first + height; i++)
                sum += absolute(*entry(m, i, j));
            if (sum > largest)
                largest = sum, row = first, column = j;
        }
    for (Int i = row; largest >= 0 && i < row + height; i++)
        *entry(signs, i, column) = *entry(m, i, column) < 0 ? -1 : 1;
}

/* The caller frees it. LAPACKE's answer to a NaN is a negative norm. */
static inline Matrix gradient_of_norm(char kind, Matrix m, Real norm) {
    Matrix gradient = zeros(m.rows, m.columns);
    if (!(norm >= 0))
        spoil(gradient);
    else if (is(&kind, "F") || is(&kind, "E"))
        add(norm != 0 ? 1 / norm : 0, m, gradient);
    else if (is(&kind, "I"))
        take_largest_signs(transposed(m), m.columns, transposed(gradient));
    else
        take_largest_signs(m, is(&kind, "M") ? 1 : m.rows, gradient);
    return gradient;
}

static inline void after_matrix_norm(Call call, Call d, Int status) {
    clear(d.c);
    if (d.a.at && d.c.at) {
        Matrix gradient = gradient_of_norm((char)call.c.below, call.a, *call.c.at);
        inner(gradient, d.a, d.c.at);
        free(gradient.at);
    }
}

static inline Int augment_matrix_norm(ad_tape *tape, Saved *saved, Call call, States is) {
    saved->a = kept(tape, call.a, is.a, is.a);
    call_matrix_norm(call);
    saved->alpha = *call.c.at;
    return 0;
}

static inline void reverse_matrix_norm(Saved saved, Call d) {
    if (d.a.at && d.c.at) {
        Matrix gradient = gradient_of_norm((char)d.c.below, saved.a, saved.alpha);
        add(*d.c.at, gradient, d.a);
        free(gradient.at);
    }
    clear(d.c);
}

KERNEL(matrix_norm, READS, READS, FILLS, nothing_before, after_matrix_norm, augment_matrix_norm,
       reverse_matrix_norm);
