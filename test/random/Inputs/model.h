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
    void *user; /* two values: a number, and a pointer to the weights */
};
