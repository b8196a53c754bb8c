/* Spreads a fixed amount of metal over a heated plate, so that it stays coolest. The temperatures are a nonlinear
 * steady state, which hundreds of sweeps of relaxation find. __ad_solve gives their derivatives without a tape of those. */
#include <ad.h>
#include <math.h>
#include <stdio.h>

enum { SIDE = 20, N = SIDE * SIDE, ROUNDS = 30 };

/* The heat that a cell gains, and how fast that falls with its temperature. The plate radiates, and is held cold in
 * the middle of its left edge. */
static double gain(const double *t, const double *metal, int c, double *stiffness) {
    int row = c / SIDE, column = c % SIDE;
    int around[] = {row ? c - SIDE : c, row + 1 < SIDE ? c + SIDE : c, column ? c - 1 : c,
                    column + 1 < SIDE ? c + 1 : c};
    double sink = column == 0 && 5 * row >= 2 * SIDE && 5 * row < 3 * SIDE ? 2 * metal[c] : 0;
    double sum = (1 - 0.2 * t[c] * t[c] * t[c] * t[c]) / N - sink * t[c];
    *stiffness = 0.8 * t[c] * t[c] * t[c] / N + sink;
    for (int k = 0; k < 4; k++)
        if (around[k] != c) {
            double conductance = 2 / (1 / metal[c] + 1 / metal[around[k]]);
            sum += conductance * (t[around[k]] - t[c]);
            *stiffness += conductance;
        }
    return sum;
}

static void imbalance(double *r, const double *t, const double *metal) {
    double stiffness = 0;
    for (int c = 0; c < N; c++)
        r[c] = gain(t, metal, c, &stiffness);
}

static void relax(double *t, const double *metal) {
    for (double worst = 1, stiffness = 0; worst > 1e-13;) {
        worst = 0;
        for (int c = 0; c < N; c++) {
            double change = gain(t, metal, c, &stiffness) / stiffness;
            t[c] += 1.9 * change;
            worst = fmax(worst, fabs(change));
        }
    }
}

/* Each solve starts from the last one's result. */
static double temperatures[N];

static double mean_temperature(const double *metal) {
    double sum = 0;
    __ad_solve(relax, imbalance, ad_inout, temperatures, N, metal);
    for (int c = 0; c < N; c++)
        sum += temperatures[c];
    return sum / N;
}

/* The method of optimality criteria: metal moves to where it does more good, and its sum stays. */
static void move_metal(double *metal, const double *gradient) {
    double sum = 0;
    for (int c = 0; c < N; c++)
        sum += metal[c] = 1e-4 + metal[c] * sqrt(fmax(-gradient[c], 0));
    for (int c = 0; c < N; c++)
        metal[c] *= N / sum;
}

int main(void) {
    static double metal[N], gradient[N];
    for (int c = 0; c < N; c++)
        metal[c] = 1;
    for (int round = 0; round <= ROUNDS; round++) {
        double mean = __ad_gradient(mean_temperature, ad_into, gradient, ad_input, metal, N);
        if (round % 10 == 0)
            printf("round %2d: mean temperature %.4f\n", round, mean);
        if (round < ROUNDS)
            move_metal(metal, gradient);
    }
    for (int c = 0; c < N; c++)
        printf("%c%s", " .:+#"[(int)fmin(2 * metal[c], 4)], (c + 1) % SIDE ? " " : "\n");

    int c = N / 2 + 2;
    metal[c] += 1e-3;
    double above = mean_temperature(metal);
    metal[c] -= 2e-3;
    printf("slope by one cell: %.4e, and by differences %.4e\n", gradient[c],
           (above - mean_temperature(metal)) / 2e-3);
}
