// The tape of a sum over samples holds one sample, and a stencil's holds each state once.
// RUN: %clang_ad -O2 %s -lm -o %t && %t
#include "modes.h"
#include <stdlib.h>

enum { WIDTH = 100, SAMPLES = 100000, POINTS = 4000, STEPS = 1000 };

static double squares(const double *w, int n, int samples) {
    double *hidden = malloc(n * sizeof *hidden), sum = 0;
    for (int i = 0; i < samples; i++) {
        for (int j = 0; j < n; j++)
            hidden[j] = w[j] * (i % 2);
        for (int j = 0; j < n; j++)
            sum += hidden[j] * hidden[n - 1 - j];
    }
    free(hidden);
    return sum / samples;
}

/* Recursion keeps this a call. */
static double power(double x, int n) { return n ? x * power(x, n - 1) : 1; }

static double powers(double x, int n, int samples) {
    double sum = 0;
    for (int i = 0; i < samples; i++)
        sum += power(x * (i % 2), n);
    return sum / samples;
}

/* A level field stays level, and each point then has the slope 1. */
static void flow(int n, int steps, double *u, double *next) {
    for (int step = 0; step < steps; step++) {
        for (int i = 1; i < n - 1; i++)
            next[i] = u[i] + 0.1 * (u[i - 1] * u[i - 1] - 2 * u[i] * u[i] + u[i + 1] * u[i + 1]);
        memcpy(u + 1, next + 1, (n - 2) * sizeof *u);
    }
}

/* The neighbours on a ring are no tile, so the stores are undone for all loads. */
static double ring(int steps, double level) {
    double *u = malloc(POINTS * sizeof *u), *next = malloc(POINTS * sizeof *u);
    for (int i = 0; i < POINTS; i++)
        u[i] = level;
    for (int step = 0; step < steps; step++) {
        for (int i = 0; i < POINTS; i++) {
            double left = u[(i + POINTS - 1) % POINTS], right = u[(i + 1) % POINTS];
            next[i] = u[i] + 0.1 * u[i] * (right - left) + 0.2 * level * (left - 2 * u[i] + right);
        }
        double *old = u;
        u = next;
        next = old;
    }
    level = u[0];
    free(u);
    free(next);
    return level;
}

/* The bounds of a row depend on its number, but its length does not. */
static void plate(long width, int steps, double *u, double *next) {
    for (int step = 0; step < steps; step++) {
        for (long i = 1; i < POINTS / width - 1; i++)
            for (long c = i * width + 1; c < (i + 1) * width - 1; c++)
                next[c] = u[c - 1] * u[c + 1] * u[c - width] * u[c + width];
        memcpy(u, next, POINTS * sizeof *u);
    }
}

/* Two rows of a matrix are not one tile. */
static double row_products(int n, double *a) {
    for (int i = 1; i < n; i++)
        for (int j = 0; j < i; j++) {
            double sum = 0;
            for (int k = 0; k < j; k++)
                sum += a[i * n + k] * a[j * n + k];
            a[i * n + j] -= sum;
        }
    return a[n * n - 2];
}

int main(void) {
    double w[WIDTH], dw[WIDTH] = {0};
    fill(w, WIDTH, 1);
    __ad_autodiff(squares, w, dw, opaque_int(WIDTH), opaque_int(SAMPLES));
    check_close("squares", dw[0], w[WIDTH - 1], 1e-9);
    check_true("one sample", ad_tape_peak() <= 4 * sizeof w);
    check_close("powers", __ad_autodiff(powers, 2.0, opaque_int(3), opaque_int(SAMPLES)), 6, 1e-9);
    check_true("one sample's calls", ad_tape_peak() <= 4 * sizeof w);

    static double u[POINTS], du[POINTS], next[POINTS], dnext[POINTS];
    for (int i = 0; i < POINTS; i++)
        u[i] = du[i] = 1;
    __ad_autodiff(flow, opaque_int(POINTS), opaque_int(STEPS), u, du, next, dnext);
    check_close("flow", du[POINTS / 2], 1, 1e-9);
    check_true("each state once", ad_tape_peak() <= 1.05 * STEPS * sizeof u);
    for (int i = 0; i < POINTS; i++) {
        u[i] = next[i] = 1;
        du[i] = i == POINTS / 2 + 25;
        dnext[i] = 0;
    }
    __ad_autodiff(plate, opaque_int(50), opaque_int(2), u, du, next, dnext);
    check_close("plate", du[POINTS / 2 + 25], 4, 0);
    check_true("each state of the plate once", ad_tape_peak() <= 3 * sizeof u);
    check_close("ring", __ad_autodiff(ring, opaque_int(STEPS), 1.0), 1, 1e-9);
    check_true("each state of the ring once", ad_tape_peak() <= 1.05 * STEPS * sizeof u);

    static double a[WIDTH * WIDTH], da[WIDTH * WIDTH];
    __ad_autodiff(row_products, opaque_int(WIDTH), a, da);
    check_true("rows apart", da[WIDTH * WIDTH - 2] == 1 && ad_tape_peak() <= WIDTH * sizeof a);
    return check_status();
}
