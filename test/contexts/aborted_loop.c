// A loop that ends the program claims no shadows for the iterations that it never reaches.
// RUN: %clang_ad -O2 %s -lm -o %t && timeout 60 %t | FileCheck %s
// CHECK: stopped at 3
#include "contexts.h"

#include <stdio.h>
#include <stdlib.h>

enum { ROW = 4096 };

struct series {
    double *in, *out;
    long limit;
};

static double squares(struct series *s) {
    const double *in = s->in;
    double *out = s->out;
    for (long i = 0, limit = s->limit; i < limit; i++) {
        out[i * ROW] = in[i] * in[i];
        if (in[i] < 0) {
            printf("stopped at %ld\n", i);
            exit(0);
        }
    }
    return out[0];
}

int main(void) {
    static double in[] = {1, 2, 3, -1}, out[4 * ROW], tangents[] = {1, 1, 1, 1};
    struct series s = {in, out, 1L << 44};
    __ad_fwddiff(squares, ad_wrt, in, tangents, 4, ad_context, &s);
    return 1;
}
