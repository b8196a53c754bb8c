/* What the kernels run that work entry by entry: level 1 of the library, on each stored column. */

typedef struct {
    Int first, count;
} Range;

/* These two take a matrix that is not transposed. */

static Range stored_rows(Matrix m, Int column) {
    Int first = 0, end = m.rows, skipped = m.form & STRICT ? 1 : 0;
    if (m.form & BANDED)
        first = larger(first, column - m.above), end = smaller(end, column + m.below + 1);
    if (m.form & LOWER)
        first = column + skipped;
    else if (m.form & TRIANGULAR)
        end = smaller(end, column + 1 - skipped);
    return (Range){first, larger(end - first, 0)};
}

static Matrix stored_column(Matrix m, Int column) {
    if (m.form & STRIDED)
        return m;
    Range rows = stored_rows(m, column);
    Int start = column * m.lead;
    if (m.form & BANDED)
        start += m.above - column;
    if (m.form & PACKED)
        start = column * (m.form & LOWER ? 2 * m.rows - column - 1 : column + 1) / 2;
    return with(m.form, strided(m.at + start + rows.first, rows.count, 1));
}

/* The entries of `m` that go with a stored column of `like`. */
static Matrix matching_column(Matrix m, Matrix like, Int column) {
    if (!m.at || m.form & STRIDED)
        return m;
    if (!((m.form ^ like.form) & TRANSPOSED))
        return stored_column(stored(m), column);
    Range rows = stored_rows(stored(like), column);
    return with(m.form & ~TRANSPOSED,
                strided(m.at + rows.first * m.lead + column, rows.count, m.lead));
}

static bool is_contiguous(Matrix m) {
    return !(m.form & (STRIDED | BANDED | TRIANGULAR)) && stored(m).rows == m.lead &&
           span(m) <= INT32_MAX;
}

/* One long vector takes one call of the library, where short columns take many. */
static void join_columns(Matrix *m, Matrix *like) {
    if (!is_contiguous(*like) ||
        (m->at && (!is_contiguous(*m) || (m->form ^ like->form) & TRANSPOSED)))
        return;
    *m = with(m->form & ~TRANSPOSED, strided(m->at, span(*m), 1));
    *like = with(like->form & ~TRANSPOSED, strided(like->at, span(*like), 1));
}

/* Looks at a block of entries at a time, so that the loop is vectorised. */
static bool are_zero(const Scalar *at, Int count) {
    enum { BLOCK = 256 };
    Int others = 0;
    for (Int first = 0; first < count && !others; first += BLOCK)
        for (Int i = first; i < smaller(first + BLOCK, count); i++)
            others |= at[i] != 0;
    return !others;
}

static bool turns_out_zero(Matrix m) {
    if (!(m.form & OFTEN_ZERO))
        return false;
    /* The columns of a band are short, and mostly there is nothing between them. */
    if (m.form & BANDED && are_zero(m.at, span(m)))
        return true;
    for (Int j = 0; j < stored(m).columns; j++) {
        Matrix column = stored_column(stored(m), j);
        Int step = magnitude(column.lead), run = step == 1 ? column.rows : 1;
        for (Int i = 0; i < column.rows; i += run)
            if (!are_zero(column.at + i * step, run))
                return false;
    }
    return true;
}

static Scalar value_at(Matrix x, Int index) {
    Scalar value = *element(x, index);
    if (x.form & FINITE && value * 0 != 0)
        return 0;
    return x.form & CONJUGATED ? conjugate(value) : value;
}

static void scale_vector(Scalar beta, Matrix y) {
    Int step = larger(magnitude(y.lead), 1);
    if (y.form & AS_CALLED || (beta != 0 && beta != 1))
        BLAS(scal, INTEGER(y.rows), NUMBER(beta), y.at, INTEGER(step));
    else if (beta == 0 && step == 1)
        __builtin_memset(y.at, 0, (size_t)y.rows * sizeof(Scalar));
    else if (beta == 0)
        for (Int i = 0; i < y.rows; i++)
            y.at[i * step] = 0;
}

/* A vectorised axpy need not sum into an entry that repeats. */
static void add_vector(Scalar alpha, Matrix x, Matrix y) {
    if (!(x.form & (CONJUGATED | FINITE)) && y.lead != 0)
        BLAS(axpy, INTEGER(length(y)), NUMBER(alpha), VECTOR(x), VECTOR(y));
    else if (alpha != 0)
        for (Int i = 0; i < length(y); i++)
            *element(y, i) += alpha * value_at(x, i);
}

static void combine_vectors(Scalar alpha, Matrix x, Scalar beta, Matrix y) {
    if (x.at && alpha == 1 && beta == 0 && !(x.form & (CONJUGATED | FINITE))) {
        BLAS(copy, INTEGER(y.rows), VECTOR(x), VECTOR(y));
        return;
    }
    scale_vector(beta, y);
    if (x.at)
        add_vector(alpha, x, y);
}

static void combine_entries(Scalar alpha, Matrix a, Scalar beta, Matrix c) {
    if (span(c) == 0 || (!a.at && ((beta == 1 && !(c.form & AS_CALLED)) || turns_out_zero(c))))
        return;
    if (c.form & CONJUGATED)
        alpha = conjugate(alpha), a = conjugated(a), beta = conjugate(beta), c = conjugated(c);
    join_columns(&a, &c);
    for (Int j = 0; j < stored(c).columns; j++)
        combine_vectors(alpha, matching_column(a, c, j), beta, stored_column(stored(c), j));
}

static Int run_combine(Call call) {
    combine_entries(*call.alpha, call.a, *call.beta, call.c);
    return 0;
}

static Scalar dot_by_loop(Matrix x, Matrix y) {
    Scalar sum = 0;
    for (Int i = 0; i < length(x); i++)
        sum += value_at(x, i) * value_at(y, i);
    return sum;
}

/* Only x may be conjugated. */
static Scalar library_dot(Matrix x, Matrix y) {
#if IS_COMPLEX && defined CBLAS
    Scalar sum = 0;
    if (x.form & CONJUGATED)
        BLAS(dotc_sub, length(x), VECTOR(x), VECTOR(y), &sum);
    else
        BLAS(dotu_sub, length(x), VECTOR(x), VECTOR(y), &sum);
    return sum;
#elif IS_COMPLEX
    /* Libraries return a complex number in different ways, so this is a product with one column. */
    if (x.lead != 1 || y.lead == 0)
        return dot_by_loop(x, y);
    Scalar sum = 0;
    BLAS(gemv, x.form & CONJUGATED ? CONJUGATE_TRANSPOSE : TRANSPOSE, INTEGER(length(x)),
         INTEGER(1), NUMBER(1), x.at, INTEGER(length(x) + 1), VECTOR(y), NUMBER(1), &sum,
         INTEGER(1));
    return sum;
#else
    return BLAS(dot, INTEGER(length(x)), VECTOR(x), VECTOR(y));
#endif
}

static Scalar dot_vectors(Matrix x, Matrix y) {
    if ((x.form | y.form) & FINITE)
        return dot_by_loop(x, y);
    return y.form & CONJUGATED ? conjugate(library_dot(conjugated(x), conjugated(y)))
                               : library_dot(x, y);
}

static Int run_inner(Call call) {
    Matrix a = call.a, b = call.b;
    if (span(b) == 0)
        return 0;
    join_columns(&a, &b);
    for (Int j = 0; j < stored(b).columns; j++)
        *call.c.at += dot_vectors(matching_column(a, b, j), stored_column(stored(b), j));
    return 0;
}
