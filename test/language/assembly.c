// Empty assembly is the identity, and one instruction of SSE has that instruction's derivative.
// REQUIRES: x86_64
// RUN: %check
// RUN: %clang_ad -O2 -masm=intel -DINTEL %s -lm -o %t && %t
#include "idioms.h"

#include <fenv.h>

typedef double Pair __attribute__((vector_size(16)));
typedef float Quad __attribute__((vector_size(16)));

#ifdef INTEL
#define OPERANDS " %0, %1"
#else
#define OPERANDS " %1, %0"
#endif

static double barriers(const double *x) {
    double a = x[0] * x[1], b, array[2] = {x[2], x[3]};
    long double wide = x[1];
    Pair pair = {x[2], a};
    const double *pointer = x;
    uint64_t bits = BITS(x[3]);
    int index = 1;
    __asm__("" : "+x"(a));
    __asm__("" : "=x"(b) : "0"(a));
    __asm__ volatile("" : "+r"(b), "+r"(pointer) : : "memory");
    __asm__("" : "+g"(a), "+g"(index), "+r"(bits));
    __asm__ volatile("" : "+m"(a));
    __asm__("" : "+m"(array));
    __asm__("" : "+t"(wide));
    __asm__("# a comment" : "+v"(pair));
    __asm__("" : "+g,x"(pair));
    __asm__ volatile("" : "+x,m"(pair));
    __asm__ volatile("" : : "X"(a), "m"(b), "r"(array) : "memory");
    return a * b + pointer[index] * pair[0] * pair[1] + array[index] * DOUBLE(bits) * (double)wide;
}

static double plain_barriers(const double *x) {
    double a = x[0] * x[1];
    return a * a + x[1] * x[2] * a + x[3] * x[3] * x[1];
}

static double scalars(const double *x) {
    double y = x[0], root, low = x[2], high = x[2];
    __asm__("addsd" OPERANDS : "+x"(y) : "x"(x[1]));
    __asm__("\tdivsd" OPERANDS "\n" : "+x"(y) : "m"(x[2]));
    __asm__ volatile("subsd" OPERANDS ";" : "+x"(y) : "xm"(x[3]));
    __asm__("{mulsd %[by], %[y]|mulsd %[y], %[by]}" : [y] "+x"(y) : [by] "x"(x[1]));
    __asm__("sqrtsd" OPERANDS : "=x"(root) : "x"(x[3]));
    __asm__("minsd" OPERANDS : "=x"(low) : "x"(x[0]), "0"(low));
    __asm__("maxsd" OPERANDS : "+x"(high) : "x"(x[0]));
    return y * root + low * high * high;
}

static double plain_scalars(const double *x) {
    return ((x[0] + x[1]) / x[2] - x[3]) * x[1] * sqrt(x[3]) +
           fmin(x[0], x[2]) * pow(fmax(x[0], x[2]), 2);
}

static double vectors(const double *x) {
    Pair a = {x[0], x[1]}, b = {x[2], x[3]};
    Quad q = {(float)x[0], (float)x[1], (float)x[2], (float)x[3]}, half = {0.5F, 0.5F, 0.5F, 0.5F};
    __asm__("divpd" OPERANDS : "+x"(a) : "m"(b));
    __asm__("sqrtsd" OPERANDS : "+x"(a) : "x"(b)); /* keeps the upper lane */
    __asm__("maxps" OPERANDS : "+x"(q) : "x"(half));
    __asm__("mulss" OPERANDS : "+x"(q) : "x"((float)x[1]));
    __asm__("sqrtps %0, %0" : "+x"(q));
    return a[0] * a[1] + q[0] + 2 * q[1] + 3 * q[2] + 4 * q[3];
}

static double plain_vectors(const double *x) {
    double sum = sqrt(x[2]) * x[1] / x[3];
    for (int i = 0; i < 4; i++)
        sum += (i + 1) * sqrt(fmax(x[i], 0.5) * (i ? 1 : x[1]));
    return sum;
}

DEFINE_IDIOM(barriers, plain_barriers, TOL_FD)
DEFINE_IDIOM(scalars, plain_scalars, TOL_FD)
DEFINE_IDIOM(vectors, plain_vectors, TOL_FLOAT)

/* A tie and a NaN give the source operand. */
static double at_least(double x, double y) {
    __asm__("maxsd" OPERANDS : "+x"(x) : "x"(2 * y));
    return x;
}

/* The barriers keep each quotient under its own rounding mode. */
static double interval_width(double x) {
    double bounds[2];
    for (int i = 0; i < 2; i++) {
        fesetround(i ? FE_UPWARD : FE_DOWNWARD);
        __asm__ volatile("" : "+x"(x));
        bounds[i] = x / 3;
        __asm__ volatile("" : "+x"(bounds[i]));
    }
    fesetround(FE_TONEAREST);
    return (bounds[1] - bounds[0]) * 0x1p54 * x;
}

int main(void) {
    check_barriers();
    check_scalars();
    check_vectors();
    check_close("tie", __ad_fwddiff(at_least, opaque(2), 1.0, 1.0, 5.0), 10, 0);
    check_close("NaN", __ad_fwddiff(at_least, opaque(NAN), 1.0, 1.0, 5.0), 10, 0);
    double width = 0;
    __ad_fwddiff(interval_width, ad_primal, &width, opaque(1), 1.0);
    check_close("rounding modes", width, 1, 0);
    return check_status();
}
