// Text in a char array is copied with its struct, whatever its shadows hold. Numbers there cannot be added.
// RUN: %check
// RUN: not --crash %t numbers 2>&1 | FileCheck %s
#include "modes.h"

typedef struct {
    double mass;
    char name[12];
    int id;
    unsigned char colour[4];
} Body;

enum { N = 3 };

static void weigh(Body *bodies) {
    for (int i = 0; i < N; i++)
        bodies[i].mass *= bodies[i].mass;
}

static void whole(const Body *in, Body *out) {
    // CHECK: names_in_structs.c:[[#@LINE+1]]:{{.*}} a char array that is only copied has adjoints on both
    memcpy(out, in, (size_t)opaque_int(N) * sizeof *in);
    weigh(out);
}

static void rotated(const Body *in, Body *out) {
    for (int i = 0; i < N; i++)
        out[(i + N - 1) % N] = in[i];
    Body last = out[N - 1];
    memmove(out + 1, out, (N - 1) * sizeof *out);
    out[0] = last;
    weigh(out);
}

static void by_index(const Body *in, Body *out) {
    for (int i = 0; i < opaque_int(N); i++) {
        out[i].mass = in[i].mass;
        for (int j = 0; j < opaque_int(12); j++)
            out[i].name[j] = in[i].name[j];
        out[i].name[0] |= 0x20;
    }
    weigh(out);
}

static void by_library(const Body *in, Body *out) {
    for (int i = 0; i < N; i++) {
        Body body = in[i];
        snprintf(body.name, sizeof body.name, "%s", in[i].name);
        out[i] = body;
        memcpy(out[i].name, body.name, strlen(body.name) + 1);
    }
    weigh(out);
}

typedef struct {
    char name[8];
    double mass;
} Small;

static Small squared(Small small) {
    small.mass *= small.mass;
    return small;
}

static void by_value(const Small *in, Small *out) { out[1] = out[0] = squared(*in); }

static void check_by_value(void) {
    Small in = {"in", 3}, din = {"in", 0}, out[2], dout[2] = {{"first", 1}, {"second", 2}};
    __ad_autodiff(by_value, ad_dup, &in, &din, ad_dup, out, dout);
    check_close("by value", din.mass, 18, TOL_EXACT);
}

static const char *const names[N] = {"earth", "m\303\251rcure", "io"};

static void prepare(Body *in, Body *din, Body *dout, int is_copy) {
    memset(in, 0xa7, N * sizeof *in);
    for (int i = 0; i < N; i++) {
        strcpy(in[i].name, names[i]);
        din[i] = dout[i] = in[i];
        if (!is_copy) {
            memset(din[i].name, 0xfe - i, sizeof in->name);
            memset(dout[i].name, 0x7f + i, sizeof in->name);
        }
        in[i].mass = opaque(i + 2);
        din[i].mass = 1;
        dout[i].mass = 0.5;
    }
}

#define CHECK_NAMES(f)                                                                             \
    for (int is_copy = 0; is_copy < 2; is_copy++) {                                                \
        Body in[N], din[N], out[N], dout[N];                                                       \
        prepare(in, din, dout, is_copy);                                                           \
        __ad_autodiff(f, ad_dup, in, din, ad_dup, out, dout);                                      \
        for (int i = 0; i < N; i++) {                                                              \
            check_close(#f " reverse", din[i].mass, 1 + in[i].mass, TOL_EXACT);                    \
            check_true(#f " name", !strcmp(out[i].name, names[i]));                                \
            check_true(#f " shadow's name", !is_copy || !strcmp(din[i].name, names[i]));           \
        }                                                                                          \
        prepare(in, din, dout, is_copy);                                                           \
        __ad_fwddiff(f, ad_dup, in, din, ad_dup, out, dout);                                       \
        for (int i = 0; i < N; i++)                                                                \
            check_close(#f " forward", dout[i].mass, 2 * in[i].mass, TOL_EXACT);                   \
    }

int main(int argc, char **argv) {
    (void)argv;
    if (argc > 1) {
        Body in[N] = {{0}}, din[N] = {{0}}, out[N], dout[N] = {{0}};
        memcpy(in->name, &(double){2}, 8);
        memcpy(din->name, &(double){1}, 8);
        memcpy(dout->name, &(double){1.5}, 8);
        __ad_autodiff(whole, ad_dup, in, din, ad_dup, out, dout);
    }
    CHECK_NAMES(whole)
    CHECK_NAMES(rotated)
    CHECK_NAMES(by_index)
    CHECK_NAMES(by_library)
    check_by_value();
    return check_status();
}
