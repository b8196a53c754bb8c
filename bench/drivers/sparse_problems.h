/* Four problems with sparse derivatives; -DSTENCIL, -DMESH, -DNETWORK or -DCONTROL chooses one, and -DSIZE= its size.
 * bench/sparse_peer.py has the same four. Each is `model`, of N inputs, with numbers and indices that are constant. */
#ifndef SPARSE_PROBLEMS_H
#define SPARSE_PROBLEMS_H

#include <math.h>
#include <stdint.h>
#include <string.h>

#ifndef SIZE
#define SIZE 8
#define STENCIL
#endif

static inline int draw(int count) {
    static uint64_t state = 1;
    state = state * 6364136223846793005U + 1442695040888963407U;
    return (int)((state >> 33) % (uint64_t)count);
}

#if defined STENCIL
/* The Brusselator on a periodic grid of that side. */
enum { N = 2 * SIZE * SIZE, NUMBERS = 1, INDICES = 1 };

static void choose(int *indices) { indices[0] = 0; }

static void model(const double *y, double *f, const double *diffusion, const int *unused, int n) {
    (void)unused;
    for (int i = 0; i < n; i++) {
        int above = i ? i - 1 : n - 1, below = i + 1 < n ? i + 1 : 0;
        for (int j = 0; j < n; j++) {
            int left = j ? j - 1 : n - 1, right = j + 1 < n ? j + 1 : 0, c = 2 * (i * n + j);
            const double *north = y + 2L * (above * n + j), *south = y + 2L * (below * n + j);
            const double *west = y + 2L * (i * n + left), *east = y + 2L * (i * n + right);
            double u = y[c], v = y[c + 1], rate = *diffusion;
            double du = north[0] + south[0] + west[0] + east[0] - 4 * u;
            double dv = north[1] + south[1] + west[1] + east[1] - 4 * v;
            f[c] = 1 + u * u * v - 4.4 * u + rate * du;
            f[c + 1] = 3.4 * u - u * u * v + rate * dv;
        }
    }
}
#elif defined MESH
/* Nonlinear diffusion along the edges of triangles, whose diagonals and numbering are drawn by chance. */
enum { N = SIZE * SIZE, NUMBERS = 3 * (SIZE - 1) * (SIZE - 1), INDICES = 2 * NUMBERS };

static void choose(int *ends) {
    static int name[N];
    for (int i = 0; i < N; i++) {
        int other = draw(i + 1);
        name[i] = name[other], name[other] = i;
    }
    for (int c = 0; c < N - SIZE; c++) {
        int turn = draw(2), edges[] = {c, c + 1, c, c + SIZE, c + turn, c + SIZE + 1 - turn};
        for (int k = 0; (c + 1) % SIZE && k < 6; k++)
            *ends++ = name[edges[k]];
    }
}

static void model(const double *u, double *f, const double *weights, const int *ends, int side) {
    for (int i = 0; i < side * side; i++)
        f[i] = -u[i];
    for (long edge = 0; edge < 3L * (side - 1) * (side - 1); edge++) {
        int a = ends[2 * edge], b = ends[2 * edge + 1];
        double slope = u[b] - u[a];
        double flux = weights[edge] * (1 + u[a] * u[b]) * slope / sqrt(1 + slope * slope);
        f[a] += flux;
        f[b] -= flux;
    }
}
#elif defined NETWORK
/* Mass action among that many species. Each reaction turns two into two others that are listed near them. */
enum { N = SIZE, NUMBERS = 4 * SIZE, INDICES = 4 * NUMBERS };

static void choose(int *species) {
    for (int i = 0; i < INDICES; i++)
        species[i] = (i / 16 + draw(20)) % N;
}

static void model(const double *c, double *f, const double *rates, const int *species, int n) {
    memset(f, 0, n * sizeof *f);
    for (long reaction = 0; reaction < 4L * n; reaction++) {
        const int *s = species + 4 * reaction;
        double rate = rates[reaction] * c[s[0]] * c[s[1]];
        f[s[0]] -= rate, f[s[1]] -= rate;
        f[s[2]] += rate, f[s[3]] += rate;
    }
}
#else
/* The Lagrangian of a pendulum on a cart, shot over that many intervals by the midpoint rule. Each node has four
 * states and a force. */
enum { N = 5 * (SIZE + 1), NUMBERS = 4 * SIZE, INDICES = 1 };

static void choose(int *indices) { indices[0] = 0; }

static void move(const double *x, double force, double *change) {
    double s = sin(x[1]), c = cos(x[1]);
    double push = (force + 0.3 * s * (x[3] * x[3] + 9.81 * c)) / (1 + 0.3 * s * s);
    change[0] = x[2], change[1] = x[3], change[2] = push, change[3] = -push * c - 9.81 * s;
}

static double model(const double *nodes, const double *multipliers, int intervals) {
    double sum = 0, step = 0.02;
    for (long k = 0; k < intervals; k++) {
        const double *x = nodes + 5 * k;
        double change[4], middle[4];
        move(x, x[4], change);
        for (int i = 0; i < 4; i++)
            middle[i] = x[i] + step / 2 * change[i];
        move(middle, x[4], change);
        sum += x[4] * x[4];
        for (int i = 0; i < 4; i++)
            sum += x[i] * x[i] + multipliers[4 * k + i] * (x[i] + step * change[i] - x[5 + i]);
    }
    return sum;
}
#endif

#endif
