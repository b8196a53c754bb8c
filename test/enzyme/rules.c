// Enzyme's registrations are obeyed. Each rule differs from its function's true derivative.
// RUN: %check
// RUN: not --crash %t constant 2>&1 | FileCheck %s
#include "check.h"
#include <stdlib.h>

extern int enzyme_const;
typedef struct {
    double a, b;
} Pair;
double __enzyme_autodiff(void *, ...);
double __enzyme_fwddiff(void *, ...);
Pair __enzyme_autodiff2(void *, ...);

static void square(const double *x, double *y) { *y = *x * *x; }
static void square_tangent(const double *x, const double *dx, double *y, double *dy) {
    *dy = 7 * *x * *dx;
    square(x, y);
}
static void *square_first(const double *x, double *dx, double *y, double *dy) {
    double *tape = malloc(sizeof *tape);
    *tape = *x + (dx && dy ? 0 : NAN);
    square(x, y);
    return tape;
}
static void square_second(const double *x, double *dx, double *y, double *dy, void *tape) {
    (void)x, (void)y;
    *dx += 7 * *(double *)tape * *dy;
    *dy = 0;
    free(tape);
}
void *__enzyme_register_derivative_square[] = {(void *)square, (void *)square_tangent};
// CHECK: rules.c:[[@LINE+1]]:{{.*}} error: this rule is called with constant memory
void *__enzyme_register_gradient_square[3] = {square, square_first, square_second};

static double overwriting(double x) {
    double y;
    square(&x, &y);
    x = y;
    return x;
}
static double of_constant(const double *x, double t) {
    double y = t;
    square(t > 9 ? &t : x, &y);
    return y * t;
}

static double product(double x, int n, double y) { return x * n * y; }
static Pair product_tangent(double x, double dx, int n, double y, double dy) {
    return (Pair){product(x, n, y), dx + 10 * dy};
}
static Pair product_first(double x, int n, double y) { return (Pair){x + y, product(x, n, y)}; }
static Pair product_second(double x, int n, double y, double dresult, double tape) {
    return (Pair){dresult * tape, dresult * (x + n + y)};
}
static void *__enzyme_register_derivative_product[] = {product, product_tangent};
static struct {
    void *function, *first, *second;
} __enzyme_register_gradient_product = {product, product_first, product_second};
static double squared_product(double x, double y) { return pow(product(x, 1, y), 2); }

static double same(double x) { return x; }
static double same_tangent(double x, double dx) { return x * dx; }
static double same_second(double x, double dresult) { return x * dresult; }
static double same_first(double x) { return x; }
void *__enzyme_register_derivative_same[] = {same, same_tangent};
void *__enzyme_register_gradient_same[] = {same, same_first, same_second};
static double squared_same(double x) { return same(x) * x; }

static double quiet(double x) { return 2 * x; }
static void quiet_first(double x) { (void)x; }
static double quiet_second(double x, double dresult, void *tape) {
    return tape ? NAN : x * dresult;
}
void *__enzyme_register_gradient_quiet[] = {quiet, quiet_first, quiet_second};
static double squared_quiet(double x) { return quiet(x) * x; }

static struct Arena {
    _Alignas(8) char bytes[64];
    size_t used;
} arena;
static void *carve(struct Arena *a, size_t bytes) { return a->bytes + (a->used += bytes) - bytes; }
static void reset(struct Arena *a, void *memory) { a->used = (size_t)((char *)memory - a->bytes); }
void *__enzyme_allocation_like_arena[] = {(void *)carve, (void *)1, (void *)"0,-1", (void *)reset};

static double reusing(double x) {
    for (int i = 0; i < opaque_int(2); i++) {
        double *p = carve(&arena, 2 * sizeof *p);
        p[opaque_int(1)] = x;
        x *= p[1];
        reset(&arena, p);
    }
    return x;
}

static double listed(double x) { return x; }
void *__enzyme_inactivefn = (void *)listed;
__attribute__((enzyme_inactive)) static double marked(double x) { return x; }
static double like_exp(double x) { return exp(x); }
void *__enzyme_function_like[2] = {(void *)like_exp, "sin"};
__attribute__((enzyme_function_like("sin"))) static double marked_like(double x);
static double marked_like(double x) { return exp(x); }
static void *take(size_t bytes) { return malloc(bytes); }
static void give(void *memory) { free(memory); }
void *__enzyme_allocation_like[4] = {(void *)take, (void *)0, (void *)"-1", (void *)give};

static double others(double x) {
    double *p = take(sizeof *p);
    *p = listed(x) * marked(x) * x + like_exp(x) + marked_like(x);
    double result = *p;
    give(p);
    return result;
}

int main(int count, char **words) {
    (void)words;
    check_close("pointers, forward", __enzyme_fwddiff(overwriting, 3.0, 2.0), 42, 0);
    check_close("pointers, reverse", __enzyme_autodiff(overwriting, 3.0), 21, 0);
    check_close("values, forward", __enzyme_fwddiff(squared_product, 2.0, 1.0, 3.0, 1.0), 132, 0);
    Pair gradient = __enzyme_autodiff2(squared_product, 2.0, 3.0);
    check_array("values, reverse", (double[]){gradient.a, gradient.b}, (double[]){60, 72}, 2, 0);
    check_close("tangent alone", __enzyme_fwddiff(squared_same, 3.0, 1.0), 12, 0);
    check_close("no tape", __enzyme_autodiff(squared_same, 3.0), 12, 0);
    check_close("nothing returned", __enzyme_autodiff(squared_quiet, 3.0), 15, 0);
    check_close("arena", __enzyme_autodiff(reusing, 3.0), 108, 0);
    check_close("others", __enzyme_autodiff(others, 3.0), 9 + 2 * cos(3), TOL_EXACT);
    if (count > 1)
        __enzyme_autodiff(of_constant, enzyme_const, &gradient.a, 1.0);
    return check_status();
}
