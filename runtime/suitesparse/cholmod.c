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
    Common common;
    start_quietly(&common);
    for (int attempt = 0; attempt < 2 && (!attempt || common.status == CHOLMOD_NOT_POSDEF);
         attempt++) {
        LIBRARY(free_factor)(&factors->factor, &common);
        factors->factor = must_have(LIBRARY(analyze)(&a, &common));
        must_have(LIBRARY(factorize)(&a, factors->factor, &common) ? factors : NULL);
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

ONCE(int, factorize, (Sparse * a, Factor *factor, Common *common), "value value writes:int",
     COMMON_BYTES) {
    return LIBRARY(factorize)(a, factor, common);
}

/* Programs read its members, such as `minor`. With no extent, reruns get those reads from the log. */
static void __ad_once_has_changed(Factor *factor) {}
AD_WITHOUT_DERIVATIVE(__ad_once_has_changed, "writes:int", 0);

static Matrix copy_unpacked(const Sparse *a, Form form) {
    const Int columns = (Int)a->ncol, *starts = a->p, *lengths = a->nz;
    Int count = 0;
    for (Int j = 0; j < columns; j++)
        count += lengths[j];
    Matrix kept = new_matrix((Int)a->nrow, columns, count, form);
    kept.pattern->starts[0] = count = 0;
    for (Int j = 0; j < columns; j++) {
        copy_indices(kept.pattern->starts + columns + 1 + count, (Int *)a->i + starts[j],
                     lengths[j]);
        copy_numbers(kept.entries + count, (double *)a->x + starts[j], lengths[j]);
        kept.pattern->starts[j + 1] = count += lengths[j];
    }
    return kept;
}

MODEL(int, factorize, (Sparse * a, Factor *factor, Common *common)) {
    if (a && factor && common && a->xtype != CHOLMOD_PATTERN) {
        Form form = a->stype > 0 ? UPPER : a->stype < 0 ? LOWER : GRAM;
        __ad_once_find_real(a->xtype, a->dtype, NULL);
        renew(factor, IS_CHANGED,
              a->packed ? copy_matrix((Int)a->nrow, (Int)a->ncol, form, a->p, a->i, a->x)
                        : copy_unpacked(a, form));
    }
    int is_done = __ad_once_factorize(a, factor, common);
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
                 "use cholmod_factorize on the whole matrix, and dense right sides");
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

REFUSED(factorize_p, TWO, void *c, size_t count, Factor *factor);
REFUSED(rowfac, TWO, void *c, size_t first, size_t end, Factor *factor);
REFUSED(rowfac_mask, TWO, void *c, size_t first, size_t end, void *d, void *e, Factor *factor);
REFUSED(rowfac_mask2, TWO, void *c, size_t first, size_t end, void *d, Int mark, void *e,
        Factor *factor);
REFUSED(updown, int is_update, TWO);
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
