// The models that allocate, move and sort keep the library's behaviour, and carry derivatives.
//
// COVERS: realloc reallocarray posix_memalign bcopy qsort qsort_r bsearch gcvt
// RUN: %check
#define _GNU_SOURCE
#include <ad.h>
#include <errno.h>
#include <stdint.h>
#include <strings.h>

#include "check.h"

enum { N = 7 };

typedef struct {
    int key;
    double value;
} Record;

static double weighted_squares(const double *x, int n) {
    double sum = 0;
    for (int i = 0; i < n; i++)
        sum += (i + 1) * x[i] * x[i];
    return sum;
}

static double grown_and_shrunk(const double *x) {
    double *v = NULL;
    for (int i = 0; i < N; i++) {
        v = realloc(v, (size_t)(i + 1) * 5 * sizeof *v);
        v[i] = i ? v[i - 1] * x[i] : x[0];
    }
    v = reallocarray(v, N - 1, sizeof *v);
    double sum = weighted_squares(v, N - 1);
    if (reallocarray(v, SIZE_MAX / (size_t)opaque_int(2), 4))
        abort();
    free(v);
    return sum;
}

static double aligned(const double *x) {
    void *v = NULL;
    if (posix_memalign(&v, (size_t)opaque_int(24), 8) != EINVAL ||
        posix_memalign(&v, 256, N * sizeof *x) != 0 || (uintptr_t)v % 256 != 0)
        abort();
    bcopy(x, v, N * sizeof *x); // NOLINT(bugprone-unsafe-functions)
    double sum = weighted_squares(v, N);
    free(v);
    return sum;
}

static int by_key(const void *a, const void *b) {
    return ((const Record *)a)->key - ((const Record *)b)->key;
}

static int by_value(const void *a, const void *b, void *direction) {
    double x = *(const double *)a, y = *(const double *)b;
    return *(int *)direction * ((x > y) - (x < y));
}

/* Keys repeat, so the result depends on the order of equal elements. */
static double sorted_records(const double *x) {
    Record records[N];
    for (int i = 0; i < N; i++)
        records[i] = (Record){i == 3 ? 5 : (N - i) % 3, x[i]};
    qsort(records, N, sizeof *records, by_key);
    double sum = 0;
    for (int i = 0; i < N; i++)
        sum += (i + 1) * records[i].value;
    const Record *found = bsearch(&(Record){5, 0}, records, N, sizeof *records, by_key);
    if (bsearch(&(Record){4, 0}, records, N, sizeof *records, by_key))
        abort();
    return sum * found->value;
}

static double sorted_downwards(const double *x) {
    double v[N];
    for (int i = 0; i < N; i++)
        v[i] = sin(3 * x[i]);
    qsort_r(v, N, sizeof *v, by_value, &(int){-1});
    return weighted_squares(v, N);
}

/* The text is read through the pointer that comes back. */
static double by_its_digits(const double *x) {
    char text[32];
    return (gcvt(0.25, 30, text)[2] - '0') * weighted_squares(x, N);
}

#define CHECK_BOTH_MODES(f)                                                                        \
    do {                                                                                           \
        double x[N], dx[N] = {0}, v[N], value;                                                     \
        fill(x, N, 1);                                                                             \
        fill(v, N, 2);                                                                             \
        __ad_autodiff(f, ad_primal, &value, x, dx);                                                \
        check_close(#f ", value", value, f(x), TOL_EXACT);                                         \
        check_gradient(#f ", reverse", dx, f, x, N);                                               \
        check_close(#f ", forward", __ad_fwddiff(f, x, v), dot(dx, v, N), TOL_EXACT);              \
    } while (0)

int main(void) {
    CHECK_BOTH_MODES(grown_and_shrunk);
    CHECK_BOTH_MODES(aligned);
    CHECK_BOTH_MODES(sorted_records);
    CHECK_BOTH_MODES(sorted_downwards);
    CHECK_BOTH_MODES(by_its_digits);
    return check_status();
}
