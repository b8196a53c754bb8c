/* The rules of factorisations. None factorises again.
 *
 * They go by steps along the diagonal. Each step factorises a corner, divides the panels beside it,
 * and takes their product from the rest. Closed forms for the whole would take three to five times
 * the operations, so they serve only the corners. Each push and pull changes its derivative in
 * place. */

enum { CORNER = 64 };

typedef struct {
    Matrix corner, below, beside, rest;
} Step;

static inline Int step_count(Matrix m) {
    return (smaller(m.rows, m.columns) + CORNER - 1) / CORNER;
}

static inline Step step_of(Matrix matrix, Int index) {
    Matrix m = whole(matrix);
    Int first = index * CORNER, next = smaller(first + CORNER, smaller(m.rows, m.columns));
    Int size = next - first, rows = m.rows - next, columns = m.columns - next;
    return (Step){block(m, first, first, size, size), block(m, next, first, rows, size),
                  block(m, first, next, size, columns), block(m, next, next, rows, columns)};
}

/* Cholesky: dL = L phi(L^-1 dA L^-H), where phi keeps the lower triangle and halves its diagonal. */

static inline void apply_phi(Matrix m) {
    scale(0, strictly_upper(m));
    scale(0.5F, diagonal(m));
}

static inline void push_cholesky_corner(Matrix l, Matrix d) {
    Matrix m = temporary_like(whole(d));
    assign(d, lower(m));
    assign(strictly_lower(d), strictly_lower(adjoint(m)));
    divide(1, l, m);
    divide(1, l, adjoint(m));
    apply_phi(m);
    multiply(1, l, m);
    assign(lower(m), d);
    free(m.at);
}

static inline void pull_cholesky_corner(Matrix l, Matrix d) {
    Matrix m = temporary_like(whole(d));
    scale(0, strictly_upper(m));
    assign(d, lower(m));
    multiply(1, adjoint(l), m);
    apply_phi(m);
    divide(1, adjoint(l), m);
    divide(1, adjoint(l), adjoint(m));
    assign(lower(m), d);
    add(1, strictly_lower(adjoint(m)), strictly_lower(d));
    free(m.at);
}

static inline Matrix doubled(Matrix m) { return with(MIRRORED | DOUBLED, lower(m)); }

static inline void push_cholesky(Matrix order, Matrix factor, Matrix tangent) {
    for (Int i = 0; i < step_count(factor); i++) {
        Step l = step_of(lower_half(factor), i), d = step_of(lower_half(tangent), i);
        push_cholesky_corner(lower(l.corner), lower(d.corner));
        product(-1, l.below, adjoint(lower(d.corner)), 1, d.below);
        divide(1, lower(l.corner), adjoint(d.below));
        product(-1, d.below, adjoint(l.below), 1, doubled(d.rest));
    }
}

static inline void pull_cholesky(Matrix order, Matrix factor, Matrix seed) {
    for (Int i = step_count(factor) - 1; i >= 0; i--) {
        Step l = step_of(lower_half(factor), i), d = step_of(lower_half(seed), i);
        product(-1, doubled(d.rest), l.below, 1, d.below);
        divide(1, adjoint(lower(l.corner)), adjoint(d.below));
        product(-1, adjoint(d.below), l.below, 1, lower(d.corner));
        pull_cholesky_corner(lower(l.corner), lower(d.corner));
    }
}

/* LU: with F = L^-1 P dA U^-1, dL = L strictly_lower(F) and dU = upper(F) U. */

static inline void push_lu_corner(Matrix factors, Matrix d) {
    divide(1, unit_lower(factors), d);
    divide(1, transposed(upper(factors)), transposed(d));
    Matrix dl = temporary_copy(d);
    scale(0, upper(dl));
    multiply(1, unit_lower(factors), dl);
    scale(0, strictly_lower(d));
    multiply(1, transposed(upper(factors)), transposed(d));
    assign(strictly_lower(dl), strictly_lower(d));
    free(dl.at);
}

static inline void pull_lu_corner(Matrix factors, Matrix d) {
    Matrix dl = temporary_copy(d);
    multiply(1, transposed(unit_lower(factors)), dl);
    multiply(1, upper(factors), transposed(d));
    assign(strictly_lower(dl), strictly_lower(d));
    free(dl.at);
    divide(1, upper(factors), transposed(d));
    divide(1, transposed(unit_lower(factors)), d);
}

