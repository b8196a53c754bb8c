/* What a plan computes, in the terms of FFTW's guru interface, and which numbers it touches. */
#ifndef AD_RUNTIME_FFTW_PROBLEM_H
#define AD_RUNTIME_FFTW_PROBLEM_H

#include "runtime/fftw/api.h"

#include <stdbool.h>

enum { MOST_AXES = 32 };

typedef enum { C2C, R2C, C2R, R2R } Type;

typedef enum { IN, OUT } Side;

/* It has no padding, so equal problems have equal bytes. */
typedef struct {
    Type type;
    int sign;
    unsigned flags;
    int rank, axes; /* the axes from `rank` on are loops over transforms */
    int is_in_place, alignment[2];
    Kind kinds[MOST_AXES]; /* of R2R */
    Dimension64 at[MOST_AXES];
} Problem;

static inline ptrdiff_t *stride_of(Problem *p, Side side, int axis) {
    return side == IN ? &p->at[axis].is : &p->at[axis].os;
}

static inline int reals_in_element(const Problem *p, Side side) {
    return p->type == C2C || p->type == (side == IN ? C2R : R2C) ? 2 : 1;
}

/* The complex side of a real transform has only half of this axis. */
static inline bool is_halved(const Problem *p, int axis) {
    return (p->type == R2C || p->type == C2R) && axis == p->rank - 1;
}

static inline ptrdiff_t length_of(const Problem *p, Side side, int axis) {
    ptrdiff_t n = p->at[axis].n;
    return is_halved(p, axis) && reals_in_element(p, side) == 2 ? n / 2 + 1 : n;
}

static inline ptrdiff_t step_of(const Problem *p, Side side, int axis) {
    return (side == IN ? p->at[axis].is : p->at[axis].os) * reals_in_element(p, side);
}

static inline bool runs_upwards(const Problem *p) {
    for (int axis = 0; axis < p->axes; axis++)
        if (p->at[axis].n > 1 && (p->at[axis].is < 0 || p->at[axis].os < 0))
            return false;
    return true;
}

/* From the first number to the end of the last, if it runs upwards. */
static inline size_t bytes_of(const Problem *p, Side side) {
    ptrdiff_t reals = reals_in_element(p, side);
    for (int axis = 0; axis < p->axes; axis++) {
        if (p->at[axis].n < 1)
            return 0;
        reals += (length_of(p, side, axis) - 1) * step_of(p, side, axis);
    }
    return (size_t)reals * sizeof(Real);
}

static inline bool destroys_input(const Problem *p) {
    bool by_default = p->type == C2R;
    for (int axis = 0; axis < p->rank; axis++)
        by_default |= p->kinds[axis] == HC2R;
    return !(p->flags & PRESERVE_INPUT) && (by_default || p->flags & DESTROY_INPUT);
}

/* Gives one side the strides of an array without gaps, with the axes in the order that they have now. */
static inline void pack(Problem *p, Side side) {
    const Problem old = *p;
    for (int axis = 0; axis < p->axes; axis++) {
        ptrdiff_t own = step_of(&old, side, axis), stride = 1;
        for (int other = 0; other < p->axes; other++)
            if (step_of(&old, side, other) < own + (other > axis))
                stride *= length_of(p, side, other);
        *stride_of(p, side, axis) = stride;
    }
}

static inline Plan plan_by_guru(const Problem *p, Real *in, Real *out) {
#define AXES p->rank, p->at, p->axes - p->rank, p->at + p->rank
    switch (p->type) {
    case C2C:
        return FFTW(plan_guru64_dft)(AXES, in, out, p->sign, p->flags);
    case R2C:
        return FFTW(plan_guru64_dft_r2c)(AXES, in, out, p->flags);
    case C2R:
        return FFTW(plan_guru64_dft_c2r)(AXES, in, out, p->flags);
    default:
        return FFTW(plan_guru64_r2r)(AXES, in, out, p->kinds, p->flags);
    }
#undef AXES
}

static inline void run_plan(Type type, Plan plan, Real *in, Real *out) {
    static void (*const calls[])(Plan, Real *, Real *) = {FFTW(execute_dft), FFTW(execute_dft_r2c),
                                                          FFTW(execute_dft_c2r), FFTW(execute_r2r)};
    calls[type](plan, in, out);
}

#endif
