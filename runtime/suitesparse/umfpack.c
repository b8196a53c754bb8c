/* The rules of UMFPACK, for real matrices. */
#define _GNU_SOURCE /* for memfd_create */

#include "runtime/suitesparse/family.h"

#include "runtime/workspace.h"

#include <stdio.h>
#include <sys/mman.h>
#include <umfpack.h>
#include <unistd.h>

#ifdef LONG
#define NAMED(before, name) before##umfpack_dl_##name
#else
#define NAMED(before, name) before##umfpack_di_##name
#endif
#define LIBRARY(name) NAMED(, name)

struct Factors {
    void *numeric;
};

#include "runtime/suitesparse/versions.inc"

#include "runtime/suitesparse/solve.inc"

/* Factors. */

/* Of this thread's last solve for the program. */
_Thread_local double NAMED(__ad_, info)[UMFPACK_INFO];

static void borrow(Factors *factors, void *handle, void *analysis) { factors->numeric = handle; }

/* UMFPACK copies one only by way of a file, which here lies in memory. */
static void copy_handle(Factors *factors) {
    char path[sizeof "/proc/self/fd/2147483647"];
    int file = memfd_create("libad", MFD_CLOEXEC);
    snprintf(path, sizeof path, "/proc/self/fd/%d", file);
    if (file < 0 || LIBRARY(save_numeric)(factors->numeric, path) != UMFPACK_OK ||
        LIBRARY(load_numeric)(&factors->numeric, path) != UMFPACK_OK)
        __ad_fail_at(NULL, "UMFPACK's factors cannot be copied for __ad_reverse",
                     "mount /proc, and give the program more memory; or leave the factors as they "
                     "are between the halves, and pass ad_unchanged");
    close(file);
}

static void release(Factors *factors, bool owns_handle) {
    if (owns_handle)
        LIBRARY(free_numeric)(&factors->numeric);
}

static void factorise(Factors *factors, const Pattern *pattern, const double *entries) {
    const Int n = pattern->rows, *starts = pattern->starts, *rows = rows_in(pattern);
    void *symbolic = NULL;
    LIBRARY(symbolic)(n, n, starts, rows, entries, &symbolic, NULL, NULL);
    LIBRARY(numeric)(starts, rows, entries, symbolic, &factors->numeric, NULL, NULL);
    LIBRARY(free_symbolic)(&symbolic);
    must_have(factors->numeric);
}

static int run_solve(Factors *factors, System s) {
    double control[UMFPACK_CONTROL];
    int steps = s.pattern ? s.mode / REFINEMENT : 0;
    LIBRARY(defaults)(control);
    control[UMFPACK_IRSTEP] = steps;
    size_t bytes = (size_t)s.n * sizeof *s.b;
    double *b = __builtin_memcpy(must_have(__ad_workspace_take(bytes)), s.b, bytes);
    int status = (int)LIBRARY(solve)(
        s.mode & TRANSPOSED ? UMFPACK_At : UMFPACK_A, steps ? s.pattern->starts : NULL,
        steps ? rows_in(s.pattern) : NULL, s.entries, s.b, b, factors->numeric, control,
        s.mode & OF_DERIVATIVE ? NULL : NAMED(__ad_, info));
    __ad_workspace_give(b, bytes);
    must_have(status < UMFPACK_OK ? NULL : s.b);
    return status;
}

/* Models. A call that makes a handle returns that, and leaves its status in a variable. */

#define INFO_BYTES (info ? UMFPACK_INFO * sizeof *info : 0)
#define MATRIX const Int *starts, const Int *rows, const double *entries
#define OPTIONS const double *control, double *info

INERT(void, defaults, (double *control), (control), "writes:int",
      control ? UMFPACK_CONTROL * sizeof *control : 0);

ONCE(void *, symbolic, (int *status, Int m, Int n, MATRIX, OPTIONS),
     "writes:int value value value value value value writes:int",
     index ? INFO_BYTES : sizeof *status) {
    void *symbolic = NULL;
    *status = (int)LIBRARY(symbolic)(m, n, starts, rows, entries, &symbolic, control, info);
    return symbolic;
}

MODEL(int, symbolic, (Int m, Int n, MATRIX, void **symbolic, OPTIONS)) {
    int status = 0;
    *symbolic = __ad_once_symbolic(&status, m, n, starts, rows, entries, control, info);
    return status;
}

/* 0 unless the handle is valid, and its matrix square. */
static Int __ad_once_find_order(void *numeric) {
    Int lower = 0, upper = 0, m = 0, n = 0, diagonal = 0;
    return LIBRARY(get_lunz)(&lower, &upper, &m, &n, &diagonal, numeric) == UMFPACK_OK && m == n
               ? n
               : 0;
}
AD_WITHOUT_DERIVATIVE(__ad_once_find_order, "value", 0);

ONCE(void *, numeric, (int *status, MATRIX, void *symbolic, OPTIONS),
     "writes:int value value value value value writes:int", index ? INFO_BYTES : sizeof *status) {
    void *numeric = NULL;
    *status = (int)LIBRARY(numeric)(starts, rows, entries, symbolic, &numeric, control, info);
    return numeric;
}

MODEL(int, numeric, (MATRIX, void *symbolic, void **handle, OPTIONS)) {
    int status = 0;
    void *numeric = __ad_once_numeric(&status, starts, rows, entries, symbolic, control, info);
    Int n = __ad_once_find_order(numeric);
    if (n)
        renew(numeric, IS_NEW, copy_matrix(n, n, GENERAL, starts, rows, entries));
    *handle = numeric;
    return status;
}

