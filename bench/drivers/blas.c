/* Times the gradient through one call of BLAS or LAPACK against the call, with every array active.
 * -DROUTINE=, -DSIZE= and -DBAND= choose it. Both tasks first restore what the call overwrites. */
#include "turns.h"

#include <cblas.h>

#ifndef ROUTINE
#define ROUTINE dgemm
#define SIZE 64
#define BAND 8
#endif

void dgesv_(const int *n, const int *nrhs, double *a, const int *lda, int *pivots, double *b,
            const int *ldb, int *info);
void dgetrf_(const int *m, const int *n, double *a, const int *lda, int *pivots, int *info);
void dpotrf_(const char *uplo, const int *n, double *a, const int *lda, int *info, size_t length);

void dgbsv_(const int *n, const int *kl, const int *ku, const int *nrhs, double *ab,
            const int *ldab, int *pivots, double *b, const int *ldb, int *info);
void dpbsv_(const char *uplo, const int *n, const int *kd, const int *nrhs, double *ab,
            const int *ldab, double *b, const int *ldb, int *info, size_t length);
void dgels_(const char *trans, const int *m, const int *n, const int *nrhs, double *a,
            const int *lda, double *b, const int *ldb, double *work, const int *lwork, int *info,
            size_t length);
void dgeqrf_(const int *m, const int *n, double *a, const int *lda, double *tau, double *work,
             const int *lwork, int *info);
void dgtsv_(const int *n, const int *nrhs, double *dl, double *d, double *du, double *b,
            const int *ldb, int *info);
void dptsv_(const int *n, const int *nrhs, double *d, double *e, double *b, const int *ldb,
            int *info);

static const int n = SIZE;
enum { SQUARE = SIZE * SIZE, ALL = 3 * SQUARE };

/* The first `outputs` entries of c have seeds, and the first `in_place` are read and written. */
#define ROUTINE_OF(name, outputs, in_place, ...)                                                   \
    enum { name##_outputs = (outputs), name##_in_place = (in_place) };                             \
    static inline __attribute__((unused)) void name(const double *a, const double *b, double *c) { \
        (void)a, (void)b;                                                                          \
        __VA_ARGS__;                                                                               \
    }

ROUTINE_OF(dgemm, SQUARE, 0,
           cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, n, n, n, 1, a, n, b, n, 0, c, n))
ROUTINE_OF(dsymm, SQUARE, 0,
           cblas_dsymm(CblasColMajor, CblasLeft, CblasLower, n, n, 1, a, n, b, n, 0, c, n))
ROUTINE_OF(dsyrk, SQUARE, 0,
           cblas_dsyrk(CblasColMajor, CblasLower, CblasNoTrans, n, n, 1, a, n, 0, c, n))
ROUTINE_OF(dtrsm, SQUARE, SQUARE,
           cblas_dtrsm(CblasColMajor, CblasLeft, CblasLower, CblasNoTrans, CblasNonUnit, n, n, 1, a,
                       n, c, n))
ROUTINE_OF(dgemv, SIZE, 0, cblas_dgemv(CblasColMajor, CblasNoTrans, n, n, 1, a, n, b, 1, 0, c, 1))
ROUTINE_OF(dpotrf, SQUARE, SQUARE, dpotrf_("L", &n, c, &n, &(int){0}, 1))
ROUTINE_OF(dgetrf, SQUARE, SQUARE, int pivots[SIZE]; dgetrf_(&n, &n, c, &n, pivots, &(int){0}))
ROUTINE_OF(dgeqrf, SQUARE, SQUARE, static double tau[SIZE], work[64 * SIZE];
           dgeqrf_(&n, &n, c, &n, tau, work, &(int){64 * SIZE}, &(int){0}))

/* As most programs do, these use the solution and leave the factors. */
#define SOLVER_OF(name, used, ...)                                                                 \
    ROUTINE_OF(name, used, SIZE, int info = 0;                                                     \
               double *factors = memcpy(malloc(SQUARE * sizeof *a), a, SQUARE * sizeof *a);        \
               __VA_ARGS__; free(factors))

