/* Eigenvalues and eigenvectors of symmetric and Hermitian matrices. With M = V^H dA V, dw is the
 * diagonal of M, and dV = V (M / gaps). In the kernels, b is the eigenvalues and c the matrix. */

DECLARE_KERNEL(eigenvalues)
DECLARE_KERNEL(eigenvectors)

/* The relative error of a decomposition. */
#define ROUNDING (16 * (IS_SINGLE ? __FLT_EPSILON__ : (Real)__DBL_EPSILON__))

/* Sorted values that differ by no more than this count as equal: their gap would be rounding. */
static inline Real resolution_of(Matrix w) {
    if (w.rows == 0)
        return 0;
    Real first = absolute(real_part(w.at[0])), last = absolute(real_part(w.at[w.rows - 1]));
    return ROUNDING * (first > last ? first : last);
}

static inline bool equals_next(Matrix w, Int index) {
    return index >= 0 && index + 1 < w.rows &&
           absolute(real_part(w.at[index + 1] - w.at[index])) <= resolution_of(w);
}

static inline bool is_tied(Matrix w, Int index) {
    return equals_next(w, index - 1) || equals_next(w, index);
}

/* `v` has the vectors of the values from `first` on. Rules note ties too, for a further derivative. */
static inline void note_ties(Matrix w, Int first, Matrix v) {
    for (Int j = 0; j < v.columns; j++)
        if (is_tied(w, first + j))
            note_jumping_column(v, j);
}

static inline Int find_eigenvectors(Call call) {
    Int status = call_eigenvectors(call);
    if (status == 0)
        note_ties(call.b, 0, call.c);
    return status;
}

static inline Int decompose(bool has_vectors, Matrix matrix, Scalar *w) {
    Call call = {.b = strided(w, matrix.rows, 1), .c = matrix};
    return has_vectors ? find_eigenvectors(call) : call_eigenvalues(call);
}

#define EIGEN_OPERANDS Letter jobz, Letter uplo, Size n, Scalar *a, Size lda, Real *w
#define HAS_VECTORS is_rather(letter(jobz), "V", "N")
#define EIGEN_QUERY 0, size(n), 0, *letter(jobz), *letter(uplo)
#define EIGEN_ARGUMENTS(job, m, w)                                                                 \
    (CHARACTER(job), LAPACK_HALF(m), SIZE((m).rows), LAPACK_MATRIX(m), w)

#if IS_COMPLEX

static inline Int decompose_hermitian(bool has_vectors, Matrix matrix, Real *w) {
    Matrix values = temporary_vector(matrix.rows);
    Call call = {.b = values, .c = matrix};
    Int status = has_vectors ? call_eigenvectors(call) : call_eigenvalues(call);
    if (status >= 0)
        relay_reals(matrix.at, NULL, (Real *)values.at, w, matrix.rows, 1, 2, 0, 1, 0);
    if (status == 0 && has_vectors)
        note_ties(values, 0, matrix);
    free(values.at);
    return status;
}

static Int workspace_heev(QUERY_PARAMETERS);
CHECKED_FORM(heev, (EIGEN_OPERANDS), decompose_hermitian(HAS_VECTORS, SYMMETRIC_SQUARE, w))
WORK_ROUTINE(heev, EIGEN_OPERANDS, Scalar *work, Size lwork, Real *rwork) {
    ANSWER_OR(size(lwork) == QUERY, workspace_heev(EIGEN_QUERY),
              decompose_hermitian(HAS_VECTORS, SYMMETRIC_SQUARE, w));
}
WORKSPACE(heev, CHARACTER(&first), CHARACTER(&second), SIZE(n), NOWHERE, none, ANSWER, none);

static Int run_eigen(Option job, Call call) {
    Int n = call.c.rows;
    Matrix work = workspace(workspace_heev(0, n, 0, *job, 'L')), reals = temporary_vector(2 * n);
    Real *w = (Real *)reals.at;
    Int status =
        LAPACK_EITHER(heev, call.c, EIGEN_ARGUMENTS(job, call.c, w), (, WORK(work), w + n), ());
    for (Int i = 0; status >= 0 && i < n; i++)
        call.b.at[i] = w[i];
    free(work.at);
    free(reals.at);
    return status;
}

#else

static Int workspace_syev(QUERY_PARAMETERS);
WITH_WORKSPACE(syev, (EIGEN_OPERANDS), workspace_syev(EIGEN_QUERY),
               decompose(HAS_VECTORS, SYMMETRIC_SQUARE, w))
WORKSPACE(syev, CHARACTER(&first), CHARACTER(&second), SIZE(n), NOWHERE, none, ANSWER);

static inline Int integers_of_syevd(bool has_vectors, Int n) {
    return has_vectors && n > 1 ? 3 + 5 * n : 1;
}

