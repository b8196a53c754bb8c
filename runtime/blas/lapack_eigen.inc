/* The rules of syev. With M = V^T dA V, dw is the diagonal of M, and dV = V (M / gaps). */

static Int library_syev(Option job, Matrix a, Real *w, Real *work, Int workspace) {
    return LAPACK_WORK(syev, a, CHARACTER(job), LAPACK_HALF(a), SIZE(a.rows), LAPACK_MATRIX(a), w,
                       work, SIZE(workspace));
}

static Int best_workspace(Int n, Int lead, int form) {
    Real unused = 0, best = 1;
    library_syev("V", with(form, dense(&unused, n, n, lead)), &unused, &best, QUERY);
    return (Int)best;
}

static Int run_syev(Option job, Call call) {
    Matrix work = temporary_like(call.a);
    Int status = library_syev(job, call.c, call.b.at, work.at, work.rows);
    free(work.at);
    return status;
}

static Int run_eigenvectors(Call call) { return run_syev("V", call); }
static Int run_eigenvalues(Call call) { return run_syev("N", call); }

/* Equal eigenvalues give an infinity, but only where a derivative of their vectors is asked for. */
static inline void divide_by_gaps(Matrix m, const Real *w) {
    for (Int j = 0; j < m.columns; j++)
        for (Int i = 0; i < m.rows; i++) {
            Real *value = entry(m, i, j), gap = w[j] - w[i];
            *value = i != j && (gap != 0 || *value != 0) ? *value / gap : 0;
        }
}

static inline void clear(Matrix d) {
    if (d.at)
        scale(0, d);
}

static inline void spoil_both_after(Int status, Call d) {
    spoil_after(status, d.b);
    spoil_after(status, whole(d.c));
}

static inline void after_eigenvectors(Call call, Call d, Int status) {
    if (status != 0)
        return spoil_both_after(status, d);
    if (!d.c.at)
        return clear(d.b);
    Matrix v = whole(call.c), moved = temporary_like(v), m = temporary_like(v);
    product(1, d.c, v, 0, moved);
    product(1, transposed(v), moved, 0, m);
    if (d.b.at)
        assign(diagonal(m), d.b);
    divide_by_gaps(m, call.b.at);
    product(1, v, m, 0, whole(d.c));
    free(moved.at);
    free(m.at);
}

static inline Int augment_eigenvectors(ad_tape *tape, Saved *saved, Call call, States is) {
    Int status = call_eigenvectors(call);
    saved->b = kept(tape, call.b, is.b, is.c);
    saved->c = kept(tape, whole(call.c), is.c, is.c);
    return status;
}

static inline void reverse_eigenvectors(Saved saved, Call d) {
    if (saved.status != 0)
        return spoil_both_after(saved.status, d);
    if (!d.c.at)
        return clear(d.b);
    Matrix v = saved.c, moved = temporary_like(v), m = temporary_like(v);
    product(1, transposed(v), whole(d.c), 0, m);
    divide_by_gaps(m, saved.b.at);
    if (d.b.at)
        assign(d.b, diagonal(m));
    product(1, v, m, 0, moved);
    clear(d.b);
    clear(whole(d.c));
    product(1, moved, transposed(v), 1, d.c);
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
        Int status = call_eigenvectors((Call){.a = call.a, .b = w, .c = v});
        product(1, d.c, whole(v), 0, moved);
        for (Int j = 0; status == 0 && j < v.columns; j++)
            inner(column_of(v, j), column_of(moved, j), element(d.b, j));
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
    return call_eigenvectors((Call){.a = call.a, .b = call.b, .c = saved->c});
}

static inline void reverse_eigenvalues(Saved saved, Call d) {
    if (saved.status != 0)
        return spoil_both_after(saved.status, d);
    clear(d.c);
    if (d.b.at && d.c.at) {
        Matrix v = whole(saved.c), scaled = temporary_copy(v);
        for (Int j = 0; j < v.columns; j++)
            scale(*element(d.b, j), column_of(scaled, j));
        product(1, scaled, transposed(v), 1, d.c);
        free(scaled.at);
    }
    clear(d.b);
}

KERNEL(eigenvalues, READS, FILLS, WRITES, before_eigenvalues, nothing_after, augment_eigenvalues,
       reverse_eigenvalues);
