/* Routines that are modelled by other solutions: inverses, and symmetric indefinite systems. */

/* Solves for the identity, with a triangle or with factors, and stores what `m` has room for. */
static inline Int invert(Matrix order, Matrix m) {
    for (Int i = 0; !(m.form & UNIT) && i < m.rows; i++)
        if (*entry(m, i, i) == 0)
            return i + 1;
    Matrix inverse = temporary_like(whole(m));
    fill(0, 1, inverse);
    Int status = (m.form & SYMMETRIC) == TRIANGULAR
                     ? call_checked_divide((Call){.a = m, .c = inverse})
                     : call_substitute((Call){.a = order, .b = m, .c = inverse});
    if (status == 0)
        assign(with(m.form & STRUCTURE, inverse), m);
    free(inverse.at);
    return status;
}

BOTH_FORMS(trtri, (Letter uplo, Letter diag, Size n, Real *a, Size lda),
           invert(absent, TRIANGULAR_SQUARE))

BOTH_FORMS(potri, (Letter uplo, Size n, Real *a, Size lda), invert(absent, SYMMETRIC_SQUARE))

static Int workspace_getri(QUERY_PARAMETERS);
WITH_WORKSPACE(getri, (Size n, Real *a, Size lda, const void *ipiv),
               workspace_getri(0, size(n), 0, 0, 0), invert(pivots(ipiv, size(n)), SQUARE))
WORKSPACE(getri, SIZE(n), NOWHERE, none, ANSWER);

/* sysv. The solution comes from an LU factorisation of a copy. The library gives the pivots and
 * factors of Bunch and Kaufman, and those have no derivative here. */

DECLARE_KERNEL(indefinite)

static inline Int solve_indefinite(Matrix order, Matrix m, Matrix c) {
    Matrix full = temporary_like(whole(m)), half = with(m.form & STRUCTURE, full);
    assign(m, half);
    assign(transposed(m), with(transposed(m).form & STRUCTURE, full));
    Int status = call_indefinite((Call){.a = order, .c = with(OFTEN_ZERO, m)});
    void *rows = temporary_integers(m.rows);
    if (status == 0)
        status = call_lu((Call){.a = pivots(rows, m.rows), .b = full, .c = c});
    free(rows);
    free(full.at);
    return status;
}

static Int workspace_sysv(QUERY_PARAMETERS);
WITH_WORKSPACE(sysv,
               (Letter uplo, Size n, Size nrhs, Real *a, Size lda, void *ipiv, Real *b, Size ldb),
               workspace_sysv(0, size(n), size(nrhs), *letter(uplo), 0),
               solve_indefinite(pivots(ipiv, size(n)), SYMMETRIC_SQUARE, RIGHT_HAND_SIDES))
WORKSPACE(sysv, CHARACTER(&first), SIZE(n), SIZE(k), NOWHERE, none, NOWHERE, ANSWER);

static Int run_indefinite(Call call) {
    Matrix m = call.c, work = workspace(workspace_sysv(0, m.rows, 0, 'L', 0));
    Int status = LAPACK_EITHER(sysv, m,
                               (LAPACK_HALF(m), SIZE(m.rows), SIZE(0), LAPACK_MATRIX(m), call.a.at,
                                work.at, SIZE(larger(m.rows, 1))),
                               (, WORK(work)), ());
    free(work.at);
    return status;
}

SPOILING_KERNEL(indefinite, "writes:int");
