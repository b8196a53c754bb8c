/* geqrf. The *turn* W is the first columns of the skew matrix Q^T dQ. With the vectors in V, whose top is
 * V1, and with S the upper triangle of V^T V with its diagonal halved,
 *
 *     strictly_lower(W) = strictly_lower(Q^T dA R^-1)        dR = Q^T dA - W R
 *     dV = X - V upper(V1^-1 X1)                             X = -Q W V1^-T S
 *
 * The last holds since I - Q = V S^-1 V^T, whose first columns are an LU factorisation. These take
 * many operations, so they serve narrow blocks of columns, and the rules of ormqr serve the rest. */

/* In it, b is tau and c the matrix. */
DECLARE_KERNEL(qr)

/* A last column of one entry has none. */
static inline Int reflector_count(Matrix m) { return larger(smaller(m.rows - 1, m.columns), 0); }

/* The library skips a column that is zero below the diagonal, and leaves 0 in tau. Nearby, that is 2,
 * and the row of R has the other sign. */
static inline Int factorise_qr(Matrix a, Real *tau) {
    Int status = call_qr((Call){.b = strided(tau, smaller(a.rows, a.columns), 1), .c = a});
    for (Int j = 0; status == 0 && j < reflector_count(a); j++)
        if (tau[j] == 0)
            note_jump(tau, 0, j, 1, 1);
    return status;
}

static Int workspace_geqrf(QUERY_PARAMETERS);
WITH_WORKSPACE(geqrf, (Size m, Size n, Real *a, Size lda, Real *tau),
               workspace_geqrf(size(m), size(n), 0, 0, 0), factorise_qr(GENERAL(a, m, n, lda), tau))
WORKSPACE(geqrf, SIZE(m), SIZE(n), NOWHERE, none, ANSWER);

static Int run_qr(Call call) {
    Matrix m = call.c, work = workspace(workspace_geqrf(m.rows, m.columns, 0, 0, 0));
    Int status = LAPACK_EITHER(
        geqrf, m, (SIZE(m.rows), SIZE(m.columns), LAPACK_MATRIX(m), call.b.at), (, WORK(work)), ());
    free(work.at);
    return status;
}

/* The rules work with the factors of the matrices nearby, which are smooth. */
typedef struct {
    Matrix factors, tau;
} Qr;

static inline Matrix below_diagonal(Matrix m, Int column) {
    return part(column_of(m, column), column + 1, m.rows - column - 1);
}

static inline bool was_skipped(Matrix factors, Int column) {
    return are_zero(entry(factors, column + 1, column), factors.rows - column - 1);
}

/* Between the library's R and that of the matrices nearby. */
static inline void flip_skipped_rows(Qr qr, Matrix m) {
    for (Int j = 0; j < qr.tau.rows; j++)
        if (was_skipped(qr.factors, j))
            scale(-1, part(row_of(m, j), j, m.columns - j));
}

static inline Qr open_qr(Matrix factors) {
    Qr qr = {copy_by_columns(factors), temporary_vector(reflector_count(factors))};
    for (Int j = 0; j < qr.tau.rows; j++) {
        Real square = 1;
        inner(below_diagonal(qr.factors, j), below_diagonal(qr.factors, j), &square);
        qr.tau.at[j] = 2 / square;
    }
    flip_skipped_rows(qr, qr.factors);
    return qr;
}

static inline void close_qr(Qr qr) { free(qr.factors.at), free(qr.tau.at); }

static inline Matrix top_rows(Qr qr, Matrix m) { return first_rows(m, qr.factors.columns); }
static inline Matrix triangle_of(Qr qr) { return upper(top_rows(qr, qr.factors)); }
static inline Matrix top_of_vectors(Qr qr) { return unit_lower(top_rows(qr, qr.factors)); }

static inline void times_q(Qr qr, Matrix c) {
    reflect(first_columns(qr.factors, qr.tau.rows), qr.tau, c);
}

static inline void over_q(Qr qr, Matrix c) { times_q((Qr){qr.factors, inverted(qr.tau)}, c); }

static inline bool has_zero_pivot(Matrix factors, Int count) {
    for (Int j = 0; j < count; j++)
        if (*entry(factors, j, j) == 0)
            return true;
    return false;
}