static Int workspace_syevd(QUERY_PARAMETERS);
CHECKED_FORM(syevd, (EIGEN_OPERANDS), decompose(HAS_VECTORS, with(BY_HALVES, SYMMETRIC_SQUARE), w))
WORK_ROUTINE(syevd, EIGEN_OPERANDS, Real *work, Size lwork, void *iwork, Size liwork) {
    set_integer(iwork, integers_of_syevd(HAS_VECTORS, size(n)));
    ANSWER_OR(size(lwork) == QUERY || size(liwork) == QUERY, workspace_syevd(EIGEN_QUERY),
              decompose(HAS_VECTORS, with(BY_HALVES, SYMMETRIC_SQUARE), w));
}
WORKSPACE(syevd, CHARACTER(&first), CHARACTER(&second), SIZE(n), NOWHERE, none, ANSWER, none,
          SIZE(QUERY));

static Int run_eigen(Option job, Call call) {
    Matrix m = call.c;
    bool by_halves = m.form & BY_HALVES;
    Matrix work =
        workspace((by_halves ? workspace_syevd : workspace_syev)(0, m.rows, 0, *job, 'L'));
    Int count = integers_of_syevd(is(job, "V"), m.rows);
    void *integers = temporary_integers(count);
    Int status =
        by_halves ? LAPACK_EITHER(syevd, m, EIGEN_ARGUMENTS(job, m, call.b.at),
                                  (, WORK(work), integers, SIZE(count)), ())
                  : LAPACK_EITHER(syev, m, EIGEN_ARGUMENTS(job, m, call.b.at), (, WORK(work)), ());
    free(work.at);
    free(integers);
    return status;
}

#endif

static Int run_eigenvectors(Call call) { return run_eigen("V", call); }
static Int run_eigenvalues(Call call) { return run_eigen("N", call); }

/* As `is_negligible`, for one number. */
__attribute__((noinline)) static bool stays_zero(bool is_zero) { return is_zero; }
static bool never_stays_zero(bool is_zero) { return false; }
AD_MODEL(stays_zero, never_stays_zero);

/* Without a gap this is NaN, unless the tangent keeps the vectors or the program does not use them. */
static inline Scalar over_gap(Scalar value, Real gap, Real resolution) {
    if (absolute(gap) > resolution)
        return value / gap;
    return stays_zero(value == 0) ? 0 : value * __builtin_nanf("");
}

static inline void divide_by_gaps(Matrix m, Matrix w) {
    Real resolution = resolution_of(w);
    for (Int j = 0; j < m.columns; j++)
        for (Int i = 0; i < m.rows; i++) {
            Scalar *value = entry(m, i, j);
            *value = i == j ? 0 : over_gap(*value, real_part(w.at[j] - w.at[i]), resolution);
        }
}

#if IS_COMPLEX
/* V (M / gaps) leaves the phase of each vector alone. The library turns it, so that one entry stays real. */
static inline Scalar *real_entry(Matrix v, Matrix m, Int column) {
    return entry(m, v.form & LOWER ? 0 : v.rows - 1, column);
}

/* The turn is divided by that entry. Where it is zero the phase jumps, and nearby rounding decides. */
static inline bool has_known_phase(Matrix v, Int column) {
    Scalar value = *real_entry(v, v, column);
    return __imag__ value == 0 && absolute(real_part(value)) > (IS_SINGLE ? 0x1p-12 : 0x1p-26);
}

/* The turn that undoes a unit change in the imaginary part of that entry. */
static inline Scalar turn_of(Matrix v, Int column) {
    Real value = real_part(*real_entry(v, v, column));
    return __builtin_complex((Real)0, has_known_phase(v, column) ? -1 / value : __builtin_nanf(""));
}

static inline bool is_real(Matrix vector) {
    for (Int i = 0; i < vector.rows; i++)
        if (__imag__(*element(vector, i)) != 0)
            return false;
    return true;
}

/* A real vector that stays real does not turn. */
static inline void push_phases(Matrix v, Matrix d) {
    for (Int j = 0; j < v.columns; j++)
        if (!stays_zero(is_real(column_of(v, j)) && is_real(column_of(d, j))))
            add(turn_of(v, j) * __imag__(*real_entry(v, d, j)), column_of(v, j), column_of(d, j));
}

/* Im(v^H seed) is the derivative by the phase. Most programs do not depend on that, and leave only
 * rounding there, which the turn would magnify. */
