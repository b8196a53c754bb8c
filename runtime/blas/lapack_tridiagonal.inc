/* ptsv and gtsv. As in other systems, the solution is differentiated by the matrix directly, and reverse
 * mode skips the derivative of the factors where nothing has used them. The substitutions here keep
 * divisions out of the chain from row to row, which makes them quicker than the library's. */

/* A diagonal that is constant has no derivatives. */
static inline Real entry_or_zero(Matrix diagonal, Int index) {
    return diagonal.at && index < diagonal.rows ? diagonal.at[index] : 0;
}

static inline void set_if_active(Matrix diagonal, Int index, Real value) {
    if (diagonal.at && index < diagonal.rows)
        diagonal.at[index] = value;
}

/* dc -= d x, for a diagonal d whose first entry is in that row and column. */
static inline void push_diagonal(Matrix d, Int row, Int column, Matrix x, Matrix dc) {
    for (Int k = 0; d.at && k < dc.columns; k++)
        for (Int i = 0; i < d.rows; i++)
            *entry(dc, row + i, k) -= d.at[i] * *entry(x, column + i, k);
}

static inline void pull_diagonal(Matrix d, Int row, Int column, Matrix x, Matrix dc) {
    for (Int k = 0; d.at && k < dc.columns; k++)
        for (Int i = 0; i < d.rows; i++)
            d.at[i] -= *entry(dc, row + i, k) * *entry(x, column + i, k);
}

/* ptsv, by L D L^T. In the kernel, a is the diagonal or D, and b the subdiagonal of the matrix or of L. */

DECLARE_KERNEL(definite_tridiagonal)

BOTH_FORMS(ptsv, (Size n, Size nrhs, Real *d, Real *e, Real *b, Size ldb),
           call_definite_tridiagonal((Call){.a = strided(d, size(n), 1),
                                            .b = strided(e, size(n) - 1, 1),
                                            .c = RIGHT_HAND_SIDES}))

static Int run_definite_tridiagonal(Call call) {
    Matrix c = call.c;
    return LAPACK(ptsv, c, SIZE(c.rows), SIZE(c.columns), call.a.at, call.b.at, LAPACK_MATRIX(c));
}

static inline void solve_by_ldl(const Real *on, const Real *l, Matrix c) {
    for (Int k = 0; k < c.columns; k++) {
        Real x = *entry(c, 0, k);
        for (Int i = 1; i < c.rows; i++)
            x = *entry(c, i, k) -= l[i - 1] * x;
        x = *entry(c, c.rows - 1, k) = x / on[c.rows - 1];
        for (Int i = c.rows - 2; i >= 0; i--)
            x = *entry(c, i, k) = *entry(c, i, k) / on[i] - l[i] * x;
    }
}

static inline void after_definite_tridiagonal(Call call, Call d, Int status) {
    if (status != 0 || call.a.rows == 0)
        return spoil_both_after(status, d.a, d.b);
    const Real *on = call.a.at, *l = call.b.at;
    if (d.c.at) {
        push_diagonal(d.a, 0, 0, call.c, d.c);
        push_diagonal(d.b, 1, 0, call.c, d.c);
        push_diagonal(d.b, 0, 1, call.c, d.c);
        solve_by_ldl(on, l, d.c);
    }
    Real pivot = entry_or_zero(d.a, 0);
    for (Int i = 0; (d.a.at || d.b.at) && i < d.b.rows; i++) {
        Real below = entry_or_zero(d.b, i);
        set_if_active(d.b, i, (below - l[i] * pivot) / on[i]);
        pivot = entry_or_zero(d.a, i + 1) - 2 * l[i] * below + l[i] * l[i] * pivot;
        set_if_active(d.a, i + 1, pivot);
    }
}

static inline Int augment_definite_tridiagonal(ad_tape *tape, Saved *saved, Call call, States is) {
    Int status = call_definite_tridiagonal(call);
    saved->a = kept(tape, call.a, is.a, is.a | is.b | is.c);
    saved->b = kept(tape, call.b, is.b, is.a | is.b | is.c);
    saved->c = kept(tape, call.c, is.c, is.a | is.b);
    return status;
}

