/* geqrf, orgqr, ormqr and gels. Their models are Householder's algorithm in blocks, on the kernels of
 * BLAS. So the reflectors and their factors have derivatives like any other numbers.
 *
 * Reflector j is I - tau[j] v v^T, where v is 1 on the diagonal and stored below it. The work is
 * done in copies, since any of the caller's arrays may be constant memory. */

static inline void check_sizes(bool are_valid) {
    __ad_fail_if(!are_valid, "libad: error: a LAPACK call has more reflectors or columns than Q\n"
                             "  way out: check its sizes m, n and k");
}

/* c = Q c or Q^T c, where Q is the product of `count` reflectors from the first. With their vectors
 * in V, and Y = V diag(tau), Q is I - V (I + strictly_upper(Y^T V))^-1 Y^T. Nothing divides by tau,
 * which may be zero. */
static inline void reflect(Matrix a, const Real *tau, Int first, Int count, bool is_transposed,
                           Matrix all) {
    Matrix c = block(all, first, 0, all.rows - first, all.columns);
    Matrix v = temporary(c.rows, count), y = temporary(c.rows, count);
    for (Int j = 0; j < count; j++)
        for (Int i = 0; i < c.rows; i++) {
            Real value = i > j ? *entry(a, first + i, first + j) : i == j;
            *entry(v, i, j) = value;
            *entry(y, i, j) = value * tau[first + j];
        }
    Matrix t = strictly_upper(temporary(count, count)), w = temporary(count, c.columns);
    product(1, transposed(y), v, 0, t);
    product(1, transposed(is_transposed ? v : y), c, 0, w);
    divide(1, with(UNIT, is_transposed ? transposed(t) : t), w);
    product(-1, is_transposed ? y : v, w, 1, c);
    free(v.at), free(y.at), free(t.at), free(w.at);
}

/* The same for all the reflectors in `a`. A block that is wider than c would mostly make its t. */
static inline void apply_q(Matrix a, const Real *tau, bool is_transposed, Matrix c) {
    enum { NARROWEST = 4, WIDEST = 128 };
    Int width = smaller(larger(c.columns, NARROWEST), WIDEST);
    Int blocks = c.columns > 0 ? (a.columns + width - 1) / width : 0;
    for (Int i = 0; i < blocks; i++) {
        Int first = (is_transposed ? i : blocks - 1 - i) * width;
        reflect(a, tau, first, smaller(width, a.columns - first), is_transposed, c);
    }
}

/* Turns x into its image and its reflector, and gives tau. If x is zero below its first entry, the
 * library takes the identity, and so jumps. This takes the reflector of the points nearby. */
static inline Real make_reflector(Matrix x) {
    if (x.rows == 1)
        return 0;
    Real norm = euclidean_norm(x);
    if (norm == 0) {
        call_undefine((Call){.c = x});
        return *x.at;
    }
    /* The columns of a matrix of low rank shrink until their reciprocals would overflow. */
    Real tiny = IS_SINGLE ? 0x1p-100F : (Real)0x1p-960, unit = norm < tiny ? tiny : 1;
    if (norm < tiny) {
        scale(1 / tiny, x);
        norm = euclidean_norm(x);
    }
    Real old = *x.at, image = __builtin_signbit(old) ? norm : -norm;
    scale(1 / (old - image), part(x, 1, x.rows - 1));
    *x.at = image * unit;
    return (image - old) / image;
}

/* Recursion on halves, as a loop: each run of 2^k reflectors is applied to the next 2^k columns. That
 * puts the work into large products, and each entry on the tape log n times. */
static inline void factorise_qr(Matrix a, Real *tau) {
    Int reflectors = smaller(a.rows, a.columns);
    for (Int j = 0; j < a.columns; j++) {
        Int run = j & -j, first = j - run, count = smaller(j, reflectors) - first;
        if (count > 0)
            reflect(a, tau, first, count, true,
                    block(a, 0, j, a.rows, smaller(run, a.columns - j)));
        if (j < reflectors)
            tau[j] = make_reflector(part(column_of(a, j), j, a.rows - j));
    }
}

static inline Int factorise_into(Matrix a, Real *tau) {
    Matrix factors = copy_by_columns(a), scales = temporary_vector(smaller(a.rows, a.columns));
    factorise_qr(factors, scales.at);
    put_back(factors, a);
    put_back(scales, strided(tau, scales.rows, 1));
    return 0;
}

