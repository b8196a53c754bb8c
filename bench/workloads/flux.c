/* The Euler equations on an unstructured mesh: Rusanov fluxes over a list of edges, and explicit
 * steps. The loss is the final pressure's distance from 1; gradient by the initial state. */
#include "harness.h"

struct edge {
    int left, right;
    double nx, ny;
};

static double pressure(const double *q) {
    return 0.4 * (q[3] - (q[1] * q[1] + q[2] * q[2]) / (2 * q[0]));
}

/* Returns the fastest wave's speed. */
static double side_flux(const double *q, double nx, double ny, double *f) {
    double p = pressure(q), normal = (q[1] * nx + q[2] * ny) / q[0];
    f[0] = q[0] * normal;
    f[1] = q[1] * normal + p * nx;
    f[2] = q[2] * normal + p * ny;
    f[3] = (q[3] + p) * normal;
    return sqrt(normal * normal + 1e-2) + sqrt(1.4 * p / q[0]);
}

static double relax(const double *initial, int cells, const struct edge *edges, int count,
                    int steps) {
    double *q = malloc(4 * cells * sizeof *q), *residual = malloc(4 * cells * sizeof *residual);
    memcpy(q, initial, 4 * cells * sizeof *q);
    for (int t = 0; t < steps; t++) {
        memset(residual, 0, 4 * cells * sizeof *residual);
        for (int e = 0; e < count; e++) {
            const double *a = q + 4 * edges[e].left, *b = q + 4 * edges[e].right;
            double fa[4], fb[4];
            double speed = side_flux(a, edges[e].nx, edges[e].ny, fa) +
                           side_flux(b, edges[e].nx, edges[e].ny, fb);
            for (int k = 0; k < 4; k++) {
                double f = 0.5 * (fa[k] + fb[k]) - 0.25 * speed * (b[k] - a[k]);
                residual[4 * edges[e].left + k] -= f;
                residual[4 * edges[e].right + k] += f;
            }
        }
        for (int i = 0; i < 4 * cells; i++)
            q[i] += 0.005 * residual[i];
    }
    double sum = 0;
    for (int c = 0; c < cells; c++)
        sum += (pressure(q + 4 * c) - 1) * (pressure(q + 4 * c) - 1);
    free(q);
    free(residual);
    return sum;
}

enum { STEPS = 12 };
static int n_cells, n_edges;
static struct edge *mesh;
static double *hand_history;

static size_t setup(double scale, double **x) {
    n_cells = scaled(4000, scale), n_edges = 2 * n_cells;
    mesh = allocate(n_edges, sizeof *mesh);
    for (int e = 0; e < n_edges; e++) {
        double angle = uniform(0, 6.28);
        mesh[e] =
            (struct edge){e / 2, (e / 2 + (int)uniform(1, 60)) % n_cells, cos(angle), sin(angle)};
    }
    hand_history = allocate((size_t)(STEPS + 2) * 4 * n_cells, sizeof *hand_history);
    *x = uniform_array(4 * n_cells, -0.1, 0.1);
    for (int c = 0; c < n_cells; c++)
        (*x)[4 * c] += 1, (*x)[4 * c + 3] += 2.5;
    return 4 * n_cells;
}

static double value(const double *x) { return relax(x, n_cells, mesh, n_edges, STEPS); }

static void gradient(const double *x, double *dx) {
    __ad_autodiff(relax, ad_dup, x, dx, ad_const, n_cells, ad_const, mesh, ad_const, n_edges,
                  ad_const, STEPS);
}

static void pressure_back(double u, double v, double by_pressure, double *by_q) {
    by_q[0] += 0.2 * by_pressure * (u * u + v * v);
    by_q[1] -= 0.4 * by_pressure * u;
    by_q[2] -= 0.4 * by_pressure * v;
    by_q[3] += 0.4 * by_pressure;
}

