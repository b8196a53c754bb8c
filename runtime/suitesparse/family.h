/* What the families of KLU, UMFPACK and CHOLMOD share. Each is compiled for both widths of index.
 *
 * A solve does not name its matrix. So the model of a factorisation keeps a copy of the matrix in the
 * handle's record, by plain C that is differentiated. The model of a solve gives that copy to one kernel,
 * whose rule solves again with the same factors. */
#ifndef AD_RUNTIME_SUITESPARSE_FAMILY_H
#define AD_RUNTIME_SUITESPARSE_FAMILY_H

#include "runtime/handles.h"
#include "runtime/spin.h"

#include <ad/rules.h>
#include <stdint.h>
#include <stdlib.h>

/* Rules take the arguments of their call, whether they need them or not. */
#pragma clang diagnostic ignored "-Wunused-parameter"

#ifdef LONG
typedef int64_t Int;
#else
typedef int Int;
#endif

/* The matrix A that the entries stand for. */
typedef enum {
    GENERAL,
    UPPER, /* symmetric, by the entries of one triangle */
    LOWER,
    GRAM, /* the entries' matrix times its transpose */
} Form;

/* Compressed columns. The starts of the columns are followed by the row of each entry.
 *
 * The last columns may be updates and then downdates, each of which adds or subtracts its product with its
 * transpose. One more entry may follow all, which is added to the diagonal. */
typedef struct {
    Int rows, columns, form;
    Int updates, downdates, is_shifted;
    Int starts[];
} Pattern;

static inline Int entries_in(const Pattern *pattern) { return pattern->starts[pattern->columns]; }
static inline Int *rows_in(const Pattern *p) { return (Int *)p->starts + p->columns + 1; }

static inline bool has_updates(const Pattern *p) { return p->updates || p->downdates; }

static inline size_t pattern_bytes(Int columns, Int entries) {
    return sizeof(Pattern) + ((size_t)columns + 1 + (size_t)entries) * sizeof(Int);
}

/* How to solve: a set of these, and from REFINEMENT on, the most steps of that. */
enum { TRANSPOSED = 1, OF_DERIVATIVE = 2, REFINEMENT = 4 };

/* The `count` right sides of `n` numbers each are replaced by the solutions. */
typedef struct {
    int mode;
    Int n, lead, count;
    const Pattern *pattern; /* or null */
    const double *entries;
    double *b;
} System;

/* A family defines this, and the five functions on it. */
typedef struct Factors Factors;

/* Points them at the program's handles. */
static void borrow(Factors *factors, void *handle, void *analysis);
/* Replaces the borrowed handle by a copy. */
static void copy_handle(Factors *factors);
static void factorise(Factors *factors, const Pattern *pattern, const double *entries);
static int run_solve(Factors *factors, System system);
static void release(Factors *factors, bool owns_handle);

static inline void *must_have(void *memory) {
    if (!memory)
        __ad_fail_at(NULL, "no memory for the workspace of a SuiteSparse rule",
                     "give the program more memory");
    return memory;
}

static void copy_indices(Int *to, const Int *from, Int count) {
    __builtin_memcpy(to, from, (size_t)count * sizeof *to);
}

static size_t indices_extent(int index, Int *to, const Int *from, Int count) {
    return (size_t)count * sizeof *to;
}

/* A `memcpy` might move floats, for all that a derivative can tell. */
AD_WITHOUT_DERIVATIVE(copy_indices, "fills:int reads:int value", indices_extent);

static inline void copy_numbers(double *to, const double *from, Int count) {
    for (Int i = 0; i < count; i++)
        to[i] = from[i];
}

typedef struct {
    Pattern *pattern;
    double *entries;
} Matrix;

static inline Matrix new_matrix(Int rows, Int columns, Int entries, Form form) {
    Matrix matrix = {must_have(malloc(pattern_bytes(columns, entries))),
                     must_have(malloc(((size_t)entries + 1) * sizeof(double)))};
    matrix.pattern->rows = rows;
    matrix.pattern->columns = columns;
    matrix.pattern->form = form;
    matrix.pattern->updates = matrix.pattern->downdates = matrix.pattern->is_shifted = 0;
    return matrix;
}

static inline Matrix copy_matrix(Int rows, Int columns, Form form, const Int *starts,
                                 const Int *indices, const double *entries) {
    Int count = starts[columns];
    Matrix matrix = new_matrix(rows, columns, count, form);
    copy_indices(matrix.pattern->starts, starts, columns + 1);
    copy_indices(matrix.pattern->starts + columns + 1, indices, count);
    copy_numbers(matrix.entries, entries, count);
    return matrix;
}

static inline void free_matrix(Matrix matrix) {
    free(matrix.pattern);
    free(matrix.entries);
}

/* Sums each term into the entry at its place. */
static inline void assemble(double *entries, Int count, const double *terms, const Int *places,
                            Int term_count) {
    for (Int k = 0; k < count; k++)
        entries[k] = 0;
    for (Int k = 0; k < term_count; k++)
        entries[places[k]] += terms[k];
}

#define UNWRAPPED(...) __VA_ARGS__

/* Defines `__ad_once_NAME`, which reruns skip. It writes `bytes` through its one `writes:int`. */
#define ONCE(Result, name, parameters, words, bytes)                                               \
    static Result __ad_once_##name parameters;                                                     \
    static size_t extent_of_##name(int index, UNWRAPPED parameters) { return bytes; }              \
    AD_WITHOUT_DERIVATIVE(__ad_once_##name, words, extent_of_##name);                              \
    static Result __ad_once_##name parameters

/* A function of the library's that no derivative passes through. */
#define INERT(Result, name, parameters, arguments, words, bytes)                                   \
    ONCE(Result, name, parameters, words, bytes) { return LIBRARY(name) arguments; }               \
    static Result model_##name parameters { return __ad_once_##name arguments; }                   \
    AD_MODEL(LIBRARY(name), model_##name)

#define MODEL(Result, name, parameters)                                                            \
    static Result model_##name parameters;                                                         \
    AD_MODEL(LIBRARY(name), model_##name);                                                         \
    static Result model_##name parameters

#endif