static inline Matrix room_for_turn(Matrix m) { return zeros(m.rows, smaller(m.rows, m.columns)); }

/* The caller frees it. */
static inline Matrix halved_gram(Matrix v) {
    Matrix s = upper(temporary(v.columns, v.columns));
    product(1, transposed(v), v, 0, s);
    scale(0.5F, diagonal(s));
    return s;
}

static inline void push_vectors(Qr qr, Matrix turn, Matrix d) {
    Matrix v = expanded(unit_lower(qr.factors)), s = halved_gram(v);
    Matrix x = temporary_copy(turn);
    times_q(qr, x);
    divide(-1, top_of_vectors(qr), transposed(x));
    multiply(1, transposed(s), transposed(x));
    Matrix top = temporary_copy(top_rows(qr, x));
    divide(1, top_of_vectors(qr), top);
    product(-1, v, upper(top), 1, x);
    assign(strictly_lower(x), strictly_lower(d));
    free(v.at), free(s.at), free(x.at), free(top.at);
}

static inline void pull_vectors(Qr qr, Matrix turn, Matrix d) {
    Matrix seed = strictly_lower(d);
    if (is_negligible(seed))
        return;
    Matrix v = expanded(unit_lower(qr.factors)), s = halved_gram(v);
    Matrix x = expanded(seed), top = zeros(v.columns, v.columns);
    clear(seed);
    product(-1, transposed(v), x, 0, upper(top));
    divide(1, transposed(top_of_vectors(qr)), top);
    add(1, top, top_rows(qr, x));
    multiply(1, s, transposed(x));
    divide(-1, transposed(top_of_vectors(qr)), transposed(x));
    over_q(qr, x);
    add(1, x, turn);
    free(v.at), free(s.at), free(x.at), free(top.at);
}

/* For factors with more rows than columns. Turns dA into their tangent, and fills in the turn. */
static inline void push_tall(Qr qr, Matrix turn, Matrix d) {
    Matrix top = top_rows(qr, turn);
    over_q(qr, d);
    assign(d, turn);
    divide(1, transposed(triangle_of(qr)), transposed(turn));
    clear(upper(top));
    add(-1, transposed(strictly_lower(top)), strictly_upper(top));
    product(-1, top, triangle_of(qr), 1, top_rows(qr, d));
    push_vectors(qr, turn, d);
}

/* Its transpose, which uses up a seed of the turn too. */
static inline void pull_tall(Qr qr, Matrix turn, Matrix d) {
    Matrix top = top_rows(qr, turn);
    pull_vectors(qr, turn, d);
    product(-1, with(OFTEN_ZERO, top_rows(qr, d)), transposed(triangle_of(qr)), 1, top);
    add(-1, transposed(strictly_upper(top)), strictly_lower(top));
    clear(upper(top));
    divide(1, triangle_of(qr), transposed(turn));
    add(1, turn, d);
    times_q(qr, d);
}

/* tau is 2 / v^T v. */

static inline void push_tau(Qr qr, Matrix d, Real *dtau) {
    for (Int j = 0; j < qr.tau.rows; j++) {
        Real sum = 0;
        inner(below_diagonal(qr.factors, j), below_diagonal(d, j), &sum);
        dtau[j] = -qr.tau.at[j] * qr.tau.at[j] * sum;
    }
}

static inline void pull_tau(Qr qr, Matrix d, const Real *dtau) {
    for (Int j = 0; j < qr.tau.rows; j++)
        add(-qr.tau.at[j] * qr.tau.at[j] * dtau[j], below_diagonal(qr.factors, j),
            below_diagonal(d, j));
}

/* Blocks. Each starts on the diagonal. */

enum { BLOCK_WIDTH = 64 };

static inline Qr block_of(Qr qr, Int first) {
    Int width = smaller(BLOCK_WIDTH, qr.tau.rows - first);
    return (Qr){block(qr.factors, first, first, qr.factors.rows - first, width),
                part(qr.tau, first, width)};
}

static inline Matrix within(Qr at, Matrix m) {
    Int first = m.rows - at.factors.rows;
    return block(m, first, first, at.factors.rows, at.tau.rows);
}

