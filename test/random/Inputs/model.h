/* What a random program shares with its caller. The oracle reads this file too. */
#include <ad.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define NOINLINE __attribute__((noinline))

typedef double unary(double);
typedef double kernel(double, double, int);

struct model {
    int count;
    float gain;
    double *weights;
    const int *order;
    double bias[2];
};