static inline void pull_ldl(const Real *on, const Real *l, Call d) {
    Real pivot = entry_or_zero(d.a, d.b.rows);
    for (Int i = d.b.rows - 1; i >= 0; i--) {
        Real below = entry_or_zero(d.b, i) / on[i];
        set_if_active(d.b, i, below - 2 * l[i] * pivot);
        pivot = entry_or_zero(d.a, i) - l[i] * below + l[i] * l[i] * pivot;
        set_if_active(d.a, i, pivot);
    }
}

static inline void reverse_definite_tridiagonal(Saved saved, Call d) {
    if (saved.status != 0 || d.a.rows == 0)
        return spoil_both_after(saved.status, d.a, d.b);
    if (!(is_negligible(d.a) && is_negligible(d.b)))
        pull_ldl(saved.a.at, saved.b.at, d);
    if (d.c.at) {
        solve_by_ldl(saved.a.at, saved.b.at, d.c);
        pull_diagonal(d.a, 0, 0, saved.c, d.c);
        pull_diagonal(d.b, 1, 0, saved.c, d.c);
        pull_diagonal(d.b, 0, 1, saved.c, d.c);
    }
}

KERNEL(definite_tridiagonal, WRITES, WRITES, WRITES, nothing_before, after_definite_tridiagonal,
       augment_definite_tridiagonal, reverse_definite_tridiagonal);

/* gtsv, by LU with pivoting. That gives U a second superdiagonal, which takes the place of `below`. With
 * four arrays, it is no kernel of the usual form. */

typedef struct {
    Matrix below, on, above, c;
} System;

#define SYSTEM_OPERANDS(WITH) Real *dl, WITH(dl) Real *dd, WITH(dd) Real *du, WITH(du) VIEW(c, WITH)
#define SYSTEM(below, on, above, at)                                                               \
    (System) {                                                                                     \
        strided(below, c_rows - 1, 1), strided(on, c_rows, 1), strided(above, c_rows - 1, 1),      \
            GATHER(c, at)                                                                          \
    }

static Int solve_tridiagonal(SYSTEM_OPERANDS(ALONE));

static inline Int solve_system(System s) {
    return solve_tridiagonal(s.below.at, s.on.at, s.above.at, SPREAD(s.c));
}

BOTH_FORMS(gtsv, (Size n, Size nrhs, Real *dl, Real *d, Real *du, Real *b, Size ldb),
           solve_system((System){single(dl), single(d), single(du), RIGHT_HAND_SIDES}))

static Int solve_tridiagonal(SYSTEM_OPERANDS(ALONE)) {
    Matrix b = GATHER(c, c);
    return LAPACK(gtsv, b, SIZE(b.rows), SIZE(b.columns), dl, dd, du, LAPACK_MATRIX(b));
}

/* From the column that is being eliminated. */
typedef struct {
    Real first, second, third;
} Row;

static inline Row given_row(System s, Int i) {
    return (Row){entry_or_zero(s.below, i - 1), entry_or_zero(s.on, i), entry_or_zero(s.above, i)};
}

static inline Row row_of_u(System s, Int i) {
    return (Row){entry_or_zero(s.on, i), entry_or_zero(s.above, i),
                 i + 2 < s.on.rows ? entry_or_zero(s.below, i) : 0};
}

static inline void set_given_row(System s, Int i, Row row) {
    set_if_active(s.below, i - 1, row.first);
    set_if_active(s.on, i, row.second);
    set_if_active(s.above, i, row.third);
}

/* Step i may swap rows i and i + 1, and then takes a multiple of the first from the second. */
typedef struct {
    System u; /* with the solution */
    Real *multiples;
    bool *swaps;
    Int status;
} Elimination;

/* The library keeps no steps. It has swapped where a row of U is the next one as it was given, since
 * otherwise the two would cancel. */
