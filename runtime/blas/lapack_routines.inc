/* The routines of LAPACK that factorise and solve dense systems, in every precision. */
#include "runtime/blas/lapack_interface.inc"

/* In these, a is the pivots, b the matrix that is or gets factorised, and c the right-hand sides. */
DECLARE_KERNEL(permute)
DECLARE_KERNEL(cholesky)
DECLARE_KERNEL(lu)
DECLARE_KERNEL(substitute)
/* As `divide`, unless the diagonal has a zero. */
DECLARE_KERNEL(checked_divide)

#define GENERAL(at, rows, columns, lead)                                                           \
    with(notes, general(layout, at, size(rows), size(columns), size(lead)))
#define SQUARE GENERAL(a, n, n, lda)
#define SYMMETRIC_SQUARE half(letter(uplo), SYMMETRIC, SQUARE)
#define TRIANGULAR_SQUARE half(letter(uplo), triangle_with(letter(diag)), SQUARE)
#define RIGHT_HAND_SIDES GENERAL(b, n, nrhs, ldb)

static inline Matrix pivots(const void *at, Int count) {
    return with(PIVOTS, strided(at, count, 1));
}

BOTH_FORMS(potrf, (Letter uplo, Size n, Scalar *a, Size lda),
           call_cholesky((Call){.b = SYMMETRIC_SQUARE}))

BOTH_FORMS(posv, (Letter uplo, Size n, Size nrhs, Scalar *a, Size lda, Scalar *b, Size ldb),
           call_cholesky((Call){.b = SYMMETRIC_SQUARE, .c = RIGHT_HAND_SIDES}))

BOTH_FORMS(potrs, (Letter uplo, Size n, Size nrhs, const Scalar *a, Size lda, Scalar *b, Size ldb),
           call_substitute((Call){.b = SYMMETRIC_SQUARE, .c = RIGHT_HAND_SIDES}))

BOTH_FORMS(getrf, (Size m, Size n, Scalar *a, Size lda, void *ipiv),
           call_lu((Call){.a = pivots(ipiv, smaller(size(m), size(n))),
                          .b = GENERAL(a, m, n, lda)}))

BOTH_FORMS(gesv, (Size n, Size nrhs, Scalar *a, Size lda, void *ipiv, Scalar *b, Size ldb),
           call_lu((Call){.a = pivots(ipiv, size(n)), .b = SQUARE, .c = RIGHT_HAND_SIDES}))

BOTH_FORMS(getrs,
           (Letter trans, Size n, Size nrhs, const Scalar *a, Size lda, const void *ipiv, Scalar *b,
            Size ldb),
           call_substitute((Call){.a = after(letter(trans), pivots(ipiv, size(n))),
                                  .b = after(letter(trans), SQUARE),
                                  .c = RIGHT_HAND_SIDES}))

BOTH_FORMS(trtrs,
           (Letter uplo, Letter trans, Letter diag, Size n, Size nrhs, const Scalar *a, Size lda,
            Scalar *b, Size ldb),
           call_checked_divide((Call){.a = after(letter(trans), TRIANGULAR_SQUARE),
                                      .c = RIGHT_HAND_SIDES}))
