/* What runs on banded, symmetric and triangular matrices. Derivatives need products for which BLAS
 * has no routine. Those go column by column for vectors, and by halving for matrices. Of complex
 * numbers, there are only triangles that are stored whole, with matrices. */

enum { TILE = 32 };

static void add_to_columns(Scalar alpha, Matrix x, Matrix y, Matrix c) {
    for (Int j = 0; j < c.columns; j++) {
        Range rows = stored_rows(c, j);
        if (rows.count)
            add_vector(alpha * *element(y, j), part(x, rows.first, rows.count),
                       stored_column(c, j));
    }
}

#if !IS_COMPLEX
/* The columns of a band are too short for a call each. A mirrored one gets both halves in one pass. */
static void add_to_band(Real alpha, const Real *restrict x, const Real *restrict y, Matrix c) {
    for (Int j = 0; j < c.columns; j++) {
        Range rows = stored_rows(c, j);
        Real *restrict column = c.at + j * (c.lead - 1) + c.above;
        Real of_x = alpha * y[j], of_y = alpha * x[j];
        if (c.form & MIRRORED) {
            Real diagonal = column[j] + of_x * x[j];
            for (Int i = rows.first; i < rows.first + rows.count; i++)
                column[i] += of_x * x[i] + of_y * y[i];
            column[j] = diagonal;
        } else {
            for (Int i = rows.first; i < rows.first + rows.count; i++)
                column[i] += of_x * x[i];
        }
    }
}
#endif

static void add_from_columns(Scalar alpha, Matrix a, Matrix x, Matrix y) {
    for (Int j = 0; j < stored(a).columns; j++) {
        Range rows = stored_rows(stored(a), j);
        Matrix column = stored_column(stored(a), j);
        if (a.form & TRANSPOSED)
            *element(y, j) += alpha * dot_vectors(column, part(x, rows.first, rows.count));
        else
            add_vector(alpha * *element(x, j), column, part(y, rows.first, rows.count));
    }
}

static Matrix rows_of(Matrix m, Range rows) {
    return block(m, rows.first, 0, rows.count, m.columns);
}
static Matrix columns_of(Matrix m, Range columns) {
    return transposed(rows_of(transposed(m), columns));
}

/* A triangle is two smaller ones and a rectangle. */
typedef struct {
    Range halves[2], rows, columns;
    Matrix triangles[2], rectangle;
} Halving;

static Halving halve(Matrix m) {
    Range first = {0, m.rows / 2}, second = {first.count, m.rows - first.count};
    Range rows = m.form & LOWER ? second : first, columns = m.form & LOWER ? first : second;
    return (Halving){{first, second},
                     rows,
                     columns,
                     {columns_of(rows_of(m, first), first), columns_of(rows_of(m, second), second)},
                     columns_of(rows_of(whole(m), rows), columns)};
}

static void add_to_triangle(Scalar alpha, Matrix a, Matrix b, Matrix c) {
    if (c.rows <= TILE) {
        Scalar entries[TILE * TILE];
        Matrix tile = dense(entries, c.rows, c.rows, TILE);
        any_product(alpha, a, b, 0, tile);
        combine_entries(1, with(c.form & STRUCTURE, tile), 1, c);
        return;
    }
    Halving cut = halve(c);
    any_product(alpha, rows_of(a, cut.rows), columns_of(b, cut.columns), 1, cut.rectangle);
    for (int i = 0; i < 2; i++)
        add_to_triangle(alpha, rows_of(a, cut.halves[i]), columns_of(b, cut.halves[i]),
                        cut.triangles[i]);
}

static void add_from_triangle(Scalar alpha, Matrix a, Matrix b, Matrix c) {
    if (a.rows <= TILE) {
        Scalar entries[TILE * TILE];
        Matrix tile = dense(entries, a.rows, a.rows, larger(a.rows, 1));
        combine_entries(0, absent, 0, tile);
        combine_entries(1, a, 0, with(a.form & STRUCTURE, tile));
        any_product(alpha, tile, b, 1, c);
        return;
    }
    Halving cut = halve(a);
    any_product(alpha, cut.rectangle, rows_of(b, cut.columns), 1, rows_of(c, cut.rows));
    for (int i = 0; i < 2; i++)
        add_from_triangle(alpha, cut.triangles[i], rows_of(b, cut.halves[i]),
                          rows_of(c, cut.halves[i]));
}

/* A mirrored matrix is the sum of these two, with the second as its adjoint. */
static Matrix own_half(Matrix m) { return without(MIRRORED | DOUBLED, m); }
static Matrix other_half(Matrix m) { return with(m.form & DOUBLED ? 0 : STRICT, own_half(m)); }

