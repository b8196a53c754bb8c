/* Factors a residual's Jacobian: a small one by Gaussian elimination with partial pivoting, and a sparse one by
 * UMFPACK. The rows are scaled first. It counts as singular if a pivot is lost in the rounding of its column. */
#include "runtime/failure.h"
#include "runtime/solve/factors.h"
#include "runtime/solve/site.h"
#include "runtime/thread_end.h"

#include <float.h>
#include <stdlib.h>

enum { UMFPACK_OK, UMFPACK_SINGULAR };

int64_t umfpack_dl_symbolic(int64_t rows, int64_t columns, const int64_t *starts,
                            const int64_t *indices, const double *values, void **symbolic,
                            const double *control, double *info);
int64_t umfpack_dl_numeric(const int64_t *starts, const int64_t *indices, const double *values,
                           void *symbolic, void **numeric, const double *control, double *info);
int64_t umfpack_dl_get_lunz(int64_t *lower, int64_t *upper, int64_t *rows, int64_t *columns,
                            int64_t *pivots, void *numeric);
int64_t umfpack_dl_get_numeric(int64_t *lower_starts, int64_t *lower_indices, double *lower,
                               int64_t *upper_starts, int64_t *upper_indices, double *upper,
                               int64_t *rows, int64_t *columns, double *diagonal,
                               int64_t *scales_multiply, double *scales, void *numeric);
void umfpack_dl_free_symbolic(void **symbolic);
void umfpack_dl_free_numeric(void **numeric);

/* What this thread has just factored waits until the caller has memory of its size. */
typedef struct Waiting {
    void (*move)(struct Waiting *, Factors *to);
    void *factors; /* in our form, or in UMFPACK's, which the rest is for */
    const ad_sparse *matrix;
    double rounding;
    const char *site;
} Waiting;

_Thread_local Waiting __ad_solve_waiting;

void __ad_once_solve_take_factors(Factors *factors, size_t bytes) {
    (void)bytes;
    __ad_solve_waiting.move(&__ad_solve_waiting, factors);
}

static void move_dense(Waiting *waiting, Factors *to) {
    if (!to)
        __ad_fail(NO_MEMORY);
    __builtin_memcpy(to, waiting->factors, bytes_of_factors(waiting->factors));
    free(waiting->factors);
    waiting->factors = NULL;
}

static Parts new_dense_factors(int64_t n) {
    Factors sizes = {n, n * (n + 1) / 2, n * (n + 1) / 2},
            *factors = malloc(bytes_of_factors(&sizes));
    if (!factors)
        __ad_fail(NO_MEMORY);
    *factors = sizes;
    free(__ad_solve_waiting.factors); /* if an error's handler has left the last call */
    __ad_solve_waiting = (Waiting){.move = move_dense, .factors = factors};
    return parts_of(factors);
}

_Noreturn static void refuse_singular(const char *site) {
    __ad_fail_at(site, "the residual's Jacobian by the unknowns is singular or not finite here",
                 "give each unknown an equation that fixes it, such as a boundary value");
}

/* `size` is the largest number of its column, and `rounding` the epsilon of the residual's type. */
static void check_pivot(double pivot, double size, int64_t n, double rounding, const char *site) {
    if (!(__builtin_fabs(pivot) > size * (4 * rounding + (double)n * DBL_EPSILON)))
        refuse_singular(site);
}

static double largest_of(const double *numbers, int64_t count, int64_t stride) {
    double largest = 0;
    for (int64_t i = 0; i < count; i++)
        largest = __builtin_fabs(numbers[i * stride]) <= largest
                      ? largest
                      : __builtin_fabs(numbers[i * stride]);
    return largest;
}

/* Row i of the matrix is overwritten by that of L and U where it is a pivot's. */
static void eliminate(double *matrix, int64_t n, Parts parts, double rounding, const char *site) {
    double sizes[MOST_DENSE_UNKNOWNS];
    for (int64_t column = 0; column < n; column++)
        sizes[column] = largest_of(matrix + column, n, n);
    for (int64_t k = 0; k < n; k++) {
        int64_t best = k;
        for (int64_t i = k + 1; i < n; i++)
            if (__builtin_fabs(matrix[parts.rows[i] * n + k]) >
                __builtin_fabs(matrix[parts.rows[best] * n + k]))
                best = i;
        int64_t chosen = parts.rows[best];
        parts.rows[best] = parts.rows[k], parts.rows[k] = chosen;
        const double *pivot = matrix + chosen * n;
        check_pivot(pivot[k], sizes[k], n, rounding, site);
        for (int64_t i = k + 1; i < n; i++) {
            double *row = matrix + parts.rows[i] * n;
            row[k] /= pivot[k];
            for (int64_t j = k + 1; j < n; j++)
                row[j] -= row[k] * pivot[j];
        }
    }
}

