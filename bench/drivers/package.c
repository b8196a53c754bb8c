/* The models of bench/package.py, which has each of them in JAX too. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

double nothing(const double *x) { return x[0]; }

double oscillator(const double *p, const double *push, int steps) {
    double angle = 0.3, speed = 0, sum = 0;
    for (int step = 0; step < steps; step++) {
        double friction = speed > 0 ? p[1] : 2 * p[1];
        speed += 0.01 * (push[step] - p[0] * sin(angle) - friction * speed);
        angle += 0.01 * speed;
        sum += angle * angle;
    }
    return sum;
}

double reaction(const double *start, int n, int steps) {
    double *u = malloc(n * n * sizeof *u), *next = malloc(n * n * sizeof *u), sum = 0;
    memcpy(u, start, n * n * sizeof *u);
    memcpy(next, start, n * n * sizeof *u);
    for (int step = 0; step < steps; step++) {
        for (int i = 1; i < n - 1; i++)
            for (int c = i * n + 1; c < (i + 1) * n - 1; c++)
                next[c] = u[c] + 0.2 * (u[c - 1] + u[c + 1] + u[c - n] + u[c + n] - 4 * u[c]) +
                          0.05 * u[c] * (1 - u[c] * u[c]);
        double *old = u;
        u = next;
        next = old;
    }
    for (int c = 0; c < n * n; c++)
        sum += u[c] * u[c];
    free(u);
    free(next);
    return sum;
}

/* The positions lie axis by axis. */
double particles(const double *start, int n, int steps) {
    double *x = malloc(3 * n * sizeof *x), *v = calloc(3 * n, sizeof *v), sum = 0;
    memcpy(x, start, 3 * n * sizeof *x);
    for (int step = 0; step < steps; step++) {
        for (int i = 0; i < n; i++) {
            double ax = 0, ay = 0, az = 0;
            for (int j = 0; j < n; j++) {
                double dx = x[j] - x[i], dy = x[n + j] - x[n + i], dz = x[2 * n + j] - x[2 * n + i];
                double r2 = dx * dx + dy * dy + dz * dz + 0.1, pull = 1 / (r2 * sqrt(r2));
                ax += pull * dx, ay += pull * dy, az += pull * dz;
            }
            v[i] += 0.01 * ax, v[n + i] += 0.01 * ay, v[2 * n + i] += 0.01 * az;
        }
        for (int i = 0; i < 3 * n; i++)
            x[i] += 0.01 * v[i];
    }
    for (int i = 0; i < 3 * n; i++)
        sum += x[i] * x[i];
    free(x);
    free(v);
    return sum;
}
