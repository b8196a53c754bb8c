// Stores through a table of the addresses of some members leave the others their types, so nothing is collapsed.
// RUN: %check
// RUN: %emit_ir -O0 | not grep __ad_zone
#include "modes.h"

typedef struct {
    double *weights;
    double *a, *b, *c, *d, *e, *f, *g, *h, *i, *last;
    size_t sizes[10];
    double *arena, loss;
} Net;

static void run(Net *net, int n, int views) {
    double **slots[] = {&net->a, &net->b, &net->c, &net->d, &net->e,
                        &net->f, &net->g, &net->h, &net->i, &net->last};
    double *next = net->arena;
    for (int i = 0; i < views; i++) {
        *slots[i] = next;
        next += net->sizes[i];
    }
    for (int i = 0; i < n; i++)
        net->last[i] = sin(net->weights[i]);
    net->loss = dot(net->last, net->last, n);
}

int main(void) {
    double w[3], dw[3] = {0}, arena[2][12] = {{0}};
    fill(w, 3, 1);
    Net net = {.weights = w, .sizes = {1, 2, 3}, .arena = arena[0]},
        shadow = {.weights = dw, .arena = arena[1], .loss = 1};
    __ad_autodiff(run, ad_dup, &net, &shadow, opaque_int(3), opaque_int(10));
    for (int i = 0; i < 3; i++)
        check_close("gradient", dw[i], sin(2 * w[i]), TOL_EXACT);
    return check_status();
}
