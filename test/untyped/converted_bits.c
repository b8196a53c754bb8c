// The bits of a float that are read from memory and only converted have the rate at which they change.
// RUN: %check_untyped
#include "modes.h"

#include <stdint.h>

static double whole(const double *x) {
    int64_t bits;
    memcpy(&bits, x + 1, sizeof bits);
    return x[0] * ((double)bits * 0x1p-52 - 1023);
}

static double high_word(const double *x) {
    int32_t word;
    memcpy(&word, (const char *)(x + 1) + 4, sizeof word);
    return x[0] * ((word - 0x3ff00000) * 0x1p-20);
}

static double exponent(const double *x) {
    uint64_t bits;
    memcpy(&bits, x + 1, sizeof bits);
    return x[0] * (double)(bits >> 52);
}

static double smooth(const double *x) { return x[0] * (x[1] / 4 + 1); }

int main(void) {
    double point[] = {0.7, 5.25};
    CHECK_MODES_LIKE(whole, smooth, point, 2, TOL_FD);
    CHECK_MODES_LIKE(high_word, smooth, point, 2, TOL_FD);
    CHECK_MODES_AT(exponent, point, 2);
    return check_status();
}
