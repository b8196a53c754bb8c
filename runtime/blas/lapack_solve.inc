/* The rules of solving with factors that are given. */

/* c = a c, for the permutation that pivots stand for. */

/* Counted from zero. */
static Int pivot(const void *pivots, Int index) { return integer(integer_at(pivots, index)) - 1; }

static size_t extent_to_pivot(int argument, const void *pivots, Int index) {
    return (size_t)(index + 1) * extent_of_integer(argument, pivots);
}
AD_WITHOUT_DERIVATIVE(pivot, "reads:int value", extent_to_pivot);

static inline void swap_rows(Matrix m, Int row, Int other) {
    for (Int j = 0; other != row && j < m.columns; j++) {
        Scalar *x = entry(m, row, j), *y = entry(m, other, j), old = *x;
        *x = *y, *y = old;
    }
}

static Int run_permute(Call call) {
    Int count = turns_out_zero(call.c) ? 0 : length(call.a);
    for (Int step = 0; step < count && call.c.columns > 0; step++) {
        Int row = call.a.form & TRANSPOSED ? count - 1 - step : step;
        swap_rows(call.c, row, pivot(call.a.at, row));
    }
    return 0;
}

static inline void permute(Matrix a, Matrix c) { call_permute((Call){.a = a, .c = c}); }

static void copy_integers(Int count, const void *from, void *to) {
    if (count > 0)
        __builtin_memcpy(to, from, (size_t)count * integer_bytes());
}

static size_t extent_of_integers(int index, Int count, const void *from, void *to) {
    return (size_t)count * extent_of_integer(index, index == 1 ? from : to);
}
AD_WITHOUT_DERIVATIVE(copy_integers, "value reads:int writes:int", extent_of_integers);

static inline Matrix kept_pivots(ad_tape *tape, Matrix a, ad_state state) {
    if (state & AD_OVERWRITTEN) {
        void *copy = ad_allocate(tape, (size_t)span(a) * sizeof(int64_t));
        copy_integers(span(a), a.at, copy);
        a.at = copy;
    }
    return a;
}

static inline void before_permute(Call call, Call d) {
    if (d.c.at)
        permute(call.a, d.c);
}

static inline Int augment_permute(ad_tape *tape, Saved *saved, Call call, States is) {
    saved->a = kept_pivots(tape, call.a, is.a);
    return call_permute(call);
}

static inline void reverse_permute(Saved saved, Call d) {
    if (d.c.at)
        permute(transposed(saved.a), d.c);
}

KERNEL(permute, "reads:int", READS, WRITES, before_permute, nothing_after, augment_permute,
       reverse_permute);

/* A matrix as left^T first second right: two permutations around two triangles. */

typedef struct {
    Matrix left, first, second, right;
} Factors;

static inline Matrix lower_half(Matrix m) {
    return without(MIRRORED, m.form & LOWER ? m : adjoint(m));
}

/* For the transpose of an LU factorisation, both views are transposed. */
static inline Factors factors_of(Matrix order, Matrix m) {
    if (m.form & MIRRORED)
        return (Factors){absent, lower_half(m), adjoint(lower_half(m)), absent};
    if (order.form & TRANSPOSED)
        return (Factors){absent, lower(m), with(UNIT, strictly_upper(m)), transposed(order)};
    return (Factors){order, unit_lower(m), upper(m), absent};
}

static inline Factors adjoint_factors(Factors f) {
    return (Factors){f.right, adjoint(f.second), adjoint(f.first), f.left};
}

static inline void solve(Factors f, Matrix c) {
    permute(f.left, c);
    divide(1, f.first, c);
    divide(1, f.second, c);
    permute(transposed(f.right), c);
}

/* What each of the two divisions gave, found again from the solution. */
typedef struct {
    Matrix first, second;
} Quotients;

static inline Quotients quotients_of(Factors f, Matrix solution) {
    Matrix second = temporary_copy(solution);
    permute(f.right, second);
    Matrix first = temporary_copy(second);
    multiply(1, f.second, first);
    return (Quotients){first, second};
}

static inline void free_quotients(Quotients quotients) {
    free(quotients.first.at);
    free(quotients.second.at);
}

/* potrs and getrs */

static Int run_substitute(Call call) {
    Matrix b = call.b, c = call.c;
    if (b.form & MIRRORED)
        return LAPACK(potrs, c, LAPACK_HALF(b), SIZE(c.rows), SIZE(c.columns), LAPACK_MATRIX(b),
                      LAPACK_MATRIX(c));
    return LAPACK(getrs, c, CHARACTER(operation_of(call.a)), SIZE(b.rows), SIZE(c.columns),
                  LAPACK_MATRIX(b), call.a.at, LAPACK_MATRIX(c));
}

static inline void after_substitute(Call call, Call d, Int status) {
    if (!d.c.at || status != 0)
        return;
    Factors f = factors_of(call.a, call.b), df = factors_of(call.a, d.b);
    if (!d.b.at)
        return solve(f, d.c);
    Quotients quotients = quotients_of(f, call.c);
    permute(f.left, d.c);
    product(-1, derivative(df.first), quotients.first, 1, d.c);
    divide(1, f.first, d.c);
    product(-1, derivative(df.second), quotients.second, 1, d.c);
    divide(1, f.second, d.c);
    permute(transposed(f.right), d.c);
    free_quotients(quotients);
}

static inline void keep_solution(ad_tape *tape, Saved *saved, States is) {
    saved->a = kept_pivots(tape, saved->a, is.a);
    saved->b = kept(tape, saved->b, is.b, is.b | is.c);
    saved->c = kept(tape, saved->c, is.c, is.b);
}

static inline Int augment_substitute(ad_tape *tape, Saved *saved, Call call, States is) {
    Int status = call_substitute(call);
    keep_solution(tape, saved, is);
    return status;
}

static inline void reverse_substitute(Saved saved, Call d) {
    if (!d.c.at || saved.status != 0)
        return;
    Factors f = factors_of(saved.a, saved.b), df = factors_of(saved.a, d.b);
    if (!d.b.at)
        return solve(adjoint_factors(f), d.c);
    Quotients quotients = quotients_of(f, saved.c);
    permute(f.right, d.c);
    divide(1, adjoint(f.second), d.c);
    product(-1, d.c, adjoint(quotients.second), 1, derivative(df.second));
    divide(1, adjoint(f.first), d.c);
    product(-1, d.c, adjoint(quotients.first), 1, derivative(df.first));
    permute(transposed(f.left), d.c);
    free_quotients(quotients);
}

KERNEL(substitute, "reads:int", READS, WRITES, nothing_before, after_substitute, augment_substitute,
       reverse_substitute);

/* trtrs */

static Int run_checked_divide(Call call) {
    Matrix c = call.c;
    bool is_transposed = (call.a.form ^ c.form) & TRANSPOSED;
    Matrix a = is_transposed ? transposed(call.a) : call.a;
    Option operation = operation_of(with(is_transposed ? TRANSPOSED : 0, without(TRANSPOSED, a)));
    return LAPACK(trtrs, c, LAPACK_HALF(a), CHARACTER(operation), CHARACTER(diagonal_of(a)),
                  SIZE(a.rows), SIZE(c.columns), LAPACK_MATRIX(a), LAPACK_MATRIX(c));
}

static inline Int augment_checked_divide(ad_tape *tape, Saved *saved, Call call, States is) {
    Int status = call_checked_divide(call);
    keep_division(tape, saved, call, is);
    return status;
}

KERNEL(checked_divide, READS, READS, WRITES, nothing_before, after_divide, augment_checked_divide,
       reverse_divide);
