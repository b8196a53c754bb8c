/* Views of matrices and vectors, in each of BLAS's forms. */
#ifndef AD_RUNTIME_BLAS_MATRIX_H
#define AD_RUNTIME_BLAS_MATRIX_H

#include "runtime/blas/interface.h"

enum {
    /* How entries are stored. Without any of these, by whole columns that are `lead` apart. */
    TRANSPOSED = 1 << 0, /* the columns in memory are its rows */
    CONJUGATED = IS_COMPLEX << 1,
    STRIDED = 1 << 2, /* one column, whose entries are `lead` apart; from the end if negative */
    BANDED = 1 << 3,
    PACKED = 1 << 4,

    /* Which entries are stored, and what the others are. */
    TRIANGULAR = 1 << 5, /* the upper triangle, and zeros */
    LOWER = 1 << 6,      /* the lower one instead */
    STRICT = 1 << 7,     /* without the diagonal */
    UNIT = 1 << 8,       /* which is ones */
    MIRRORED = 1 << 9,   /* the other triangle is its conjugate */
    DOUBLED = 1 << 10,   /* and the diagonal counts twice */
    SYMMETRIC = TRIANGULAR | MIRRORED,
    STRUCTURE = SYMMETRIC | LOWER | STRICT | UNIT | DOUBLED,

    /* Notes for one kernel or another. */
    FINITE = 1 << 11,     /* infinities and NaNs count as zeros */
    AS_CALLED = 1 << 12,  /* the library decides whether zero times NaN is zero */
    OFTEN_ZERO = 1 << 13, /* and then stays so, which is worth a look first */
    ROTATION = 1 << 14,
    EXCHANGE = 1 << 15,
    PIVOTS = 1 << 16,    /* of the library's integers, which stand for a permutation */
    UNCHECKED = 1 << 17, /* LAPACKE was called in the form that does not refuse a NaN */
    BY_HALVES = 1 << 18, /* the decomposition is the one that divides and conquers */
    COMPLETE = 1 << 19,  /* all singular vectors of the longer side are wanted */
    ALIASED = 1 << 20,   /* a matrix that may overlap the one that it is copied from */
    INVERTED = 1 << 21,  /* the routine takes the transpose of Q, or of its matrix */
    ANY_PHASE = 1 << 22, /* of eigenvalues: nothing depends on the phases of their vectors */
};

/* Sizes and sides are those of the matrix that is meant, whatever is in memory. */
typedef struct {
    Scalar *at; /* null for a derivative that is zero, or an operand that is absent */
    Int rows, columns, lead;
    Int below, above; /* the diagonals of a band */
    int form;
} Matrix;

static const Matrix absent = {0};

static inline Int larger(Int a, Int b) { return a > b ? a : b; }
static inline Int smaller(Int a, Int b) { return a < b ? a : b; }
static inline Int magnitude(Int a) { return larger(a, -a); }

static inline Matrix with(int form, Matrix m) { return m.form |= form, m; }
static inline Matrix without(int form, Matrix m) { return m.form &= ~form, m; }
static inline Matrix conjugated(Matrix m) { return m.form ^= CONJUGATED, m; }

static inline Matrix transposed(Matrix m) {
    int form = m.form ^ TRANSPOSED ^ (m.form & TRIANGULAR ? LOWER : 0);
    return (Matrix){m.at, m.columns, m.rows, m.lead, m.above, m.below, form};
}

static inline Matrix adjoint(Matrix m) { return conjugated(transposed(m)); }
static inline Matrix stored(Matrix m) { return m.form & TRANSPOSED ? transposed(m) : m; }
static inline Matrix as_tall(Matrix a) { return a.rows < a.columns ? transposed(a) : a; }

/* Vectors. */

static inline Matrix strided(const Scalar *at, Int count, Int step) {
    return (Matrix){(Scalar *)at, larger(count, 0), 1, step, 0, 0, STRIDED};
}

static inline Matrix single(Scalar *at) { return strided(at, 1, 1); }
static inline Int length(Matrix vector) { return vector.rows * vector.columns; }

static inline Matrix part(Matrix vector, Int first, Int count) {
    Int steps = vector.lead < 0 ? length(vector) - first - count : first;
    return with(vector.form & ~TRANSPOSED,
                strided(vector.at + steps * magnitude(vector.lead), count, vector.lead));
}

static inline Scalar *element(Matrix vector, Int index) { return part(vector, index, 1).at; }

/* Matrices that are stored whole. */

static inline Matrix dense(const Scalar *at, Int rows, Int columns, Int lead) {
    return (Matrix){(Scalar *)at, rows, columns, lead, 0, 0, 0};
}

static inline Matrix whole(Matrix m) { return without(STRUCTURE, m); }
static inline Matrix upper(Matrix m) { return with(TRIANGULAR, whole(m)); }
static inline Matrix lower(Matrix m) { return with(LOWER, upper(m)); }
static inline Matrix strictly_lower(Matrix m) { return with(STRICT, lower(m)); }
static inline Matrix unit_lower(Matrix m) { return with(UNIT, strictly_lower(m)); }
static inline Matrix strictly_upper(Matrix m) { return with(STRICT, upper(m)); }
static inline Matrix diagonal(Matrix m) { return strided(m.at, m.rows, m.lead + 1); }

