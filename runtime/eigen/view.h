/* A matrix as Eigen's routines are given one, and the two operations that the rules are made of. */
#ifndef AD_RUNTIME_EIGEN_VIEW_H
#define AD_RUNTIME_EIGEN_VIEW_H

#include "runtime/contraction/product.h"
#include "runtime/failure.h"

#include <ad/rules.h>
#include <stdbool.h>
#include <stdlib.h>

#ifndef REAL
#define REAL double
#define WORD f64
#endif

typedef REAL Real;
typedef long Int;

/* Which entries are stored, and what the others stand for if they are not zero. */
enum {
    BELOW = 1,
    ABOVE = 2,
    DIAGONAL = 4,
    WHOLE = BELOW | ABOVE | DIAGONAL,
    UNIT = 8,
    MIRRORED = 16
};

typedef struct {
    Real *at;
    Int rows, columns, down, across; /* the last two are steps, in elements */
    int form;
} View;

static inline Real *place(View m, Int i, Int j) { return m.at + i * m.down + j * m.across; }

static inline bool stores(View m, Int i, Int j) {
    return m.form & (i > j ? BELOW : i < j ? ABOVE : DIAGONAL);
}

static inline Real entry(View m, Int i, Int j) {
    if (stores(m, i, j))
        return *place(m, i, j);
    return m.form & MIRRORED ? *place(m, j, i) : (Real)(m.form & UNIT && i == j);
}

/* The transpose of `entry`. So the adjoints of a product are products, whatever its forms. */
static inline void add_to_entry(View m, Int i, Int j, Real term) {
    if (stores(m, i, j))
        *place(m, i, j) += term;
    else if (m.form & MIRRORED)
        *place(m, j, i) += term;
}

static inline View transposed(View m) {
    int form =
        (m.form & ~(BELOW | ABOVE)) | (m.form & BELOW ? ABOVE : 0) | (m.form & ABOVE ? BELOW : 0);
    return (View){m.at, m.columns, m.rows, m.across, m.down, form};
}

static inline View block(View m, Int i, Int j, Int rows, Int columns, int form) {
    return (View){place(m, i, j), rows, columns, m.down, m.across, form};
}

static inline View derivative(View m, Real *shadow) {
    return (View){shadow, m.rows, m.columns, m.down, m.across, m.form & ~UNIT};
}

static inline size_t span_bytes(View m) {
    if (m.rows <= 0 || m.columns <= 0)
        return 0;
    return (size_t)((m.rows - 1) * m.down + (m.columns - 1) * m.across + 1) * sizeof(Real);
}

/* The caller frees its `at`. */
static inline View zeros(Int rows, Int columns, int form) {
    Real *at = calloc((size_t)(rows * columns + 1), sizeof *at);
    if (!at)
        __ad_fail("libad: error: no memory for the workspace of a rule of Eigen's\n"
                  "  way out: give the program more memory");
    return (View){at, rows, columns, 1, rows, form};
}

/* The runtime's matrix product, for the program's processor. */
typedef void Multiply(const Product *);

/* As in all derivatives, zero times infinity is zero. */
static inline Real guarded(Real a, Real b) { return a == 0 || b == 0 ? 0 : a * b; }

static __attribute__((noinline)) View expanded(View m) {
    View whole = zeros(m.rows, m.columns, WHOLE);
    for (Int j = 0; j < m.columns; j++)
#pragma clang loop unroll(disable) vectorize(disable)
        for (Int i = 0; i < m.rows; i++)
            *place(whole, i, j) = entry(m, i, j);
    return whole;
}

/* The kernel's vectors run along its columns, so those are the side on which c is long and contiguous. */
static void multiply_wholes(Multiply *multiply, Real alpha, View a, View b, View c) {
    if (c.columns == 1 || (c.rows > 1 && c.down < c.across)) {
        View right = transposed(a);
        a = transposed(b), b = right, c = transposed(c);
    }
    const Int bytes = sizeof(Real);
    Dimension rows = {c.rows, 1, {{c.rows, {a.down * bytes, 0, c.down * bytes}}}},
              columns = {c.columns, 1, {{c.columns, {0, b.across * bytes, c.across * bytes}}}},
              depth = {b.rows, 1, {{b.rows, {a.across * bytes, b.down * bytes, 0}}}};
    Term start = {{(uintptr_t)a.at, (uintptr_t)b.at, (uintptr_t)c.at}};
    multiply(&(Product){start, IS_GUARDED, alpha, &rows, &columns, &depth, LEFT, RIGHT});
}

/* c += alpha a b. What has a structure passes through a whole matrix. */
static __attribute__((noinline)) void run_product(Multiply *multiply, Real alpha, View a, View b,
                                                  View c) {
    if (c.rows <= 0 || c.columns <= 0 || b.rows <= 0)
        return;
    View left = a.form == WHOLE ? a : expanded(a), right = b.form == WHOLE ? b : expanded(b);
    View sum = c.form == WHOLE ? c : zeros(c.rows, c.columns, WHOLE);
    multiply_wholes(multiply, alpha, left, right, sum);
    for (Int j = 0; sum.at != c.at && j < c.columns; j++)
#pragma clang loop unroll(disable) vectorize(disable)
        for (Int i = 0; i < c.rows; i++)
            add_to_entry(c, i, j, *place(sum, i, j));
    free(left.at == a.at ? NULL : left.at);
    free(right.at == b.at ? NULL : right.at);
    free(sum.at == c.at ? NULL : sum.at);
}

/* x = t^-1 x, by halves. An upper triangle is a lower one that is read from its end. */
static __attribute__((noinline)) void run_solve(Multiply *multiply, View t, View x) {
    enum { SMALL = 8 };
    Int n = t.rows, first = t.form & ABOVE ? n - 1 : 0, step = t.form & ABOVE ? -1 : 1;
    if (n > SMALL) {
        Int half = n / 2, rest = n - half, early = first ? rest : 0, late = first ? 0 : half;
        View known = block(x, early, 0, half, x.columns, WHOLE);
        View unknown = block(x, late, 0, rest, x.columns, WHOLE);
        run_solve(multiply, block(t, early, early, half, half, t.form), known);
        run_product(multiply, -1, block(t, late, early, rest, half, WHOLE), known, unknown);
        run_solve(multiply, block(t, late, late, rest, rest, t.form), unknown);
        return;
    }
    for (Int i = first; 0 <= i && i < n; i += step) {
        Real inverse = 1 / entry(t, i, i);
        for (Int j = 0; j < x.columns; j++) {
            Real sum = *place(x, i, j);
#pragma clang loop unroll(disable) vectorize(disable)
            for (Int k = first; k != i; k += step)
                sum -= guarded(*place(t, i, k), *place(x, k, j));
            *place(x, i, j) = guarded(inverse, sum);
        }
    }
}

#endif