static inline void find_steps(System given, Elimination e) {
    Row top = row_of_u(given, 0);
    top.third = 0;
    for (Int i = 0; i < given.below.rows; i++) {
        Row next = given_row(given, i + 1), u = row_of_u(e.u, i);
        bool swaps = u.first == next.first && u.second == next.second && u.third == next.third;
        Row other = swaps ? top : next;
        Real multiple = other.first / u.first;
        top = (Row){other.second - multiple * u.second, other.third - multiple * u.third, 0};
        e.multiples[i] = multiple, e.swaps[i] = swaps;
    }
}

static inline void spoil_system_after(Int status, System d) {
    if (status > 0 && !(is_negligible(d.below) && is_negligible(d.on) && is_negligible(d.above) &&
                        is_negligible(d.c)))
        spoil(d.below), spoil(d.on), spoil(d.above), spoil(d.c);
}

static inline void push_steps(Elimination e, Matrix c) {
    for (Int k = 0; k < c.columns; k++) {
        Real top = *entry(c, 0, k), next = 0, after_next = 0;
        for (Int i = 0; i < c.rows - 1; i++) {
            Real other = *entry(c, i + 1, k), pivot = e.swaps[i] ? other : top;
            top = (e.swaps[i] ? top : other) - e.multiples[i] * pivot;
            *entry(c, i, k) = pivot;
        }
        *entry(c, c.rows - 1, k) = top;
        for (Int i = c.rows - 1; i >= 0; i--) {
            Row u = row_of_u(e.u, i);
            Real x = (*entry(c, i, k) - u.third * after_next) / u.first - u.second / u.first * next;
            after_next = next, next = *entry(c, i, k) = x;
        }
    }
}

static inline void pull_steps(Elimination e, Matrix c) {
    for (Int k = 0; k < c.columns; k++) {
        Real top = 0, of_next = 0, of_after_next = 0, ratio = 0, rest = 0;
        for (Int i = 0; i < c.rows; i++) {
            Row u = row_of_u(e.u, i);
            Real inverse = 1 / u.first;
            rest = *entry(c, i, k) - of_next - ratio * rest;
            top = *entry(c, i, k) = rest * inverse;
            of_next = of_after_next, of_after_next = u.third * top, ratio = u.second * inverse;
        }
        for (Int i = c.rows - 2; i >= 0; i--) {
            Real pivot = *entry(c, i, k) - e.multiples[i] * top;
            if (__builtin_expect(e.swaps[i], false))
                *entry(c, i + 1, k) = pivot;
            else
                *entry(c, i + 1, k) = top, top = pivot;
        }
        *entry(c, 0, k) = top;
    }
}

static inline void push_u(Elimination e, System d) {
    Int last = d.below.rows;
    Row top = {entry_or_zero(d.on, 0), entry_or_zero(d.above, 0), 0};
    for (Int i = 0; i < last; i++) {
        Row next = given_row(d, i + 1), u = row_of_u(e.u, i);
        Row pivot = e.swaps[i] ? next : top, other = e.swaps[i] ? top : next;
        Real multiple = e.multiples[i], tangent = (other.first - multiple * pivot.first) / u.first;
        top = (Row){other.second - tangent * u.second - multiple * pivot.second,
                    other.third - tangent * u.third - multiple * pivot.third, 0};
        set_if_active(d.on, i, pivot.first);
        set_if_active(d.above, i, pivot.second);
        if (i + 1 < last)
            set_if_active(d.below, i, pivot.third);
    }
    set_if_active(d.on, last, top.first);
}

