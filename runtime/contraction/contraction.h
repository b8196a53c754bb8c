/* What plugin/tune/contract.c tells the runtime of a nest of loops that sums products.
 *
 * The inner loops of the nest are its *core*, which the runtime takes over. The *outer* loops go on
 * running, and exchange with the runtime one *cell* for each value that enters or leaves the core. The cells
 * of one run of the first outer loop are a *row*. */
#ifndef AD_RUNTIME_CONTRACTION_CONTRACTION_H
#define AD_RUNTIME_CONTRACTION_CONTRACTION_H

#include <stdint.h>

enum { MOST_LOOPS = 8, SMALL_CELLS = 1024 };

/* Of `sum += scale * left * right`. */
enum { LEFT, RIGHT, SUM, OPERANDS };

enum {
    CELL_OPERAND = 1,     /* shifted by the operand: its addresses are offsets among the cells */
    IS_ORDERED = 1 << 3,  /* each sum keeps its order, and so its bits */
    IS_GUARDED = 1 << 4,  /* zero times infinity is zero */
    SCALES_LEFT = 1 << 5, /* the bits depend on which factor the scale goes into */
    IS_COPY = 1 << 6,     /* `sum = left`, which starts the sums in cells */
    IS_IN_PLACE = 1 << 7, /* of a copy: the nest writes each `left` after it has read it */
};

typedef struct {
    uintptr_t at[OPERANDS];
} Term;

/* Terms that move alike, as those of an unrolled loop do. */
typedef struct {
    int64_t flags, term_count;
    double scale;
    const Term *terms;
    int64_t strides[MOST_LOOPS][OPERANDS]; /* in bytes */
} Statement;

typedef struct Product Product;

typedef struct {
    void (*multiply)(const Product *);
    int64_t number_bytes, vector_bytes;
    int64_t loops, outer_loops;
    int64_t counts[MOST_LOOPS]; /* the innermost first */
    int64_t row_bytes;
    int64_t statement_count;
    const Statement *statements;

    /* The runtime's own. A *strip* is some iterations of the outermost loop, whose cells are there at once. */
    int64_t done, strip, longest_strip, iteration_bytes;
    char *cells, *next, *end;
    char small_cells[SMALL_CELLS];
} Contraction;

#endif
