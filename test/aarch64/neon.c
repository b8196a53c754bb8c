// NEON's intrinsics keep the bits of their values, and have the derivatives of their formulas.
// RUN: %arm -march=armv8.4-a+fp16fml -O0 %s %run
// RUN: %arm -march=armv8.4-a+fp16fml -O2 %s %run
// RUN: not %arm -march=armv8.4-a+fp16fml -DTABLE -c %s -o %t.o 2>&1 | FileCheck %s
// NO-TIDY: it compiles only for AArch64.
#include "mixes.h"
#include <arm_neon.h>

/* Each lane gets a weight of its own, so that a wrong order shows. */
static double weigh(double sum, float64x2_t v) { return sin(sum) + v[0] * (1 + 2 * v[1]); }

static double arithmetic(const double *x) {
    float64x2_t a = vld1q_f64(x), b = vld1q_f64(x + 2), c = vld1q_f64(x + 4);
    float64x2_t all[] = {vpaddq_f64(a, b),
                         vabdq_f64(a, b),
                         vmaxq_f64(a, b),
                         vminnmq_f64(a, c),
                         vpminq_f64(a, b),
                         vpmaxnmq_f64(b, c),
                         vmulxq_f64(a, b),
                         vrecpsq_f64(a, b),
                         vrsqrtsq_f64(a, b),
                         vfmsq_laneq_f64(a, b, c, 1),
                         vsqrtq_f64(vdivq_f64(a, b)),
                         vbslq_f64(vcagtq_f64(a, b), c, a),
                         vbslq_f64(vcltq_f64(a, b), c, a),
                         vmulq_f64(a, vcvtq_f64_s64(vcvtpq_s64_f64(b))),
                         vmulq_f64(a, vrndnq_f64(b)),
                         vcaddq_rot90_f64(a, b),
                         vcaddq_rot270_f64(a, b),
                         vcmlaq_rot90_f64(vcmlaq_f64(a, b, c), b, c),
                         vcmlaq_rot270_f64(vcmlaq_rot180_f64(a, b, c), a, c)};
    double sum = vaddvq_f64(a) * vmaxvq_f64(b) + vminnmvq_f64(c) * vabdd_f64(x[0], x[1]) +
                 vmulxd_f64(x[2], x[3]) + vpaddd_f64(c);
    for (unsigned i = 0; i < sizeof all / sizeof *all; i++)
        sum += weigh(i, all[i]);
    return sum;
}

static void moves(double *v) {
    float64x2x3_t a = vld3q_f64(v);
    float64x2x2_t b = vld2q_lane_f64(v + 1, vld2q_dup_f64(v + 4), 1), c = vld1q_f64_x2(v + 2);
    a.val[0] *= b.val[0], a.val[1] *= b.val[1], a.val[2] *= c.val[1];
    vst1q_f64_x3(v, a);
    vst2q_f64(v + 6, c);
    vst3q_lane_f64(v + 10, a, 1);
}

/* Newton's steps bring the estimates, and their derivatives, to those of the exact functions. */
static double narrow(const double *x) {
    float32x4_t a = vcvtx_high_f32_f64(vcvt_f32_f64(vld1q_f64(x)), vld1q_f64(x + 2));
    float32x4_t inverse = vrecpeq_f32(a), root = vrsqrteq_f32(a);
    for (int i = 0; i < 3; i++) {
        inverse = vmulq_f32(inverse, vrecpsq_f32(a, inverse));
        root = vmulq_f32(root, vrsqrtsq_f32(vmulq_f32(a, root), root));
    }
    return vaddvq_f32(vmulq_f32(vpaddq_f32(inverse, root), a));
}

static double narrow_exactly(const double *x) {
    return (1 / x[0] + 1 / x[1]) * x[0] + (1 / x[2] + 1 / x[3]) * x[1] +
           (1 / sqrt(x[0]) + 1 / sqrt(x[1])) * x[2] + (1 / sqrt(x[2]) + 1 / sqrt(x[3])) * x[3];
}

static float widening(float x) {
    float16x4_t a = vcvt_f16_f32((float32x4_t){1, 2, 3, 4} * x);
    float32x2_t sum = vfmlsl_high_f16(vfmlal_low_f16(vdup_n_f32(x), a, a), a, a);
    return sum[0] + 100 * sum[1] + vcvt_f32_f16(a)[2];
}

/* LLVM takes x[1] from the vector. */
static double reread(const double *x) {
    double sum = vaddvq_f64(vld1q_f64(x));
    __asm__("" : "+w"(sum));
    return vrecpsd_f64(sum, x[1]) * x[0];
}

DEFINE_SLOPES(reread, 2)

static double estimate(double x) { return vrecped_f64(x); }

#ifdef TABLE
static double looked_up(const double *x, const uint8_t *order) {
    uint8x16_t bytes = vreinterpretq_u8_f64(vld1q_f64(x));
    // CHECK: neon.c:[[@LINE+1]]:{{.*}} error: {{.*}}tbl1
    return x[0] * vreinterpretq_f64_u8(vqtbl1q_u8(bytes, vld1q_u8(order)))[0];
}

double slope(const double *x, const uint8_t *order) {
    return __ad_fwddiff(looked_up, x, x, ad_const, order);
}
#endif

int main(void) {
    CHECK_MODES(arithmetic, 6);
    CHECK_MIXES(reread, 2);
    CHECK_MODES_IN_PLACE(moves, 13);
    CHECK_MODES_LIKE(narrow, narrow_exactly, any_point(), 4, TOL_FLOAT);
    check_close("widening", __ad_fwddiff(widening, 0.5F, 1.0F), (1 - 8) + 100 * (1 - 12) + 3, 0);
    double value = 0;
    check_close("slope", __ad_autodiff(estimate, ad_primal, &value, 3.0), -1.0 / 9, TOL_EXACT);
    check_close("value", value, estimate(opaque(3)), 0);
    return check_status();
}
