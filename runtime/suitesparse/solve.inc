/* The kernel, x = A \ b in the place of b, and its rule:
 *
 *     tangent:  dx = A \ (db - dA x)
 *     adjoint:  db = A' \ dx, and dA -= db x' where A has entries
 *
 * A kept matrix is never written again, so the tape needs no copy of it. */

#define OPERANDS(WITH)                                                                             \
    Stamp stamp, int mode, Int n, Int lead, Int count, const Pattern *pattern,                     \
        WITH(void *, pattern) const double *entries, WITH(double *, entries) double *b,            \
        WITH(double *, b) ad_site site, void *handle
#define ALONE(Type, name)
#define WITH_SHADOW(Type, name) Type d##name,
#define WITH_STATE(Type, name) ad_state name##_state,

static int solve(OPERANDS(ALONE)) {
    System system = {mode, n, lead, count, pattern, entries, b};
    Version *version = held_or_rebuilt(stamp, system, site);
    int status = run_solve(&version->factors, system);
    let_go(version);
    return status;
}

static size_t solve_extent(int index, OPERANDS(ALONE)) {
    enum { PATTERN_INDEX = 5, B_INDEX = 7 };
    if (index == B_INDEX)
        return count > 0 ? ((size_t)(count - 1) * (size_t)lead + (size_t)n) * sizeof *b : 0;
    if (!pattern)
        return 0;
    return index == PATTERN_INDEX ? pattern_bytes(pattern->columns, entries_in(pattern))
                                  : (size_t)(entries_in(pattern) + pattern->is_shifted) * sizeof *entries;
}

static double column_times(const Pattern *pattern, const double *entries, Int j, const double *x) {
    const Int *rows = rows_in(pattern);
    double sum = 0;
    for (Int k = pattern->starts[j]; k < pattern->starts[j + 1]; k++)
        sum += entries[k] * x[rows[k]];
    return sum;
}

/* Whether an entry of the matrix of the system lies at (row, column), and whether at (column, row). */
static bool counts_as_stored(Int form, int mode, Int row, Int column) {
    return form == GENERAL ? !(mode & TRANSPOSED) : form == UPPER ? row <= column : row >= column;
}

static bool counts_as_mirrored(Int form, int mode, Int row, Int column) {
    return form == GENERAL ? mode & TRANSPOSED : form == UPPER ? row < column : row > column;
}

static Int form_of(const Pattern *pattern, Int column) {
    return column < pattern->columns - pattern->updates - pattern->downdates ? pattern->form : GRAM;
}

/* Of a column whose product with its transpose counts. */
static double signed_product(const Pattern *pattern, const double *entries, Int j, const double *x) {
    double sum = column_times(pattern, entries, j, x);
    return j < pattern->columns - pattern->downdates ? sum : -sum;
}

/* y -= dA x. */
static void subtract_change(const Pattern *pattern, int mode, const double *entries,
                            const double *changes, const double *x, double *y) {
    const Int *rows = rows_in(pattern);
    for (Int j = 0, columns = pattern->columns; j < columns; j++) {
        Int form = form_of(pattern, j);
        double sum = form == GRAM ? signed_product(pattern, entries, j, x) : 0;
        double change = form == GRAM ? signed_product(pattern, changes, j, x) : 0;
        for (Int k = pattern->starts[j], end = pattern->starts[j + 1]; k < end; k++) {
            if (form == GRAM) {
                y[rows[k]] -= changes[k] * sum + entries[k] * change;
                continue;
            }
            if (counts_as_stored(form, mode, rows[k], j))
                y[rows[k]] -= changes[k] * x[j];
            if (counts_as_mirrored(form, mode, rows[k], j))
                y[j] -= changes[k] * x[rows[k]];
        }
    }
    for (Int i = 0; pattern->is_shifted && i < pattern->rows; i++)
        y[i] -= changes[entries_in(pattern)] * x[i];
}

/* The transpose of that, from y to the changes. */
static void subtract_outer(const Pattern *pattern, int mode, const double *entries, double *changes,
                           const double *x, const double *y) {
    const Int *rows = rows_in(pattern);
    for (Int j = 0, columns = pattern->columns; j < columns; j++) {
        Int form = form_of(pattern, j);
        double of_x = form == GRAM ? signed_product(pattern, entries, j, x) : x[j];
        double of_y = form == GRAM ? signed_product(pattern, entries, j, y) : y[j];
        for (Int k = pattern->starts[j], end = pattern->starts[j + 1]; k < end; k++) {
            if (form == GRAM || counts_as_stored(form, mode, rows[k], j))
                changes[k] -= y[rows[k]] * of_x;
            if (form == GRAM || counts_as_mirrored(form, mode, rows[k], j))
                changes[k] -= of_y * x[rows[k]];
        }
    }
    for (Int i = 0; pattern->is_shifted && i < pattern->rows; i++)
        changes[entries_in(pattern)] -= y[i] * x[i];
}

static void solve_tangent(OPERANDS(WITH_SHADOW), int status) {
    if (!db)
        return;
    for (size_t side = 0; pattern && dentries && side < (size_t)count; side++)
        subtract_change(pattern, mode, entries, dentries, b + side * lead, db + side * lead);
    solve(stamp, mode | OF_DERIVATIVE, n, lead, count, pattern, entries, db, site, handle);
}

/* Saves the solutions without gaps, if the matrix needs them. */
static int solve_and_save(ad_tape *tape, double **saved, OPERANDS(WITH_STATE)) {
    int status = solve(stamp, mode, n, lead, count, pattern, entries, b, site, handle);
    if (!ad_has_budget(tape))
        ad_release_with(tape, __ad_once_find_held(stamp), let_go);
    if (pattern && entries_state & AD_ACTIVE) {
        double *x = *saved = ad_allocate(tape, (size_t)n * (size_t)count * sizeof *b);
        for (size_t side = 0; side < (size_t)count; side++)
            copy_numbers(x + side * n, b + side * lead, n);
    }
    return status;
}

static void solve_adjoint(const double *x, OPERANDS(WITH_SHADOW)) {
    if (!db)
        return;
    solve(stamp, (mode ^ TRANSPOSED) | OF_DERIVATIVE, n, lead, count, pattern, entries, db, site,
          handle);
    for (size_t side = 0; pattern && dentries && side < (size_t)count; side++)
        subtract_outer(pattern, mode, entries, dentries, x + side * n, db + side * lead);
}

AD_LIBRARY_RULE(solve, "value value value value value reads:int reads:f64 writes:f64 site handle",
                0, solve_tangent, solve_and_save, solve_adjoint, solve_extent);

/* For models. */
static int solve_with(void *handle, void *analysis, int mode, Int n, Int lead, Int count,
                      double *b) {
    Record *record = record_of(handle);
    void **kept = __ad_kept_by(record);
    Stamp stamp = __ad_once_find_stamp(record, analysis, n);
    return solve(stamp, mode, n, lead, count, stamp % 2 ? kept[PATTERN] : NULL,
                 stamp % 2 ? kept[ENTRIES] : NULL, b, NULL, handle);
}