/* The matrix is row-major. Each of these two returns the size of the factors. */
size_t __ad_solve_factor_dense(double *matrix, int64_t n, double rounding, const char *site) {
    Parts parts = new_dense_factors(n);
    for (int64_t i = 0; i < n; i++) {
        double size = largest_of(matrix + i * n, n, 1);
        if (!(size > 0 && size <= DBL_MAX))
            refuse_singular(site);
        parts.rows[i] = parts.columns[i] = i;
        parts.scales[i] = 1 / size;
        for (int64_t j = 0; j < n; j++)
            matrix[i * n + j] *= parts.scales[i];
    }
    eliminate(matrix, n, parts, rounding, site);
    for (int64_t k = 0, entry = 0; k <= n; k++) {
        parts.lower.starts[k] = parts.upper.starts[k] = entry;
        for (int64_t other = 0; k < n && other <= k; other++, entry++) {
            parts.lower.indices[entry] = parts.upper.indices[entry] = other;
            parts.lower.values[entry] = other < k ? matrix[parts.rows[k] * n + other] : 1;
            parts.upper.values[entry] = matrix[parts.rows[other] * n + k];
        }
    }
    return bytes_of_factors(__ad_solve_waiting.factors);
}

static void close_site(void *own) {
    SolveSite *site = own;
    ad_sparse_free(&site->jacobian);
    umfpack_dl_free_symbolic(&site->symbolic);
}

ad_sparse *__ad_solve_jacobian(SolveSite *site) {
    if (!site->jacobian.by_columns)
        call_at_thread_end(close_site, site);
    site->jacobian.by_columns = true;
    return &site->jacobian;
}

_Noreturn static void refuse_factors(void **numeric, const char *site) {
    umfpack_dl_free_numeric(numeric);
    __ad_fail_at(site, "no memory for the factors of the residual's Jacobian",
                 "give the program more memory, or solve for fewer unknowns at a time");
}

static void check_status(int64_t status, void **numeric, const char *site) {
    if (status == UMFPACK_SINGULAR) {
        umfpack_dl_free_numeric(numeric);
        refuse_singular(site);
    }
    if (status != UMFPACK_OK)
        refuse_factors(numeric, site);
}

static void check_pivots(const ad_sparse *matrix, Parts parts, double rounding, const char *site) {
    for (int64_t k = 0; k < matrix->columns; k++) {
        double size = 0;
        for (int64_t i = matrix->starts[parts.columns[k]]; i < matrix->starts[parts.columns[k] + 1];
             i++) {
            double scaled = __builtin_fabs(matrix->values[i] * parts.scales[matrix->indices[i]]);
            size = scaled <= size ? size : scaled;
        }
        check_pivot(parts.upper.values[parts.upper.starts[k + 1] - 1], size, matrix->columns,
                    rounding, site);
    }
}

static Factors sizes_of(void *numeric) {
    Factors sizes = {0};
    int64_t columns = 0, pivots = 0;
    umfpack_dl_get_lunz(&sizes.lower_entries, &sizes.upper_entries, &sizes.unknowns, &columns,
                        &pivots, numeric);
    return sizes;
}

static void move_sparse(Waiting *waiting, Factors *to) {
    void *numeric = waiting->factors;
    int64_t scales_multiply = 0;
    waiting->factors = NULL;
    if (!to)
        refuse_factors(&numeric, waiting->site);
    *to = sizes_of(numeric);
    Parts parts = parts_of(to);
    check_status(umfpack_dl_get_numeric(parts.lower.starts, parts.lower.indices, parts.lower.values,
                                        parts.upper.starts, parts.upper.indices, parts.upper.values,
                                        parts.rows, parts.columns, NULL, &scales_multiply,
                                        parts.scales, numeric),
                 &numeric, waiting->site);
    umfpack_dl_free_numeric(&numeric);
    for (int64_t i = 0; !scales_multiply && i < to->unknowns; i++)
        parts.scales[i] = 1 / parts.scales[i];
    check_pivots(waiting->matrix, parts, waiting->rounding, waiting->site);
}

size_t __ad_solve_factor_sparse(SolveSite *own, double rounding, const char *site) {
    const ad_sparse *matrix = &own->jacobian;
    void *numeric = NULL;
    if (!matrix->rows)
        return __ad_solve_factor_dense(NULL, 0, rounding, site);
    if (matrix->grew || !own->symbolic) {
        umfpack_dl_free_symbolic(&own->symbolic);
        check_status(umfpack_dl_symbolic(matrix->rows, matrix->rows, matrix->starts,
                                         matrix->indices, matrix->values, &own->symbolic, NULL,
                                         NULL),
                     &numeric, site);
    }
    check_status(umfpack_dl_numeric(matrix->starts, matrix->indices, matrix->values, own->symbolic,
                                    &numeric, NULL, NULL),
                 &numeric, site);
    Factors sizes = sizes_of(numeric);
    free(__ad_solve_waiting.factors);
    __ad_solve_waiting = (Waiting){move_sparse, numeric, matrix, rounding, site};
    return bytes_of_factors(&sizes);
}
