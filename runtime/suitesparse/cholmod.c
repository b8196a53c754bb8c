/* The rules of CHOLMOD, for real matrices. Its matrices hold the program's numbers, so their models make
 * them with `malloc`, as the library does by default. */
#include "runtime/suitesparse/family.h"

#include <cholmod.h>

#ifdef LONG
#define NAMED(before, name) before##cholmod_l_##name
#define INDEX_TYPE CHOLMOD_LONG
#else
#define NAMED(before, name) before##cholmod_##name
#define INDEX_TYPE CHOLMOD_INT
#endif
#define LIBRARY(name) NAMED(, name)

typedef cholmod_common Common;
typedef cholmod_dense Dense;
typedef cholmod_factor Factor;
typedef cholmod_sparse Sparse;
typedef cholmod_triplet Triplets;

struct Factors {
    Factor *factor;
};

#include "runtime/suitesparse/versions.inc"

#include "runtime/suitesparse/solve.inc"

/* Factors. The program's `cholmod_common` may be gone by the time they are used. */

static void start_quietly(Common *common) {
    LIBRARY(start)(common);
    common->print = 0;
}

static void borrow(Factors *factors, void *handle, void *analysis) { factors->factor = handle; }

static void copy_handle(Factors *factors) {
    Common common;
    start_quietly(&common);
    factors->factor = must_have(LIBRARY(copy_factor)(factors->factor, &common));
    LIBRARY(finish)(&common);
}

static void release(Factors *factors, bool owns_handle) {
    if (!owns_handle)
        return;
    Common common;
    start_quietly(&common);
    LIBRARY(free_factor)(&factors->factor, &common);
    LIBRARY(finish)(&common);
}

/* Only the simplicial form takes a matrix that is not positive definite. */
static void factorise(Factors *factors, const Pattern *pattern, const double *entries) {
    Sparse a = {.nrow = (size_t)pattern->rows,
                .ncol = (size_t)pattern->columns,
                .nzmax = (size_t)entries_in(pattern),
                .p = (Int *)pattern->starts,
                .i = rows_in(pattern),
                .x = (double *)entries,
                .stype = (pattern->form == UPPER) - (pattern->form == LOWER),
                .itype = INDEX_TYPE,
                .xtype = CHOLMOD_REAL,
                .packed = true};
    double shift[] = {pattern->is_shifted ? entries[entries_in(pattern)] : 0, 0};
    Common common;
    start_quietly(&common);
    for (int attempt = 0; attempt < 2 && (!attempt || common.status == CHOLMOD_NOT_POSDEF);
         attempt++) {
        LIBRARY(free_factor)(&factors->factor, &common);
        factors->factor = must_have(LIBRARY(analyze)(&a, &common));
        must_have(LIBRARY(factorize_p)(&a, shift, NULL, 0, factors->factor, &common) ? factors
                                                                                     : NULL);
        common.supernodal = CHOLMOD_SIMPLICIAL;
    }
    LIBRARY(finish)(&common);
}

static Dense dense_view(size_t rows, size_t columns, size_t lead, double *x) {
    return (Dense){.nrow = rows,
                   .ncol = columns,
                   .nzmax = lead * columns > 0 ? lead * columns : 1,
                   .d = lead,
                   .x = x,
                   .xtype = CHOLMOD_REAL};
}

/* What a failed factorisation leaves solves no system, and so the rule does not hold for it. */
static int run_solve(Factors *factors, System s) {
    Common common;
    start_quietly(&common);
    Dense b = dense_view((size_t)s.n, (size_t)s.count, (size_t)s.lead, s.b);
    Dense *x = must_have(LIBRARY(solve)(CHOLMOD_A, factors->factor, &b, &common));
    bool is_void = s.mode & OF_DERIVATIVE && factors->factor->minor < factors->factor->n;
    for (size_t j = 0; j < b.ncol; j++)
        for (size_t i = 0; i < b.nrow; i++) {
            double *at = s.b + j * b.d + i;
            *at = !is_void ? ((double *)x->x)[j * x->d + i] : *at != 0 ? __builtin_nan("") : 0;
        }
    LIBRARY(free_dense)(&x, &common);
    LIBRARY(finish)(&common);
    return true;
}

