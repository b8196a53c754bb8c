/* The energy of a metal by the embedded-atom method, over a neighbour list with a cutoff: each
 * atom's density is a sum that ends in a square root. The gradient by the positions is the forces. */
#include "harness.h"

static double energy(const double *x, int atoms, const int *first, const int *neighbours) {
    double total = 0;
    for (int i = 0; i < atoms; i++) {
        double density = 0, repulsion = 0;
        for (int k = first[i]; k < first[i + 1]; k++) {
            int j = neighbours[k];
            double dx = x[3 * i] - x[3 * j], dy = x[3 * i + 1] - x[3 * j + 1],
                   dz = x[3 * i + 2] - x[3 * j + 2];
            double r2 = dx * dx + dy * dy + dz * dz;
            if (r2 >= 4)
                continue;
            double taper = (4 - r2) * (4 - r2) * (4 - r2) / 27, s6 = 1 / (r2 * r2 * r2);
            density += taper * s6;
            repulsion += taper * s6 * s6;
        }
        total += 0.5 * repulsion - 4 * sqrt(density);
    }
    return total;
}

enum { MOST_NEIGHBOURS = 32 };
static int n_atoms, *starts, *list;

static size_t setup(double scale, double **x) {
    int n = scaled(16, cbrt(scale)), count = 0;
    n_atoms = n * n * n;
    *x = uniform_array(3 * n_atoms, -0.1, 0.1);
    starts = allocate(n_atoms + 1, sizeof *starts),
    list = allocate(MOST_NEIGHBOURS * n_atoms, sizeof *list);
    for (int i = 0; i < n_atoms; i++) {
        int at[3] = {i / (n * n), i / n % n, i % n};
        for (int d = 0; d < 3; d++)
            (*x)[3 * i + d] += at[d];
        for (int k = 0; k < 125; k++) {
            int by[3] = {k / 25 - 2, k / 5 % 5 - 2, k % 5 - 2}, r2 = 0, inside = 1;
            for (int d = 0; d < 3; d++)
                r2 += by[d] * by[d], inside &= at[d] + by[d] >= 0 && at[d] + by[d] < n;
            if (inside && r2 > 0 && r2 <= 4)
                list[count++] = i + (by[0] * n + by[1]) * n + by[2];
        }
        starts[i + 1] = count;
    }
    return 3 * n_atoms;
}

static double value(const double *x) { return energy(x, n_atoms, starts, list); }

static void gradient(const double *x, double *dx) {
    __ad_autodiff(energy, ad_dup, x, dx, ad_const, n_atoms, ad_const, starts, ad_const, list);
}

/* An atom's density is known only after all its neighbours, so their slopes wait in a buffer. */
static void hand(const double *x, double *dx) {
    for (int i = 0; i < n_atoms; i++) {
        struct {
            int atom;
            double apart[3], density, repulsion; /* the last two by r2 */
        } near[MOST_NEIGHBOURS];
        int count = 0;
        double density = 0, force[3] = {0};
        for (int k = starts[i]; k < starts[i + 1]; k++) {
            double *d = near[count].apart;
            for (int c = 0; c < 3; c++)
                d[c] = x[3 * i + c] - x[3 * list[k] + c];
            double r2 = d[0] * d[0] + d[1] * d[1] + d[2] * d[2];
            if (r2 >= 4)
                continue;
            double inverse = 1 / r2, s6 = inverse * inverse * inverse;
            double common = (4 - r2) * (4 - r2) * s6 * (1.0 / 9), ratio = (4 - r2) * inverse;
            density += common * (4 - r2) * (1.0 / 3);
            near[count].atom = list[k];
            near[count].density = -common * (1 + ratio);
            near[count++].repulsion = -common * (1 + 2 * ratio) * s6;
        }
        double by_density = -2 / sqrt(density);
        for (int k = 0; k < count; k++) {
            double pull = near[k].repulsion + 2 * by_density * near[k].density;
            for (int c = 0; c < 3; c++) {
                force[c] += pull * near[k].apart[c];
                dx[3 * near[k].atom + c] -= pull * near[k].apart[c];
            }
        }
        for (int c = 0; c < 3; c++)
            dx[3 * i + c] += force[c];
    }
}

int main(int argc, char **argv) {
    struct workload w = {
        .name = "atoms", .setup = setup, .value = value, .gradient = gradient, .hand = hand};
    return run_workload(&w, argc, argv);
}
