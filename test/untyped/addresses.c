// An address of the program's own memory finds its shadow, whatever arithmetic it has gone through.
// RUN: %check_untyped
#include <ad.h>
#include <assert.h>
#include <stdint.h>

static double global[2];
static const uintptr_t addresses[] = {(uintptr_t)&global[0], (uintptr_t)&global[1]};

static double from_a_table(double x, int index) {
    global[0] = x;
    return x * *(const double *)addresses[index];
}

static double only_written(double x, int index) {
    double numbers[16] = {0};
    *(double *)(((uintptr_t)numbers + 63) / 64 << 6) = x;
    double sum = 0;
    for (int i = 0; i < index; i++)
        sum += numbers[i];
    return x * sum;
}

int main(void) {
    volatile int zero = 0, all = 16;
    assert(__ad_fwddiff(from_a_table, 3.0, 1.0, zero) == 6);
    assert(__ad_autodiff(from_a_table, 3.0, zero) == 6);
    assert(__ad_fwddiff(only_written, 3.0, 1.0, all) == 6);
    assert(__ad_autodiff(only_written, 3.0, all) == 6);
    return 0;
}