static void add_to_structure(Scalar alpha, Matrix a, Matrix b, Matrix c) {
#if !IS_COMPLEX
    if (c.form & BANDED && a.lead == 1 && b.lead == 1)
        return add_to_band(alpha, a.at, b.at, c);
#endif
    void (*add_to)(Scalar, Matrix, Matrix, Matrix) =
        a.form & STRIDED ? add_to_columns : add_to_triangle;
    add_to(alpha, a, b, own_half(c));
    if (c.form & MIRRORED)
        add_to(alpha, adjoint(b), adjoint(a), other_half(c));
}

static void add_from_structure(Scalar alpha, Matrix a, Matrix b, Matrix c) {
    void (*add_from)(Scalar, Matrix, Matrix, Matrix) =
        c.form & STRIDED ? add_from_columns : add_from_triangle;
    add_from(alpha, own_half(a), b, c);
    if (a.form & MIRRORED)
        add_from(alpha, adjoint(other_half(a)), b, c);
}

#if !IS_COMPLEX
/* The next four return whether the library has a routine for the product. */

static bool is_symmetric(Matrix m) { return (m.form & (MIRRORED | DOUBLED)) == MIRRORED; }

static bool try_times_vector(Real alpha, Matrix a, Matrix x, Real beta, Matrix y) {
    Matrix m = stored(a);
    if (!(a.form & TRIANGULAR))
        BLAS(gbmv, BY_COLUMNS operation_of(a), INTEGER(m.rows), INTEGER(m.columns),
             INTEGER(m.below), INTEGER(m.above), NUMBER(alpha), MATRIX(a), VECTOR(x), NUMBER(beta),
             VECTOR(y));
    else if (!is_symmetric(a))
        return false;
    else if (a.form & BANDED)
        BLAS(sbmv, BY_COLUMNS half_of(a), INTEGER(a.rows), INTEGER(a.below + a.above),
             NUMBER(alpha), MATRIX(a), VECTOR(x), NUMBER(beta), VECTOR(y));
    else if (a.form & PACKED)
        BLAS(spmv, BY_COLUMNS half_of(a), INTEGER(a.rows), NUMBER(alpha), a.at, VECTOR(x),
             NUMBER(beta), VECTOR(y));
    else
        BLAS(symv, BY_COLUMNS half_of(a), INTEGER(a.rows), NUMBER(alpha), MATRIX(a), VECTOR(x),
             NUMBER(beta), VECTOR(y));
    return true;
}

static bool try_times_matrix(Real alpha, Matrix a, Matrix b, Real beta, Matrix c) {
    bool is_left = a.form & TRIANGULAR;
    Matrix square = is_left ? a : b, other = is_left ? b : a;
    if (!is_symmetric(square) || other.form & TRANSPOSED)
        return false;
    BLAS(symm, BY_COLUMNS is_left ? LEFT_SIDE : RIGHT_SIDE, half_of(square), INTEGER(c.rows),
         INTEGER(c.columns), NUMBER(alpha), MATRIX(square), MATRIX(other), NUMBER(beta), MATRIX(c));
    return true;
}

static bool is_square_of_one_factor(Matrix a, Matrix b, Matrix c) {
    return (c.form & STRUCTURE & ~LOWER) == TRIANGULAR && a.at == b.at && a.lead == b.lead;
}

static bool try_rank_one(Real alpha, Matrix x, Matrix y, Real beta, Matrix c) {
    if (beta != 1 || c.form & BANDED || !(c.form & DOUBLED || is_square_of_one_factor(x, y, c)))
        return false;
    if (c.form & DOUBLED && c.form & PACKED)
        BLAS(spr2, BY_COLUMNS half_of(c), INTEGER(c.rows), NUMBER(alpha), VECTOR(x), VECTOR(y),
             c.at);
    else if (c.form & DOUBLED)
        BLAS(syr2, BY_COLUMNS half_of(c), INTEGER(c.rows), NUMBER(alpha), VECTOR(x), VECTOR(y),
             MATRIX(c));
    else if (c.form & PACKED)
        BLAS(spr, BY_COLUMNS half_of(c), INTEGER(c.rows), NUMBER(alpha), VECTOR(x), c.at);
    else
        BLAS(syr, BY_COLUMNS half_of(c), INTEGER(c.rows), NUMBER(alpha), VECTOR(x), MATRIX(c));
    return true;
}

