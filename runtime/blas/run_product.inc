/* What a product of general matrices and vectors runs. */

static void structured_product(Scalar alpha, Matrix a, Matrix b, Scalar beta, Matrix c);

/* The library conjugates only along with a transposition. */
static bool is_only_conjugated(Matrix m) {
    return m.form & CONJUGATED && (m.form & STRIDED || !(m.form & TRANSPOSED));
}

static Matrix for_library(Matrix m) {
    if (!is_only_conjugated(m))
        return m;
    Matrix copy = temporary_like(conjugated(m));
    combine_entries(1, m, 0, copy);
    return copy;
}

static void release(Matrix used, Matrix given) {
    if (used.at != given.at)
        free(used.at);
}

static void conjugate_in_place(Matrix m) {
    for (Int j = 0; j < m.columns; j++)
        for (Int i = 0; i < m.rows; i++) {
            Scalar *value = element(stored_column(m, j), i);
            *value = conjugate(*value);
        }
}

static void general_product(Scalar alpha, Matrix given_a, Matrix given_b, Scalar beta, Matrix c) {
    Matrix a = for_library(given_a), b = for_library(given_b);
    if (c.form & STRIDED) {
        BLAS(gemv, BY_COLUMNS operation_of(a), INTEGER(stored(a).rows), INTEGER(stored(a).columns),
             NUMBER(alpha), MATRIX(a), VECTOR(b), NUMBER(beta), VECTOR(c));
    } else if (a.form & STRIDED) {
        combine_entries(0, absent, beta, c);
#if IS_COMPLEX
        BLAS(geru, BY_COLUMNS INTEGER(c.rows), INTEGER(c.columns), NUMBER(alpha), VECTOR(a),
             VECTOR(b), MATRIX(c));
#else
        BLAS(ger, BY_COLUMNS INTEGER(c.rows), INTEGER(c.columns), NUMBER(alpha), VECTOR(a),
             VECTOR(b), MATRIX(c));
#endif
    } else {
        BLAS(gemm, BY_COLUMNS operation_of(a), operation_of(b), INTEGER(c.rows), INTEGER(c.columns),
             INTEGER(a.columns), NUMBER(alpha), MATRIX(a), MATRIX(b), NUMBER(beta), MATRIX(c));
    }
    release(a, given_a);
    release(b, given_b);
}

/* First turns the product so that c is as it is stored. */
static void any_product(Scalar alpha, Matrix a, Matrix b, Scalar beta, Matrix c) {
    if (c.rows == 0 || c.columns == 0 || a.columns == 0) {
        combine_entries(0, absent, beta, c);
    } else if (c.form & CONJUGATED) {
        any_product(conjugate(alpha), conjugated(a), conjugated(b), conjugate(beta), conjugated(c));
    } else if (c.form & TRANSPOSED) {
        any_product(alpha, transposed(b), transposed(a), beta, transposed(c));
    } else if (c.form & STRIDED && is_only_conjugated(a)) {
        /* The vectors are cheaper to conjugate than the matrix. */
        conjugate_in_place(c);
        general_product(conjugate(alpha), conjugated(a), conjugated(b), conjugate(beta), c);
        conjugate_in_place(c);
    } else if ((a.form | b.form | c.form) & (BANDED | TRIANGULAR)) {
        structured_product(alpha, a, b, beta, c);
    } else {
        general_product(alpha, a, b, beta, c);
    }
}

static Int run_product(Call call) {
    if (turns_out_zero(call.a) || turns_out_zero(call.b))
        combine_entries(0, absent, *call.beta, call.c);
    else
        any_product(*call.alpha, call.a, call.b, *call.beta, call.c);
    return 0;
}
