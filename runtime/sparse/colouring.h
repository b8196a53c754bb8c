/* Lines of one colour are seeded together, in one direction of a sweep: columns forward, and rows backward. */
#ifndef AD_RUNTIME_SPARSE_COLOURING_H
#define AD_RUNTIME_SPARSE_COLOURING_H

#include "runtime/sparse/pattern.h"

/* What is indexed by a side is first for the columns, and then for the rows. */
typedef enum { COLUMNS, ROWS } Side;

typedef struct {
    Index *of[2]; /* by line: from 1 on, and 0 for one that is not seeded */
    Index count[2];
    Side first; /* an entry comes from this side if its line there has a colour */
} Colouring;

/* Each entry is the only one of its colour in its row, or else in its column. */
Colouring __ad_colour_jacobian(const Pattern lines[2], const bool may_seed[2]);
/* Of a symmetric pattern, on one side. Entry (i, j) is the only one of its colour in row i if j's colour is not
 * above i's. */
Colouring __ad_colour_hessian(const Pattern *lines, Side side);

#endif