/* Models. */

static void __ad_once_find_real(int xtype, int dtype, ad_site site) {
    if ((xtype != CHOLMOD_REAL && xtype != CHOLMOD_PATTERN) || dtype != CHOLMOD_DOUBLE)
        __ad_fail_at(site, "only CHOLMOD's real matrices of doubles have derivatives",
                     "write the system with real numbers");
}
AD_WITHOUT_DERIVATIVE(__ad_once_find_real, "value value site", 0);

static bool is_valid(bool holds, Common *common) {
    common->status = holds ? CHOLMOD_OK : CHOLMOD_INVALID;
    return holds;
}

#include "runtime/suitesparse/cholmod_matrices.inc"

#define COMMON_BYTES (common ? sizeof *common : 0)

INERT(int, start, (Common * common), (common), "writes:int", COMMON_BYTES);
INERT(int, defaults, (Common * common), (common), "writes:int", COMMON_BYTES);
INERT(int, finish, (Common * common), (common), "writes:int", COMMON_BYTES);
INERT(Factor *, analyze, (Sparse * a, Common *common), (a, common), "value writes:int",
      COMMON_BYTES);
INERT(Factor *, analyze_p, (Sparse * a, Int *order, Int *columns, size_t count, Common *common),
      (a, order, columns, count, common), "value value value value writes:int", COMMON_BYTES);
INERT(double, rcond, (Factor * factor, Common *common), (factor, common), "value writes:int",
      COMMON_BYTES);

/* Programs read its members, such as `minor`. With no extent, reruns get those reads from the log. */
static void __ad_once_has_changed(Factor *factor) {}
AD_WITHOUT_DERIVATIVE(__ad_once_has_changed, "writes:int", 0);

static Int length_of(const Sparse *a, Int column) {
    const Int *starts = a->p;
    return a->packed ? starts[column + 1] - starts[column] : ((Int *)a->nz)[column];
}

/* Of the first `count` columns, or of those in the list. */
static Int count_entries(const Sparse *a, const Int *list, Int count) {
    Int entries = 0;
    for (Int j = 0; j < count; j++)
        entries += length_of(a, list ? list[j] : j);
    return entries;
}

/* The columns before it are complete. */
static void set_column(Matrix to, Int column, const Int *rows, const double *entries, Int length) {
    Int start = to.pattern->starts[column];
    copy_indices(rows_in(to.pattern) + start, rows, length);
    copy_numbers(to.entries + start, entries, length);
    to.pattern->starts[column + 1] = start + length;
}

static void set_columns(Matrix to, Int first, const Sparse *a, const Int *list, Int count) {
    for (Int j = 0; j < count; j++) {
        Int column = list ? list[j] : j, start = ((Int *)a->p)[column];
        set_column(to, first + j, (Int *)a->i + start, (double *)a->x + start,
                   length_of(a, column));
    }
}

static Matrix copy_sparse(const Sparse *a, const Int *list, Int count) {
    Form form = a->stype > 0 ? UPPER : a->stype < 0 ? LOWER : GRAM;
    list = form == GRAM ? list : NULL;
    count = list ? count : (Int)a->ncol;
    if (a->packed && !list)
        return copy_matrix((Int)a->nrow, count, form, a->p, a->i, a->x);
    Matrix kept = new_matrix((Int)a->nrow, count, count_entries(a, list, count), form);
    kept.pattern->starts[0] = 0;
    set_columns(kept, 0, a, list, count);
    return kept;
}

#define SHIFTED Sparse *a, double *shift, Int *list, size_t count, Factor *factor, Common *common

ONCE(int, factorize, (SHIFTED), "value value value value value writes:int", COMMON_BYTES) {
    return LIBRARY(factorize_p)(a, shift ? shift : (double[2]){0}, list, count, factor, common);
}

