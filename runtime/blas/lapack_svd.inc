/* gesvd and gesdd. For a tall A = U S V^T, and with P = U^T dA V, ds is the diagonal of P, and
 *
 *     dU = U (X + Y) + (dA V - U P) S^-1        X = (P + P^T) / 2 (s_j - s_i)
 *     dV = V (X - Y)                            Y = (P - P^T) / 2 (s_j + s_i)
 *
 * So a derivative needs the vectors of both sides. In the kernels, a is the matrix, b is s, and c is
 * one array for U and V^T, from which the model copies what the caller wants. */

DECLARE_KERNEL(singular_values)
DECLARE_KERNEL(singular_vectors)

typedef struct {
    Matrix u, v;
} Sides;

static inline Int rank_of(Matrix a) { return smaller(a.rows, a.columns); }

static inline Int vectors_among(Int count, Matrix a) {
    return a.form & COMPLETE ? count : rank_of(a);
}

static inline Matrix room_for_sides(Matrix a) {
    return strided(NULL,
                   a.rows * vectors_among(a.rows, a) + a.columns * vectors_among(a.columns, a), 1);
}

static inline Sides sides_in(Matrix array, Matrix a) {
    Int left = vectors_among(a.rows, a), right = vectors_among(a.columns, a);
    return (Sides){dense(array.at, a.rows, left, a.rows),
                   transposed(dense(array.at + a.rows * left, right, a.columns, right))};
}

/* A wide matrix is taken as its transpose. This leaves out the vectors that complete a basis. */
static inline Sides tall_sides_in(Matrix array, Matrix a) {
    Sides all = sides_in(array, a);
    all.u.columns = all.v.columns = rank_of(a);
    return a.rows < a.columns ? (Sides){all.v, all.u} : all;
}

/* On the longer side, a singular value of zero is tied with the vectors that complete the basis. */
static inline void note_singular_ties(Matrix s, Matrix side) {
    for (Int j = 0; j < side.columns; j++)
        if ((j < s.rows && is_tied(s, j)) ||
            (side.rows > s.rows && s.at[smaller(j, s.rows - 1)] <= resolution_of(s)))
            note_jumping_column(side, j);
}

static inline void note_ties_of_sides(Matrix s, Sides sides) {
    note_singular_ties(s, sides.u);
    note_singular_ties(s, sides.v);
}

/* This kernel leaves the values of c alone, and gives them no derivative. */
DECLARE_KERNEL(undefine)
static Int run_undefine(Call call) { return 0; }
static inline void before_undefine(Call call, Call d) { spoil(d.c); }
KEEPS_NOTHING(undefine)
static inline void reverse_undefine(Saved saved, Call d) { spoil(d.c); }
KERNEL(undefine, READS, READS, WRITES, before_undefine, nothing_after, augment_undefine,
       reverse_undefine);

/* The kernel takes the vectors that complete a basis as constant. Projecting them again changes only
 * their derivative. One is then determined; how the library turns several is not. */
static inline void follow_complement(Matrix u) {
    Matrix rest = block(u, 0, u.columns, u.rows, u.rows - u.columns);
    Matrix overlap = temporary(u.columns, rest.columns);
    product(1, transposed(u), rest, 0, overlap);
    product(-1, u, overlap, 1, rest);
    free(overlap.at);
    if (rest.columns == 1)
        scale(1 / euclidean_norm(column_of(rest, 0)), rest);
    else
        call_undefine((Call){.c = with(OFTEN_ZERO, rest)});
}

/* Where the vectors of one side go, as columns: `own` is its array, and `a` is the matrix. */
static inline Matrix destination(char job, Matrix own, Matrix a) {
    check_option(is(&job, "A") || is(&job, "S") || is(&job, "O") || is(&job, "N"));
    Matrix m = is(&job, "O") ? a : own;
    m.columns = is(&job, "A") ? a.rows : is(&job, "N") ? 0 : rank_of(a);
    return m;
}

static inline Int decompose_singular(char left, char right, Matrix a, Real *s, Matrix u,
                                     Matrix vt) {
    Sides wanted = {destination(left, u, a), destination(right, transposed(vt), transposed(a))};
    Int rank = rank_of(a);
    if (rank <= 0)
        return 0;
    if (wanted.u.columns == 0 && wanted.v.columns == 0)
        return call_singular_values((Call){.a = a, .b = strided(s, rank, 1)});
    a = with(larger(wanted.u.columns, wanted.v.columns) > rank ? COMPLETE : 0, a);
    Matrix array = temporary_like(room_for_sides(a));
    Int status = call_singular_vectors((Call){.a = a, .b = strided(s, rank, 1), .c = array});
    if (status >= 0) {
        if (a.form & COMPLETE)
            follow_complement(tall_sides_in(array, a).u);
        Sides all = sides_in(array, a);
        relay(a, absent, all.u, wanted.u);
        relay(a, absent, transposed(all.v), transposed(wanted.v));
        note_ties_of_sides(strided(s, rank, 1), wanted);
    }
    free(array.at);
    return status;
}

