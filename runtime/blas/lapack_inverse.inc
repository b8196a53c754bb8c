/* Routines that are differentiated as other solutions: inverses, and symmetric indefinite systems. */

/* c = c^-1, for a triangle or for factors whose pivots are a. That is the solution for the identity.
 * A failure changes nothing. */

DECLARE_KERNEL(inverse)

BOTH_FORMS(trtri, (Letter uplo, Letter diag, Size n, Real *a, Size lda),
           call_inverse((Call){.c = TRIANGULAR_SQUARE}))

BOTH_FORMS(potri, (Letter uplo, Size n, Real *a, Size lda),
           call_inverse((Call){.c = SYMMETRIC_SQUARE}))

static Int workspace_getri(QUERY_PARAMETERS);
WITH_WORKSPACE(getri, (Size n, Real *a, Size lda, const void *ipiv),
               workspace_getri(0, size(n), 0, 0, 0),
               call_inverse((Call){.a = pivots(ipiv, size(n)), .c = SQUARE}))
WORKSPACE(getri, SIZE(n), NOWHERE, none, ANSWER);

static inline bool is_triangle(Matrix m) { return (m.form & SYMMETRIC) == TRIANGULAR; }

static Int run_inverse(Call call) {
    Matrix m = call.c;
    if (is_triangle(m))
        return LAPACK(trtri, m, LAPACK_HALF(m), CHARACTER(diagonal_of(m)), SIZE(m.rows),
                      LAPACK_MATRIX(m));
    if (m.form & MIRRORED)
        return LAPACK(potri, m, LAPACK_HALF(m), SIZE(m.rows), LAPACK_MATRIX(m));
    Matrix work = workspace(workspace_getri(0, m.rows, 0, 0, 0));
    Int status =
        LAPACK_EITHER(getri, m, (SIZE(m.rows), LAPACK_MATRIX(m), call.a.at), (, WORK(work)), ());
    free(work.at);
    return status;
}

static inline void before_inverse(Call call, Call d) {
    if (!d.c.at)
        return;
    Matrix m = call.c, inverse = temporary_copy(m);
    if (call_inverse((Call){.a = call.a, .c = inverse}) == 0) {
        Matrix x = expanded(inverse), dx = zeros(m.rows, m.rows);
        if (is_triangle(m))
            after_divide((Call){.a = m, .c = x}, (Call){.a = d.c, .c = dx}, 0);
        else
            after_substitute((Call){.a = call.a, .b = m, .c = x}, (Call){.b = d.c, .c = dx}, 0);
        assign(with(d.c.form & STRUCTURE, dx), d.c);
        free(x.at), free(dx.at);
    }
    free(inverse.at);
}

static inline Int augment_inverse(ad_tape *tape, Saved *saved, Call call, States is) {
    saved->a = kept_pivots(tape, call.a, is.a);
    saved->b = kept_old(tape, call.c, is.c);
    Int status = call_inverse(call);
    saved->c = kept(tape, call.c, is.c, is.c);
    return status;
}

static inline void reverse_inverse(Saved saved, Call d) {
    if (!d.c.at || saved.status != 0)
        return;
    Matrix m = saved.b, x = expanded(saved.c), seed = expanded(without(MIRRORED, d.c));
    clear(d.c);
    if (is_triangle(m))
        reverse_divide((Saved){.alpha = 1, .a = m, .b = x}, (Call){.a = d.c, .c = seed});
    else
        reverse_substitute((Saved){.a = saved.a, .b = m, .c = x}, (Call){.b = d.c, .c = seed});
    free(x.at), free(seed.at);
}

KERNEL(inverse, "reads:int", READS, WRITES, before_inverse, nothing_after, augment_inverse,
       reverse_inverse);

/* sysv. The factors of Bunch and Kaufman have no derivative here, so that of the solution comes from an
 * LU factorisation of a copy. */

DECLARE_KERNEL(indefinite)

static Int workspace_sysv(QUERY_PARAMETERS);
WITH_WORKSPACE(sysv,
               (Letter uplo, Size n, Size nrhs, Real *a, Size lda, void *ipiv, Real *b, Size ldb),
               workspace_sysv(0, size(n), size(nrhs), *letter(uplo), 0),
               call_indefinite((Call){
                   .a = pivots(ipiv, size(n)), .b = SYMMETRIC_SQUARE, .c = RIGHT_HAND_SIDES}))
WORKSPACE(sysv, CHARACTER(&first), SIZE(n), SIZE(k), NOWHERE, none, NOWHERE, ANSWER);

static Int run_indefinite(Call call) {
    Matrix m = call.b, work = workspace(workspace_sysv(0, m.rows, call.c.columns, 'L', 0));
    Int status = LAPACK_EITHER(sysv, m,
                               (LAPACK_HALF(m), SIZE(m.rows), SIZE(call.c.columns),
                                LAPACK_MATRIX(m), call.a.at, LAPACK_MATRIX(call.c)),
                               (, WORK(work)), ());
    free(work.at);
    return status;
}

/* The caller frees a and b. */
static inline Call room_for_lu(Matrix m) {
    return (Call){.a = pivots(temporary_integers(m.rows), m.rows),
                  .b = with(UNCHECKED, expanded(m))};
}

static inline void before_indefinite(Call call, Call d) {
    if (d.c.at) {
        Call system = room_for_lu(call.b);
        system.c = copy_by_columns(call.c);
        if (call_lu(system) == 0)
            push_solution(system, d);
        else
            spoil_both_after(1, d.b, d.c);
        free(system.a.at), free(system.b.at), free(system.c.at);
    }
    spoil(with(OFTEN_ZERO, d.b));
}

static inline Int augment_indefinite(ad_tape *tape, Saved *saved, Call call, States is) {
    saved->b = kept_old(tape, call.b, is.c);
    Int status = call_indefinite(call);
    saved->c = kept(tape, call.c, is.c, is.b);
    return status;
}

static inline void reverse_indefinite(Saved saved, Call d) {
    if (saved.status >= 0)
        spoil(with(OFTEN_ZERO, d.b));
    if (saved.status != 0 || !d.c.at)
        return;
    Call system = room_for_lu(saved.b);
    if (call_lu(system) == 0)
        pull_solution((Saved){.a = system.a, .b = system.b, .c = saved.c}, d);
    else
        spoil_both_after(1, d.b, d.c);
    free(system.a.at), free(system.b.at);
}

KERNEL(indefinite, "writes:int", WRITES, WRITES, before_indefinite, after_failure,
       augment_indefinite, reverse_indefinite);
