// Exponents are read, replaced and added to in the bits of a float, whole or as two words.
// RUN: %check
#include "idioms.h"

#define MANTISSA 0x000fffffffffffffull
#define HIGH(x) ((int32_t)(BITS(x) >> 32))
#define LOW(x) ((uint32_t)BITS(x))
#define JOIN(high, low) DOUBLE((uint64_t)(uint32_t)(high) << 32 | (low))

static double scalings(const double *x) {
    double a = -37 * x[0], b = x[1] * x[2];
    int exponent = (int)(BITS(a) >> 52 & 0x7ff) - 1022, n = opaque_int(-3);
    double fraction = DOUBLE((BITS(a) & (MANTISSA | 1ull << 63)) | BITS(0.5));
    double power = DOUBLE((uint64_t)(1023 - exponent) << 52);
    double scaled = DOUBLE(BITS(b) + ((uint64_t)n << 52));
    uint64_t loaded;
    memcpy(&loaded, &x[3], sizeof loaded);
    return fraction * fraction * scaled + a * power * DOUBLE(loaded + (2ull << 52)) +
           DOUBLE(loaded & ~MANTISSA) * x[3];
}

static double plain_scalings(const double *x) {
    int exponent;
    double fraction = frexp(-37 * x[0], &exponent);
    return fraction * fraction * x[1] * x[2] / 8 + fraction * 4 * x[3] + exp2(logb(x[3])) * x[3];
}

/* Each brings its argument near 1 in a way of its own. */
static double logarithms(const double *x) {
    double a = 100 * x[0], b = x[1] * 0x1p-1000, c = x[2] * x[3];
    uint64_t from_root = BITS(a) - BITS(M_SQRT1_2);
    double sum =
        log(DOUBLE(BITS(a) - (from_root & ~MANTISSA))) + M_LN2 * (double)((int64_t)from_root >> 52);

    int32_t high = HIGH(b), k = 0;
    if (high < 0x10000000) {
        b *= 0x1p200;
        high = HIGH(b);
        k = -200;
    }
    high += 0x3ff00000 - 0x3fe6a09e;
    k += (high >> 20) - 1023;
    sum += log(JOIN((high & 0xfffff) + 0x3fe6a09e, LOW(b))) + (k + 1000) * M_LN2;

    double fraction = (double)(BITS(c) & MANTISSA) * 0x1p-52;
    return sum + log1p(fraction) + M_LN2 * ((int)(BITS(c) >> 52) - 1023);
}

static double plain_logarithms(const double *x) { return log(100 * x[0] * x[1] * x[2] * x[3]); }

static double long_product(const double *x) {
    double fraction = 1;
    int64_t exponent = 0;
    for (int i = 0; i < opaque_int(8); i++) {
        uint64_t bits = BITS(fraction * x[i % 4]);
        exponent += (int64_t)(bits >> 52) - 1023;
        fraction = DOUBLE((bits & MANTISSA) | BITS(1));
    }
    double result;
    uint64_t bits = BITS(fraction);
    for (; exponent < 0; exponent++)
        bits -= 1ull << 52;
    memcpy(&result, &bits, sizeof bits);
    return result;
}

static double plain_long_product(const double *x) { return pow(x[0] * x[1] * x[2] * x[3], 2); }

static double heads_and_tails(const double *x) {
    double a = x[0] * x[1], head = JOIN(HIGH(a), 0), tail = a - head;
    double rounded = DOUBLE((BITS(x[2]) + (1ull << 26)) & -(1ull << 27));
    double node = DOUBLE(BITS(x[3]) & -(1ull << 48));
    return head * head + tail * (a + head) + exp(rounded) * exp(x[2] - rounded) +
           __ad_stop(log(node)) + log1p((x[3] - node) / node);
}

static double plain_heads_and_tails(const double *x) {
    return pow(x[0] * x[1], 2) + exp(x[2]) + log(x[3]);
}

static double words(const double *x) {
    double a = x[0] * x[1], b = x[2] * x[3];
    int32_t high = HIGH(a);
    if (high == 0x7ff00000)
        puts("infinite");
    return sin(JOIN(high, LOW(a))) * JOIN(HIGH(b) + (opaque_int(3) << 20), LOW(b));
}

