/* What a random program and the driver share. program.py is the same contract in Python. */
#include "model.h"

enum { LENGTH = 12, CELLS = 3 * LENGTH };
enum { BIAS = CELLS, GAIN = BIAS + 2, TAGGED, SCALAR, SLOTS };
enum { MAX_MODES = 4, MAX_SHADOWS = 8 };

/* The arguments of one call, or their shadows. */
struct state {
    double cells[CELLS];
    struct model model;
    struct value values[2];
    double scalar; /* an argument on entry, the result on return */
    double *x, *y;
    int n;
};

/* One way to call a program, and the slots of its shadows `d` around that call. */
struct mode {
    const char *name;
    void (*entry)(struct state *s, struct state *d, const double *constants);
    int shadows;
    double before[MAX_SHADOWS][SLOTS], after[MAX_SHADOWS][SLOTS];
};

struct program {
    int seed;
    struct mode modes[MAX_MODES + 1]; /* ends with a null entry */
    double *scratch;
    int *calls;

    int n, offsets[3], order[LENGTH];
    double constants[LENGTH], initial_scratch[LENGTH];
    double inputs[SLOTS];

    double outputs[SLOTS], final_scratch[LENGTH];
    int final_calls;
    double tolerance;
};

extern const struct program *const programs[]; /* ends with a null pointer */

#define ENTRY(name, call)                                                                          \
    static void name(struct state *s, struct state *d, const double *constants) { call; }

#ifdef IN_CONTEXT
#define CONTEXTS ad_context, s->x, ad_context, s->y, ad_context, constants, ad_context, &s->model
#define MEMORY_ARGUMENTS                                                                           \
    ad_wrt, s->cells, d->cells, CELLS, ad_wrt, &s->model, &d->model, 1, ad_wrt,                    \
        &s->values[0].as.number, &d->values[0].as.number, 1, CONTEXTS
#else
#define MEMORY_ARGUMENTS                                                                           \
    ad_dup, s->x, d->x, ad_dup, s->y, d->y, ad_const, constants, ad_dup, &s->model, &d->model
#endif

/* The option `rerun-all` makes these small programs use it. */
#define BUDGET ad_budget, 1 << 24

#define CALL_PLAIN(f) s->scalar = f(s->x, s->y, constants, &s->model, s->scalar, s->n)

#define CALL_FORWARD(f)                                                                            \
    d->scalar = __ad_fwddiff(f, ad_primal, &s->scalar, MEMORY_ARGUMENTS, ad_dup, s->scalar,        \
                             d->scalar, s->n)

#define CALL_REVERSE(f)                                                                            \
    d->scalar = __ad_autodiff(f, ad_primal, &s->scalar, ad_seed, d->scalar, MEMORY_ARGUMENTS,      \
                              ad_out, s->scalar, s->n)

/* The second half finds NaN in the cells. */
#define CALL_SPLIT(f)                                                                              \
    ad_tape *tape =                                                                                \
        __ad_augment(f, ad_primal, &s->scalar, MEMORY_ARGUMENTS, ad_out, s->scalar, s->n);         \
    struct state outputs = *s;                                                                     \
    memset(s->cells, 0xff, sizeof s->cells);                                                       \
    d->scalar =                                                                                    \
        __ad_reverse(f, tape, ad_seed, d->scalar, MEMORY_ARGUMENTS, ad_out, s->scalar, s->n);      \
    *s = outputs

#define CALL_BUDGET(f)                                                                             \
    d->scalar = __ad_autodiff(f, BUDGET, ad_primal, &s->scalar, ad_seed, d->scalar,                \
                              MEMORY_ARGUMENTS, ad_out, s->scalar, s->n)

/* Second order: `inner` is an entry of first order. d[1] shadows its primal, and d[2] its shadow. */
#define OUTER_ARGUMENTS ad_dup, s, d + 1, ad_dup, d, d + 2, ad_const, constants
#define OVER_FORWARD(inner) __ad_fwddiff(inner, OUTER_ARGUMENTS)
#define OVER_REVERSE(inner) __ad_autodiff(inner, OUTER_ARGUMENTS)

/* Widths: direction k has the shadow d[k]. */
#define LANES_2(before, after) before[0] after, before[1] after
#define LANES_3(before, after) LANES_2(before, after), before[2] after
#define LANES_4(before, after) LANES_3(before, after), before[3] after
#define LANES_5(before, after) LANES_4(before, after), before[4] after
#define LANES_6(before, after) LANES_5(before, after), before[5] after
#define LANES_7(before, after) LANES_6(before, after), before[6] after
#define LANES_8(before, after) LANES_7(before, after), before[7] after

#define LISTED(width, address, member) ad_dup, address s->member, LANES_##width(address d, .member)
#define STRIDED(width, address, member) ad_dupv, sizeof *d, address s->member, address d->member

#ifdef IN_CONTEXT
#define WIDE_MEMORY(width, GROUP)                                                                  \
    ad_wrt, s->cells, LANES_##width(d, .cells), CELLS, ad_wrt, &s->model,                          \
        LANES_##width(&d, .model), 1, ad_wrt, &s->values[0].as.number,                             \
        LANES_##width(&d, .values[0].as.number), 1, CONTEXTS
#else
#define WIDE_MEMORY(width, GROUP)                                                                  \
    GROUP(width, , x), GROUP(width, , y), ad_const, constants, GROUP(width, &, model)
#endif

/* `scalars` is `d` for tangents, or `&d` for the addresses of adjoints. */
#define WIDE_ARGUMENTS(width, GROUP, scalars)                                                      \
    WIDE_MEMORY(width, GROUP), ad_dup, s->scalar, LANES_##width(scalars, .scalar), s->n

#define CALL_WIDE_FORWARD(f, width, GROUP)                                                         \
    double tangents[width];                                                                        \
    __ad_fwddiff(f, ad_width, width, ad_primal, &s->scalar, ad_tangent, tangents,                  \
                 WIDE_ARGUMENTS(width, GROUP, d));                                                 \
    for (int k = 0; k < (width); k++)                                                              \
    d[k].scalar = tangents[k]

/* The scalar's shadow holds the result's seed first, and then the argument's adjoint. */
#define TAKE_SEEDS(width)                                                                          \
    double seeds[width];                                                                           \
    for (int k = 0; k < (width); k++)                                                              \
    seeds[k] = d[k].scalar, d[k].scalar = 0

#define CALL_WIDE_REVERSE(f, width, GROUP)                                                         \
    TAKE_SEEDS(width);                                                                             \
    __ad_autodiff(f, ad_width, width, ad_primal, &s->scalar, ad_seed, LANES_##width(seeds, ),      \
                  WIDE_ARGUMENTS(width, GROUP, &d))

#define CALL_WIDE_SPLIT(f, width, GROUP) CALL_HALVES(f, width, GROUP, ad_primal)
#define CALL_WIDE_BUDGET(f, width, GROUP) CALL_HALVES(f, width, GROUP, BUDGET, ad_primal)
#define CALL_HALVES(f, width, GROUP, ...)                                                          \
    TAKE_SEEDS(width);                                                                             \
    ad_tape *tape = __ad_augment(f, ad_width, width, __VA_ARGS__, &s->scalar,                      \
                                 WIDE_ARGUMENTS(width, GROUP, &d));                                \
    struct state outputs = *s;                                                                     \
    memset(s->cells, 0xff, sizeof s->cells);                                                       \
    __ad_reverse(f, tape, ad_width, width, ad_seed, LANES_##width(seeds, ),                        \
                 WIDE_ARGUMENTS(width, GROUP, &d));                                                \
    *s = outputs
