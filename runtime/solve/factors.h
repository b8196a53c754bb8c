/* The LU factors of a residual's Jacobian A, as one block of numbers without pointers, so that a derivative can
 * keep it like any array. P R A Q = L U, where R scales the rows and P and Q permute. */
#ifndef AD_RUNTIME_SOLVE_FACTORS_H
#define AD_RUNTIME_SOLVE_FACTORS_H

#include <stddef.h>
#include <stdint.h>

/* L by rows, or U by columns. The diagonal comes last in each. */
typedef struct {
    int64_t *starts, *indices;
    double *values;
} Triangle;

typedef struct {
    int64_t unknowns, lower_entries, upper_entries;
    int64_t words[];
} Factors;

typedef struct {
    Triangle lower, upper;
    int64_t *rows, *columns; /* of A, for each pivot */
    double *scales;          /* by the row of A */
} Parts;

static inline size_t bytes_of_factors(const Factors *sizes) {
    int64_t words = 5 * sizes->unknowns + 2 + 2 * (sizes->lower_entries + sizes->upper_entries);
    return sizeof *sizes + (size_t)words * sizeof(int64_t);
}

static inline Triangle triangle_at(int64_t *words, int64_t lines, int64_t entries) {
    return (Triangle){words, words + lines + 1, (double *)(words + lines + 1 + entries)};
}

static inline Parts parts_of(const Factors *factors) {
    int64_t n = factors->unknowns, *words = (int64_t *)factors->words, *lower = words + 3 * n;
    return (Parts){
        triangle_at(lower, n, factors->lower_entries),
        triangle_at(lower + n + 1 + 2 * factors->lower_entries, n, factors->upper_entries), words,
        words + n, (double *)(words + 2 * n)};
}

/* Overwrite a vector with its product by the inverse of A, or of A's transpose. Null is a constant's shadow. */
void __ad_solve_by_float(const Factors *factors, float *vector, int is_transposed);
void __ad_solve_by_double(const Factors *factors, double *vector, int is_transposed);

/* Do nothing, but count as writing the unknowns. So a rerun, which skips the solver, gets them from the log. */
void __ad_once_solve_wrote_float(float *unknowns, int64_t count);
void __ad_once_solve_wrote_double(double *unknowns, int64_t count);

/* Fail unless the Newton step is small beside the unknowns. */
void __ad_once_solve_check_float(const float *unknowns, const float *step, int64_t count,
                                 const char *site);
void __ad_once_solve_check_double(const double *unknowns, const double *step, int64_t count,
                                  const char *site);

/* Moves the factors that this thread has just made into `bytes` bytes of the caller's. */
void __ad_once_solve_take_factors(Factors *factors, size_t bytes);

#endif
