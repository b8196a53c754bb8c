// Doubles travel as integers through calls and memory, under sign masks and select masks.
// RUN: %check
#include "modes.h"
#include <stdint.h>

static const uint64_t SIGN = 1ull << 63;

NOINLINE static uint64_t to_bits(double v) {
    uint64_t bits;
    memcpy(&bits, &v, sizeof bits);
    return bits;
}

static double from_bits(uint64_t bits) {
    return (union {
               uint64_t bits;
               double v;
           }){bits}
        .v;
}

static double travels(const double *x) {
    uint64_t queue[3];
    for (int i = 0; i < opaque_int(3); i++)
        queue[i] = to_bits(x[i] * x[0]);
    return from_bits(queue[opaque_int(1)]) * from_bits(queue[2]);
}

static double sign_masks(const double *x) {
    uint64_t a = to_bits(x[0]), b = to_bits(x[1]), c = to_bits(x[2]);
    double magnitude = from_bits(a & ~SIGN), negated = from_bits(b ^ SIGN);
    return magnitude * negated + from_bits(c | SIGN) + 3 * from_bits((c & ~SIGN) | (a & SIGN));
}

static double select_masks(const double *x) {
    uint64_t a = to_bits(x[0] * x[2]), b = to_bits(sin(x[1])), mask = -(uint64_t)(x[0] < x[1]);
    return from_bits((a & mask) | (b & ~mask)) + 2 * from_bits(b & mask);
}

/* Bits that only decide something need no derivative. */
static double inspects(const double *x) {
    int exponent = (int)(to_bits(x[0]) >> 52 & 0x7ff) - 1023;
    return to_bits(x[1]) & SIGN ? x[2] * exponent : x[2] * x[0];
}

static double rejoined(double x) {
    uint64_t bits = to_bits(x);
    volatile uint32_t high = bits >> 32, low = bits;
    return from_bits((uint64_t)high << 32 | low) * x;
}

int main(void) {
    double wide[2] = {0, 0};
    __ad_autodiff(rejoined, ad_width, 2, ad_dup, 1.1, &wide[0], &wide[1]);
    check_close("words in lanes", wide[1], 2.2, TOL_EXACT);
    check_close("words", __ad_autodiff(rejoined, 1.1), 2.2, TOL_EXACT);
    CHECK_MODES(travels, 3);
    for (int signs = 0; signs < 8; signs++) {
        double x[3] = {signs & 1 ? -2.5 : 2.5, signs & 2 ? -0.7 : 0.7, signs & 4 ? -1.2 : 1.2};
        CHECK_MODES_AT(sign_masks, x, 3);
        CHECK_MODES_AT(select_masks, x, 3);
        CHECK_MODES_AT(inspects, x, 3);
    }
    return check_status();
}
