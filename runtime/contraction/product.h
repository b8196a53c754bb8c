/* A matrix product whose three dimensions are each made of any number of axes. */
#ifndef AD_RUNTIME_CONTRACTION_PRODUCT_H
#define AD_RUNTIME_CONTRACTION_PRODUCT_H

#include "runtime/contraction/contraction.h"

/* The terms of a statement give one axis for each factor of their count. */
enum { MOST_AXES = MOST_LOOPS + 6 };

typedef struct {
    int64_t count, strides[OPERANDS];
} Axis;

typedef struct {
    int64_t size, count;
    Axis at[MOST_AXES]; /* the innermost first */
} Dimension;

/* sum[row, column] += left[row, depth] * right[depth, column] */
struct Product {
    Term start;
    int64_t flags;
    double scale; /* it goes into the right factor */
    const Dimension *rows, *columns, *depth;
    int left, right; /* which of the two factors each is */
};

enum { TILE_VECTORS = 2 };

/* A tile of sums takes most of the registers, of which there are 32 with vectors of 64 bytes. */
#define TILE_ROWS(vector_bytes) ((vector_bytes) == 64 ? 8 : 6)

/* Whether the right factor is contiguous along the depth. */
static inline int has_plain_depth(const Product *product, int64_t number_bytes) {
    return product->depth->count == 1 &&
           product->depth->at[0].strides[product->right] == number_bytes;
}

/* Whether each sum is then a product of two vectors, in any order. */
static inline int is_dot_product(const Product *product, int64_t number_bytes) {
    return product->rows->size == 1 && !(product->flags & IS_ORDERED) &&
           has_plain_depth(product, number_bytes);
}

#endif