static inline void push_lu(Matrix order, Matrix factors, Matrix tangent) {
    permute(order, tangent);
    for (Int i = 0; i < step_count(factors); i++) {
        Step f = step_of(factors, i), d = step_of(tangent, i);
        push_lu_corner(f.corner, d.corner);
        product(-1, f.below, upper(d.corner), 1, d.below);
        divide(1, transposed(upper(f.corner)), transposed(d.below));
        product(-1, strictly_lower(d.corner), f.beside, 1, d.beside);
        divide(1, unit_lower(f.corner), d.beside);
        product(-1, d.below, f.beside, 1, d.rest);
        product(-1, f.below, d.beside, 1, d.rest);
    }
}

static inline void pull_lu(Matrix order, Matrix factors, Matrix seed) {
    for (Int i = step_count(factors) - 1; i >= 0; i--) {
        Step f = step_of(conjugated(factors), i), d = step_of(seed, i);
        product(-1, transposed(f.below), d.rest, 1, d.beside);
        product(-1, d.rest, transposed(f.beside), 1, d.below);
        divide(1, transposed(unit_lower(f.corner)), d.beside);
        product(-1, d.beside, transposed(f.beside), 1, strictly_lower(d.corner));
        divide(1, upper(f.corner), transposed(d.below));
        product(-1, transposed(f.below), d.below, 1, upper(d.corner));
        pull_lu_corner(f.corner, d.corner);
    }
    permute(transposed(order), seed);
}

/* A factorisation, with a solution if there is a c. That is differentiated by the matrix directly,
 * at the cost of a solution, and mostly nothing else has used the factors. */

static Int run_cholesky(Call call) {
    Matrix b = call.b, c = call.c;
    if (!c.at)
        return LAPACK(potrf, b, LAPACK_HALF(b), SIZE(b.rows), LAPACK_MATRIX(b));
    return LAPACK(posv, b, LAPACK_HALF(b), SIZE(b.rows), SIZE(c.columns), LAPACK_MATRIX(b),
                  LAPACK_MATRIX(c));
}

static Int run_lu(Call call) {
    Matrix b = call.b, c = call.c;
    /* Without right-hand sides, OpenBLAS's gesv would leave the pivots unset. */
    if (!c.at || c.columns == 0)
        return LAPACK(getrf, b, SIZE(b.rows), SIZE(b.columns), LAPACK_MATRIX(b), call.a.at);
    return LAPACK(gesv, b, SIZE(b.rows), SIZE(c.columns), LAPACK_MATRIX(b), call.a.at,
                  LAPACK_MATRIX(c));
}

/* The library takes the diagonal of a Hermitian matrix as real. */
static inline void drop_imaginary_diagonal(Matrix d) {
    for (Int i = 0; IS_COMPLEX && d.at && d.form & MIRRORED && i < d.rows; i++)
        *entry(d, i, i) = real_part(*entry(d, i, i));
}

static inline void push_solution(Call call, Call d) {
    if (d.c.at && d.b.at)
        product(-1, d.b, call.c, 1, d.c);
    if (d.c.at)
        solve(factors_of(call.a, call.b), d.c);
}

static inline void pull_solution(Saved saved, Call d) {
    if (d.c.at)
        solve(adjoint_factors(factors_of(saved.a, saved.b)), d.c);
    if (d.c.at && d.b.at)
        product(-1, d.c, adjoint(saved.c), 1, d.b);
}

#define FACTORISATION(name, solution)                                                              \
    static inline void after_##name(Call call, Call d, Int status) {                               \
        if (status != 0)                                                                           \
            return spoil_after(status, d.b);                                                       \
        drop_imaginary_diagonal(d.b);                                                              \
        push_##solution(call, d);                                                                  \
        if (d.b.at)                                                                                \
            push_##name(call.a, call.b, d.b);                                                      \
    }                                                                                              \
    static inline Int augment_##name(ad_tape *tape, Saved *saved, Call call, States is) {          \
        Int status = call_##name(call);                                                            \
        keep_solution(tape, saved, is);                                                            \
        return status;                                                                             \
    }                                                                                              \
    static inline void reverse_##name(Saved saved, Call d) {                                       \
        if (saved.status != 0)                                                                     \
            return spoil_after(saved.status, d.b);                                                 \
        if (d.b.at)                                                                                \
            pull_##name(saved.a, saved.b, with(OFTEN_ZERO, d.b));                                  \
        pull_##solution(saved, d);                                                                 \
        drop_imaginary_diagonal(d.b);                                                              \
    }                                                                                              \
    KERNEL(name, "writes:int", WRITES, WRITES, nothing_before, after_##name, augment_##name,       \
           reverse_##name)

FACTORISATION(cholesky, solution);
FACTORISATION(lu, solution);