static inline Scalar *entry(Matrix m, Int row, Int column) {
    return m.at + (m.form & TRANSPOSED ? row * m.lead + column : column * m.lead + row);
}

static inline Matrix block(Matrix m, Int row, Int column, Int rows, Int columns) {
    return (Matrix){entry(m, row, column), rows, columns, m.lead, 0, 0, m.form};
}

static inline Matrix first_rows(Matrix m, Int count) { return block(m, 0, 0, count, m.columns); }
static inline Matrix first_columns(Matrix m, Int count) { return block(m, 0, 0, m.rows, count); }
static inline Matrix rows_from(Matrix m, Int row) {
    return block(m, row, 0, m.rows - row, m.columns);
}

static inline Matrix column_of(Matrix m, Int column) {
    return strided(entry(m, 0, column), m.rows, m.form & TRANSPOSED ? m.lead : 1);
}

static inline Matrix row_of(Matrix m, Int row) { return column_of(transposed(m), row); }

/* Any form. */

/* The scalars from `at` to the last one that is stored. */
static inline Int span(Matrix view) {
    Matrix m = stored(view);
    if (m.rows <= 0 || m.columns <= 0)
        return 0;
    if (m.form & STRIDED)
        return (m.rows - 1) * magnitude(m.lead) + 1;
    if (m.form & PACKED)
        return m.rows * (m.rows + 1) / 2;
    return (m.columns - 1) * m.lead + (m.form & BANDED ? m.below + m.above + 1 : m.rows);
}

/* The same form without gaps, and not yet anywhere. */
static inline Matrix compact(Matrix m) {
    Int height = m.form & BANDED ? m.below + m.above + 1 : stored(m).rows;
    m.lead = m.form & STRIDED ? 1 : larger(height, 1);
    m.at = NULL;
    return without(AS_CALLED, m);
}

/* A derivative has the form of its primal, except that constant entries are zero. */
static inline Matrix derivative(Matrix m) { return without(UNIT | FINITE | AS_CALLED, m); }

/* From the arguments of a routine. */

static inline Matrix vector(const Scalar *at, Int count, Integer step) {
    return strided(at, count, integer(step));
}

static inline Matrix general(int order, const Scalar *at, Int rows, Int columns, Int lead) {
    check_option(order == ROW_MAJOR || order == COLUMN_MAJOR);
    return with(order == ROW_MAJOR ? TRANSPOSED : 0, dense(at, rows, columns, lead));
}

static inline int form_of_operation(Option operation) {
    bool transposes = is(operation, TRANSPOSE) || is(operation, CONJUGATE_TRANSPOSE);
    bool conjugates = is(operation, CONJUGATE) || is(operation, CONJUGATE_TRANSPOSE);
    check_option(transposes || conjugates || is(operation, AS_IT_IS));
    return (transposes ? TRANSPOSED : 0) | (conjugates ? CONJUGATED : 0);
}

static inline Matrix after(Option operation, Matrix m) {
    int form = form_of_operation(operation);
    return with(form & CONJUGATED, form & TRANSPOSED ? transposed(m) : m);
}

/* Likewise, for a general matrix whose sizes are given as they are after the operation. */
static inline Matrix sized_after(Option operation, Matrix m) {
    return m.form ^= form_of_operation(operation), m;
}

static inline Matrix half(Option side, int form, Matrix m) {
    return with(form | (is_rather(side, LOWER_HALF, UPPER_HALF) ? LOWER : 0), m);
}

static inline int triangle_with(Option diagonal) {
    return TRIANGULAR | (is_rather(diagonal, UNIT_DIAGONAL, STORED_DIAGONAL) ? STRICT | UNIT : 0);
}

static inline Matrix banded(Int below, Int above, Matrix m) {
    return m.below = below, m.above = above, with(BANDED, m);
}

static inline Matrix half_banded(Int width, Matrix m) {
    return m.form & LOWER ? banded(width, 0, m) : banded(0, width, m);
}

/* To the arguments of a routine, which gets the matrix as it is stored. */

#define VECTOR(v) (v).at, INTEGER((v).lead)
#define MATRIX(m) (m).at, INTEGER((m).lead)

static inline Option operation_of(Matrix m) {
    if (!(m.form & TRANSPOSED))
        return AS_IT_IS;
    return m.form & CONJUGATED ? CONJUGATE_TRANSPOSE : TRANSPOSE;
}

static inline Option half_of(Matrix m) { return stored(m).form & LOWER ? LOWER_HALF : UPPER_HALF; }
static inline Option diagonal_of(Matrix m) {
    return m.form & UNIT ? UNIT_DIAGONAL : STORED_DIAGONAL;
}

#endif