/* The library leaves the last entry of `below` as it is. */
static inline void pull_u(Elimination e, System d) {
    Int last = d.below.rows;
    Row top = {entry_or_zero(d.on, last), 0, 0};
    for (Int i = last - 1; i >= 0; i--) {
        Row u = row_of_u(e.u, i), seed = row_of_u(d, i);
        Real multiple = e.multiples[i];
        Row other = {-(top.first * u.second + top.second * u.third) / u.first, top.first,
                     top.second};
        Row pivot = {seed.first - multiple * other.first, seed.second - multiple * other.second,
                     seed.third - multiple * other.third};
        Row next = e.swaps[i] ? pivot : other;
        top = e.swaps[i] ? other : pivot;
        next.first += i + 1 == last ? entry_or_zero(d.below, i) : 0;
        set_given_row(d, i + 1, next);
    }
    set_if_active(d.on, 0, top.first);
    set_if_active(d.above, 0, top.second);
}

/* The tangent needs both the matrix and its factors, so it solves with copies. */
static void before_tridiagonal(SYSTEM_OPERANDS(WITH_SHADOW)) {
    System s = SYSTEM(dl, dd, du, c), d = SYSTEM(ddl, ddd, ddu, dc);
    if (c_rows <= 0)
        return;
    System u = {temporary_copy(s.below), temporary_copy(s.on), temporary_copy(s.above),
                temporary_copy(s.c)};
    Elimination e = {u, temporary_like(s.on).at, temporary_integers(c_rows), solve_system(u)};
    spoil_system_after(e.status, d);
    if (e.status == 0) {
        find_steps(s, e);
        if (dc) {
            push_diagonal(d.below, 1, 0, e.u.c, d.c);
            push_diagonal(d.on, 0, 0, e.u.c, d.c);
            push_diagonal(d.above, 0, 1, e.u.c, d.c);
            push_steps(e, d.c);
        }
        if (ddl || ddd || ddu)
            push_u(e, d);
    }
    free(u.below.at), free(u.on.at), free(u.above.at), free(u.c.at);
    free(e.multiples), free(e.swaps);
}

/* The multiples take the place of a copy. Copies on the tape spare the page faults of fresh memory. */
static Int augment_tridiagonal(ad_tape *tape, Elimination **saved, SYSTEM_OPERANDS(WITH_STATE)) {
    System s = SYSTEM(dl, dd, du, c);
    System given = {copy_on_tape(tape, s.below), copy_on_tape(tape, s.on),
                    copy_on_tape(tape, s.above), absent};
    Elimination e = {s, given.below.at, ad_allocate(tape, (size_t)s.on.rows + 1), solve_system(s)};
    if (e.status == 0)
        find_steps(given, e);
    e.u = (System){kept(tape, s.below, dl_state, AD_ACTIVE), kept(tape, s.on, dd_state, AD_ACTIVE),
                   kept(tape, s.above, du_state, AD_ACTIVE),
                   kept(tape, s.c, c_state, dl_state | dd_state | du_state)};
    *saved = ad_allocate(tape, sizeof e);
    **saved = e;
    return e.status;
}

static void reverse_tridiagonal(const Elimination *saved, SYSTEM_OPERANDS(WITH_SHADOW)) {
    Elimination e = *saved;
    System d = SYSTEM(ddl, ddd, ddu, dc);
    if (e.status != 0 || c_rows <= 0)
        return spoil_system_after(e.status, d);
    if (!(is_negligible(d.below) && is_negligible(d.on) && is_negligible(d.above)))
        pull_u(e, d);
    if (dc) {
        pull_steps(e, d.c);
        pull_diagonal(d.below, 1, 0, e.u.c, d.c);
        pull_diagonal(d.on, 0, 0, e.u.c, d.c);
        pull_diagonal(d.above, 0, 1, e.u.c, d.c);
    }
}

static size_t extent_of_system(int index, SYSTEM_OPERANDS(ALONE)) {
    System s = SYSTEM(dl, dd, du, c);
    return (size_t)span((Matrix[]){s.below, s.on, s.above, s.c}[index]) * sizeof(Real);
}

AD_LIBRARY_RULE(solve_tridiagonal, WRITES " " WRITES " " WRITES VIEW_WORDS(WRITES),
                before_tridiagonal, 0, augment_tridiagonal, reverse_tridiagonal, extent_of_system);