#define SINGULAR_OPERANDS                                                                          \
    Size m, Size n, Real *a, Size lda, Real *s, Real *u, Size ldu, Real *vt, Size ldvt
#define DECOMPOSE_SINGULAR(form, left, right)                                                      \
    decompose_singular(left, right, with(form, GENERAL(a, m, n, lda)), s, GENERAL(u, m, m, ldu),   \
                       GENERAL(vt, n, n, ldvt))

#define GESVD DECOMPOSE_SINGULAR(0, *letter(jobu), *letter(jobvt))
static Int workspace_gesvd(QUERY_PARAMETERS);
CHECKED_FORM(gesvd, (Letter jobu, Letter jobvt, SINGULAR_OPERANDS, Real *superb), GESVD)
WORK_ROUTINE(gesvd, Letter jobu, Letter jobvt, SINGULAR_OPERANDS, Real *work, Size lwork) {
    ANSWER_OR(size(lwork) == QUERY,
              workspace_gesvd(size(m), size(n), 0, *letter(jobu), *letter(jobvt)), GESVD);
}
WORKSPACE(gesvd, CHARACTER(&first), CHARACTER(&second), SIZE(m), SIZE(n), NOWHERE, none, NOWHERE,
          NOWHERE, ANSWER);

/* gesdd's O is for the longer side alone. */
static inline char job_of_side(Option job, bool is_longer) {
    return is(job, "O") && !is_longer ? 'S' : *job;
}

#define GESDD                                                                                      \
    DECOMPOSE_SINGULAR(BY_HALVES, job_of_side(letter(jobz), size(m) >= size(n)),                   \
                       job_of_side(letter(jobz), size(m) < size(n)))
static Int workspace_gesdd(QUERY_PARAMETERS);
CHECKED_FORM(gesdd, (Letter jobz, SINGULAR_OPERANDS), GESDD)
WORK_ROUTINE(gesdd, Letter jobz, SINGULAR_OPERANDS, Real *work, Size lwork, void *iwork) {
    ANSWER_OR(size(lwork) == QUERY, workspace_gesdd(size(m), size(n), 0, *letter(jobz), 0), GESDD);
}
WORKSPACE(gesdd, CHARACTER(&first), SIZE(m), SIZE(n), NOWHERE, none, NOWHERE, NOWHERE, ANSWER,
          none);

static Int run_singular_vectors(Call call) {
    Matrix a = copy_by_columns(call.a);
    char job = !call.c.at ? 'N' : a.form & COMPLETE ? 'A' : 'S';
    Sides sides = call.c.at ? sides_in(call.c, a) : (Sides){a, a};
    bool by_halves = a.form & BY_HALVES;
    Matrix work =
        workspace((by_halves ? workspace_gesdd : workspace_gesvd)(a.rows, a.columns, 0, job, job));
    void *integers = temporary_integers(8 * rank_of(a));
#define ARGUMENTS                                                                                  \
    CHARACTER(&job), SIZE(a.rows), SIZE(a.columns), LAPACK_MATRIX(a), call.b.at,                   \
        LAPACK_MATRIX(sides.u), LAPACK_MATRIX(sides.v)
    Int status = by_halves ? LAPACK_EITHER(gesdd, a, (ARGUMENTS), (, WORK(work), integers), ())
                           : LAPACK_EITHER(gesvd, a, (CHARACTER(&job), ARGUMENTS), (, WORK(work)),
                                           (, work.at));
#undef ARGUMENTS
    free(a.at);
    free(work.at);
    free(integers);
    return status;
}

static Int run_singular_values(Call call) { return run_singular_vectors(call); }

/* The terms of X and Y. Each entry is divided by itself, so that none hides a missing gap by
 * cancelling another. */

static inline Real over_difference(Matrix m, Matrix s, Int i, Int j, Real sign) {
    Real gap = 2 * (s.at[j] - s.at[i]), resolution = 2 * resolution_of(s);
    return over_gap(*entry(m, i, j), gap, resolution) +
           sign * over_gap(*entry(m, j, i), gap, resolution);
}

static inline Real over_sum(Matrix m, Matrix s, Int i, Int j) {
    return over_gap(*entry(m, i, j) - *entry(m, j, i), 2 * (s.at[j] + s.at[i]),
                    2 * resolution_of(s));
}

/* m = (m - U p) S^-1, the part that leaves the span of U. */
static inline void leave_span(Matrix u, Matrix p, Matrix s, Matrix m) {
    if (u.rows == u.columns)
        return clear(m);
    product(-1, u, p, 1, m);
    Real resolution = resolution_of(s);
    for (Int j = 0; j < m.columns; j++)
        for (Int i = 0; i < m.rows; i++)
            *entry(m, i, j) = over_gap(*entry(m, i, j), s.at[j], resolution);
}

