/* What each thread keeps for one `__ad_solve` of the program, from call to call. */
#ifndef AD_RUNTIME_SOLVE_SITE_H
#define AD_RUNTIME_SOLVE_SITE_H

#include "runtime/include/ad.h"

/* A constant count up to this is solved densely, and keeps nothing. */
enum { MOST_DENSE_UNKNOWNS = 32 };

typedef struct {
    ad_sparse jacobian;
    void *symbolic; /* UMFPACK's analysis of its pattern, or null */
} SolveSite;

#endif
