// A function that only copies structs of mixed field types, with no arithmetic to reveal those
// types.
// RUN: %check
#include <ad.h>
#include <string.h>

#include "check.h"

struct body {
    int id;
    float mass;
    double pos[2];
    char kind;
    float spin[2];
};

__attribute__((noinline)) static void snapshot(const struct body *in, struct body *out, int n) {
    memcpy(out, in, (size_t)n * sizeof *in);
    out[n] = in[0];
}

static void check_body(const char *what, const struct body *b, double scale, double offset) {
    double got[5] = {b->mass, b->pos[0], b->pos[1], b->spin[0], b->spin[1]}, want[5];
    for (int i = 0; i < 5; i++)
        want[i] = scale * (i + 1) + offset;
    check_array(what, got, want, 5, TOL_EXACT);
}

int main(void) {
    struct body in[2] = {{7, 1, {2, 3}, 'a', {4, 5}}, {8, 2, {4, 6}, 'b', {8, 10}}};
    struct body out[3] = {{0}};
    struct body d_in[2] = {{0, 0.5f, {0.5, 0.5}, 0, {0.5f, 0.5f}}, {0}};
    struct body d_out[3] = {{0, 1, {2, 3}, 0, {4, 5}},
                            {0, 10, {20, 30}, 0, {40, 50}},
                            {0, 100, {200, 300}, 0, {400, 500}}};

    __ad_autodiff(snapshot, ad_dup, in, d_in, ad_dup, out, d_out, opaque_int(2));

    check_body("adjoint of the body copied twice", &d_in[0], 101, 0.5);
    check_body("adjoint of the body copied once", &d_in[1], 10, 0);
    for (int i = 0; i < 3; i++)
        check_body("seed afterwards", &d_out[i], 0, 0);
    check_body("primal", &out[1], 2, 0);
    check_close("primal id", out[2].id, 7, 0);
    return check_status();
}