static bool try_rank_k(Real alpha, Matrix a, Matrix b, Real beta, Matrix c) {
    if (!((a.form ^ b.form) & TRANSPOSED) ||
        !(c.form & DOUBLED || is_square_of_one_factor(a, b, c)))
        return false;
    if (c.form & DOUBLED)
        BLAS(syr2k, BY_COLUMNS half_of(c), operation_of(a), INTEGER(c.rows), INTEGER(a.columns),
             NUMBER(alpha), MATRIX(a), MATRIX(b), NUMBER(beta), MATRIX(c));
    else
        BLAS(syrk, BY_COLUMNS half_of(c), operation_of(a), INTEGER(c.rows), INTEGER(a.columns),
             NUMBER(alpha), MATRIX(a), NUMBER(beta), MATRIX(c));
    return true;
}

/* The library has bands only with vectors. */
static void band_product(Real alpha, Matrix a, Matrix b, Real beta, Matrix c) {
    if (b.form & BANDED)
        return band_product(alpha, transposed(b), transposed(a), beta, transposed(c));
    for (Int j = 0; a.form & BANDED && j < c.columns; j++)
        any_product(alpha, a, column_of(b, j), beta, column_of(c, j));
    for (Int j = 0; c.form & BANDED && j < a.columns; j++)
        any_product(alpha, column_of(a, j), transposed(row_of(b, j)), j ? 1 : beta, c);
}
#endif

static void structured_product(Scalar alpha, Matrix a, Matrix b, Scalar beta, Matrix c) {
    bool is_output = c.form & (BANDED | TRIANGULAR);
#if !IS_COMPLEX
    if (((a.form | b.form | c.form) & (BANDED | STRIDED)) == BANDED)
        return band_product(alpha, a, b, beta, c);
    if (is_output ? (a.form & STRIDED ? try_rank_one : try_rank_k)(alpha, a, b, beta, c)
                  : (c.form & STRIDED ? try_times_vector : try_times_matrix)(alpha, a, b, beta, c))
        return;
#endif
    combine_entries(0, absent, beta, c);
    if (is_output)
        add_to_structure(alpha, a, b, c);
    else if (a.form & TRIANGULAR)
        add_from_structure(alpha, a, b, c);
    else
        add_from_structure(alpha, transposed(b), transposed(a), transposed(c));
}

/* Products and quotients in place, by the routines whose names end in `vector` and `matrix`. */

#define TRIANGLE(m) half_of(m), operation_of(m), diagonal_of(m)

#if IS_COMPLEX
#define ON_VECTOR(vector, a, x) __builtin_unreachable()
#else
#define ON_VECTOR(vector, a, x)                                                                    \
    do                                                                                             \
        if ((a).form & BANDED)                                                                     \
            BLAS(tb##vector, BY_COLUMNS TRIANGLE(a), INTEGER((a).rows),                            \
                 INTEGER((a).below + (a).above), MATRIX(a), VECTOR(x));                            \
        else if ((a).form & PACKED)                                                                \
            BLAS(tp##vector, BY_COLUMNS TRIANGLE(a), INTEGER((a).rows), (a).at, VECTOR(x));        \
        else                                                                                       \
            BLAS(tr##vector, BY_COLUMNS TRIANGLE(a), INTEGER((a).rows), MATRIX(a), VECTOR(x));     \
    while (0)
#endif

#define RUN_TRIANGULAR(name, vector, matrix)                                                       \
    static void name##_matrix(Scalar alpha, Matrix a, bool is_right, Matrix c) {                   \
        if (is_only_conjugated(a)) {                                                               \
            conjugate_in_place(c);                                                                 \
            name##_matrix(conjugate(alpha), conjugated(a), is_right, c);                           \
            return conjugate_in_place(c);                                                          \
        }                                                                                          \
        BLAS(tr##matrix, BY_COLUMNS is_right ? RIGHT_SIDE : LEFT_SIDE, TRIANGLE(a),                \
             INTEGER(c.rows), INTEGER(c.columns), NUMBER(alpha), MATRIX(a), MATRIX(c));            \
    }                                                                                              \
    static Int run_##name(Call call) {                                                             \
        Matrix a = call.a, c = call.c;                                                             \
        Scalar alpha = *call.alpha;                                                                \
        if (c.rows == 0 || c.columns == 0 || turns_out_zero(c))                                    \
            return 0;                                                                              \
        if (c.form & CONJUGATED)                                                                   \
            alpha = conjugate(alpha), a = conjugated(a);                                           \
        if (c.form & STRIDED)                                                                      \
            ON_VECTOR(vector, a, c);                                                               \
        else if (c.form & TRANSPOSED)                                                              \
            name##_matrix(alpha, transposed(a), true, transposed(c));                              \
        else                                                                                       \
            name##_matrix(alpha, a, false, c);                                                     \
        return 0;                                                                                  \
    }

RUN_TRIANGULAR(multiply, mv, mm)
RUN_TRIANGULAR(divide, sv, sm)
