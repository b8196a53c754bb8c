// Enzyme's entry calls work as their source declares them, without <ad.h>.
// RUN: %check
#include "check.h"

int enzyme_dup, enzyme_out;
extern int enzyme_const, enzyme_dupnoneed, enzyme_dupv, enzyme_width, enzyme_runtime_activity,
    enzyme_strong_zero;

typedef struct {
    double a, b;
} Pair;
typedef struct {
    float scale;
    Pair point;
} Mixed;
typedef struct {
    double d[4];
} Four;

double __enzyme_autodiff(void *, ...);
double __enzyme_fwddiff(void *, ...);
float __enzyme_autodiff_float(float (*)(float), float);
void __enzyme_autodiff_fixed(void *, int, void *, void *, int, double *, double *);
void __enzyme_autodiff_void(void *, ...);
Pair __enzyme_autodiff2(void *, ...);
Mixed __enzyme_autodiff_mixed(void *, ...);
Four __enzyme_autodiff4(void *, ...);
Pair __enzyme_fwddiff2(void *, ...);
void *__enzyme_virtualreverse(void *);

static float cube(float x) { return x * x * x; }
static double product(double x, double y) { return x * y * y; }
static double scaled(float scale, int power, Pair p) { return scale * p.a * pow(p.b, power); }
static double weighted(const double *x, double weight) { return weight * x[0] * x[1]; }
static void multiply(const double *x, double *y) { *y = x[0] * x[1]; }
static Pair powers(double x) { return (Pair){x * x, x * x * x}; }
static double slope(double y) { return __enzyme_autodiff2((void *)product, 2.0, y).b * y; }

static void check_pair(const char *what, Pair p, double a, double b) {
    check_array(what, (double[]){p.a, p.b}, (double[]){a, b}, 2, TOL_EXACT);
}

static void check_results(void) {
    double enzyme_concentration = 3;
    check_close("one", __enzyme_autodiff(product, enzyme_const, 2.0, enzyme_concentration), 12, 0);
    check_close("float", __enzyme_autodiff_float(cube, 2), 12, 0);
    check_close("widened", __enzyme_autodiff((void *)cube, enzyme_strong_zero, 2.0), 12, 0);
    for (int i = 0; i < opaque_int(2); i++)
        check_pair("two", __enzyme_autodiff2((void *)product, enzyme_out, 2.0, 3.0), 9, 12);
    Mixed mixed = __enzyme_autodiff_mixed((void *)scaled, 2.0F, 2, enzyme_out, (Pair){5, 3});
    check_close("mixed", mixed.scale, 45, TOL_EXACT);
    check_pair("struct", mixed.point, 18, 60);
    check_array("reverse width", __enzyme_autodiff4((void *)product, enzyme_width, 2, 2.0, 3.0).d,
                (double[]){9, 9, 12, 12}, 4, 0);
    check_close("forward", __enzyme_fwddiff((void *)product, 2.0, 1.0, enzyme_dupnoneed, 3.0, 2.0),
                33, 0);
    check_pair("forward width",
               __enzyme_fwddiff2((void *)product, enzyme_width, 2, 2.0, 1.0, 0.0, 3.0, 0.0, 1.0), 9,
               12);
    check_pair("struct result", __enzyme_fwddiff2((void *)powers, enzyme_dup, 2.0, 1.0), 4, 12);
    check_close("nested", __enzyme_autodiff((void *)slope, 3.0), 24, 0);
}

static void check_shadows(void) {
    double x[2] = {2, 3}, dx[2] = {0}, y = 0, dy = 1;
    __enzyme_autodiff_fixed((void *)multiply, enzyme_dup, x, dx, enzyme_dupnoneed, &y, &dy);
    __enzyme_autodiff_void((void *)weighted, enzyme_runtime_activity, x, dx, 10.0);
    check_array("shadow", dx, (double[]){33, 22}, 2, 0);
    __enzyme_autodiff_void(weighted, &enzyme_dup, x, (const double *){dx}, (void *)&enzyme_const,
                           1.0);
    check_array("by address", dx, (double[]){36, 24}, 2, 0);
    float (*shadow)(float) = __enzyme_virtualreverse(cube);
    check_close("shadow of a function", shadow(2), 8, 0);
    double directions[4] = {1, 0, 0, 1}, tangents[2];
    __enzyme_fwddiff((void *)multiply, enzyme_width, 2, enzyme_dupv, sizeof x, x, directions,
                     enzyme_dupv, sizeof y, &y, tangents);
    check_array("strided", tangents, (double[]){3, 2}, 2, 0);
}

int main(void) {
    (void)enzyme_out;
    check_results();
    check_shadows();
    return check_status();
}
