/* gbsv and pbsv. As in a dense system, the solution is differentiated by the matrix directly, at the
 * cost of one more substitution. The derivative of the factors goes column by column, and reverse mode
 * skips it where nothing has used them. */

DECLARE_KERNEL(band_lu)
DECLARE_KERNEL(band_cholesky)

/* `shape` has the form and the diagonals of the band that `array` holds. */
static inline Int solve_by_columns(Matrix order, Matrix shape, Matrix array, Matrix b) {
    Matrix band = with(shape.form | array.form, dense(array.at, b.rows, b.rows, array.lead));
    Call call = {.a = order, .b = banded(shape.below, shape.above, band), .c = b};
    return shape.form & MIRRORED ? call_band_cholesky(call) : call_band_lu(call);
}

/* By rows, LAPACKE transposes that array, unlike CBLAS. So it is copied. */
static inline Int solve_band(Matrix order, Matrix shape, Matrix array, Matrix b) {
    if (!(b.form & TRANSPOSED))
        return solve_by_columns(order, shape, array, b);
    array.rows = shape.below + shape.above + 1;
    Matrix diagonals = copy_by_columns(array), sides = copy_by_columns(b);
    Int status = solve_by_columns(order, shape, diagonals, sides);
    relay(array, b, sides, b);
    relay(array, absent, diagonals, array);
    free(diagonals.at), free(sides.at);
    return status;
}

/* Pivoting gives U as many more diagonals as there are below. */
BOTH_FORMS(gbsv,
           (Size n, Size kl, Size ku, Size nrhs, Real *ab, Size ldab, void *ipiv, Real *b,
            Size ldb),
           solve_band(pivots(ipiv, size(n)), banded(size(kl), size(kl) + size(ku), absent),
                      GENERAL(ab, n, n, ldab), RIGHT_HAND_SIDES))

BOTH_FORMS(pbsv, (Letter uplo, Size n, Size kd, Size nrhs, Real *ab, Size ldab, Real *b, Size ldb),
           solve_band(absent, half_banded(size(kd), half(letter(uplo), SYMMETRIC, absent)),
                      GENERAL(ab, n, n, ldab), RIGHT_HAND_SIDES))

static Int run_band_lu(Call call) {
    Matrix b = call.b, c = call.c;
    return LAPACK(gbsv, b, SIZE(b.rows), SIZE(b.below), SIZE(b.above - b.below), SIZE(c.columns),
                  LAPACK_MATRIX(b), call.a.at, LAPACK_MATRIX(c));
}

static Int run_band_cholesky(Call call) {
    Matrix b = call.b, c = call.c;
    return LAPACK(pbsv, b, LAPACK_HALF(b), SIZE(b.rows), SIZE(b.below + b.above), SIZE(c.columns),
                  LAPACK_MATRIX(b), LAPACK_MATRIX(c));
}

/* Within its band, a matrix is a dense one whose columns are one entry closer. */
static inline Matrix as_dense(Matrix m) {
    m.at += stored(m).above, m.lead--;
    return m;
}

static inline Int last_within(Matrix m, Int index, Int diagonals) {
    return smaller(index + diagonals, m.rows - 1);
}

/* x[j] less the products with x of row j, on one side of the diagonal. The nearest entries of x have
 * just been stored, and a vector load would wait for them. So only the others are summed by vectors. */
static inline Real remainder_of(Matrix m, bool is_lower, const Real *x, Int j) {
    Int count = is_lower ? smaller(j, m.below) : last_within(m, j, m.above) - j;
    Int near = smaller(count, 4), first = is_lower ? j - count : j + near + 1;
    Real far = 0;
    for (Int i = first; i < first + count - near; i++) {
#pragma clang fp reassociate(on)
        far += *entry(m, j, i) * x[i];
    }
    Real sum = x[j] - far;
    for (Int distance = near; distance > 0; distance--) {
        Int i = is_lower ? j - distance : j + distance;
        sum -= *entry(m, j, i) * x[i];
    }
    return sum;
}

/* By a triangle of a band that is seen as dense. The library's tbsv makes a call for each row. */
static inline void divide_by_band(Matrix m, bool is_lower, Matrix c) {
    for (Int k = 0; k < c.columns; k++)
        for (Int step = 0; step < m.rows; step++) {
            Int j = is_lower ? step : m.rows - 1 - step;
            *entry(c, j, k) = remainder_of(m, is_lower, entry(c, 0, k), j) * (1 / *entry(m, j, j));
        }
}

/* Cholesky. */

#define L(i, j) (*entry(l, i, j))
#define D(i, j) (*entry(d, i, j))

static inline void push_band_cholesky(Matrix order, Matrix factor, Matrix tangent) {
    Matrix l = as_dense(lower_half(factor)), d = as_dense(lower_half(tangent));
    for (Int j = 0; j < l.rows; j++) {
        Int last = last_within(l, j, l.below);
        D(j, j) /= 2 * L(j, j);
        for (Int i = j + 1; i <= last; i++)
            D(i, j) = (D(i, j) - L(i, j) * D(j, j)) / L(j, j);
        for (Int k = j + 1; k <= last; k++)
            for (Int i = k; i <= last; i++)
                D(i, k) -= D(i, j) * L(k, j) + L(i, j) * D(k, j);
    }
}

