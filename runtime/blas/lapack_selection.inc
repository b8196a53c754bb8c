/* syevr. The library's call gives the values. The derivative of one eigenvector needs all the others, so
 * the model takes the derivatives from a whole decomposition. */

#define SELECTION_OPERANDS                                                                         \
    Letter jobz, Letter range, Letter uplo, Size n, Real *a, Size lda, Value vl, Value vu,         \
        Size il, Size iu, Value abstol, void *m, Real *w, Real *z, Size ldz, void *isuppz

/* In `call_select`, a is the matrix, b the supports, and c the numbers: what is wanted, and then n
 * eigenvalues and their vectors. What is wanted is never active, so it can hold integers too. */
enum { JOB, RANGE, FIRST, LAST, LOWEST, HIGHEST, TOLERANCE, FOUND, VALUES };
DECLARE_KERNEL(select)

/* Where the eigenvalues in an interval start among all. */
static inline Int first_match(const Real *all, Int n, const Real *selected, Int count) {
    Int best = 0;
    Real least = __builtin_inff();
    for (Int i = 0; count > 0 && i + count <= n; i++) {
        Real distance =
            absolute(all[i] - selected[0]) + absolute(all[i + count - 1] - selected[count - 1]);
        if (distance < least)
            best = i, least = distance;
    }
    return best;
}

/* Gives the selected values, and then their vectors, to those of a whole decomposition from `first` on. */
static inline void take_values(const Real *selected, Int first, Matrix z, Matrix all, Matrix v) {
    for (Int j = 0; j < z.columns; j++) {
        const Real *given = selected + (j + 1) * v.rows;
        Real *own = entry(v, 0, first + j), agreement = 0;
        all.at[first + j] = with_value(stopped(selected[j]), all.at[first + j]);
        for (Int i = 0; i < z.rows; i++)
            agreement += given[i] * own[i];
        for (Int i = 0; i < z.rows; i++)
            own[i] = with_value(stopped(given[i]), agreement < 0 ? -own[i] : own[i]);
    }
}

static inline Int take_selection(Matrix matrix, const Real *wanted, Real *w, Matrix z) {
    const Real *selected = wanted + VALUES;
    Matrix v = copy_by_columns(matrix), values = temporary_vector(v.rows);
    Call call = {.b = values, .c = with(BY_HALVES, v)};
    Int status = z.rows ? call_eigenvectors(call) : call_eigenvalues(call);
    if (status == 0) {
        Int first = wanted[FIRST] > 0 ? (Int)wanted[FIRST] - 1
                                      : first_match(values.at, v.rows, selected, z.columns);
        Matrix all = temporary_copy(values);
        take_values(selected, first, z, all, v);
        relay(matrix, absent, dense(all.at + first, z.columns, 1, 0), dense(w, z.columns, 1, 0));
        relay(matrix, absent, block(v, 0, first, z.rows, z.columns), z);
        if (z.rows)
            note_ties(values, first, z);
        free(all.at);
    }
    free(v.at), free(values.at);
    return status;
}

static inline Int select_eigenvalues(int order, int form, SELECTION_OPERANDS) {
    Matrix matrix =
        half(letter(uplo), SYMMETRIC | form, general(order, a, size(n), size(n), size(lda)));
    bool has_vectors = HAS_VECTORS, by_value = is(letter(range), "V"),
         by_index = is(letter(range), "I");
    Int rows = matrix.rows,
        most = by_index ? smaller(larger(size(iu) - size(il) + 1, 0), rows) : rows;
    Matrix numbers = temporary_vector(VALUES + rows + (has_vectors ? rows * most : 0));
    Real *wanted = numbers.at;
    wanted[JOB] = *letter(jobz), wanted[RANGE] = *letter(range);
    wanted[FIRST] = by_index ? (Real)size(il) : 0, wanted[LAST] = by_index ? (Real)size(iu) : 0;
    wanted[LOWEST] = by_value ? stopped(value_of(vl)) : 0;
    wanted[HIGHEST] = by_value ? stopped(value_of(vu)) : 0;
    wanted[TOLERANCE] = stopped(value_of(abstol));
    Int status = call_select(
        (Call){.a = matrix, .b = pivots(isuppz, has_vectors ? 2 * most : 0), .c = numbers});
    Int found = (Int)wanted[FOUND];
    if (status >= 0)
        set_integer(m, found);
    if (status == 0 && found > 0)
        status = take_selection(matrix, wanted, w,
                                general(order, z, has_vectors ? rows : 0, found, size(ldz)));
    free(numbers.at);
    return status;
}

#define SELECT_EIGENVALUES                                                                         \
    select_eigenvalues(layout, notes, jobz, range, uplo, n, a, lda, vl, vu, il, iu, abstol, m, w,  \
                       z, ldz, isuppz)

static inline Int integers_of_syevr(Int n) { return larger(10 * n, 1); }

static Int workspace_syevr(QUERY_PARAMETERS);
CHECKED_FORM(syevr, (SELECTION_OPERANDS), SELECT_EIGENVALUES)
WORK_ROUTINE(syevr, SELECTION_OPERANDS, Real *work, Size lwork, void *iwork, Size liwork) {
    set_integer(iwork, integers_of_syevr(size(n)));
    ANSWER_OR(size(lwork) == QUERY || size(liwork) == QUERY, workspace_syevr(EIGEN_QUERY),
              SELECT_EIGENVALUES);
}
WORKSPACE(syevr, CHARACTER(&first), CHARACTER("A"), CHARACTER(&second), SIZE(n), NOWHERE, VALUE(0),
          VALUE(0), SIZE(0), SIZE(0), VALUE(0), none, none, NOWHERE, none, ANSWER, none,
          SIZE(QUERY));

static Int run_select(Call call) {
    Real *wanted = call.c.at;
    char job = (char)wanted[JOB], range = (char)wanted[RANGE];
    Int n = call.a.rows, found = 0;
    Matrix m = copy_by_columns(call.a);
    Matrix work = workspace(workspace_syevr(0, n, 0, job, 'L'));
    void *integers = temporary_integers(integers_of_syevr(n));
    Int status =
        LAPACK_EITHER(syevr, m,
                      (CHARACTER(&job), CHARACTER(&range), LAPACK_HALF(m), SIZE(n),
                       LAPACK_MATRIX(m), VALUE(wanted[LOWEST]), VALUE(wanted[HIGHEST]),
                       SIZE((Int)wanted[FIRST]), SIZE((Int)wanted[LAST]), VALUE(wanted[TOLERANCE]),
                       &found, wanted + VALUES, wanted + VALUES + n, SIZE(m.lead), call.b.at),
                      (, WORK(work), integers, SIZE(integers_of_syevr(n))), ());
    wanted[FOUND] = (Real)found;
    free(m.at);
    free(work.at);
    free(integers);
    return status;
}

static Int kernel_select(OPERANDS(ALONE)) { return run_select(PRIMALS); }
AD_WITHOUT_DERIVATIVE(kernel_select, KERNEL_WORDS(READS, "writes:int", WRITES), extent);
