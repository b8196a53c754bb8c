/* Reductions and products of real and complex arrays. Those of integers have no derivative, and stay calls. */
#include "runtime/fortran/arrays.h"

typedef enum { SUM, PRODUCT, MAXIMUM, MINIMUM, NORM } Reduction;

/* The real or the imaginary part of a vector's element, since flang converts no operand of `dot_product`. */
PART double part_of(const Descriptor *vector, int type, int64_t index, int part) {
    const char *element = element_of(vector, 1, index);
    type = type ? type : vector->type;
    if (part && type < TYPE_FLOAT_COMPLEX)
        return 0;
    __ad_fail_if(type > TYPE_DOUBLE && type != TYPE_FLOAT_COMPLEX && type != TYPE_DOUBLE_COMPLEX,
                 "libad: error: a dot_product mixes in another kind than 4 and 8\n"
                 "  way out: convert that operand");
    return type == TYPE_DOUBLE || type == TYPE_DOUBLE_COMPLEX ? ((const double *)element)[part]
           : type >= TYPE_FLOAT                               ? ((const float *)element)[part]
                                                              : (double)integer_at(vector, index);
}

#define Real float
#define REAL_CODE TYPE_FLOAT
#define COMPLEX_CODE TYPE_FLOAT_COMPLEX
#define OF_KIND(name) name##4
#include "runtime/fortran/reduce.inc"

#define Real double
#define REAL_CODE TYPE_DOUBLE
#define COMPLEX_CODE TYPE_DOUBLE_COMPLEX
#define OF_KIND(name) name##8
#include "runtime/fortran/reduce.inc"

/* The plugin calls these only where it knows the type to be real or complex. */
PART void reduce_along(KNOWN, Descriptor *result, const Descriptor *array, int dimension,
                       const Descriptor *mask, Reduction reduction) {
    rank = rank_of(array, rank);
    establish_like(result, rank - 1, array, rank, type);
    for (int i = 0; i + 1 < rank; i++)
        set_bounds(result, i, 1, array->dimensions[i + (i >= dimension - 1)].extent);
    allocate(result, rank - 1);
    int64_t inner = count_of(array, dimension - 1),
            length = array->dimensions[dimension - 1].extent;
    for (int64_t line = 0, lines = count_of(result, rank - 1); line < lines; line++) {
        int64_t first = line / inner * length * inner + line % inner;
        Column own = {length ? element_of(array, rank, first) : NULL, length,
                      array->dimensions[dimension - 1].stride};
        char *place = result->base + line * (int64_t)result->element_bytes;
        if (type == TYPE_FLOAT || type == TYPE_FLOAT_COMPLEX)
            reduce_line4(place, own, type, reduction, mask, first, inner);
        else
            reduce_line8(place, own, type, reduction, mask, first, inner);
    }
}

#define DEFINE_ALONG(name, reduction)                                                              \
    INLINED void MODEL(name##Dim, Descriptor *result, const Descriptor *array, int dimension,      \
                       SOURCE, const Descriptor *mask) {                                           \
        reduce_along(AS_KNOWN, result, array, dimension, mask, reduction);                         \
    }

DEFINE_ALONG(Sum, SUM)
DEFINE_ALONG(Product, PRODUCT)
DEFINE_ALONG(Maxval, MAXIMUM)
DEFINE_ALONG(Minval, MINIMUM)

INLINED void MODEL(Norm2Dim, Descriptor *result, const Descriptor *array, int dimension, SOURCE) {
    reduce_along(AS_KNOWN, result, array, dimension, NULL, NORM);
}

/* A matrix, or a vector as one of one row or column. */
typedef struct {
    const char *start;
    Dimension rows, columns;
} Matrix;

PART Matrix matrix_of(const Descriptor *array, bool is_row, bool is_transposed) {
    Dimension one = {1, 1, 0}, first = array->dimensions[0];
    Dimension second = array->rank == 2 ? array->dimensions[1] : one;
    return is_transposed || (is_row && array->rank == 1) ? (Matrix){array->base, second, first}
                                                         : (Matrix){array->base, first, second};
}

PART void allocate_product(Descriptor *result, const Descriptor *x, const Descriptor *y, Matrix a,
                           Matrix b, int type, size_t bytes) {
    int rank = x->rank + y->rank - 2;
    establish(result, rank, type, bytes, IS_ALLOCATABLE);
    set_bounds(result, 0, 1, x->rank == 2 ? a.rows.extent : b.columns.extent);
    if (rank == 2)
        set_bounds(result, 1, 1, b.columns.extent);
    allocate(result, rank);
}

#define AT(Number, matrix, i, j)                                                                   \
    (*(const Number *)((matrix).start + (i) * (matrix).rows.stride + (j) * (matrix).columns.stride))

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types */
#define DEFINE_PRODUCT(name, is_transposed, Left, Right, Result, code)                             \
    INLINED void MODEL(name, Descriptor *result, const Descriptor *x, const Descriptor *y,         \
                       SOURCE) {                                                                   \
        Matrix a = matrix_of(x, true, is_transposed), b = matrix_of(y, false, false);              \
        allocate_product(result, x, y, a, b, code, sizeof(Result));                                \
        Result *product = (Result *)result->base;                                                  \
        for (int64_t j = 0; j < b.columns.extent; j++)                                             \
            for (int64_t i = 0; i < a.rows.extent; i++) {                                          \
                Result sum = 0;                                                                    \
                for (int64_t k = 0; k < a.columns.extent; k++)                                     \
                    sum += AT(Left, a, i, k) * AT(Right, b, k, j);                                 \
                product[j * a.rows.extent + i] = sum;                                              \
            }                                                                                      \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

#define DEFINE_PRODUCTS(kinds, ...)                                                                \
    DEFINE_PRODUCT(Matmul##kinds, false, __VA_ARGS__)                                              \
    DEFINE_PRODUCT(MatmulTranspose##kinds, true, __VA_ARGS__)

DEFINE_PRODUCTS(Real4Real4, float, float, float, TYPE_FLOAT)
DEFINE_PRODUCTS(Real8Real8, double, double, double, TYPE_DOUBLE)
DEFINE_PRODUCTS(Real4Real8, float, double, double, TYPE_DOUBLE)
DEFINE_PRODUCTS(Real8Real4, double, float, double, TYPE_DOUBLE)
DEFINE_PRODUCTS(Integer4Real8, int32_t, double, double, TYPE_DOUBLE)
DEFINE_PRODUCTS(Real8Integer4, double, int32_t, double, TYPE_DOUBLE)
DEFINE_PRODUCTS(Complex4Complex4, _Complex float, _Complex float, _Complex float,
                TYPE_FLOAT_COMPLEX)
DEFINE_PRODUCTS(Complex8Complex8, _Complex double, _Complex double, _Complex double,
                TYPE_DOUBLE_COMPLEX)
DEFINE_PRODUCTS(Real8Complex8, double, _Complex double, _Complex double, TYPE_DOUBLE_COMPLEX)
DEFINE_PRODUCTS(Complex8Real8, _Complex double, double, _Complex double, TYPE_DOUBLE_COMPLEX)
