/* A sparse call is a loop around `__ad_sparse_next`, which says what to run. The plugin builds that loop. */
#ifndef AD_RUNTIME_SPARSE_STEPS_H
#define AD_RUNTIME_SPARSE_STEPS_H

typedef enum {
    STEP_DONE,
    STEP_CHECK,   /* a sweep over fingerprints */
    STEP_DETECT,  /* one over handles. These two may leave wrong numbers */
    STEP_FORWARD, /* one over tangents. These three put back what they change */
    STEP_AUGMENT, /* the function, onto a tape */
    STEP_ADJOINT, /* a sweep over that tape */
    STEP_PLAIN,   /* the function, for its effects */
    STEPS
} Step;

/* What the compiler knows of a call. */
enum {
    MAY_SWEEP_FORWARD = 1,
    MAY_SWEEP_BACKWARD = 2,
    MAY_TRACE = 4, /* there are sweeps over dependencies; if not, each line is seeded by itself */
    IS_HESSIAN = 8,
    IS_IN_PLACE = 16,
    CHANGES_SEEDS = 32, /* a forward sweep may write the input's shadow */
    READS_OUTPUT = 64,
    HAS_EFFECTS = 128, /* which forward sweeps leave out, or put back */
};

#endif