MODEL(int, factorize_p, (SHIFTED)) {
    if (a && factor && common && a->xtype != CHOLMOD_PATTERN) {
        __ad_once_find_real(a->xtype, a->dtype, NULL);
        Matrix kept = copy_sparse(a, list, (Int)count);
        if (shift) {
            kept.pattern->is_shifted = true;
            kept.entries[entries_in(kept.pattern)] = *shift;
        }
        renew(factor, IS_CHANGED, kept);
    }
    int is_done = __ad_once_factorize(a, shift, list, count, factor, common);
    __ad_once_has_changed(factor);
    return is_done;
}

MODEL(int, factorize, (Sparse * a, Factor *factor, Common *common)) {
    return model_factorize_p(a, NULL, NULL, 0, factor, common);
}

/* An update joins the kept matrix as further columns. If there is none, the rest is constant. */

static int __ad_once_find_fits(const Sparse *c, const Factor *factor, ad_site site) {
    __ad_once_find_real(c->xtype, c->dtype, site);
    return c->xtype == CHOLMOD_REAL && c->sorted && c->nrow == factor->n && c->ncol;
}
AD_WITHOUT_DERIVATIVE(__ad_once_find_fits, "value value site", 0);

static int __ad_once_find_has_matrix(const Record *record, Int n) {
    const Pattern *pattern = record->kept[PATTERN];
    return is_in_this_call(((Version *)record->facts)->kept_at) && pattern && pattern->rows == n;
}
AD_WITHOUT_DERIVATIVE(__ad_once_find_has_matrix, "value value", 0);

/* The rows of an update are those of the factor. */
ONCE(void, find_unpermuted, (Int * rows, Int count, const Factor *factor), "writes:int value value",
     (size_t)count * sizeof *rows) {
    for (Int k = 0; k < count; k++)
        rows[k] = ((Int *)factor->Perm)[rows[k]];
}

static void copy_kept_columns(Matrix to, Matrix from, Int first, Int end, Int distance) {
    const Int *starts = from.pattern->starts;
    for (Int j = first; j < end; j++)
        set_column(to, j + distance, rows_in(from.pattern) + starts[j], from.entries + starts[j],
                   starts[j + 1] - starts[j]);
}

static Matrix with_update(Matrix old, bool adds, const Sparse *c, const Factor *factor) {
    const Pattern *before = old.pattern;
    Int count = (Int)c->ncol, entries = count_entries(c, NULL, count);
    Int place = before->columns - before->downdates;
    Matrix sum = new_matrix(before->rows, before->columns + count, entries_in(before) + entries,
                            (Form)before->form);
    sum.pattern->updates = before->updates + (adds ? count : 0);
    sum.pattern->downdates = before->downdates + (adds ? 0 : count);
    sum.pattern->starts[0] = 0;
    copy_kept_columns(sum, old, 0, place, 0);
    set_columns(sum, place, c, NULL, count);
    __ad_once_find_unpermuted(rows_in(sum.pattern) + sum.pattern->starts[place], entries, factor);
    copy_kept_columns(sum, old, place, before->columns, count);
    if (before->is_shifted) {
        sum.pattern->is_shifted = true;
        sum.entries[entries_in(sum.pattern)] = old.entries[entries_in(before)];
    }
    return sum;
}

#define UPDATE int adds, Sparse *c, Factor *factor, Common *common

ONCE(int, updown, (UPDATE), "value value value writes:int", COMMON_BYTES) {
    return LIBRARY(updown)(adds, c, factor, common);
}

MODEL(int, updown, (UPDATE)) {
    if (c && factor && common && __ad_once_find_fits(c, factor, NULL)) {
        Record *record = record_of(factor);
        void **kept = __ad_kept_by(record);
        Matrix none = new_matrix((Int)c->nrow, 0, 0, GRAM);
        none.pattern->starts[0] = 0;
        Matrix old = __ad_once_find_has_matrix(record, (Int)c->nrow)
                         ? (Matrix){kept[PATTERN], kept[ENTRIES]}
                         : none;
        renew(factor, IS_CHANGED, with_update(old, adds, c, factor));
        free_matrix(none);
    }
    int is_done = __ad_once_updown(adds, c, factor, common);
    __ad_once_has_changed(factor);
    return is_done;
}

