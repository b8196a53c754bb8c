/* ormqr and orgqr, for any reflectors. Reflector j is I - tau[j] v v^T, where v is 1 on the diagonal
 * and stored below it. With the vectors of a panel in V, and Y = V diag(tau), their product takes c to
 *
 *     c - Y P        M P = V^T c        M = I + strictly_upper(V^T Y)
 *
 * and its transpose has the lower triangle instead. Nothing divides by tau, which may be zero. */

/* In both, b is tau. `reflect` is c = Q c with the vectors in a, and `form_q` finds them in c. */
DECLARE_KERNEL(reflect)
DECLARE_KERNEL(form_q)

static inline void check_sizes(bool are_valid) {
    __ad_fail_if(!are_valid, "libad: error: a LAPACK call has more reflectors or columns than Q\n"
                             "  way out: check its sizes m, n and k");
}

static inline Int multiply_by_q(Option side, Option operation, Matrix a, const Real *tau,
                                Matrix c) {
    bool is_inverted = is_rather(operation, TRANSPOSE, AS_IT_IS) == is(side, LEFT_SIDE);
    a.rows = seen_from(side, c).rows;
    check_sizes(a.columns <= a.rows);
    return call_reflect((Call){.a = a,
                               .b = with(is_inverted ? INVERTED : 0, strided(tau, a.columns, 1)),
                               .c = seen_from(side, c)});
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

static inline Int form_q(Matrix a, Int reflectors, const Real *tau) {
    check_sizes(0 <= reflectors && reflectors <= a.columns && a.columns <= a.rows);
    return call_form_q((Call){.b = strided(tau, reflectors, 1), .c = a});
}

static Int workspace_orgqr(QUERY_PARAMETERS);
WITH_WORKSPACE(orgqr, (Size m, Size n, Size k, Real *a, Size lda, const Real *tau),
               workspace_orgqr(size(m), size(n), size(k), 0, 0),
               form_q(GENERAL(a, m, n, lda), size(k), tau))
WORKSPACE(orgqr, SIZE(m), SIZE(n), SIZE(k), NOWHERE, none, ANSWER);

/* With the least workspace the library takes no blocks, which would cost a few vectors more than they
 * save. */
static Int run_reflect(Call call) {
    enum { FEW = 4 };
    bool is_right = (call.a.form ^ call.c.form) & TRANSPOSED;
    Matrix a = call.a, c = is_right ? transposed(call.c) : call.c;
    Option side = is_right ? RIGHT_SIDE : LEFT_SIDE;
    Option operation = (bool)(call.b.form & INVERTED) != is_right ? TRANSPOSE : AS_IT_IS;
    Matrix work = workspace(call.c.columns <= FEW
                                ? FEW
                                : workspace_ormqr(c.rows, c.columns, a.columns, *side, *operation));
    Int status =
        LAPACK_EITHER(ormqr, a,
                      (CHARACTER(side), CHARACTER(operation), SIZE(c.rows), SIZE(c.columns),
                       SIZE(a.columns), LAPACK_MATRIX(a), call.b.at, LAPACK_MATRIX(c)),
                      (, WORK(work)), ());
    free(work.at);
    return status;
}

static Int run_form_q(Call call) {
    Matrix m = call.c, work = workspace(workspace_orgqr(m.rows, m.columns, call.b.rows, 0, 0));
    Int status = LAPACK_EITHER(
        orgqr, m, (SIZE(m.rows), SIZE(m.columns), SIZE(call.b.rows), LAPACK_MATRIX(m), call.b.at),
        (, WORK(work)), ());
    free(work.at);
    return status;
}

/* Panels. One that is wider than c would mostly make its M. */

typedef struct {
    Int first;
    Matrix v, y, m;
} Panel;

static inline Int panel_width(Call call) {
    enum { NARROWEST = 4, WIDEST = 128 };
    return smaller(larger(call.c.columns, NARROWEST), WIDEST);
}

static inline Int panel_count(Call call) {
    return (call.b.rows + panel_width(call) - 1) / panel_width(call);
}

static inline Matrix stored_vectors(Matrix a, Int first, Int count) {
    return strictly_lower(block(a, first, first, a.rows - first, count));
}

/* y += v diag(scales) */
static inline void add_scaled_columns(Matrix v, const Real *scales, Matrix y) {
    for (Int j = 0; j < v.columns; j++)
        add(scales[j], column_of(v, j), column_of(y, j));
}

static inline Panel make_panel(Matrix a, Matrix tau, Int first, Int count) {
    Matrix v = expanded(with(UNIT, stored_vectors(a, first, count))), y = zeros(v.rows, count);
    Matrix m = with(tau.form & INVERTED ? LOWER : 0, strictly_upper(temporary(count, count)));
    add_scaled_columns(v, tau.at + first, y);
    product(1, transposed(v), y, 0, m);
    return (Panel){first, v, y, with(UNIT, m)};
}

/* They are counted in the order in which they meet c. */
static inline Panel open_panel(Call call, Int index) {
    Int width = panel_width(call);
    Int first = (call.b.form & INVERTED ? index : panel_count(call) - 1 - index) * width;
    return make_panel(call.a, call.b, first, smaller(width, call.b.rows - first));
}

static inline void close_panel(Panel panel) {
    free(panel.v.at), free(panel.y.at), free(panel.m.at);
}

static inline Matrix rows_of_panel(Panel panel, Matrix p) {
    return block(p, panel.first, 0, panel.v.columns, p.columns);
}

static inline void find_p(Panel panel, Matrix c, Matrix p) {
    product(1, transposed(panel.v), c, 0, p);
    divide(1, panel.m, p);
}

/* This and its transpose use up the values in `call.c`. */
static inline void push_reflections(Call call, Call d) {
    for (Int i = 0; i < panel_count(call); i++) {
        Panel at = open_panel(call, i);
        Int count = at.v.columns;
        Matrix c = rows_from(call.c, at.first), dc = rows_from(d.c, at.first);
        Matrix dv = zeros(c.rows, count), dy = zeros(c.rows, count);
        Matrix dm = temporary_like(derivative(at.m)), p = temporary(count, c.columns);
        Matrix dp = temporary_like(p);
        if (d.a.at)
            assign(stored_vectors(d.a, at.first, count), strictly_lower(dv));
        add_scaled_columns(dv, call.b.at + at.first, dy);
        if (d.b.at)
            add_scaled_columns(at.v, d.b.at + at.first, dy);
        product(1, transposed(dv), at.y, 0, dm);
        product(1, transposed(at.v), dy, 1, dm);
        find_p(at, c, p);
        product(1, transposed(dv), c, 0, dp);
        product(1, transposed(at.v), dc, 1, dp);
        product(-1, dm, p, 1, dp);
        divide(1, at.m, dp);
        product(-1, dy, p, 1, dc);
        product(-1, at.y, dp, 1, dc);
        product(-1, at.y, p, 1, c);
        free(dv.at), free(dy.at), free(dm.at), free(p.at), free(dp.at);
        close_panel(at);
    }
}

/* Takes c and its adjoint back through the panel. */
static inline void pull_panel(Panel at, const Real *tau, Matrix p, Matrix c, Matrix dc, Call d) {
    Matrix dv = temporary_like(at.v), dy = temporary_like(at.v), dp = temporary_like(p);
    Matrix dm = temporary_like(derivative(at.m));
    product(1, at.y, p, 1, c);
    product(-1, dc, transposed(p), 0, dy);
    product(-1, transposed(at.y), dc, 0, dp);
    divide(1, transposed(at.m), dp);
    product(1, at.v, dp, 1, dc);
    product(1, c, transposed(dp), 0, dv);
    product(-1, dp, transposed(p), 0, dm);
    product(1, at.y, transposed(dm), 1, dv);
    product(1, at.v, dm, 1, dy);
    add_scaled_columns(dy, tau + at.first, dv);
    if (d.a.at)
        add(1, strictly_lower(dv), stored_vectors(d.a, at.first, dv.columns));
    for (Int j = 0; d.b.at && j < dv.columns; j++)
        inner(column_of(dy, j), column_of(at.v, j), d.b.at + at.first + j);
    free(dv.at), free(dy.at), free(dp.at), free(dm.at);
}

static inline void pull_reflections(Call call, Call d) {
    Matrix p = temporary(call.b.rows, call.c.columns);
    for (Int i = 0; i < panel_count(call); i++) {
        Panel at = open_panel(call, i);
        find_p(at, rows_from(call.c, at.first), rows_of_panel(at, p));
        product(-1, at.y, rows_of_panel(at, p), 1, rows_from(call.c, at.first));
        close_panel(at);
    }
    for (Int i = panel_count(call) - 1; i >= 0; i--) {
        Panel at = open_panel(call, i);
        pull_panel(at, call.b.at, rows_of_panel(at, p), rows_from(call.c, at.first),
                   rows_from(d.c, at.first), d);
        close_panel(at);
    }
    free(p.at);
}

/* ormqr */

static inline void reflect(Matrix a, Matrix tau, Matrix c) {
    call_reflect((Call){.a = with(UNCHECKED, a), .b = tau, .c = c});
}

static inline Matrix inverted(Matrix tau) { return tau.form ^= INVERTED, tau; }

static inline void before_reflect(Call call, Call d) {
    if (!d.c.at)
        return;
    if (!d.a.at && !d.b.at)
        return reflect(call.a, call.b, d.c);
    call.c = temporary_copy(call.c);
    push_reflections(call, d);
    free(call.c.at);
}

static inline Int augment_reflect(ad_tape *tape, Saved *saved, Call call, States is) {
    saved->a = kept(tape, call.a, is.a, is.c);
    saved->b = kept(tape, call.b, is.b, is.c);
    saved->c = kept_old(tape, call.c, is.a | is.b);
    return call_reflect(call);
}

static inline void reverse_reflect(Saved saved, Call d) {
    if (!d.c.at || saved.status != 0)
        return;
    if (!d.a.at && !d.b.at)
        return reflect(saved.a, inverted(saved.b), d.c);
    Matrix c = temporary_copy(saved.c);
    pull_reflections((Call){.a = saved.a, .b = saved.b, .c = c}, d);
    free(c.at);
}

KERNEL(reflect, READS, READS, WRITES, before_reflect, after_failure, augment_reflect,
       reverse_reflect);

/* orgqr applies Q to the identity. */

static inline Matrix identity_like(Matrix m) {
    Matrix made = zeros(m.rows, m.columns);
    for (Int j = 0; j < m.columns; j++)
        *entry(made, j, j) = 1;
    return made;
}

static inline void before_form_q(Call call, Call d) {
    if (!d.c.at)
        return;
    Matrix q = identity_like(call.c), dq = zeros(q.rows, q.columns);
    push_reflections((Call){.a = call.c, .b = call.b, .c = q}, (Call){.a = d.c, .b = d.b, .c = dq});
    assign(dq, d.c);
    free(q.at), free(dq.at);
}

static inline Int augment_form_q(ad_tape *tape, Saved *saved, Call call, States is) {
    saved->a = kept_old(tape, first_columns(call.c, call.b.rows), is.c);
    saved->b = kept(tape, call.b, is.b, is.c);
    return call_form_q(call);
}

static inline void reverse_form_q(Saved saved, Call d) {
    if (!d.c.at || saved.status != 0)
        return;
    Matrix q = identity_like(d.c), seed = copy_by_columns(d.c);
    clear(d.c);
    pull_reflections((Call){.a = saved.a, .b = saved.b, .c = q},
                     (Call){.a = d.c, .b = d.b, .c = seed});
    free(q.at), free(seed.at);
}

KERNEL(form_q, READS, READS, WRITES, before_form_q, after_failure, augment_form_q, reverse_form_q);
