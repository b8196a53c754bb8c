// Integer arithmetic on the bits of an active value has no derivative that can be known.
// RUN: %check_error
#include "modes.h"
#include <stdint.h>

static float inverse_root(float x) {
    union {
        float v;
        uint32_t bits;
    } u = {x};
    // CHECK-DAG: refuses_bit_tricks.c:[[@LINE+1]]:{{[0-9]+}}: error:
    u.bits = 0x5f3759df - (u.bits >> 1);
    return u.v * (1.5f - 0.5f * x * u.v * u.v);
}

/* Only comparisons lead to the mantissa, so taking the exponent for constant would give the slope 0. */
static float root_by_digits(float x) {
    uint32_t bits, root = 0;
    memcpy(&bits, &x, sizeof bits);
    for (uint32_t digit = 1 << 22; digit; digit >>= 1)
        if ((uint64_t)(root | digit) * (root | digit) <= (uint64_t)(bits & 0x7fffff) << 23)
            root |= digit;
    // CHECK-DAG: refuses_bit_tricks.c:[[@LINE+1]]:{{[0-9]+}}: error:
    bits = root + (((bits >> 23) + 127) / 2 << 23);
    memcpy(&x, &bits, sizeof bits);
    return x;
}

double slope(float x) { return __ad_autodiff(inverse_root, x) + __ad_autodiff(root_by_digits, x); }