#define SYSTEM Int system, MATRIX, double *x, const double *b, void *numeric, OPTIONS
#define SYSTEM_ARGUMENTS system, starts, rows, entries, x, b, numeric, control, info

/* The mode of a solve; or for one that UMFPACK rejects, its status, which is negative. */
ONCE(int, find_mode, (SYSTEM, ad_site site),
     "value value value value value value value value writes:int site", INFO_BYTES) {
    double given = control ? control[UMFPACK_IRSTEP] : UMFPACK_DEFAULT_IRSTEP;
    int steps = __builtin_isnan(given) ? UMFPACK_DEFAULT_IRSTEP : given < 1 ? 0 : (int)given;
    bool has_matrix = starts && rows && entries;
    Int n = __ad_once_find_order(numeric);
    if (system > UMFPACK_Aat && system <= UMFPACK_Uat)
        __ad_fail_at(site, "a solve with one factor of a sparse matrix has no derivative",
                     "solve with the whole matrix or its transpose");
    if (!n || !x || !b || system < UMFPACK_A || system > UMFPACK_Aat)
        return (int)LIBRARY(solve)(SYSTEM_ARGUMENTS);
    if (steps && !has_matrix) { /* which only a singular one may lack */
        double *unused = must_have(malloc((size_t)n * sizeof *x));
        int status =
            (int)LIBRARY(solve)(system, NULL, NULL, NULL, unused, b, numeric, control, info);
        free(unused);
        if (status < UMFPACK_OK)
            return status;
    }
    return (system == UMFPACK_A ? 0 : TRANSPOSED) + (has_matrix ? steps * REFINEMENT : 0);
}

ONCE(void, find_info, (double *info), "writes:int", INFO_BYTES) {
    if (info)
        __builtin_memcpy(info, NAMED(__ad_, info), INFO_BYTES);
}

static int __ad_once_find_is_made_here(const Record *record) {
    const Version *version = record->facts;
    return version->keeper == &THREAD && THREAD.entered_at && is_in_this_call(version->kept_at);
}
AD_WITHOUT_DERIVATIVE(__ad_once_find_is_made_here, "value", 0);

/* Refinement makes the solution follow the matrix that the solve is given, which must be the one that
 * was factorised. So a copy of that serves, unless this thread has factorised it in this entry call. */
MODEL(int, solve, (SYSTEM)) {
    int mode = __ad_once_find_mode(SYSTEM_ARGUMENTS, NULL);
    if (mode < 0)
        return mode;
    Int n = __ad_once_find_order(numeric);
    Record *record = record_of(numeric);
    int status = 0;
    copy_numbers(x, b, n);
    if (mode < REFINEMENT || __ad_once_find_is_made_here(record)) {
        status = solve_with(numeric, NULL, mode, n, n, 1, x);
    } else {
        Matrix given = copy_matrix(n, n, GENERAL, starts, rows, entries);
        status = solve(__ad_once_find_stamp(record, NULL, n), mode, n, n, 1, given.pattern,
                       given.entries, x, NULL, numeric);
        free_matrix(given);
    }
    __ad_once_find_info(info);
    return status;
}

MODEL(int, wsolve, (SYSTEM, Int *integers, double *numbers)) {
    return model_solve(SYSTEM_ARGUMENTS);
}

static void __ad_once_free_both(void *symbolic, void *numeric) {
    LIBRARY(free_numeric)(&numeric);
    LIBRARY(free_symbolic)(&symbolic);
}
AD_WITHOUT_DERIVATIVE(__ad_once_free_both, "value value", 0);

MODEL(void, free_symbolic, (void **symbolic)) {
    if (!symbolic)
        return;
    __ad_once_free_both(*symbolic, NULL);
    *symbolic = NULL;
}

MODEL(void, free_numeric, (void **numeric)) {
    if (!numeric || !*numeric)
        return;
    if (!retire(*numeric, IS_FREED))
        __ad_once_free_both(NULL, *numeric);
    *numeric = NULL;
}

/* Assembly. */

#define TRIPLETS Int m, Int n, Int count, const Int *i, const Int *j

static int compress(TRIPLETS, Int *starts, Int *rows, Int *places) {
    return (int)LIBRARY(triplet_to_col)(m, n, count, i, j, NULL, starts, rows, NULL, places);
}

static size_t compress_extent(int index, TRIPLETS, Int *starts, Int *rows, Int *places) {
    enum { STARTS_INDEX = 5 };
    Int length = index == STARTS_INDEX ? n + 1 : count;
    return length > 0 ? (size_t)length * sizeof(Int) : 0;
}

AD_WITHOUT_DERIVATIVE(compress,
                      "value value value reads:int reads:int writes:int writes:int writes:int",
                      compress_extent);

MODEL(int, triplet_to_col,
      (TRIPLETS, const double *terms, Int *starts, Int *rows, double *entries, Int *map)) {
    Int *places = must_have(malloc((count > 0 ? (size_t)count : 1) * sizeof *places));
    int status = compress(m, n, count, i, j, starts, rows, places);
    if (status == UMFPACK_OK && terms && entries)
        assemble(entries, starts[n], terms, places, count);
    if (status == UMFPACK_OK && map)
        copy_indices(map, places, count);
    free(places);
    return status;
}
