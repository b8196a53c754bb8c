/* A cloth of masses and springs under gravity, stepped in place in the caller's arrays of structs.
 * The loss is the final sag; gradient by the stiffness of each spring. */
#include "harness.h"

typedef struct {
    double x, y, z;
} vec;

struct node {
    vec position, velocity, force;
};

struct spring {
    int from, to;
    double rest;
};

static const double dt = 0.05, damping = 0.99, gravity = 0.1;

static vec plus(vec a, vec b) { return (vec){a.x + b.x, a.y + b.y, a.z + b.z}; }
static vec minus(vec a, vec b) { return (vec){a.x - b.x, a.y - b.y, a.z - b.z}; }
static vec times(double s, vec a) { return (vec){s * a.x, s * a.y, s * a.z}; }
static double dot(vec a, vec b) { return a.x * b.x + a.y * b.y + a.z * b.z; }

static void step(const double *stiffness, struct node *nodes, int n, const struct spring *springs,
                 int count) {
    for (int i = 0; i < n; i++)
        nodes[i].force = (vec){0, 0, -gravity};
    for (int s = 0; s < count; s++) {
        struct node *a = &nodes[springs[s].from], *b = &nodes[springs[s].to];
        vec d = minus(b->position, a->position);
        vec pull = times(stiffness[s] * (1 - springs[s].rest / sqrt(dot(d, d))), d);
        a->force = plus(a->force, pull);
        b->force = minus(b->force, pull);
    }
    for (int i = 0; i < n; i++) {
        nodes[i].velocity = plus(times(damping, nodes[i].velocity), times(dt, nodes[i].force));
        nodes[i].position = plus(nodes[i].position, times(dt, nodes[i].velocity));
    }
}

static double sag(const double *stiffness, struct node *nodes, int n, const struct spring *springs,
                  int count, int steps) {
    double sum = 0;
    for (int t = 0; t < steps; t++)
        step(stiffness, nodes, n, springs, count);
    for (int i = 0; i < n; i++)
        sum += nodes[i].position.z * nodes[i].position.z;
    return sum;
}

static int n_nodes, n_springs, n_steps;
static struct node *at_start, *cloth, *cloth_shadow;
static struct spring *links;
static vec *hand_history;

static size_t setup(double scale, double **x) {
    int side = scaled(40, sqrt(scale));
    n_nodes = side * side, n_steps = 40;
    at_start = allocate(3 * n_nodes, sizeof *at_start);
    cloth = at_start + n_nodes, cloth_shadow = cloth + n_nodes;
    links = allocate(3 * n_nodes, sizeof *links);
    for (int row = 0, i = 0; row < side; row++)
        for (int column = 0; column < side; column++, i++) {
            at_start[i].position = (vec){column, row, uniform(-0.2, 0.2)};
            if (column > 0)
                links[n_springs++] = (struct spring){i - 1, i, 0.9};
            if (row > 0)
                links[n_springs++] = (struct spring){i - side, i, 0.9};
            if (row > 0 && column > 0)
                links[n_springs++] = (struct spring){i - side - 1, i, 1.3};
        }
    hand_history = allocate((size_t)n_steps * n_nodes, sizeof *hand_history);
    *x = uniform_array(n_springs, 5, 10);
    return n_springs;
}

static double value(const double *x) {
    memcpy(cloth, at_start, n_nodes * sizeof *cloth);
    return sag(x, cloth, n_nodes, links, n_springs, n_steps);
}

static void gradient(const double *x, double *dx) {
    memcpy(cloth, at_start, n_nodes * sizeof *cloth);
    memset(cloth_shadow, 0, n_nodes * sizeof *cloth);
    __ad_autodiff(sag, ad_dup, x, dx, ad_dup, cloth, cloth_shadow, ad_const, n_nodes, ad_const,
                  links, ad_const, n_springs, ad_const, n_steps);
}

/* Keeps the positions of each step. */
static void hand(const double *x, double *dx) {
    int n = n_nodes;
    vec(*position)[n] = (void *)hand_history;
    struct node *by = cloth_shadow;
    memcpy(cloth, at_start, n * sizeof *cloth);
    for (int t = 0; t < n_steps; t++) {
        for (int i = 0; i < n; i++)
            position[t][i] = cloth[i].position;
        step(x, cloth, n, links, n_springs);
    }

    for (int i = 0; i < n; i++)
        by[i] = (struct node){.position.z = 2 * cloth[i].position.z};
    for (int t = n_steps - 1; t >= 0; t--) {
        for (int i = 0; i < n; i++) {
            vec by_velocity = plus(by[i].velocity, times(dt, by[i].position));
            by[i].force = times(dt, by_velocity);
            by[i].velocity = times(damping, by_velocity);
        }
        for (int s = 0; s < n_springs; s++) {
            int a = links[s].from, b = links[s].to;
            vec d = minus(position[t][b], position[t][a]),
                by_pull = minus(by[a].force, by[b].force);
            double inverse = 1 / sqrt(dot(d, d)), ratio = links[s].rest * inverse,
                   along = dot(by_pull, d);
            vec by_d = plus(times(x[s] * (1 - ratio), by_pull),
                            times(x[s] * ratio * inverse * inverse * along, d));
            dx[s] += (1 - ratio) * along;
            by[a].position = minus(by[a].position, by_d);
            by[b].position = plus(by[b].position, by_d);
        }
    }
}

int main(int argc, char **argv) {
    struct workload w = {
        .name = "springs", .setup = setup, .value = value, .gradient = gradient, .hand = hand};
    return run_workload(&w, argc, argv);
}
