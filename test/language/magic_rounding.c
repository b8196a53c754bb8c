// Adding a magic constant rounds, with the slope 0, and error-free transformations keep their slopes.
// REQUIRES: x86_64
// RUN: %check
// RUN: %clang_ad -O2 -frounding-math %s -lm -o %t && %t
#include "idioms.h"

static volatile double hidden_magic = 0x1.8p52;
double table_magic = 0x1.8p45;

NOINLINE static double minus_magic(double sum) { return sum - 0x1.8p52; }

/* Each term is a sawtooth, with the slope 0 if its rounding had the slope 1. */
static double sawteeth(const double *x) {
    double a = 7 * x[0], b = -9 * x[1], c = x[2] * x[3], sum = 0;
    sum += a - ((a + 0x1.8p52) - 0x1.8p52);
    sum += a - ((a + 0x1p52) - 0x1p52);
    sum += b - ((b - 0x1p52) + 0x1p52);
    sum += b - ((b + copysign(0x1p52, b)) - copysign(0x1p52, b));
    sum += 5 * c - (fma(c, 5, 0x1.8p52) - 0x1.8p52);
    sum += c - ((c + 0x1.8p48) - 0x1.8p48);
    sum += 3 * c - ((3 * c + hidden_magic) - hidden_magic);
    sum += x[3] - ((x[3] + table_magic) - table_magic);
    sum += 3 * a - minus_magic(3 * a + 0x1.8p52);
    sum += x[1] - (double)(((long double)x[1] + 0x1.8p63L) - 0x1.8p63L);
    volatile double stored = 2 * a + 0x1p52;
    double barred = 2 * b - 0x1p50;
    __asm__ volatile("" : "+x"(barred));
    sum += 2 * a - (stored - 0x1p52) + 2 * b - (barred + 0x1p50);
    return sum * sum;
}

static double tooth(double x, double step) { return x - step * rint(x / step); }

static double plain_sawteeth(const double *x) {
    double a = 7 * x[0], b = -9 * x[1], c = x[2] * x[3];
    double sum = 2 * tooth(a, 1) + 2 * tooth(b, 1) + tooth(5 * c, 1) + tooth(c, 0x1p-4) +
                 tooth(3 * c, 1) + tooth(x[3], 0x1p-7) + tooth(3 * a, 1) + tooth(x[1], 1) +
                 tooth(2 * a, 1) + tooth(2 * b, 0.25);
    return sum * sum;
}

static double float_sawteeth(const double *x) {
    float a = (float)x[0] * 3, b = (float)x[1], c = (float)x[2], d = (float)x[3];
    float converted = (float)(d + 12582912.0);
    float sum = a - ((a + 0x1.8p23F) - 0x1.8p23F);
    sum += b - ((b + 0x1p23F) - 0x1p23F);
    sum += c - ((c + 0x1.8p19F) - 0x1.8p19F);
    sum += d - (float)(converted - 12582912.0);
    return sum * sum;
}

static double plain_float_sawteeth(const double *x) {
    return pow(tooth(3 * x[0], 1) + tooth(x[1], 1) + tooth(x[2], 0x1p-4) + tooth(x[3], 1), 2);
}

/* The integer comes from the sum's low bits: as an index and an exponent, or with the bias in them. */
static double exponentials(const double *x) {
    static const uint64_t halves[] = {0x3ff0000000000000, 0x3ff6a09e667f3bcd - (1ull << 51)};
    double y = 9 * x[0] - 5 * x[1], sum = y * (2 / M_LN2) + 0x1.8p52;
    double scale = DOUBLE(halves[BITS(sum) % 2] + (BITS(sum) << 51));
    double first = scale * exp(y - (sum - 0x1.8p52) * (M_LN2 / 2));

    double z = x[2] * x[3] + 2, biased = z * M_LOG2E + 0x1.80000000003ffp52;
    double second = DOUBLE(BITS(biased) << 52) * exp(z - (biased - 0x1.80000000003ffp52) * M_LN2);

    double w = -4 * x[3];
    int32_t k = (int32_t)BITS(w * M_LOG2E + 0x1.8p52);
    return first + second + ldexp(exp(w - k * M_LN2), k);
}

static double plain_exponentials(const double *x) {
    return exp(9 * x[0] - 5 * x[1]) + exp(x[2] * x[3] + 2) + exp(-4 * x[3]);
}

#define TWO_SUM(a, b, sum, error)                                                                  \
    double sum = (a) + (b), sum##_part = sum - (a);                                                \
    double error = ((a) - (sum - sum##_part)) + ((b) - sum##_part)

static double error_free(const double *x) {
    TWO_SUM(0x1.8p52, x[0], first, first_error);
    TWO_SUM(x[1], 0x1.8p52, second, second_error);
    double sum = 0x1p52, lost = 0;
    for (int i = 0; i < opaque_int(4); i++) {
        double term = x[i] * x[i] - lost, next = sum + term;
        lost = (next - sum) - term;
        sum = next;
    }
    double spread = x[2] * (0x1p27 + 1), head = spread - (spread - x[2]), tail = x[2] - head;
    return ((first - 0x1.8p52) + first_error) * ((second - 0x1.8p52) + second_error) +
           ((sum - 0x1p52) - lost) + (head * head + 2 * head * tail + tail * tail);
}

static double plain_error_free(const double *x) { return x[0] * x[1] + dot(x, x, 4) + x[2] * x[2]; }

DEFINE_IDIOM(sawteeth, plain_sawteeth, TOL_FD)
DEFINE_IDIOM(float_sawteeth, plain_float_sawteeth, TOL_FLOAT)
DEFINE_IDIOM(exponentials, plain_exponentials, TOL_FD)
DEFINE_IDIOM(error_free, plain_error_free, TOL_FD)

static double offset(double x, double origin) { return (x + origin) - origin; }
static double by_magic(double x) { return (x + 0x1p52) - 0x1p52; }
static float ordinary(float x) {
    return ((x + 65536) - 65536) + ((x + 3e6F) - 3e6F) + (x + 0x1p23F);
}

int main(void) {
    check_sawteeth();
    check_float_sawteeth();
    check_exponentials();
    check_error_free();
    check_close("an offset", __ad_fwddiff(offset, 1.25, 1.0, opaque(1e12), 7.0), 1, 0);
    check_close("magic at run time", __ad_fwddiff(offset, 1.25, 1.0, opaque(0x1p52), 7.0), 0, 0);
    check_close("larger than the constant", __ad_autodiff(by_magic, opaque(1e30)), 1, 0);
    check_close("ordinary constants", __ad_autodiff(ordinary, 1000.5F), 3, 0);
    return check_status();
}
