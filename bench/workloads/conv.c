/* Two convolution layers without padding, whose kernel size is known only at run time. The loss is
 * the sum of the squared outputs; gradient by the filters and biases. */
#include "harness.h"

/* The filters are followed by a bias for each channel. The image shrinks by `k - 1`. */
static void convolve(int channels, int side, int k, const double *filters, const double *in,
                     double *out) {
    const double *bias = filters + channels * channels * k * k;
    int m = side - k + 1;
    for (int o = 0; o < channels; o++)
        for (int y = 0; y < m; y++)
            for (int x = 0; x < m; x++) {
                double sum = bias[o];
                for (int c = 0; c < channels; c++)
                    for (int i = 0; i < k; i++)
                        for (int j = 0; j < k; j++)
                            sum += filters[((o * channels + c) * k + i) * k + j] *
                                   in[(c * side + y + i) * side + x + j];
                out[(o * m + y) * m + x] = sum / (1 + fabs(sum));
            }
}

static double loss(const double *w, const double *image, int channels, int side, int k) {
    int middle = side - k + 1, last = middle - k + 1;
    double *hidden = malloc(channels * middle * middle * sizeof *hidden);
    double *out = malloc(channels * last * last * sizeof *out), sum = 0;
    convolve(channels, side, k, w, image, hidden);
    convolve(channels, middle, k, w + channels * (channels * k * k + 1), hidden, out);
    for (int i = 0; i < channels * last * last; i++)
        sum += out[i] * out[i];
    free(hidden);
    free(out);
    return sum;
}

static int n_channels, n_side, n_kernel;
static double *picture, *hand_workspace;

static size_t setup(double scale, double **x) {
    n_channels = 8, n_kernel = 3, n_side = scaled(44, sqrt(scale));
    int size = n_channels * n_side * n_side,
        layer = n_channels * (n_channels * n_kernel * n_kernel + 1);
    picture = uniform_array(size, -1, 1);
    hand_workspace = allocate(4 * size, sizeof *hand_workspace);
    *x = uniform_array(2 * layer, -0.2, 0.2);
    return 2 * layer;
}

static double value(const double *x) { return loss(x, picture, n_channels, n_side, n_kernel); }

static void gradient(const double *x, double *dx) {
    __ad_autodiff(loss, ad_dup, x, dx, ad_const, picture, ad_const, n_channels, ad_const, n_side,
                  ad_const, n_kernel);
}

/* One tap of a filter over a whole plane, so that the inner loops run along rows. Returns the
 * derivative by the tap. */
static double tap_back(int m, int side, double tap, const double *restrict in,
                       const double *restrict by_sum, double *restrict by_in) {
    SUMS_IN_ANY_ORDER
    double by_tap = 0;
    for (int y = 0; y < m; y++) {
        for (int x = 0; x < m; x++)
            by_tap += by_sum[y * m + x] * in[y * side + x];
        if (by_in)
            for (int x = 0; x < m; x++)
                by_in[y * side + x] += tap * by_sum[y * m + x];
    }
    return by_tap;
}

/* Overwrites `by_out`. `by_in` is null for the first layer. */
static void convolve_back(int side, const double *filters, const double *in, const double *out,
                          double *by_out, double *by_filters, double *by_in) {
    SUMS_IN_ANY_ORDER
    int channels = n_channels, k = n_kernel, m = side - k + 1;
    for (int o = 0, tap = 0; o < channels; o++, out += m * m, by_out += m * m) {
        double by_bias = 0;
        for (int i = 0; i < m * m; i++)
            by_bias += by_out[i] *= (1 - fabs(out[i])) * (1 - fabs(out[i]));
        by_filters[channels * channels * k * k + o] += by_bias;
        for (int c = 0; c < channels; c++)
            for (int i = 0; i < k; i++)
                for (int j = 0; j < k; j++, tap++) {
                    int corner = (c * side + i) * side + j;
                    by_filters[tap] += tap_back(m, side, filters[tap], in + corner, by_out,
                                                by_in ? by_in + corner : NULL);
                }
    }
}

static void hand(const double *x, double *dx) {
    int middle = n_side - n_kernel + 1, last = middle - n_kernel + 1;
    int size = n_channels * middle * middle,
        layer = n_channels * (n_channels * n_kernel * n_kernel + 1);
    double *hidden = hand_workspace, *out = hidden + size, *by_hidden = out + size;
    double *by_out = by_hidden + size;
    convolve(n_channels, n_side, n_kernel, x, picture, hidden);
    convolve(n_channels, middle, n_kernel, x + layer, hidden, out);
    for (int i = 0; i < n_channels * last * last; i++)
        by_out[i] = 2 * out[i];
    memset(by_hidden, 0, size * sizeof *by_hidden);
    convolve_back(middle, x + layer, hidden, out, by_out, dx + layer, by_hidden);
    convolve_back(n_side, x, picture, hidden, by_hidden, dx, NULL);
}

int main(int argc, char **argv) {
    struct workload w = {
        .name = "conv", .setup = setup, .value = value, .gradient = gradient, .hand = hand};
    return run_workload(&w, argc, argv);
}