static inline void pull_band_cholesky(Matrix order, Matrix factor, Matrix seed) {
    if (is_negligible(seed))
        return;
    Matrix l = as_dense(lower_half(factor)), d = as_dense(lower_half(seed));
    for (Int j = l.rows - 1; j >= 0; j--) {
        Int last = last_within(l, j, l.below);
        for (Int k = j + 1; k <= last; k++)
            for (Int i = k; i <= last; i++) {
                D(i, j) -= D(i, k) * L(k, j);
                D(k, j) -= D(i, k) * L(i, j);
            }
        for (Int i = j + 1; i <= last; i++) {
            D(i, j) /= L(j, j);
            D(j, j) -= L(i, j) * D(i, j);
        }
        D(j, j) /= 2 * L(j, j);
    }
}

static inline void solve_by_cholesky(Matrix factor, Matrix c) {
    Matrix l = as_dense(lower_half(factor));
    divide_by_band(l, true, c);
    divide_by_band(transposed(l), false, c);
}

static inline void push_definite_solution(Call call, Call d) {
    if (d.c.at && d.b.at)
        product(-1, d.b, call.c, 1, d.c);
    if (d.c.at)
        solve_by_cholesky(call.b, d.c);
}

static inline void pull_definite_solution(Saved saved, Call d) {
    if (d.c.at)
        solve_by_cholesky(saved.b, d.c);
    if (d.c.at && d.b.at)
        product(-1, d.c, transposed(saved.c), 1, d.b);
}

FACTORISATION(band_cholesky, definite_solution);

/* LU. Each interchange comes just before its column of L, and leaves the earlier ones alone. */

/* The diagonals that the caller gives, and those that start as zeros whatever they hold. */
static inline Matrix given_diagonals(Matrix m) { return m.at += m.below, m.above -= m.below, m; }
static inline Matrix fill_in(Matrix m) { return banded(m.below - m.above - 1, m.above, m); }

static inline void interchange_in_band(Matrix order, Matrix d, Int j) {
    Matrix rest = block(d, j, j, d.below + 1, last_within(d, j, d.above) - j + 1);
    swap_rows(rest, 0, pivot(order.at, j) - j);
}

static inline void push_band_lu(Matrix order, Matrix factors, Matrix tangent) {
    clear(fill_in(tangent));
    Matrix l = as_dense(factors), d = as_dense(tangent);
    for (Int j = 0; j < l.rows; j++) {
        Int last = last_within(l, j, l.below);
        interchange_in_band(order, d, j);
        for (Int i = j + 1; i <= last; i++)
            D(i, j) = (D(i, j) - L(i, j) * D(j, j)) / L(j, j);
        for (Int k = j + 1; k <= last_within(l, j, l.above); k++)
            for (Int i = j + 1; i <= last; i++)
                D(i, k) -= D(i, j) * L(j, k) + L(i, j) * D(j, k);
    }
}

static inline void pull_band_lu(Matrix order, Matrix factors, Matrix seed) {
    if (is_negligible(seed))
        return;
    Matrix l = as_dense(factors), d = as_dense(seed);
    for (Int j = l.rows - 1; j >= 0; j--) {
        Int last = last_within(l, j, l.below);
        for (Int k = j + 1; k <= last_within(l, j, l.above); k++)
            for (Int i = j + 1; i <= last; i++) {
                D(i, j) -= D(i, k) * L(j, k);
                D(j, k) -= D(i, k) * L(i, j);
            }
        for (Int i = j + 1; i <= last; i++) {
            D(i, j) /= L(j, j);
            D(j, j) -= L(i, j) * D(i, j);
        }
        interchange_in_band(order, d, j);
    }
    clear(fill_in(seed));
}

static inline void push_band_solution(Call call, Call tangents) {
    Matrix l = as_dense(call.b), d = tangents.c;
    if (!d.at)
        return;
    if (tangents.b.at)
        product(-1, given_diagonals(tangents.b), call.c, 1, d);
    for (Int j = 0; j < l.rows; j++) {
        swap_rows(d, j, pivot(call.a.at, j));
        for (Int k = 0; k < d.columns; k++)
            for (Int i = j + 1; i <= last_within(l, j, l.below); i++)
                D(i, k) -= L(i, j) * D(j, k);
    }
    divide_by_band(l, false, d);
}

static inline void pull_band_solution(Saved saved, Call seeds) {
    Matrix l = as_dense(saved.b), d = seeds.c;
    if (!d.at)
        return;
    divide_by_band(transposed(l), true, d);
    for (Int k = 0; k < d.columns; k++)
        for (Int j = l.rows - 1; j >= 0; j--) {
            D(j, k) = remainder_of(transposed(l), false, &D(0, k), j);
            swap_rows(block(d, 0, k, d.rows, 1), j, pivot(saved.a.at, j));
        }
    if (seeds.b.at)
        product(-1, d, transposed(saved.c), 1, given_diagonals(seeds.b));
}

#undef L
#undef D

FACTORISATION(band_lu, band_solution);