static inline Matrix beyond(Qr at, Matrix m) {
    Int first = m.rows - at.factors.rows, next = first + at.tau.rows;
    return block(m, first, next, at.factors.rows, m.columns - next);
}

static inline void push_qr(Qr qr, Matrix d, Matrix given_dtau) {
    Matrix values = expanded(upper(qr.factors)), dtau = temporary_like(qr.tau);
    times_q(qr, values);
    for (Int first = 0; first < qr.tau.rows; first += BLOCK_WIDTH) {
        Qr at = block_of(qr, first);
        Matrix turn = temporary_like(at.factors), own = part(dtau, first, at.tau.rows);
        push_tall(at, turn, within(at, d));
        push_tau(at, within(at, d), own.at);
        push_reflections((Call){.a = at.factors, .b = inverted(at.tau), .c = beyond(at, values)},
                         (Call){.a = within(at, d), .b = own, .c = beyond(at, d)});
        free(turn.at);
    }
    flip_skipped_rows(qr, d);
    for (Int j = 0; given_dtau.at && j < dtau.rows; j++) {
        bool jumps = was_skipped(qr.factors, j) && !is_negligible(below_diagonal(d, j));
        given_dtau.at[j] = jumps ? __builtin_nanf("") : dtau.at[j];
    }
    free(values.at), free(dtau.at);
}

/* Q undoes Q^T, so its P is the negative of the one that was used. */
static inline void pull_beyond(Qr at, Matrix c, Call d) {
    Panel forth = make_panel(at.factors, inverted(at.tau), 0, at.tau.rows);
    Panel back = make_panel(at.factors, at.tau, 0, at.tau.rows);
    Matrix p = temporary(at.tau.rows, c.columns);
    find_p(back, c, p);
    scale(-1, p);
    pull_panel(forth, at.tau.at, p, c, d.c, d);
    close_panel(forth), close_panel(back), free(p.at);
}

static inline void pull_qr(Qr qr, Matrix d, Matrix given_dtau) {
    Matrix values = expanded(upper(qr.factors)), dtau = temporary_like(qr.tau);
    given_dtau.rows = dtau.rows;
    assign(given_dtau, dtau);
    flip_skipped_rows(qr, d);
    for (Int i = (qr.tau.rows + BLOCK_WIDTH - 1) / BLOCK_WIDTH - 1; i >= 0; i--) {
        Qr at = block_of(qr, i * BLOCK_WIDTH);
        Matrix turn = zeros(at.factors.rows, at.tau.rows);
        Matrix own = part(dtau, i * BLOCK_WIDTH, at.tau.rows);
        pull_beyond(at, beyond(at, values),
                    (Call){.a = within(at, d), .b = own, .c = beyond(at, d)});
        pull_tau(at, within(at, d), own.at);
        pull_tall(at, turn, within(at, d));
        times_q(at, within(at, values));
        free(turn.at);
    }
    free(values.at), free(dtau.at);
}

static inline void after_qr(Call call, Call d, Int status) {
    if (status != 0)
        return;
    clear(d.b);
    if (!d.c.at)
        return;
    if (has_zero_pivot(call.c, reflector_count(call.c)))
        return spoil_both_after(1, d.b, d.c);
    Qr qr = open_qr(call.c);
    push_qr(qr, d.c, d.b);
    close_qr(qr);
}

static inline Int augment_qr(ad_tape *tape, Saved *saved, Call call, States is) {
    Int status = call_qr(call);
    saved->c = kept(tape, call.c, is.c, is.c);
    return status;
}

static inline void reverse_qr(Saved saved, Call d) {
    if (saved.status != 0)
        return;
    if (d.c.at && has_zero_pivot(saved.c, reflector_count(saved.c))) {
        spoil_both_after(1, d.b, d.c);
    } else if (d.c.at) {
        Qr qr = open_qr(saved.c);
        pull_qr(qr, d.c, d.b);
        close_qr(qr);
    }
    clear(d.b);
}

KERNEL(qr, READS, FILLS, WRITES, nothing_before, after_qr, augment_qr, reverse_qr);
