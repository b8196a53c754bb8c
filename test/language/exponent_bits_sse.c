// Exponentials and logarithms as vector libraries write them, with shifts, masks and magic constants.
// The intrinsics are calls, so these need inlining.
// REQUIRES: avx2
// RUN: %clang_ad -O0 -mavx2 %s -lm -o %t && %t
// RUN: %clang_ad -O2 -mavx2 %s -lm -o %t && %t
#include "idioms.h"
#include <immintrin.h>

static __m128 blend(__m128 mask, __m128 a, __m128 b) {
    return _mm_or_ps(_mm_and_ps(mask, a), _mm_andnot_ps(mask, b));
}

/* Its masks work on lanes of 64 bits, with two floats in each. */
static double float_logarithms(const double *x) {
    __m128 v = _mm_mul_ps(_mm256_cvtpd_ps(_mm256_loadu_pd(x)), _mm_setr_ps(1, 9, 50, 0.01F));
    __m128i bits = _mm_castps_si128(v);
    __m128 exponent = _mm_cvtepi32_ps(_mm_sub_epi32(_mm_srli_epi32(bits, 23), _mm_set1_epi32(126)));
    __m128 fraction = _mm_castsi128_ps(
        _mm_or_si128(_mm_and_si128(bits, _mm_set1_epi32(0x7fffff)), _mm_set1_epi32(0x3f000000)));
    __m128 is_small = _mm_cmplt_ps(fraction, _mm_set1_ps(0.7F));
    fraction = blend(is_small, _mm_add_ps(fraction, fraction), fraction);
    exponent = _mm_sub_ps(exponent, _mm_and_ps(is_small, _mm_set1_ps(1)));
    double sum = 0;
    for (int i = 0; i < 4; i++)
        sum += (i + 1) * (logf(fraction[i]) + M_LN2 * exponent[i]);
    return sum;
}

static double plain_logarithms(const double *x) {
    return log(x[0]) + 2 * log(9 * x[1]) + 3 * log(50 * x[2]) + 4 * log(0.01 * x[3]);
}

static double exponentials(const double *x) {
    __m256d v = _mm256_mul_pd(_mm256_loadu_pd(x), _mm256_setr_pd(1, -3, 2, 4));
    __m256d magic = _mm256_set1_pd(0x1.8p52), sum = _mm256_add_pd(v, magic);
    __m256d rest = _mm256_sub_pd(v, _mm256_sub_pd(sum, magic));
    __m256d near_one = {exp2(rest[0]), exp2(rest[1]), exp2(rest[2]), exp2(rest[3])};
    __m256i exponents = _mm256_slli_epi64(_mm256_castpd_si256(sum), 52);
    double y[4];
    _mm256_storeu_si256((__m256i *)y, _mm256_add_epi64(_mm256_castpd_si256(near_one), exponents));
    return y[0] * y[1] + y[2] + y[3];
}

static double plain_exponentials(const double *x) {
    return exp2(x[0] - 3 * x[1]) + exp2(2 * x[2]) + exp2(4 * x[3]);
}

/* Two floats that pass for one double are no double. */
static double moved_as_doubles(const double *x) {
    __m128 v = _mm256_cvtpd_ps(_mm256_loadu_pd(x));
    v = _mm_castsi128_ps(_mm_add_epi32(_mm_castps_si128(v), _mm_set1_epi32(1 << 23)));
    volatile double upper = _mm_castps_pd(v)[1];
    __m128 moved = _mm_castpd_ps(_mm_set_sd(upper));
    return moved[0] * v[0] + moved[1] * v[1];
}

static double plain_moves(const double *x) { return 4 * (x[2] * x[0] + x[3] * x[1]); }

static double shifted_by(double x, int distance) {
    __m128i bits = _mm_set1_epi32(-64);
    return x * (_mm_cvtsi128_si32(_mm_srai_epi32(bits, distance)) +
                (double)_mm_cvtsi128_si32(_mm_slli_epi32(bits, distance)));
}

DEFINE_IDIOM(float_logarithms, plain_logarithms, TOL_FLOAT)
DEFINE_IDIOM(exponentials, plain_exponentials, TOL_FD)
DEFINE_IDIOM(moved_as_doubles, plain_moves, TOL_FLOAT)

int main(void) {
    check_float_logarithms();
    check_exponentials();
    check_moved_as_doubles();
    check_close("a shift", __ad_autodiff(shifted_by, 1.0, opaque_int(2)), -16 - 256, 0);
    check_close("a long shift", __ad_autodiff(shifted_by, 1.0, opaque_int(33)), -1, 0);
    return check_status();
}
