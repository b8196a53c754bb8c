// A slot of the caller's holds a double, two floats or a pointer, and changes from one to another.
// RUN: %check_untyped
#include "contexts.h"

enum { NUMBER, PAIR, POINTER, COUNT };

typedef struct {
    int tag;
    union {
        double number;
        float pair[2];
        const double *pointer;
    } as;
} Value;

typedef struct {
    void *user;
} Model;

static double value_of(Value v) {
    if (v.tag == PAIR)
        return (double)v.as.pair[0] * v.as.pair[1];
    return v.tag == POINTER ? v.as.pointer[1] : v.as.number;
}

static Value times(Value v, double factor) {
    if (v.tag == NUMBER)
        v.as.number *= factor;
    else if (v.tag == PAIR)
        v.as.pair[1] *= (float)factor;
    return v;
}

/* Moves each value down by one place, and gives 2 number * 2 pair[0] pair[1] * pointer[1]. */
static double rotate(Model *model, int count) {
    Value *v = model->user, first = v[0];
    double product = 1;
    for (int i = 0; i < count; i++) {
        v[i] = times(i + 1 < count ? v[i + 1] : first, 2);
        product *= value_of(v[i]);
    }
    return product;
}

typedef struct {
    double far[2];
    Value values[COUNT];
    Model model;
} Memory;

static void set(Memory *m, double number, float left, float right, double far) {
    *m = (Memory){
        {0, far},
        {{NUMBER, {number}}, {PAIR, {.pair = {left, right}}}, {POINTER, {.pointer = m->far}}},
        {m->values}};
}

static void with_shadows(void) {
    Memory m, dm;
    set(&m, 3, 5, 7, 11), set(&dm, 1, 2, 3, 4);
    check_close("forward", __ad_fwddiff(rotate, &m.model, &dm.model, COUNT),
                1540 + 2 * 924 + 3 * 660 + 4 * 420, 0);
    check_true("tangents move with their numbers", dm.values[0].as.pair[1] == 6 &&
                                                       dm.values[1].as.pointer == dm.far &&
                                                       dm.values[2].as.number == 2);

    /* The slot that holds the pointer on entry has no adjoint to give or to receive. */
    set(&m, 3, 5, 7, 11), set(&dm, 0, 0, 0, 1);
    __ad_autodiff(rotate, &m.model, &dm.model, COUNT);
    check_close("by the number", dm.values[0].as.number, 1540, 0);
    check_close("by the left float", dm.values[1].as.pair[0], 924, 0);
    check_close("by the right float", dm.values[1].as.pair[1], 660, 0);
    check_close("through the pointer", dm.far[1], 1 + 420, 0);
    check_close("the values afterwards", value_of(m.values[0]) + value_of(m.values[1]), 81, 0);
}

static double in_context(void *handle) {
    Memory *m = handle;
    m->values[0] = (Value){NUMBER, {m->far[0]}};
    m->values[1] = (Value){PAIR, {.pair = {0.5f, 0.25f}}};
    m->values[2] = (Value){POINTER, {.pointer = m->far}};
    return rotate(&m->model, COUNT) * rotate(&m->model, COUNT);
}

static double as_locals(const double *x) {
    Value v[] = {{NUMBER, {x[0]}},
                 {PAIR, {.pair = {(float)x[1], (float)x[2]}}},
                 {POINTER, {.pointer = x + 2}}};
    return rotate(&(Model){v}, opaque_int(COUNT));
}

static double product(const double *x) { return 4 * x[0] * x[1] * x[2] * x[3]; }

int main(void) {
    with_shadows();
    Memory m;
    set(&m, 0, 0, 0, 0);
    CHECK_CONTEXT(in_context, &m, m.far, 2);
    CHECK_MODES_LIKE(as_locals, product, any_point(), 4, TOL_FLOAT);
    return check_status();
}
