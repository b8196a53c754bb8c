/* gels. A wide matrix is taken as its transpose, whose QR factorisation is its LQ. With the tall A, the
 * solutions of least squares and of least norm are differentiated directly, at the cost of a few more:
 *
 *     dx = R^-1 (Q1^T (db - dA x) + R^-T dA^T r)                  r = Q2 y
 *     dx = Q1 R^-T (db - dA^T x) + Q2 Q2^T dA R^-1 Q1^T x
 *
 * Below the first, the library leaves y = Q2^T b. How Q2 turns within its span follows from the turn W
 * of Q1, since Q keeps every vector that is orthogonal to V. With K = V2 V1^-1 and h = K^T y,
 *
 *     dy = Q2^T (db - dA x) - W2 h + K (W1 h + W2^T y)
 *
 * Reverse mode skips W where nothing has used y or the factors. */

/* In it, b is the matrix and c the right-hand sides, with as many rows as its longer side. */
DECLARE_KERNEL(least_squares)

static inline Int solve_least_squares(Option operation, Matrix a, Matrix b) {
    b.rows = as_tall(a).rows;
    return call_least_squares(
        (Call){.b = with(is_rather(operation, TRANSPOSE, AS_IT_IS) ? INVERTED : 0, a), .c = b});
}

static Int workspace_gels(QUERY_PARAMETERS);
WITH_WORKSPACE(gels,
               (Letter trans, Size m, Size n, Size nrhs, Real *a, Size lda, Real *b, Size ldb),
               workspace_gels(size(m), size(n), size(nrhs), *letter(trans), 0),
               solve_least_squares(letter(trans), GENERAL(a, m, n, lda), RIGHT_HAND_SIDES))
WORKSPACE(gels, CHARACTER(&first), SIZE(m), SIZE(n), SIZE(k), NOWHERE, NOWHERE, ANSWER);

static Int run_least_squares(Call call) {
    Matrix a = call.b, c = call.c;
    Option operation = a.form & INVERTED ? TRANSPOSE : AS_IT_IS;
    Matrix work = workspace(workspace_gels(a.rows, a.columns, c.columns, *operation, 0));
    Int status = LAPACK_EITHER(gels, a,
                               (CHARACTER(operation), SIZE(a.rows), SIZE(a.columns),
                                SIZE(c.columns), LAPACK_MATRIX(a), LAPACK_MATRIX(c)),
                               (, WORK(work)), ());
    free(work.at);
    return status;
}

static inline bool is_least_norm(Matrix a) {
    return (bool)(a.form & INVERTED) != (a.rows < a.columns);
}

/* Then the library only clears c. */
static inline bool is_empty_system(Matrix a, Matrix c) { return span(a) == 0 || c.columns == 0; }

static inline bool is_out_of_range(Matrix view) {
    Real small = IS_SINGLE ? __FLT_MIN__ / __FLT_EPSILON__ : (Real)(__DBL_MIN__ / __DBL_EPSILON__);
    Matrix m = stored(view);
    Int nonzero = 0, not_small = 0, large = 0;
    for (Int j = 0; j < m.columns; j++)
        for (Int i = 0; i < m.rows; i++) {
            Real size = absolute(*entry(m, i, j));
            nonzero |= size != 0, not_small |= size >= small, large |= size > 1 / small;
        }
    return large || (nonzero && !not_small);
}

/* The library scales such operands, and leaves the factors and y as they then are. */
static inline bool will_be_scaled(Call call) {
    Matrix tall = as_tall(call.b);
    return is_out_of_range(tall) ||
           is_out_of_range(first_rows(call.c, is_least_norm(call.b) ? tall.columns : tall.rows));
}

static inline Matrix bottom_rows(Qr qr, Matrix c) { return rows_from(c, qr.factors.columns); }

/* The caller frees what these three give: Q2 y, R^-1 Q1^T x and K^T y. */

static inline Matrix residual_of(Qr qr, Matrix c) {
    Matrix r = copy_by_columns(c);
    clear(top_rows(qr, r));
    times_q(qr, r);
    return r;
}

static inline Matrix multipliers_of(Qr qr, Matrix x) {
    Matrix copy = copy_by_columns(x);
    over_q(qr, copy);
    divide(1, triangle_of(qr), top_rows(qr, copy));
    return top_rows(qr, copy);
}

static inline Matrix lifted(Qr qr, Matrix y) {
    Matrix h = temporary(qr.factors.columns, y.columns);
    product(1, transposed(bottom_rows(qr, qr.factors)), y, 0, h);
    divide(1, transposed(top_of_vectors(qr)), h);
    return h;
}

static inline void push_least_squares(Qr qr, Matrix c, Matrix da, Matrix dc) {
    if (da.at)
        product(-1, da, top_rows(qr, c), 1, dc);
    over_q(qr, dc);
    if (da.at) {
        Matrix r = residual_of(qr, c), moved = temporary(da.columns, c.columns);
        product(1, transposed(da), r, 0, moved);
        divide(1, transposed(triangle_of(qr)), moved);
        add(1, moved, top_rows(qr, dc));
        free(r.at), free(moved.at);
    }
    divide(1, triangle_of(qr), top_rows(qr, dc));
}

static inline void pull_least_squares(Qr qr, Matrix c, Matrix da, Matrix dc) {
    divide(1, transposed(triangle_of(qr)), top_rows(qr, dc));
    if (da.at) {
        Matrix r = residual_of(qr, c), moved = temporary_copy(top_rows(qr, dc));
        divide(1, triangle_of(qr), moved);
        product(1, r, transposed(moved), 1, da);
        free(r.at), free(moved.at);
    }
    times_q(qr, dc);
    if (da.at)
        product(-1, dc, transposed(top_rows(qr, c)), 1, da);
}

