/* One function for each kind of prototype. */
#include <ad.h>
#include <math.h>
#include <stdlib.h>
#include <unistd.h>

typedef float Real;

void swing(const double *p, const double *push, int n, double *path) {
    double angle = 0.3, speed = 0;
    for (int i = 0; i < n; i++) {
        speed += 0.1 * (push[i] - p[0] * sin(angle) - (speed > 0 ? p[1] : 2 * p[1]) * speed);
        path[i] = angle += 0.1 * speed;
    }
}

double chain(const double *x, size_t links, double stiffness) {
    double sum = 0;
    for (size_t i = 0; i < links; i++)
        sum += stiffness * pow(x[i + 1] - x[i] * x[i], 2) + pow(1 - x[i], 2);
    return sum;
}

/* Old code has no `const`, and this function even spoils its input. */
int gather(int rows, int columns, Real matrix[rows][columns], const int *picks, Real *sums,
           long *largest) {
    for (int i = 0; i < rows; i++) {
        sums[i] += matrix[i][picks[i]] * matrix[i][0];
        *largest = sums[i] > sums[*largest] ? i : *largest;
        matrix[i][0] = 0;
    }
    return 7;
}

void decay(double *state, int n, double rate, int steps) {
    for (int step = 0; step < steps; step++)
        for (int i = 0; i < n; i++)
            state[i] -= rate * state[i] * state[i];
}

/* A handle with workspace and a callback, and a static that another function sets. */
typedef struct {
    double (*law)(double), *work;
} Solver;

static double gain = 1;

static double cube(double x) { return x * x * x; }

Solver *create(int n, const char *law) {
    Solver *solver = malloc(sizeof *solver);
    *solver = (Solver){*law == 'c' ? cube : NULL, calloc(n, sizeof(double))};
    return solver;
}

void set_gain(double value) { gain = value; }

double respond(Solver *solver, const double *x, int n) {
    double sum = 0;
    for (int i = 0; i < n; i++)
        solver->work[i] = solver->law(x[i]);
    for (int i = 0; i < n; i++)
        sum += gain * solver->work[i];
    return sum;
}

static double rare(double x) { return x; }
AD_UNREACHED(rare);

double risky(const double *x, int n) {
    double sum = 0;
#pragma omp parallel for reduction(+ : sum)
    for (int i = 0; i < n; i++)
        sum += x[i] < 0 ? rare(x[i]) : x[i] * x[i];
    return sum;
}

double noisy(double x) { return x * rand(); }

double nap(double x) { return x + usleep(200000); }
