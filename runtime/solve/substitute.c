/* Forward and backward substitution. L lies by rows and U by columns, so the transposes only swap them. */
#include "runtime/failure.h"
#include "runtime/solve/factors.h"
#include "runtime/solve/site.h"

#include <stdlib.h>

static void substitute(Triangle by_rows, Triangle by_columns, double *work, int64_t n) {
    for (int64_t k = 0; k < n; k++) {
        int64_t diagonal = by_rows.starts[k + 1] - 1;
        double sum = work[k];
        for (int64_t i = by_rows.starts[k]; i < diagonal; i++)
            sum -= by_rows.values[i] * work[by_rows.indices[i]];
        work[k] = sum / by_rows.values[diagonal];
    }
    for (int64_t k = n; k-- > 0;) {
        int64_t diagonal = by_columns.starts[k + 1] - 1;
        double known = work[k] /= by_columns.values[diagonal];
        for (int64_t i = by_columns.starts[k]; i < diagonal; i++)
            work[by_columns.indices[i]] -= by_columns.values[i] * known;
    }
}

/* Of the largest unknown, and beside zero. */
static const double allowed_share = 1e-2, allowed_step = 1e-5;

#define DEFINE_SOLVES(Real)                                                                        \
    void __ad_solve_by_##Real(const Factors *factors, Real *vector, int is_transposed) {           \
        if (!vector)                                                                               \
            return;                                                                                \
        int64_t n = factors->unknowns;                                                             \
        Parts parts = parts_of(factors);                                                           \
        double few[MOST_DENSE_UNKNOWNS];                                                           \
        double *work = n <= MOST_DENSE_UNKNOWNS ? few : malloc((size_t)n * sizeof *work);          \
        if (!work)                                                                                 \
            __ad_fail(NO_MEMORY);                                                                  \
        for (int64_t k = 0; k < n; k++)                                                            \
            work[k] = is_transposed ? vector[parts.columns[k]]                                     \
                                    : vector[parts.rows[k]] * parts.scales[parts.rows[k]];         \
        substitute(is_transposed ? parts.upper : parts.lower,                                      \
                   is_transposed ? parts.lower : parts.upper, work, n);                            \
        for (int64_t k = 0; k < n; k++)                                                            \
            if (is_transposed)                                                                     \
                vector[parts.rows[k]] = (Real)(work[k] * parts.scales[parts.rows[k]]);             \
            else                                                                                   \
                vector[parts.columns[k]] = (Real)work[k];                                          \
        if (work != few)                                                                           \
            free(work);                                                                            \
    }                                                                                              \
                                                                                                   \
    void __ad_once_solve_wrote_##Real(Real *unknowns, int64_t count) {                             \
        (void)unknowns, (void)count;                                                               \
    }                                                                                              \
                                                                                                   \
    void __ad_once_solve_check_##Real(const Real *unknowns, const Real *step, int64_t count,       \
                                      const char *site) {                                          \
        double largest = 0;                                                                        \
        for (int64_t i = 0; i < count; i++)                                                        \
            largest =                                                                              \
                __builtin_fabs(unknowns[i]) > largest ? __builtin_fabs(unknowns[i]) : largest;     \
        for (int64_t i = 0; i < count; i++)                                                        \
            if (!(__builtin_fabs(step[i]) <= allowed_share * largest + allowed_step))              \
                __ad_fail_at(site,                                                                 \
                             "the solver has left no solution: a Newton step on the residual "     \
                             "would move it by more than 1%",                                      \
                             "let the solver converge, and check that the residual is its own");   \
    }

DEFINE_SOLVES(float)
DEFINE_SOLVES(double)
