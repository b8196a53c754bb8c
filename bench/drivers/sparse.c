/* Times the first and the later calls for a sparse Jacobian or Hessian of sparse_problems.h, beside the function.
 * Given a folder, it leaves the problem and the matrix there. */
#include "sparse_problems.h"
#include "turns.h"

static double x[N], y[N], numbers[NUMBERS];
static int indices[INDICES];
static volatile int size = SIZE;
static ad_sparse matrix;

#ifdef CONTROL
static void call(void) { y[0] = model(x, numbers, size); }
static void outputs(void) { __ad_gradient(model, ad_into, y, ad_input, x, N, numbers, size); }
static void derive(void) {
    __ad_hessian(model, ad_into, &matrix, ad_gradient, y, ad_input, x, N, numbers, size);
}
#else
static void call(void) { model(x, y, numbers, indices, size); }
static void outputs(void) { call(); }
static void derive(void) {
    __ad_jacobian(model, ad_into, &matrix, ad_input, x, N, ad_output, y, N, numbers, indices, size);
}
#endif

static double direction(int64_t i) { return 1 + sin((double)i); }

static double sum_at(double step) {
    double sum = 0;
    for (int i = 0; i < N; i++)
        x[i] = 1 + 0.5 * cos(i) + step * direction(i);
    outputs();
    for (int i = 0; i < N; i++)
        sum += direction(i) * y[i];
    return sum;
}

static int is_right(void) {
    double got = 0, scale = 0;
    for (int i = 0; i < N; i++)
        for (int64_t k = matrix.starts[i]; k < matrix.starts[i + 1]; k++) {
            double term = direction(i) * matrix.values[k] * direction(matrix.indices[k]);
            got += term, scale += fabs(term);
        }
    double want = (sum_at(1e-5) - sum_at(-1e-5)) / 2e-5;
    sum_at(0);
    return fabs(got - want) <= 1e-7 * scale;
}

static FILE *create(const char *folder, const char *name) {
    char path[4096];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    FILE *file = fopen(path, "w");
    if (!file)
        perror(path), exit(1);
    return file;
}

/* The point, the numbers and the indices have a line each. The matrix is in Matrix Market's form. */
static void leave_in(const char *folder) {
    FILE *file = create(folder, "problem");
    for (int i = 0; i < N + NUMBERS + INDICES; i++)
        fprintf(file, "%s%.17g", i == N || i == N + NUMBERS ? "\n" : " ",
                i < N             ? x[i]
                : i < N + NUMBERS ? numbers[i - N]
                                  : indices[i - N - NUMBERS]);
    fclose(file);
    file = create(folder, "matrix.mtx");
    fprintf(file, "%%%%MatrixMarket matrix coordinate real general\n%d %d %ld\n", N, N,
            (long)matrix.count);
    for (int i = 0; i < N; i++)
        for (int64_t k = matrix.starts[i]; k < matrix.starts[i + 1]; k++)
            fprintf(file, "%d %ld %.17g\n", i + 1, (long)matrix.indices[k] + 1, matrix.values[k]);
    fclose(file);
}

int main(int argc, char **argv) {
    choose(indices);
    for (int i = 0; i < NUMBERS; i++)
        numbers[i] = 1 + draw(1000) / 1000.0;
    sum_at(0);
    double before = peak_rss_mib();
    clock_t start = clock();
    derive();
    double first = (double)(clock() - start) / CLOCKS_PER_SEC, mib = peak_rss_mib() - before;
    if (!is_right()) {
        fprintf(stderr, "the matrix differs from finite differences\n");
        return 1;
    }
    if (argc > 1)
        leave_in(argv[1]);
    printf("sparse first_s=%.3e mib=%.1f inputs=%d entries=%ld directions=%d", first, mib, N,
           (long)matrix.count, matrix.directions);
    time_in_turns("", (struct task){"call_s", call}, (struct task){"prepared_s", derive});
    return 0;
}
