/* syevr. The derivative of one eigenvector needs all the others, so the model takes its numbers from
 * a whole decomposition. The library's own call only tells which of them to take, and their signs. */

#define SELECTION_OPERANDS                                                                         \
    Letter jobz, Letter range, Letter uplo, Size n, Real *a, Size lda, Value vl, Value vu,         \
        Size il, Size iu, Value abstol, void *m, Real *w, Real *z, Size ldz, void *isuppz

/* In `call_select`, a is the matrix, b the supports, and c the numbers: what is wanted, and then n
 * eigenvalues and their vectors. What is wanted is never active, so it can hold integers too. */
enum { JOB, RANGE, FIRST, LAST, LOWEST, HIGHEST, TOLERANCE, FOUND, VALUES };
DECLARE_KERNEL(select)

/* Where the selected eigenvalues start among all. */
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

static inline void take_selection(Matrix v, const Real *all, const Real *selected, Real *w,
                                  Matrix z) {
    Int first = first_match(all, v.rows, selected, z.columns);
    for (Int j = 0; j < z.columns; j++) {
        w[j] = all[first + j];
        Real agreement = 0;
        for (Int i = 0; i < z.rows; i++)
            agreement += selected[(j + 1) * v.rows + i] * *entry(v, i, first + j);
        for (Int i = 0; i < z.rows; i++)
            *entry(z, i, j) = (agreement < 0 ? -1 : 1) * *entry(v, i, first + j);
    }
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
    if (status == 0 && found > 0) {
        Matrix v = temporary_copy(matrix), all = temporary_vector(rows);
        status = decompose(has_vectors, with(BY_HALVES, v), all.at);
        take_selection(v, all.at, wanted + VALUES, w,
                       general(order, z, has_vectors ? rows : 0, found, size(ldz)));
        free(v.at);
        free(all.at);
    }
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
WITHOUT_DERIVATIVE(kernel_select, KERNEL_WORDS(READS, "writes:int", WRITES), extent);
