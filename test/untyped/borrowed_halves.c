// Integers overwrite or copy halves of numbers.
// RUN: %check_untyped
#include "modes.h"

#include <stdlib.h>
#include <string.h>

typedef int Index __attribute__((may_alias));

static double *multiples(double x, int n) {
    double *numbers = malloc(n * sizeof *numbers);
    for (int i = 0; i < n; i++)
        numbers[i] = x * (i + 1) / 7;
    return numbers;
}

/* Twice the sum of x * x * (i + 1) / 7. */
static double restored(double x, int n, int first) {
    double *numbers = multiples(x, n), sum = 0;
    Index *borrowed = (Index *)numbers + first, saved[n];
    for (int i = 0; i < n; i++)
        sum += x * numbers[i];
    for (int i = 0; i < n; i++)
        saved[i] = borrowed[i], borrowed[i] = i;
    sum *= borrowed[opaque_int(1)];
    for (int i = n; i--;)
        borrowed[i] = saved[i];
    for (int i = 0; i < n; i++)
        sum += x * numbers[i];
    free(numbers);
    return sum;
}

/* The loads are many, so the reverse sweep would rather undo the stores than tape them. */
static double overwritten(double x, int n) {
    double *numbers = multiples(x, n), sum = x;
    for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++)
            for (int k = 0; k < j; k++)
                sum += 0.01 * numbers[(i * j + k) % n] * cos(sum);
    Index *borrowed = (Index *)numbers;
    for (int i = 0; i < n; i++)
        borrowed[i] = i;
    sum *= borrowed[opaque_int(1)];
    free(numbers);
    return sum;
}

/* Only the upper halves are copied, so each number keeps 20 bits. */
static double truncated(double x, int n) {
    double *numbers = multiples(x, n), *copies = calloc(n, sizeof *copies), sum = 0;
    for (int i = 0; i < n; i++)
        memcpy((char *)&copies[i] + 4, (char *)&numbers[i] + 4, 4);
    for (int i = 0; i < n; i++)
        sum += x * copies[i];
    free(copies);
    free(numbers);
    return sum;
}

static double slope(double x, int n) { return __ad_autodiff(overwritten, x, n); }
static double tangent(double x, int n) { return __ad_fwddiff(overwritten, x, 1.0, n); }

int main(void) {
    int n = opaque_int(5);
    for (int first = 0; first < 2; first++)
        check_close("restored", __ad_autodiff(restored, 0.3, n, first), 4 * 0.3 * 15 / 7, 1e-14);
    check_close("truncated", __ad_autodiff(truncated, 0.3, n), 2 * 0.3 * 15 / 7, 0x1p-19);
    double curvature = __ad_fwddiff(tangent, 0.3, 1.0, n);
    check_close("forward over reverse", __ad_fwddiff(slope, 0.3, 1.0, n), curvature, 1e-13);
    check_close("reverse over reverse", __ad_autodiff(slope, 0.3, n), curvature, 1e-13);
    return check_status();
}