static double plain_words(const double *x) { return sin(x[0] * x[1]) * 8 * x[2] * x[3]; }

static double words_in_memory(double x) {
    double y = x * x;
    volatile int32_t high = HIGH(y);
    if (y > 100)
        puts("large");
    volatile uint32_t low = LOW(y);
    return JOIN(high, low) * y;
}

/* A guess at a root has the slope of its line segment. Cutting at the binary point rounds. */
static double roots_and_floors(const double *x) {
    double a = 20 * x[0], root = DOUBLE((BITS(a) >> 1) + (1023ull << 51));
    float b = (float)(8 + x[1]), cube_root = FLOAT(BITSF(b) / 3 + (127U << 23) / 3 * 2);
    double c = 9 + x[2] * x[3];
    int exponent = (int)(BITS(c) >> 52) - 1023;
    return root * cube_root * (c - DOUBLE(BITS(c) & ~(MANTISSA >> exponent)));
}

static double plain_roots_and_floors(const double *x) {
    double a = 20 * x[0], c = 9 + x[2] * x[3];
    double root = 2 + a / 8; /* from 8 to 32 */
    return root * (2 + x[1] / 12) * (c - floor(c));
}

NOINLINE static void store_scaled(double *to, double from, int n) {
    uint64_t bits = BITS(from) + ((uint64_t)n << 52);
    memcpy(to, &bits, sizeof bits);
}

static double in_floats(const double *x) {
    float a = (float)(9 * x[0]), b = (float)x[1], head = FLOAT(BITSF(b) & 0xfffff000);
    float fraction = FLOAT((BITSF(a) & 0x7fffff) | BITSF(1));
    uint32_t either = x[2] < x[3] ? BITSF(x[2]) : (BITSF(x[3]) & 0x7fffff) | BITSF(8);
    uint32_t other = x[2] > x[3] ? BITSF(x[2]) : (BITSF(x[3]) & 0x7fffff) | BITSF(8);
    double stored;
    store_scaled(&stored, x[2], opaque_int(2));
    return fraction * FLOAT(BITSF(a) & 0x7f800000) * stored + head * head +
           (b - head) * (b + head) + FLOAT(either) * FLOAT(other);
}

static double plain_in_floats(const double *x) {
    return 36 * x[0] * x[2] + x[1] * x[1] + x[2] * 8 * significand(x[3]);
}

DEFINE_IDIOM(scalings, plain_scalings, TOL_FD)
DEFINE_IDIOM(logarithms, plain_logarithms, TOL_FD)
DEFINE_IDIOM(long_product, plain_long_product, TOL_FD)
DEFINE_IDIOM(heads_and_tails, plain_heads_and_tails, TOL_FD)
DEFINE_IDIOM(words, plain_words, TOL_FD)
DEFINE_IDIOM(roots_and_floors, plain_roots_and_floors, TOL_FLOAT)
DEFINE_IDIOM(in_floats, plain_in_floats, TOL_FLOAT)

static double fraction_of(double x) { return DOUBLE((BITS(x) & MANTISSA) | BITS(1)); }
static double head_of(double x) { return JOIN(HIGH(x), 0); }

int main(void) {
    check_scalings();
    check_logarithms();
    check_long_product();
    check_heads_and_tails();
    check_roots_and_floors();
    check_in_floats();
    check_words();
    check_close("words in memory", __ad_autodiff(words_in_memory, 1.1), 4 * 1.331, TOL_EXACT);
    check_close("negative", __ad_autodiff(fraction_of, opaque(-5)), -0.25, 0);
    check_close("huge", __ad_autodiff(fraction_of, opaque(0x1.4p1000)), 0x1p-1000, 0);
    check_close("subnormal", __ad_autodiff(fraction_of, opaque(0x1p-1030)), 0x1p1022, 0);
    check_close("a long head", __ad_autodiff(head_of, opaque(1.1)), 1, 0);
    return check_status();
}
