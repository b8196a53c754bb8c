/* The routines of LAPACK that have rules. */
#include "runtime/blas/lapack_interface.inc"

/* In these, a is the pivots, b the matrix that is or gets factorised, and c the right-hand sides. */
DECLARE_KERNEL(permute)
DECLARE_KERNEL(cholesky)
DECLARE_KERNEL(lu)
DECLARE_KERNEL(substitute)
/* As `divide`, unless the diagonal has a zero. */
DECLARE_KERNEL(checked_divide)
/* Here a has the size of the workspace, b is the eigenvalues and c the matrix. */
DECLARE_KERNEL(eigenvalues)
DECLARE_KERNEL(eigenvectors)

#define GENERAL(at, rows, columns, lead)                                                           \
    with(notes, general(layout, at, size(rows), size(columns), size(lead)))
#define SQUARE GENERAL(a, n, n, lda)
#define SYMMETRIC_SQUARE half(letter(uplo), SYMMETRIC, SQUARE)
#define TRIANGULAR_SQUARE half(letter(uplo), triangle_with(letter(diag)), SQUARE)
#define RIGHT_HAND_SIDES GENERAL(b, n, nrhs, ldb)

static inline Matrix pivots(const void *at, Int count) {
    return with(PIVOTS, strided(at, count, 1));
}

BOTH_FORMS(potrf, (Letter uplo, Size n, Real *a, Size lda),
           call_cholesky((Call){.b = SYMMETRIC_SQUARE}))

BOTH_FORMS(posv, (Letter uplo, Size n, Size nrhs, Real *a, Size lda, Real *b, Size ldb),
           call_cholesky((Call){.b = SYMMETRIC_SQUARE, .c = RIGHT_HAND_SIDES}))

BOTH_FORMS(potrs, (Letter uplo, Size n, Size nrhs, const Real *a, Size lda, Real *b, Size ldb),
           call_substitute((Call){.b = SYMMETRIC_SQUARE, .c = RIGHT_HAND_SIDES}))

BOTH_FORMS(getrf, (Size m, Size n, Real *a, Size lda, void *ipiv),
           call_lu((Call){.a = pivots(ipiv, smaller(size(m), size(n))),
                          .b = GENERAL(a, m, n, lda)}))

BOTH_FORMS(gesv, (Size n, Size nrhs, Real *a, Size lda, void *ipiv, Real *b, Size ldb),
           call_lu((Call){.a = pivots(ipiv, size(n)), .b = SQUARE, .c = RIGHT_HAND_SIDES}))

BOTH_FORMS(getrs,
           (Letter trans, Size n, Size nrhs, const Real *a, Size lda, const void *ipiv, Real *b,
            Size ldb),
           call_substitute((Call){.a = after(letter(trans), pivots(ipiv, size(n))),
                                  .b = after(letter(trans), SQUARE),
                                  .c = RIGHT_HAND_SIDES}))

BOTH_FORMS(trtrs,
           (Letter uplo, Letter trans, Letter diag, Size n, Size nrhs, const Real *a, Size lda,
            Real *b, Size ldb),
           call_checked_divide((Call){.a = after(letter(trans), TRIANGULAR_SQUARE),
                                      .c = RIGHT_HAND_SIDES}))

/* syev gets a workspace of the kernel's own, so that the caller's may be any memory. */

enum { QUERY = -1 };

static Int best_workspace(Int n, Int lead, int form);
WITHOUT_DERIVATIVE(best_workspace, "value value value", 0);

static inline Int decompose(Option job, Matrix matrix, Real *w, Int workspace) {
    Call call = {.a = strided(NULL, workspace, 1), .b = strided(w, matrix.rows, 1), .c = matrix};
    return is_rather(job, "V", "N") ? call_eigenvectors(call) : call_eigenvalues(call);
}

#ifdef LAPACKE
LAPACK_ROUTINE(syev, Letter jobz, Letter uplo, Size n, Real *a, Size lda, Real *w) {
    Matrix matrix = SYMMETRIC_SQUARE;
    return decompose(letter(jobz), matrix, w,
                     best_workspace(matrix.rows, matrix.lead, matrix.form));
}
#endif

WORK_ROUTINE(syev, Letter jobz, Letter uplo, Size n, Real *a, Size lda, Real *w, Real *work,
             Size lwork) {
    Matrix matrix = SYMMETRIC_SQUARE;
    Int best = best_workspace(matrix.rows, matrix.lead, matrix.form);
    Int status =
        size(lwork) == QUERY ? 0 : decompose(letter(jobz), matrix, w, smaller(size(lwork), best));
    work[0] = (Real)best;
    RETURN_STATUS(status);
}