static inline void pull_phases(Matrix v, Matrix d) {
    Real largest = 0;
    for (Int j = 0; j < v.columns; j++)
        for (Int i = 0; i < v.rows; i++) {
            Real size = absolute(real_part(*entry(d, i, j))) + absolute(__imag__(*entry(d, i, j)));
            largest = size > largest ? size : largest;
        }
    for (Int j = 0; j < v.columns; j++) {
        Scalar overlap = 0;
        inner(conjugated(column_of(v, j)), column_of(d, j), &overlap);
        if (!stays_zero(absolute(__imag__ overlap) <= ROUNDING * largest))
            *real_entry(v, d, j) += turn_of(v, j) * __imag__ overlap;
    }
}
#else
static inline void push_phases(Matrix v, Matrix d) {}
static inline void pull_phases(Matrix v, Matrix d) {}
#endif

static inline void after_eigenvectors(Call call, Call d, Int status) {
    if (status != 0)
        return spoil_both_after(status, d.b, whole(d.c));
    if (!d.c.at)
        return clear(d.b);
    note_ties(call.b, 0, call.c);
    drop_imaginary_diagonal(d.c);
    Matrix v = whole(call.c), moved = temporary_like(v), m = temporary_like(v);
    product(1, d.c, v, 0, moved);
    product(1, adjoint(v), moved, 0, m);
    if (d.b.at)
        assign(diagonal(m), d.b);
    divide_by_gaps(m, call.b);
    product(1, v, m, 0, whole(d.c));
    if (!(call.b.form & ANY_PHASE))
        push_phases(call.c, d.c);
    free(moved.at);
    free(m.at);
}

static inline Int augment_eigenvectors(ad_tape *tape, Saved *saved, Call call, States is) {
    Int status = find_eigenvectors(call);
    saved->b = kept(tape, call.b, is.b, is.c);
    saved->c = with(call.c.form & STRUCTURE, kept(tape, whole(call.c), is.c, is.c));
    return status;
}

static inline void reverse_failure(Int status, Call d) {
    spoil_both_after(status, d.b, d.c);
    if (status > 0)
        clear(d.b);
}

static inline void reverse_eigenvectors(Saved saved, Call d) {
    if (saved.status != 0)
        return reverse_failure(saved.status, (Call){.b = d.b, .c = whole(d.c)});
    if (!d.c.at)
        return clear(d.b);
    if (!(d.b.form & ANY_PHASE))
        pull_phases(saved.c, d.c);
    Matrix v = whole(saved.c), moved = temporary_like(v), m = temporary_like(v);
    product(1, adjoint(v), whole(d.c), 0, m);
    divide_by_gaps(m, saved.b);
    if (d.b.at)
        assign(d.b, diagonal(m));
    product(1, v, m, 0, moved);
    clear(d.b);
    clear(whole(d.c));
    product(1, moved, adjoint(v), 1, d.c);
    drop_imaginary_diagonal(d.c);
    free(moved.at);
    free(m.at);
}

KERNEL(eigenvectors, READS, FILLS, WRITES, nothing_before, after_eigenvectors, augment_eigenvectors,
       reverse_eigenvectors);

/* The derivatives of eigenvalues need the vectors, which are computed in a copy of the matrix. What
 * the call leaves in the matrix itself is unspecified, and counts as constant. */

static inline void before_eigenvalues(Call call, Call d) {
    clear(d.b);
    if (d.b.at && d.c.at) {
        Matrix v = temporary_copy(call.c), w = temporary_like(call.b);
        Matrix moved = temporary_like(whole(v));
        Int status = find_eigenvectors((Call){.b = with(ANY_PHASE, w), .c = v});
        drop_imaginary_diagonal(d.c);
        product(1, d.c, whole(v), 0, moved);
        for (Int j = 0; status == 0 && j < v.columns; j++)
            inner(conjugated(column_of(v, j)), column_of(moved, j), element(d.b, j));
        if (status != 0)
            spoil(d.b);
        free(v.at);
        free(w.at);
        free(moved.at);
    }
    clear(d.c);
}

static inline Int augment_eigenvalues(ad_tape *tape, Saved *saved, Call call, States is) {
    if (!(is.b & is.c & AD_ACTIVE))
        return call_eigenvalues(call);
    saved->c = copy_on_tape(tape, call.c);
    return find_eigenvectors((Call){.b = with(ANY_PHASE, call.b), .c = saved->c});
}

static inline void reverse_eigenvalues(Saved saved, Call d) {
    if (saved.status != 0)
        return reverse_failure(saved.status, d);
    clear(d.c);
    if (d.b.at && d.c.at) {
        Matrix v = whole(saved.c), scaled = temporary_copy(v);
        for (Int j = 0; j < v.columns; j++)
            scale(*element(d.b, j), column_of(scaled, j));
        product(1, scaled, adjoint(v), 1, d.c);
        drop_imaginary_diagonal(d.c);
        free(scaled.at);
    }
    clear(d.b);
}

KERNEL(eigenvalues, READS, FILLS, WRITES, before_eigenvalues, nothing_after, augment_eigenvalues,
       reverse_eigenvalues);
