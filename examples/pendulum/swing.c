/* Swings a pendulum up with the least effort, by multiple shooting under Ipopt. The program writes only the cost and
 * the constraints. Their derivatives, the Hessian of the Lagrangian and both patterns come from libad. */
#include <ad.h>
#include <coin/IpStdCInterface.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

typedef struct {
    double angle, speed, torque;
} Node;

enum { INTERVALS = 60, N = 3 * (INTERVALS + 1), M = 2 * INTERVALS };

static const double step = 0.1, most_torque = 0.8;
static ad_sparse jacobian = {.frozen = true}, hessian = {.lower = true, .frozen = true};

static double effort(const double *x) {
    const Node *nodes = (const Node *)x;
    double sum = 0;
    for (int k = 0; k <= INTERVALS; k++)
        sum += step * nodes[k].torque * nodes[k].torque;
    return sum;
}

/* By how much a step of the midpoint rule misses the next node. */
static void gaps(const double *x, double *g) {
    for (const Node *now = (const Node *)x; now < (const Node *)x + INTERVALS; now++) {
        double angle = now->angle + step / 2 * now->speed;
        double speed = now->speed + step / 2 * (now->torque - sin(now->angle));
        *g++ = now->angle + step * speed - now[1].angle;
        *g++ = now->speed + step * (now->torque - sin(angle)) - now[1].speed;
    }
}

static double lagrangian(const double *x, double weight, const double *multipliers) {
    double g[M], sum = weight * effort(x);
    gaps(x, g);
    for (int i = 0; i < M; i++)
        sum += multipliers[i] * g[i];
    return sum;
}

static void fill_jacobian(const double *x) {
    double g[M];
    __ad_jacobian(gaps, ad_into, &jacobian, ad_input, x, N, ad_output, g, M);
}

static void fill_hessian(const double *x, double weight, const double *multipliers) {
    __ad_hessian(lagrangian, ad_into, &hessian, ad_input, x, N, weight, multipliers);
}

/* Ipopt asks once for the places of the entries, and then for their values. */
static Bool hand_over(const ad_sparse *matrix, Index *rows, Index *columns, double *values) {
    if (values)
        memcpy(values, matrix->values, matrix->count * sizeof *values);
    for (int row = 0; !values && row < matrix->rows; row++)
        for (long k = matrix->starts[row]; k < matrix->starts[row + 1]; k++)
            rows[k] = row, columns[k] = (Index)matrix->indices[k];
    return TRUE;
}

/* Ipopt's callbacks take more than these need. */
#pragma clang diagnostic ignored "-Wunused-parameter"
/* NOLINTBEGIN(misc-unused-parameters) */

static Bool on_effort(Index n, double *x, Bool is_new, double *value, void *data) {
    *value = effort(x);
    return TRUE;
}

static Bool on_gradient(Index n, double *x, Bool is_new, double *gradient, void *data) {
    __ad_gradient(effort, ad_into, gradient, ad_input, x, n);
    return TRUE;
}

static Bool on_gaps(Index n, double *x, Bool is_new, Index m, double *g, void *data) {
    gaps(x, g);
    return TRUE;
}

static Bool on_jacobian(Index n, double *x, Bool is_new, Index m, Index count, Index *rows,
                        Index *columns, double *values, void *data) {
    if (values)
        fill_jacobian(x);
    return hand_over(&jacobian, rows, columns, values);
}

static Bool on_hessian(Index n, double *x, Bool is_new, double weight, Index m, double *multipliers,
                       Bool are_new, Index count, Index *rows, Index *columns, double *values,
                       void *data) {
    if (values)
        fill_hessian(x, weight, multipliers);
    return hand_over(&hessian, rows, columns, values);
}
/* NOLINTEND(misc-unused-parameters) */

/* With an argument, Ipopt also compares all derivatives with its finite differences. */
int main(int argc, char **argv) {
    (void)argv;
    static Node nodes[INTERVALS + 1], low[INTERVALS + 1], high[INTERVALS + 1];
    static double zeros[M];
    for (int k = 0; k <= INTERVALS; k++) {
        nodes[k].angle = M_PI * k / INTERVALS;
        low[k] = (Node){-INFINITY, -INFINITY, -most_torque};
        high[k] = (Node){INFINITY, INFINITY, most_torque};
        if (k == 0 || k == INTERVALS)
            low[k].angle = high[k].angle = nodes[k].angle, low[k].speed = high[k].speed = 0;
    }
    /* A pattern does not depend on the values, so multipliers of zero find all of it. */
    double *x = (double *)nodes, least = 0;
    fill_jacobian(x);
    fill_hessian(x, 0, zeros);
    printf("Jacobian: %ld entries, %d directions\n", (long)jacobian.count, jacobian.directions);
    printf("Hessian: %ld entries, %d directions\n", (long)hessian.count, hessian.directions);

    IpoptProblem problem = CreateIpoptProblem(
        N, (double *)low, (double *)high, M, zeros, zeros, (Index)jacobian.count,
        (Index)hessian.count, 0, on_effort, on_gaps, on_gradient, on_jacobian, on_hessian);
    AddIpoptIntOption(problem, "print_level", argc > 1 ? 4 : 0);
    AddIpoptStrOption(problem, "derivative_test", argc > 1 ? "second-order" : "none");
    int status = IpoptSolve(problem, x, NULL, &least, NULL, NULL, NULL, NULL);
    printf("%4s %7s %7s\n", "t", "angle", "torque");
    for (int k = 0; k < INTERVALS; k += 6)
        printf("%4.1f %7.3f %7.3f\n", k * step, nodes[k].angle, nodes[k].torque);
    printf("%s, with an effort of %.4f\n", status == Solve_Succeeded ? "upright" : "failed", least);

    FreeIpoptProblem(problem);
    ad_sparse_free(&jacobian);
    ad_sparse_free(&hessian);
    return status != Solve_Succeeded;
}