/* Sets `by_q`, and returns the speed as `side_flux` does. */
static inline double side_back(const double *q, double nx, double ny, const double *by_f,
                               double by_speed, double *by_q) {
    double volume = 1 / q[0], u = q[1] * volume, v = q[2] * volume, normal = u * nx + v * ny;
    double p = 0.4 * (q[3] - 0.5 * (q[1] * u + q[2] * v));
    double flow = sqrt(normal * normal + 1e-2), sound = sqrt(1.4 * p * volume),
           shared = by_speed / (flow * sound);
    double by_normal = by_f[0] * q[0] + by_f[1] * q[1] + by_f[2] * q[2] + by_f[3] * (q[3] + p) +
                       shared * sound * normal;
    by_q[0] = by_f[0] * normal - (by_normal * normal + 0.5 * by_speed * sound) * volume;
    by_q[1] = by_f[1] * normal + by_normal * volume * nx;
    by_q[2] = by_f[2] * normal + by_normal * volume * ny;
    by_q[3] = by_f[3] * normal;
    pressure_back(
        u, v, by_f[1] * nx + by_f[2] * ny + by_f[3] * normal + 0.7 * shared * flow * volume, by_q);
    return flow + sound;
}

static void step_back(const double *restrict q, const double *restrict after,
                      double *restrict by_q) {
    for (int e = 0; e < n_edges; e++) {
        int a = 4 * mesh[e].left, b = 4 * mesh[e].right;
        double by_side[4], by_a[4], by_b[4], by_speed = 0;
        for (int k = 0; k < 4; k++) {
            by_side[k] = 0.5 * 0.005 * (after[b + k] - after[a + k]);
            by_speed -= 0.5 * by_side[k] * (q[b + k] - q[a + k]);
        }
        double speed = side_back(q + a, mesh[e].nx, mesh[e].ny, by_side, by_speed, by_a) +
                       side_back(q + b, mesh[e].nx, mesh[e].ny, by_side, by_speed, by_b);
        for (int k = 0; k < 4; k++)
            by_q[a + k] += by_a[k] + 0.5 * speed * by_side[k];
        for (int k = 0; k < 4; k++)
            by_q[b + k] += by_b[k] - 0.5 * speed * by_side[k];
    }
}

/* Keeps the state of each step. */
static void hand(const double *x, double *dx) {
    int n = 4 * n_cells;
    double (*q)[n] = (void *)hand_history, *by_q = q[STEPS + 1], *last = q[STEPS];
    memcpy(q[0], x, sizeof *q);
    for (int t = 0; t < STEPS; t++) {
        double *residual = q[t + 1];
        memset(residual, 0, sizeof *q);
        for (int e = 0; e < n_edges; e++) {
            const double *a = q[t] + 4 * mesh[e].left, *b = q[t] + 4 * mesh[e].right;
            double fa[4], fb[4];
            double speed =
                side_flux(a, mesh[e].nx, mesh[e].ny, fa) + side_flux(b, mesh[e].nx, mesh[e].ny, fb);
            for (int k = 0; k < 4; k++)
                fa[k] = 0.5 * (fa[k] + fb[k]) - 0.25 * speed * (b[k] - a[k]);
            for (int k = 0; k < 4; k++)
                residual[4 * mesh[e].left + k] -= fa[k];
            for (int k = 0; k < 4; k++)
                residual[4 * mesh[e].right + k] += fa[k];
        }
        for (int i = 0; i < n; i++)
            q[t + 1][i] = q[t][i] + 0.005 * residual[i];
    }

    memset(by_q, 0, sizeof *q);
    for (int c = 0; c < n; c += 4)
        pressure_back(last[c + 1] / last[c], last[c + 2] / last[c], 2 * (pressure(last + c) - 1),
                      by_q + c);
    for (int t = STEPS - 1; t >= 0; t--)
        step_back(q[t], memcpy(last, by_q, sizeof *q), by_q);
    for (int i = 0; i < n; i++)
        dx[i] += by_q[i];
}

int main(int argc, char **argv) {
    struct workload w = {
        .name = "flux", .setup = setup, .value = value, .gradient = gradient, .hand = hand};
    return run_workload(&w, argc, argv);
}
