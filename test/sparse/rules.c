// A call with a rule makes its outputs depend on its inputs, whatever its body computes.
// RUN: %check
#include "sparse.h"

enum { N = 24 };

static double x[N], y[N], dense[N * N];

static void move_to(int point) { fill(x, N, point); }

/* Bisection never computes with its operands. */
static double quotient(double a, double b) {
    double low = 0, high = 16;
    for (int i = 0; i < 60; i++)
        *((low + high) / 2 * b < a ? &low : &high) = (low + high) / 2;
    return low;
}

static double quotient_tangent(double a, double da, double b, double db, double *slope) {
    *slope = (da - a / b * db) / b;
    return quotient(a, b);
}
AD_TANGENT_RULE(quotient, quotient_tangent);

static void pair(const double *in, double *out) {
    out[0] = quotient(in[0], in[1]);
    out[1] = floor(1e15 * in[0] * in[1]) / 1e15;
}

static void pair_tangent(const double *in, const double *din, double *out, double *dout) {
    dout[0] = (din[0] - in[0] / in[1] * din[1]) / in[1];
    dout[1] = din[0] * in[1] + in[0] * din[1];
    pair(in, out);
}
AD_TANGENT_RULE(pair, pair_tangent);

/* Nothing tells what this one touches. */
static void (*volatile hidden)(const double *, double *) = pair;
static void far_pair(const double *in, double *out) { hidden(in, out); }
AD_TANGENT_RULE(far_pair, pair_tangent);

static void by_value(const double *in, double *out) {
    for (int i = 0; i < N; i++)
        out[i] = quotient(in[i], in[(i + 1) % N]);
}

static void by_pointer(const double *in, double *out) {
    for (int i = 0; i < N; i += 2)
        pair(in + i, out + i);
}

static void unseen(const double *in, double *out) {
    for (int i = 0; i < N; i += 2)
        far_pair(in + i, out + i);
}

int main(void) {
#define JACOBIAN(f, most, ...) CHECK_SPARSE(__ad_jacobian, f, 2L * N, most, TOL_EXACT, __VA_ARGS__)
    JACOBIAN(by_value, 2, ad_input, x, N, ad_output, y, N);
    JACOBIAN(by_pointer, 2, ad_width, 1, ad_input, x, N, ad_output, y, N);
    JACOBIAN(unseen, N, ad_width, 1, ad_input, x, N, ad_output, y, N);
    return check_status();
}
