// A vector that starts as a null pointer and doubles through realloc while its old entries are in
// use.
// RUN: %check
#include <ad.h>

#include "check.h"

struct vec {
    double *at;
    int len, cap;
};

__attribute__((noinline)) static void push(struct vec *v, double value) {
    if (v->len == v->cap) {
        v->cap = v->cap ? 2 * v->cap : 1;
        v->at = realloc(v->at, (size_t)v->cap * sizeof *v->at);
        if (!v->at)
            abort();
    }
    v->at[v->len++] = value;
}

enum { TERMS = 40 };

/* The sum of x[0] * x[1]^k. */
static double geometric(const double *x) {
    struct vec v = {NULL, 0, 0};
    int n = opaque_int(TERMS);
    push(&v, x[0]);
    while (v.len < n)
        push(&v, v.at[v.len - 1] * x[1]);
    double s = 0;
    for (int i = 0; i < v.len; i++)
        s += v.at[i];
    free(v.at);
    return s;
}

int main(void) {
    double x[2] = {opaque(1.5), opaque(0.9)}, dx[2] = {0}, v[2] = {2, -1}, want[2] = {0};
    for (int k = 0; k < TERMS; k++) {
        want[0] += pow(x[1], k);
        want[1] += x[0] * k * pow(x[1], k - 1);
    }
    check_closed_form(want, geometric, x, 2);
    __ad_autodiff(geometric, ad_dup, x, dx);
    check_array("reverse", dx, want, 2, TOL_EXACT);
    check_close("forward", __ad_fwddiff(geometric, ad_dup, x, v), dot(want, v, 2), TOL_EXACT);
    return check_status();
}
