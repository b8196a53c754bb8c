/* What a random program shares with its caller. The oracle reads this file too. */
#define _GNU_SOURCE /* for the driver's feenableexcept */
#include <ad.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define NOINLINE __attribute__((noinline))
#define OPAQUE __attribute__((weak)) /* the plugin cannot use its body */

typedef double unary(double);
typedef double kernel(double, double, int);

enum { NUMBER, POINTER, PAIR };

union payload {
    double number;
    const double *pointer;
    float pair[2];
};

struct value {
    int tag;
    union payload as;
};

struct model {
    int count;
    float gain;
    double *weights;
    const int *order;
    double bias[2];
    void *user;      /* two values: a number, and a pointer to the weights */
    double *history; /* changes, and never has a derivative */
};

/* For hostile programs: one address, which the driver sets before the call. */
extern double *kept;
extern uintptr_t kept_address;

OPAQUE void keep(double *p) { kept = p; }
OPAQUE double *recall(void) { return kept; }
