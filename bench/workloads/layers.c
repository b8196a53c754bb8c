/* A residual network whose layers are matrix products in plain loops, each over the whole batch.
 * The loss is the sum of the squared outputs; gradient by the weights. */
#include "harness.h"

enum { LAYERS = 4 };

static void product(double *out, const double *in, const double *w, int rows, int width) {
    for (int r = 0; r < rows; r++)
        for (int o = 0; o < width; o++) {
            double sum = 0;
            for (int i = 0; i < width; i++)
                sum += in[r * width + i] * w[o * width + i];
            out[r * width + o] = sum;
        }
}

static double loss(const double *w, const double *inputs, int rows, int width) {
    int size = rows * width;
    double *h = malloc(size * sizeof *h), *z = malloc(size * sizeof *z), sum = 0;
    memcpy(h, inputs, size * sizeof *h);
    for (int l = 0; l < LAYERS; l++) {
        product(z, h, w + l * width * width, rows, width);
        for (int i = 0; i < size; i++)
            h[i] += z[i] / sqrt(1 + z[i] * z[i]);
    }
    for (int i = 0; i < size; i++)
        sum += h[i] * h[i];
    free(h);
    free(z);
    return sum;
}

static int n_rows, n_width;
static double *batch, *hand_workspace;

static size_t setup(double scale, double **x) {
    n_rows = scaled(64, cbrt(scale)), n_width = scaled(160, cbrt(scale));
    batch = uniform_array(n_rows * n_width, -1, 1);
    hand_workspace = allocate((2 * LAYERS + 1) * n_rows * n_width, sizeof *hand_workspace);
    *x = uniform_array(LAYERS * n_width * n_width, -0.08, 0.08);
    return LAYERS * n_width * n_width;
}

static double value(const double *x) { return loss(x, batch, n_rows, n_width); }

static void gradient(const double *x, double *dx) {
    __ad_autodiff(loss, ad_dup, x, dx, ad_const, batch, ad_const, n_rows, ad_const, n_width);
}

/* c += a b, where `a` has any strides and the others have rows of n. Four rows of `b` are added at a
 * time, so that `c` is loaded and stored less often. */
static void add_product(int rows, int depth, int n, const double *a, int down, int across,
                        const double *restrict b, double *restrict c) {
    for (int r = 0; r < rows; r++, a += down, c += n) {
        int k = 0;
        for (; k + 4 <= depth; k += 4) {
            const double *row = b + k * n;
            double a0 = a[k * across], a1 = a[(k + 1) * across], a2 = a[(k + 2) * across],
                   a3 = a[(k + 3) * across];
            for (int j = 0; j < n; j++)
                c[j] = c[j] + a0 * row[j] + a1 * row[n + j] + a2 * row[2 * n + j] +
                       a3 * row[3 * n + j];
        }
        for (; k < depth; k++)
            for (int j = 0; j < n; j++)
                c[j] += a[k * across] * b[k * n + j];
    }
}

/* Keeps each layer's input and the slope of its activation. */
static void hand(const double *x, double *dx) {
    int n = n_width, size = n_rows * n;
    double (*h)[size] = (void *)hand_workspace, (*slope)[size] = h + LAYERS + 1, *by_h = h[LAYERS];
    memcpy(h[0], batch, sizeof *h);
    for (int l = 0; l < LAYERS; l++) {
        product(slope[l], h[l], x + l * n * n, n_rows, n);
        for (int i = 0; i < size; i++) {
            double z = slope[l][i], inverse = 1 / sqrt(1 + z * z);
            h[l + 1][i] = h[l][i] + z * inverse;
            slope[l][i] = inverse * inverse * inverse;
        }
    }

    for (int i = 0; i < size; i++)
        by_h[i] *= 2;
    for (int l = LAYERS - 1; l >= 0; l--) {
        double *by_z = slope[l];
        for (int i = 0; i < size; i++)
            by_z[i] *= by_h[i];
        add_product(n, n_rows, n, by_z, 1, n, h[l], dx + l * n * n);
        if (l > 0)
            add_product(n_rows, n, n, by_z, n, 1, x + l * n * n, by_h);
    }
}

int main(int argc, char **argv) {
    struct workload w = {
        .name = "layers", .setup = setup, .value = value, .gradient = gradient, .hand = hand};
    return run_workload(&w, argc, argv);
}