static inline void push_least_norm(Qr qr, Matrix x, Matrix da, Matrix dx) {
    clear(bottom_rows(qr, dx));
    if (da.at) {
        Matrix multipliers = multipliers_of(qr, x), moved = temporary(x.rows, x.columns);
        product(1, da, multipliers, 0, moved);
        over_q(qr, moved);
        assign(bottom_rows(qr, moved), bottom_rows(qr, dx));
        product(-1, transposed(da), x, 1, top_rows(qr, dx));
        free(multipliers.at), free(moved.at);
    }
    divide(1, transposed(triangle_of(qr)), top_rows(qr, dx));
    times_q(qr, dx);
}

static inline void pull_least_norm(Qr qr, Matrix x, Matrix da, Matrix dx) {
    over_q(qr, dx);
    divide(1, triangle_of(qr), top_rows(qr, dx));
    if (da.at) {
        Matrix multipliers = multipliers_of(qr, x), moved = residual_of(qr, dx);
        product(1, moved, transposed(multipliers), 1, da);
        product(-1, x, transposed(top_rows(qr, dx)), 1, da);
        free(multipliers.at), free(moved.at);
    }
    clear(bottom_rows(qr, dx));
}

/* The derivative of the factors in one block, with the terms of dy in W. */

static inline void push_with_rest(Qr qr, Matrix y, Matrix da, Matrix dy) {
    Matrix h = lifted(qr, y), moved = temporary_like(h), turn = temporary_like(qr.factors);
    push_tall(qr, turn, da);
    flip_skipped_rows(qr, da);
    product(-1, bottom_rows(qr, turn), h, 1, dy);
    product(1, top_rows(qr, turn), h, 0, moved);
    product(1, transposed(bottom_rows(qr, turn)), y, 1, moved);
    divide(1, top_of_vectors(qr), moved);
    product(1, bottom_rows(qr, qr.factors), moved, 1, dy);
    free(h.at), free(moved.at), free(turn.at);
}

static inline void pull_with_rest(Qr qr, Matrix y, Matrix da, Matrix dy) {
    Matrix h = lifted(qr, y), moved = lifted(qr, dy), turn = zeros(da.rows, da.columns);
    product(-1, dy, transposed(h), 1, bottom_rows(qr, turn));
    product(1, moved, transposed(h), 1, top_rows(qr, turn));
    product(1, y, transposed(moved), 1, bottom_rows(qr, turn));
    flip_skipped_rows(qr, da);
    pull_tall(qr, turn, da);
    free(h.at), free(moved.at), free(turn.at);
}

static inline bool has_rest(Matrix a, Matrix dc) {
    return dc.at && a.rows != a.columns && !is_least_norm(a);
}

static inline void before_least_squares(Call call, Call d) {
    if (!is_empty_system(call.b, call.c))
        spoil_both_after(will_be_scaled(call), d.b, d.c);
}

/* The library solves with a matrix of zeros, but not continuously. */
static inline Int status_for_rules(Int status, Matrix factors) {
    return status != 0 ? status : has_zero_pivot(factors, smaller(factors.rows, factors.columns));
}

static inline void after_least_squares(Call call, Call d, Int status) {
    if (status == 0 && is_empty_system(call.b, call.c))
        return clear(d.c);
    status = status_for_rules(status, call.b);
    if (status != 0)
        return spoil_both_after(status, d.b, d.c);
    Qr qr = open_qr(as_tall(call.b));
    if (d.c.at && is_least_norm(call.b))
        push_least_norm(qr, call.c, as_tall(d.b), d.c);
    else if (d.c.at)
        push_least_squares(qr, call.c, as_tall(d.b), d.c);
    if (d.b.at && has_rest(call.b, d.c))
        push_with_rest(qr, bottom_rows(qr, call.c), as_tall(d.b), bottom_rows(qr, d.c));
    else if (d.b.at)
        push_qr(qr, as_tall(d.b), absent);
    close_qr(qr);
}

/* Saves the status for the rules as alpha. */
static inline Int augment_least_squares(ad_tape *tape, Saved *saved, Call call, States is) {
    bool is_scaled = will_be_scaled(call);
    Int status = call_least_squares(call);
    saved->alpha = (Real)(status == 0 && is_scaled ? 1 : status_for_rules(status, call.b));
    keep_solution(tape, saved, is);
    return status;
}

static inline void reverse_least_squares(Saved saved, Call d) {
    if (saved.status == 0 && is_empty_system(d.b, d.c))
        return clear(d.c);
    if (saved.alpha != 0)
        return spoil_both_after((Int)saved.alpha, d.b, d.c);
    if (!d.b.at && !d.c.at)
        return;
    Qr qr = open_qr(as_tall(saved.b));
    if (d.b.at && has_rest(d.b, d.c) && !is_negligible(bottom_rows(qr, d.c)))
        pull_with_rest(qr, bottom_rows(qr, saved.c), as_tall(d.b), bottom_rows(qr, d.c));
    else if (!is_negligible(d.b))
        pull_qr(qr, as_tall(d.b), absent);
    if (d.c.at && is_least_norm(d.b))
        pull_least_norm(qr, saved.c, as_tall(d.b), d.c);
    else if (d.c.at)
        pull_least_squares(qr, saved.c, as_tall(d.b), d.c);
    close_qr(qr);
}

KERNEL(least_squares, "reads:int", WRITES, WRITES, before_least_squares, after_least_squares,
       augment_least_squares, reverse_least_squares);
