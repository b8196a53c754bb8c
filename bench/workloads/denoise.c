/* Perona-Malik diffusion of an image whose edges are clamped. The loss is the result's distance
 * from a clean image; gradient by the noisy image and by each step's sensitivity to contrast. */
#include "harness.h"

static const double rate = 0.2;

static int clamp(int i, int n) { return i < 0 ? 0 : i >= n ? n - 1 : i; }

static double pixel(const double *image, int h, int w, int y, int x) {
    return image[clamp(y, h) * w + clamp(x, w)];
}

static double flow(double difference, double sensitivity) {
    return difference / (1 + sensitivity * difference * difference);
}

static void diffuse(int h, int w, double s, const double *in, double *out) {
    for (int y = 0; y < h; y++)
        for (int x = 0; x < w; x++) {
            double c = in[y * w + x];
            out[y * w + x] = c + rate * (flow(pixel(in, h, w, y - 1, x) - c, s) +
                                         flow(pixel(in, h, w, y + 1, x) - c, s) +
                                         flow(pixel(in, h, w, y, x - 1) - c, s) +
                                         flow(pixel(in, h, w, y, x + 1) - c, s));
        }
}

/* The parameters are the image and then a sensitivity for each step. */
static double residual(const double *parameters, int h, int w, int steps, const double *clean) {
    double *image = malloc(h * w * sizeof *image), *smoothed = malloc(h * w * sizeof *smoothed),
           sum = 0;
    memcpy(image, parameters, h * w * sizeof *image);
    for (int t = 0; t < steps; t++) {
        diffuse(h, w, parameters[h * w + t], image, smoothed);
        memcpy(image, smoothed, h * w * sizeof *image);
    }
    for (int i = 0; i < h * w; i++)
        sum += (image[i] - clean[i]) * (image[i] - clean[i]);
    free(image);
    free(smoothed);
    return sum;
}

static int height, width, n_steps;
static double *original, *hand_history;

static size_t setup(double scale, double **x) {
    height = scaled(100, sqrt(scale)), width = scaled(150, sqrt(scale)), n_steps = 12;
    size_t size = (size_t)height * width;
    original = uniform_array(size, 0, 1);
    hand_history = allocate((n_steps + 2) * size, sizeof *hand_history);
    *x = uniform_array(size + n_steps, 0.1, 1.5);
    return size + n_steps;
}

static double value(const double *x) { return residual(x, height, width, n_steps, original); }

static void gradient(const double *x, double *dx) {
    __ad_autodiff(residual, ad_dup, x, dx, ad_const, height, ad_const, width, ad_const, n_steps,
                  ad_const, original);
}

/* What one pixel gains its neighbour loses, so each pair is visited once: here n pixels and those
 * that lie `apart` after them. Returns the derivative by s. */
static double pairs_back(int n, int apart, double s, const double *restrict in,
                         const double *restrict by_out, double *restrict by_in) {
    SUMS_IN_ANY_ORDER
    double by_s = 0, by_difference[n];
    for (int i = 0; i < n; i++) {
        double d = in[i + apart] - in[i], g = 1 / (1 + s * d * d);
        double common = rate * (by_out[i] - by_out[i + apart]) * g * g;
        by_s -= common * d * d * d;
        by_in[i] -= by_difference[i] = common * (1 - s * d * d);
    }
    for (int i = 0; i < n; i++)
        by_in[i + apart] += by_difference[i];
    return by_s;
}

static void hand(const double *x, double *dx) {
    int h = height, w = width, size = h * w;
    double (*image)[size] = (void *)hand_history, *a = image[n_steps], *after = image[n_steps + 1];
    memcpy(image[0], x, sizeof *image);
    for (int t = 0; t < n_steps; t++)
        diffuse(h, w, x[size + t], image[t], image[t + 1]);
    for (int i = 0; i < size; i++)
        a[i] = 2 * (a[i] - original[i]);
    for (int t = n_steps - 1; t >= 0; t--) {
        memcpy(after, a, sizeof *image);
        for (int row = 0; row < size; row += w) {
            dx[size + t] += pairs_back(w - 1, 1, x[size + t], image[t] + row, after + row, a + row);
            if (row + w < size)
                dx[size + t] += pairs_back(w, w, x[size + t], image[t] + row, after + row, a + row);
        }
    }
    for (int i = 0; i < size; i++)
        dx[i] += a[i];
}

int main(int argc, char **argv) {
    struct workload w = {
        .name = "denoise", .setup = setup, .value = value, .gradient = gradient, .hand = hand};
    return run_workload(&w, argc, argv);
}
