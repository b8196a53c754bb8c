// An indirect call may reach only what C's types and members let flow there. The other callbacks have
// the same type in IR, and the derivative must hold nothing of them.
// REQUIRES: x86_64
// RUN: %check
// RUN: %emit_ir -O0 | FileCheck %s
#include "contexts.h"

typedef struct Model Model;

struct Model {
    double (*force)(const Model *, double);
    double (*on_save)(const Model *, double);
    void *disguised;
    double x[2];
};

/* A derivative that could reach it would hold an error that names it. */
// CHECK-NOT: inline assembly on an active value
static inline __attribute__((always_inline)) double without_derivative(double x) {
    __asm__("movsd %0, %0" : "+x"(x));
    return x;
}

static double spring(const Model *model, double x) { return -model->x[0] * sin(x); }
static double drag(void *model, double x) { return ((Model *)model)->x[0] * x * x; }
static double save(const Model *model, double x) { return without_derivative(x * model->x[0]); }
static double print(FILE *file, double x) { return file ? without_derivative(x) : 0; }

double (*printer)(FILE *, double) = print;

static double push(void *handle) {
    Model *model = handle;
    return model->force(model, model->x[1]) *
           ((double (*)(void *, double))model->disguised)(model, 2);
}

static double cube(double x) { return x * x * x; }
static double by_index(void *table, double x) { return ((double (**)(double))table)[1](x); }

int main(void) {
    struct {
        double (*first)(double), (*second)(double);
    } table = {NULL, cube};
    check_close("members as an array", __ad_autodiff(by_index, ad_context, &table, 2.0), 12, 0);
    Model model = {.force = spring, .on_save = save, .disguised = (void *)drag};
    CHECK_CONTEXT(push, &model, model.x, 2);
    return check_status();
}
