/* An electrostatic particle-in-cell simulation on a ring: quadratic weights deposit the charge and
 * interpolate the field. The loss is the field's energy, summed over all steps; gradient by the
 * initial positions and velocities. */
#include "harness.h"

static const double dt = 0.1; /* the cells are 1 wide */

/* Fills the three cells around a position and their weights, and returns the offset from the middle
 * one. */
static double shape(double position, int cells, int *cell, double *weight) {
    double nearest = floor(position + 0.5), d = position - nearest;
    int c = (int)nearest % cells;
    if (c < 0)
        c += cells;
    cell[0] = c == 0 ? cells - 1 : c - 1, cell[1] = c, cell[2] = c == cells - 1 ? 0 : c + 1;
    weight[0] = 0.5 * (0.5 - d) * (0.5 - d);
    weight[1] = 0.75 - d * d;
    weight[2] = 0.5 * (0.5 + d) * (0.5 + d);
    return d;
}

static void solve_field(int n, const double *position, int cells, double *field) {
    double charge = (double)cells / n, running = 0, mean = 0;
    for (int c = 0; c < cells; c++)
        field[c] = -1; /* the density, at first */
    for (int p = 0; p < n; p++) {
        int cell[3];
        double weight[3];
        shape(position[p], cells, cell, weight);
        for (int k = 0; k < 3; k++)
            field[cell[k]] += charge * weight[k];
    }
    for (int c = 0; c < cells; c++) {
        double density = field[c];
        mean += field[c] = running + density / 2;
        running += density;
    }
    for (int c = 0; c < cells; c++)
        field[c] -= mean / cells;
}

static void push(int n, double *position, double *velocity, int cells, const double *field) {
    for (int p = 0; p < n; p++) {
        int cell[3];
        double weight[3];
        shape(position[p], cells, cell, weight);
        for (int k = 0; k < 3; k++)
            velocity[p] += dt * weight[k] * field[cell[k]];
        position[p] += dt * velocity[p];
    }
}

static double field_energy(const double *initial, int n, int cells, int steps) {
    double *state = malloc(2 * n * sizeof *state), *field = malloc(cells * sizeof *field), sum = 0;
    memcpy(state, initial, 2 * n * sizeof *state);
    for (int t = 0; t < steps; t++) {
        solve_field(n, state, cells, field);
        push(n, state, state + n, cells, field);
        for (int c = 0; c < cells; c++)
            sum += field[c] * field[c];
    }
    free(state);
    free(field);
    return sum;
}

static int n_particles, n_cells, n_steps;
static double *hand_positions, *hand_fields;

static size_t setup(double scale, double **x) {
    n_particles = scaled(8000, scale), n_cells = 128, n_steps = 20;
    *x = uniform_array(2 * n_particles, -1, 1);
    for (int p = 0; p < n_particles; p++)
        (*x)[p] = uniform(0, n_cells);
    hand_positions = allocate((size_t)(n_steps + 2) * n_particles, sizeof *hand_positions);
    hand_fields = allocate(n_steps * n_cells, sizeof *hand_fields);
    return 2 * n_particles;
}

static double value(const double *x) { return field_energy(x, n_particles, n_cells, n_steps); }

static void gradient(const double *x, double *dx) {
    __ad_autodiff(field_energy, ad_dup, x, dx, ad_const, n_particles, ad_const, n_cells, ad_const,
                  n_steps);
}

/* The derivative, by the position, of what the weights interpolate from a grid. */
static double slope(const double *grid, const int *cell, double d) {
    return (d - 0.5) * grid[cell[0]] - 2 * d * grid[cell[1]] + (d + 0.5) * grid[cell[2]];
}

/* Keeps the positions and the field of each step. */
static void hand(const double *x, double *dx) {
    int n = n_particles, cells = n_cells, cell[3];
    double (*position)[n] = (void *)hand_positions, (*field)[cells] = (void *)hand_fields;
    double *velocity = position[n_steps + 1], by_grid[cells], weight[3];
    memcpy(position[0], x, sizeof *position);
    memcpy(velocity, x + n, sizeof *position);
    for (int t = 0; t < n_steps; t++) {
        memcpy(position[t + 1], position[t], sizeof *position);
        solve_field(n, position[t], cells, field[t]);
        push(n, position[t + 1], velocity, cells, field[t]);
    }

    double *by_position = position[n_steps], *by_velocity = velocity;
    memset(by_position, 0, 2 * sizeof *position);
    for (int t = n_steps - 1; t >= 0; t--) {
        for (int c = 0; c < cells; c++)
            by_grid[c] = 2 * field[t][c];
        for (int p = 0; p < n; p++) {
            double d = shape(position[t][p], cells, cell, weight);
            double by_force = dt * (by_velocity[p] += dt * by_position[p]);
            by_position[p] += by_force * slope(field[t], cell, d);
            for (int k = 0; k < 3; k++)
                by_grid[cell[k]] += by_force * weight[k];
        }
        double mean = 0, running = 0;
        for (int c = 0; c < cells; c++)
            mean += by_grid[c] / cells;
        for (int c = cells - 1; c >= 0; c--) {
            double by_field = by_grid[c] - mean;
            by_grid[c] = (running + by_field / 2) * cells / n;
            running += by_field;
        }
        for (int p = 0; p < n; p++) {
            double d = shape(position[t][p], cells, cell, weight);
            by_position[p] += slope(by_grid, cell, d);
        }
    }
    for (int i = 0; i < 2 * n; i++)
        dx[i] += by_position[i];
}

int main(int argc, char **argv) {
    struct workload w = {
        .name = "pic", .setup = setup, .value = value, .gradient = gradient, .hand = hand};
    return run_workload(&w, argc, argv);
}
