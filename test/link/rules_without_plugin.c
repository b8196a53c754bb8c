// Rules that use the runtime do not make a program without entry calls need the plugin to link.
// RUN: %clang_ad -O0 -flto -fuse-ld=lld %s -o %t && %t
// RUN: %clang_ad -O2 -flto -fuse-ld=lld %s -o %t && %t

// With the plugin, they can still be differentiated again.
// RUN: %clang_ad -O2 -DENTRY %link_ad %s -o %t && %t
#include <ad.h>

static double square(double x) { return x * x; }
static double augment(ad_tape *tape, double **saved, double x) {
    *saved = ad_allocate(tape, sizeof x);
    **saved = x;
    return square(x);
}
static void reverse(const double *saved, double x, double *dx, double dresult) {
    *dx += (*saved + x) * dresult;
}
AD_ADJOINT_RULE(square, augment, reverse);

static double cube(const double *x) { return *x * *x * *x; }
static double cube_tangent(const double *x, const double *dx) { return 3 * *x * *x * *dx; }
void *__enzyme_register_derivative[] = {(void *)cube, (void *)cube_tangent};

static double f(double x) { return square(x) * cube(&x); }

#ifdef ENTRY
static double slope(double x) { return __ad_autodiff(f, x); }
static double tangent(double x) { return __ad_fwddiff(f, x, 1.0); }
int main(void) {
    return __ad_fwddiff(slope, 2.0, 1.0) != 160 || __ad_autodiff(tangent, 2.0) != 160;
}
#else
int main(void) { return f(2) != 32; }
#endif