static Int workspace_geqrf(QUERY_PARAMETERS);
WITH_WORKSPACE(geqrf, (Size m, Size n, Real *a, Size lda, Real *tau),
               workspace_geqrf(size(m), size(n), 0, 0, 0),
               factorise_into(GENERAL(a, m, n, lda), tau))
WORKSPACE(geqrf, SIZE(m), SIZE(n), NOWHERE, none, ANSWER);

static inline Int form_q(Matrix a, Int reflectors, const Real *tau) {
    check_sizes(0 <= reflectors && reflectors <= a.columns && a.columns <= a.rows);
    Matrix q = temporary(a.rows, a.columns);
    fill(0, 1, q);
    apply_q(block(a, 0, 0, a.rows, reflectors), tau, false, q);
    put_back(q, a);
    return 0;
}

static Int workspace_orgqr(QUERY_PARAMETERS);
WITH_WORKSPACE(orgqr, (Size m, Size n, Size k, Real *a, Size lda, const Real *tau),
               workspace_orgqr(size(m), size(n), size(k), 0, 0),
               form_q(GENERAL(a, m, n, lda), size(k), tau))
WORKSPACE(orgqr, SIZE(m), SIZE(n), SIZE(k), NOWHERE, none, ANSWER);

static inline Int multiply_by_q(Option side, Option operation, Matrix a, const Real *tau,
                                Matrix c) {
    bool is_transposed = is_rather(operation, TRANSPOSE, AS_IT_IS) == is(side, LEFT_SIDE);
    check_sizes(a.columns <= seen_from(side, c).rows);
    Matrix copy = temporary_copy(seen_from(side, c));
    apply_q(a, tau, is_transposed, copy);
    put_back(copy, seen_from(side, c));
    return 0;
}

static Int workspace_ormqr(QUERY_PARAMETERS);
WITH_WORKSPACE(ormqr,
               (Letter side, Letter trans, Size m, Size n, Size k, const Real *a, Size lda,
                const Real *tau, Real *c, Size ldc),
               workspace_ormqr(size(m), size(n), size(k), *letter(side), *letter(trans)),
               multiply_by_q(letter(side), letter(trans), GENERAL(a, k, k, lda), tau,
                             GENERAL(c, m, n, ldc)))
WORKSPACE(ormqr, CHARACTER(&first), CHARACTER(&second), SIZE(m), SIZE(n), SIZE(k), NOWHERE, none,
          NOWHERE, ANSWER);

/* With the tall matrix, the solution of least squares; with its transpose, that of least norm. */
static inline Int solve_by_qr(Matrix tall, bool is_transposed, Matrix x) {
    Int n = tall.columns;
    if (n <= 0 || x.columns <= 0 || largest_entry(tall) == 0)
        return clear(x), 0;
    Matrix tau = temporary_vector(n), r = upper(block(tall, 0, 0, n, n));
    factorise_qr(tall, tau.at);
    if (!is_transposed)
        apply_q(tall, tau.at, true, x);
    Int status = call_checked_divide(
        (Call){.a = is_transposed ? transposed(r) : r, .c = block(x, 0, 0, n, x.columns)});
    if (is_transposed && status == 0) {
        clear(block(x, n, 0, x.rows - n, x.columns));
        apply_q(tall, tau.at, false, x);
    }
    free(tau.at);
    return status;
}

/* The LQ factorisation of a wide matrix is the QR of its transpose. */
static inline Int solve_least_squares(Option operation, Matrix a, Matrix b) {
    b.rows = as_tall(a).rows;
    Matrix factors = copy_by_columns(as_tall(a)), x = copy_by_columns(b);
    Int status =
        solve_by_qr(factors, is_rather(operation, TRANSPOSE, AS_IT_IS) != (a.rows < a.columns), x);
    put_back(factors, as_tall(a));
    put_back(x, b);
    return status;
}

static Int workspace_gels(QUERY_PARAMETERS);
WITH_WORKSPACE(gels,
               (Letter trans, Size m, Size n, Size nrhs, Real *a, Size lda, Real *b, Size ldb),
               workspace_gels(size(m), size(n), size(nrhs), *letter(trans), 0),
               solve_least_squares(letter(trans), GENERAL(a, m, n, lda), RIGHT_HAND_SIDES))
WORKSPACE(gels, CHARACTER(&first), SIZE(m), SIZE(n), SIZE(k), NOWHERE, NOWHERE, ANSWER);
