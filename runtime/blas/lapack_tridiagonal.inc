/* gtsv and ptsv. They take a few operations for each row, so their models are the eliminations
 * themselves, and leave the same factors as the library. Any of the caller's diagonals may be constant
 * memory, so the factors go there last. */

/* From the column that is being eliminated. */
typedef struct {
    Real first, second, third;
} Row;

static inline void subtract_row(Matrix b, Real factor, Int row, Int from) {
    for (Int j = 0; j < b.columns; j++)
        *entry(b, from, j) -= factor * *entry(b, row, j);
}

static inline void substitute_backwards(const Row *u, Matrix b) {
    for (Int j = 0; j < b.columns; j++) {
        Real next = 0, after_next = 0;
        for (Int i = b.rows - 1; i >= 0; i--) {
            Real x = (*entry(b, i, j) - u[i].third * after_next - u[i].second * next) / u[i].first;
            after_next = next;
            next = *entry(b, i, j) = x;
        }
    }
}

/* With partial pivoting. That gives U a second superdiagonal, which takes the place of `below`. */
static inline Int solve_tridiagonal(Real *below, Real *on, Real *above, Matrix b) {
    Int n = b.rows, i = 0;
    if (n <= 0)
        return 0;
    Row *u = or_fail(malloc((size_t)n * sizeof *u)), top = {on[0], n > 1 ? above[0] : 0, 0};
    for (; i < n - 1; i++) {
        Row next = {below[i], on[i + 1], i < n - 2 ? above[i + 1] : 0};
        if (absolute(next.first) > absolute(top.first)) {
            Row old = top;
            top = next, next = old;
            swap_rows(b, i, i + 1);
        }
        if (top.first == 0)
            break;
        Real factor = next.first / top.first;
        subtract_row(b, factor, i, i + 1);
        u[i] = top;
        top = (Row){next.second - factor * top.second, next.third - factor * top.third, 0};
    }
    u[i] = top;
    if (top.first != 0)
        substitute_backwards(u, b);
    for (Int k = 0; k <= i; k++) {
        on[k] = u[k].first;
        if (k < n - 1)
            above[k] = u[k].second;
        if (k < n - 2)
            below[k] = u[k].third;
    }
    free(u);
    return top.first == 0 ? i + 1 : 0;
}

BOTH_FORMS(gtsv, (Size n, Size nrhs, Real *dl, Real *d, Real *du, Real *b, Size ldb),
           solve_tridiagonal(dl, d, du, RIGHT_HAND_SIDES))

/* By L D L^T. */
static inline Int solve_definite_tridiagonal(Real *on, Real *below, Matrix b) {
    Int n = b.rows, i = 0;
    if (n <= 0)
        return 0;
    Real *d = temporary_vector(3 * n).at, *l = d + n, *y = l + n, pivot = on[0];
    for (; i < n - 1 && !(pivot <= 0); i++) {
        Real factor = below[i] / pivot;
        d[i] = pivot, l[i] = factor;
        pivot = on[i + 1] - factor * below[i];
    }
    for (Int j = 0; !(pivot <= 0) && j < b.columns; j++) {
        Real x = y[0] = *entry(b, 0, j);
        for (Int k = 1; k < n; k++)
            x = y[k] = *entry(b, k, j) - l[k - 1] * x;
        x = *entry(b, n - 1, j) = x / pivot;
        for (Int k = n - 2; k >= 0; k--)
            x = *entry(b, k, j) = y[k] / d[k] - l[k] * x;
    }
    for (Int k = 0; k < i; k++)
        on[k] = d[k], below[k] = l[k];
    on[i] = pivot;
    free(d);
    return pivot <= 0 ? i + 1 : 0;
}

BOTH_FORMS(ptsv, (Size n, Size nrhs, Real *d, Real *e, Real *b, Size ldb),
           solve_definite_tridiagonal(d, e, RIGHT_HAND_SIDES))