/* The library reports what it rejects. */
ONCE(int, find_valid, (int system, Factor *factor, Dense *b, Common *common, ad_site site),
     "value value value writes:int site", COMMON_BYTES) {
    if (system > CHOLMOD_A && system <= CHOLMOD_Pt)
        __ad_fail_at(site, "a solve with one factor of a sparse matrix has no derivative",
                     "solve with the whole matrix, by CHOLMOD_A");
    if (system != CHOLMOD_A || !factor || !b || !common || factor->xtype == CHOLMOD_PATTERN ||
        b->nrow != factor->n || b->d < b->nrow || !b->x)
        return LIBRARY(solve)(system, factor, b, common) != NULL;
    __ad_once_find_real(factor->xtype, factor->dtype, site);
    __ad_once_find_real(b->xtype, b->dtype, site);
    return is_valid(true, common);
}

static void solve_into(Dense *x, Factor *factor, const Dense *b) {
    copy_columns(x, b);
    solve_with(factor, NULL, 0, (Int)b->nrow, (Int)x->d, (Int)b->ncol, x->x);
}

MODEL(Dense *, solve, (int system, Factor *factor, Dense *b, Common *common)) {
    if (!__ad_once_find_valid(system, factor, b, common, NULL))
        return NULL;
    Dense *x = new_dense(b->nrow, b->ncol, b->nrow);
    solve_into(x, factor, b);
    return x;
}

static void __ad_once_refuse(ad_site site) {
    __ad_fail_at(site, "this call of CHOLMOD's has no derivative",
                 "use cholmod_factorize or cholmod_updown, and dense right sides");
}
AD_WITHOUT_DERIVATIVE(__ad_once_refuse, "site", 0);

MODEL(int, solve2,
      (int system, Factor *factor, Dense *b, Sparse *b_rows, Dense **x, Sparse **x_rows,
       Dense **first_workspace, Dense **second_workspace, Common *common)) {
    if (b_rows)
        __ad_once_refuse(NULL);
    if (!__ad_once_find_valid(system, factor, b, common, NULL))
        return false;
    if (!*x || (*x)->nrow != b->nrow || (*x)->ncol != b->ncol || (*x)->xtype != CHOLMOD_REAL) {
        model_free_dense(x, common);
        *x = new_dense(b->nrow, b->ncol, b->nrow);
    }
    solve_into(*x, factor, b);
    return true;
}

ONCE(void, free_factor, (Factor * factor, Common *common), "value writes:int", COMMON_BYTES) {
    LIBRARY(free_factor)(&factor, common);
}

MODEL(int, free_factor, (Factor * *factor, Common *common)) {
    if (common && factor && *factor) {
        if (!retire(*factor, IS_FREED))
            __ad_once_free_factor(*factor, common);
        *factor = NULL;
    }
    return common != NULL;
}

/* These would change a factor behind the back of its version, even if all that they are given is constant. */

#define REFUSED(name, ...)                                                                         \
    MODEL(int, name, (__VA_ARGS__, Common * common)) {                                             \
        __ad_once_refuse(NULL);                                                                    \
        return false;                                                                              \
    }                                                                                              \
    _Static_assert(true, "")
#define TWO void *a, void *b
#define FOUR TWO, void *c, void *d

REFUSED(rowfac, TWO, void *c, size_t first, size_t end, Factor *factor);
REFUSED(rowfac_mask, TWO, void *c, size_t first, size_t end, void *d, void *e, Factor *factor);
REFUSED(rowfac_mask2, TWO, void *c, size_t first, size_t end, void *d, Int mark, void *e,
        Factor *factor);
REFUSED(updown_solve, int is_update, FOUR);
REFUSED(updown_mark, int is_update, FOUR, void *e);
REFUSED(updown_mask, int is_update, FOUR, void *e, void *f);
REFUSED(updown_mask2, int is_update, TWO, void *c, Int mark, void *d, void *e, void *f);
REFUSED(rowadd, size_t row, TWO);
REFUSED(rowadd_solve, size_t row, FOUR, void *e);
REFUSED(rowadd_mark, size_t row, FOUR, void *e, void *f);
REFUSED(rowdel, size_t row, TWO);
REFUSED(rowdel_solve, size_t row, FOUR, void *e);
REFUSED(rowdel_mark, size_t row, FOUR, void *e, void *f);