static inline void after_singular_vectors(Call call, Call d, Int status) {
    if (status < 0)
        return;
    clear(d.b);
    clear(d.c);
    if (!d.a.at)
        return;
    if (status > 0)
        return spoil(d.b), spoil(d.c);
    Sides at = tall_sides_in(call.c, call.a);
    note_ties_of_sides(call.b, at);
    Int rank = at.v.rows;
    Matrix moved = temporary(at.u.rows, rank), p = temporary(rank, rank);
    product(1, as_tall(d.a), at.v, 0, moved);
    product(1, transposed(at.u), moved, 0, p);
    if (d.b.at)
        assign(diagonal(p), d.b);
    if (d.c.at) {
        Sides tangents = tall_sides_in(d.c, call.a);
        Matrix left = temporary(rank, rank), right = temporary(rank, rank);
        for (Int j = 0; j < rank; j++)
            for (Int i = 0; i < rank; i++) {
                Real x = i == j ? 0 : over_difference(p, call.b, i, j, 1);
                Real y = i == j ? 0 : over_sum(p, call.b, i, j);
                *entry(left, i, j) = x + y, *entry(right, i, j) = x - y;
            }
        leave_span(at.u, p, call.b, moved);
        assign(moved, tangents.u);
        product(1, at.u, left, 1, tangents.u);
        product(1, at.v, right, 1, tangents.v);
        free(left.at), free(right.at);
    }
    free(moved.at), free(p.at);
}

static inline Int find_singular_vectors(Call call) {
    Int status = call_singular_vectors(call);
    if (status == 0)
        note_ties_of_sides(call.b, tall_sides_in(call.c, call.a));
    return status;
}

static inline Int augment_singular_vectors(ad_tape *tape, Saved *saved, Call call, States is) {
    Int status = find_singular_vectors(call);
    saved->b = kept(tape, call.b, is.b, is.a);
    saved->c = kept(tape, call.c, is.c, is.a);
    return status;
}

/* Adds the adjoint of dA V to `moved`, and that of P to p. */
static inline void pull_sides(Sides at, Matrix s, Sides seeds, Matrix moved, Matrix p) {
    Int rank = at.v.rows;
    Matrix left = temporary(rank, rank), right = temporary(rank, rank);
    product(1, transposed(at.u), seeds.u, 0, left);
    product(1, transposed(at.v), seeds.v, 0, right);
    for (Int j = 0; j < rank; j++)
        for (Int i = 0; i < rank; i++)
            if (i != j)
                *entry(p, i, j) = over_difference(left, s, i, j, -1) + over_sum(left, s, i, j) +
                                  over_difference(right, s, i, j, -1) - over_sum(right, s, i, j);
    assign(seeds.u, moved);
    leave_span(at.u, left, s, moved);
    free(left.at), free(right.at);
}

static inline void reverse_singular_vectors(Saved saved, Call d) {
    if (saved.status < 0)
        return;
    if (saved.status > 0) {
        if (!(is_negligible(d.b) && is_negligible(d.c)))
            spoil(d.a);
    } else if (d.a.at && saved.c.at) {
        Sides at = tall_sides_in(saved.c, saved.a);
        Int rank = at.v.rows;
        Matrix moved = zeros(at.u.rows, rank), p = zeros(rank, rank);
        if (d.b.at)
            assign(d.b, diagonal(p));
        if (d.c.at)
            pull_sides(at, saved.b, tall_sides_in(d.c, saved.a), moved, p);
        product(1, at.u, p, 1, moved);
        product(1, moved, transposed(at.v), 1, as_tall(d.a));
        free(moved.at), free(p.at);
    }
    clear(d.b);
    clear(d.c);
}

KERNEL(singular_vectors, READS, FILLS, FILLS, nothing_before, after_singular_vectors,
       augment_singular_vectors, reverse_singular_vectors);

/* Without a derivative to find, this one spares the vectors. */

static inline void before_singular_values(Call call, Call d) {
    if (!d.a.at || !d.b.at)
        return clear(d.b);
    call.b = temporary_like(call.b), call.c = temporary_like(room_for_sides(call.a));
    after_singular_vectors(call, (Call){.a = d.a, .b = d.b}, call_singular_vectors(call));
    free(call.b.at), free(call.c.at);
}

static inline Int augment_singular_values(ad_tape *tape, Saved *saved, Call call, States is) {
    if (!(is.a & is.b & AD_ACTIVE))
        return call_singular_values(call);
    call.c = room_for_sides(call.a);
    call.c.at = ad_allocate(tape, bytes_of(call.c));
    saved->c = call.c;
    return find_singular_vectors(call);
}

KERNEL(singular_values, READS, FILLS, READS, before_singular_values, nothing_after,
       augment_singular_values, reverse_singular_vectors);