static const int one = 1, band = BAND;

SOLVER_OF(dgesv, SIZE, int pivots[SIZE]; dgesv_(&n, &one, factors, &n, pivots, c, &n, &info))

/* Below its solution, least squares leaves the residual in another basis. The second uses that too. */
#define FIT                                                                                        \
    static double work[64 * SIZE];                                                                 \
    dgels_("N", &n, &(int){SIZE / 2}, &one, factors, &n, c, &n, work, &(int){64 * SIZE}, &info, 1)
SOLVER_OF(dgels, SIZE / 2, FIT)
SOLVER_OF(dgels_residual, SIZE, FIT)

/* These work in place too. In c, the right-hand side is followed by a band with BAND diagonals on each
 * side. Its array has `rows`, with the diagonal in `row`. */
#define BAND_SOLVER_OF(name, rows, row, ...)                                                       \
    ROUTINE_OF(name, SQUARE / ((rows) + 1), SQUARE, int info = 0;                                  \
               const int height = (rows), order = name##_outputs; double *factors = c + order;     \
               for (int j = 0; j < order; j++) factors[j * height + (row)] += 4 * (SIZE + BAND);   \
               __VA_ARGS__)

BAND_SOLVER_OF(dgbsv, 3 * BAND + 1, 2 * BAND, static int pivots[SQUARE];
               dgbsv_(&order, &band, &band, &one, factors, &height, pivots, c, &order, &info))
BAND_SOLVER_OF(dpbsv, BAND + 1, 0,
               dpbsv_("L", &order, &band, &one, factors, &height, c, &order, &info, 1))

/* Here the diagonals follow one another, from the main one. */
#define TRIDIAGONAL_SOLVER_OF(name, diagonals, ...)                                                \
    ROUTINE_OF(name, SQUARE / ((diagonals) + 1), SQUARE, int info = 0;                             \
               const int order = name##_outputs; double *d = c + order;                            \
               for (int j = 0; j < order; j++) d[j] += 4 * SIZE; __VA_ARGS__)

TRIDIAGONAL_SOLVER_OF(dgtsv, 3, dgtsv_(&order, &one, d + order, d, d + 2 * order, c, &order, &info))
TRIDIAGONAL_SOLVER_OF(dptsv, 2, dptsv_(&order, &one, d, d + order, c, &order, &info))

#define PASTED(a, b) a##b
#define OF(name, what) PASTED(name, what)

enum {
    OUTPUTS = OF(ROUTINE, _outputs),
    IN_PLACE = OF(ROUTINE, _in_place),
    B = SQUARE,
    C = 2 * SQUARE
};

static double start[ALL], x[ALL], dx[ALL];

static void restore(void) { memcpy(x + C, start + C, IN_PLACE * sizeof *x); }

static void call(void) {
    restore();
    ROUTINE(x, x + B, x + C);
}

/* The gradient clears its seed, which is the start of b. */
static void gradient(void) {
    restore();
    memcpy(dx + C, start + B, OUTPUTS * sizeof *dx);
    if (IN_PLACE > OUTPUTS)
        memset(dx + C + OUTPUTS, 0, (IN_PLACE - OUTPUTS) * sizeof *dx);
    __ad_autodiff(ROUTINE, x, dx, x + B, dx + B, x + C, dx + C);
}

static double seeded_output(const double *at) {
    memcpy(x, at, sizeof x);
    ROUTINE(x, x + B, x + C);
    double sum = 0;
    for (int i = 0; i < OUTPUTS; i++)
        sum += start[B + i] * x[C + i];
    return sum;
}

int main(void) {
    const struct workload w = {.name = "blas", .value = seeded_output};
    for (int i = 0; i < ALL; i++)
        x[i] = start[i] = 1 + 0.5 * cos(0.7 * i) + (i % SQUARE % (SIZE + 1) ? 0 : SIZE);
    gradient();
    check_differences(&w, "gradient", ALL, start, dx);
    memcpy(x, start, sizeof x);
    time_in_turns(w.name, (struct task){"call_s", call}, (struct task){"gradient_s", gradient});
    return 0;
}
