/* What a random program and the driver share. program.py is the same contract in Python. */
#include "model.h"

enum { LENGTH = 12, CELLS = 5 * LENGTH };
enum { BIAS = CELLS, GAIN = BIAS + 2, TAGGED, SCALAR, SLOTS };
enum { AT_X, AT_Y, AT_WEIGHTS, AT_C, AT_KEPT, OFFSETS };
enum { MAX_MODES = 4, MAX_SHADOWS = 8 };

/* The arguments of one call, or their shadows. */
struct state {
    double cells[SLOTS]; /* those after CELLS are copies of the numbers below */
    struct model model;
    struct value values[2];
    double scalar; /* an argument on entry, the result on return */
    double history[LENGTH];
    double spare[LENGTH]; /* shadows the global array, where an argument points into that */
    double *x, *y, *c;
    int n;
};

static inline void gather(double *slots, const struct model *m, double scalar) {
    slots[BIAS] = m->bias[0], slots[BIAS + 1] = m->bias[1], slots[GAIN] = m->gain;
    slots[TAGGED] = ((struct value *)m->user)->as.number, slots[SCALAR] = scalar;
}

/* Returns the scalar. */
static inline double scatter(const double *slots, struct model *m) {
    m->bias[0] = slots[BIAS], m->bias[1] = slots[BIAS + 1], m->gain = (float)slots[GAIN];
    ((struct value *)m->user)->as.number = slots[TAGGED];
    return slots[SCALAR];
}

typedef void entry(struct state *s, struct state *d, const double *constants);

/* One way to call a program, and the slots of its shadows `d` around that call. */
struct mode {
    const char *name;
    entry *entry;
    int shadows;
    double before[MAX_SHADOWS][SLOTS], after[MAX_SHADOWS][SLOTS]; /* NaN: any will do */
};

struct program {
    int seed;
    struct mode modes[MAX_MODES + 1]; /* ends with a null entry */
    double *scratch;
    int *calls;
    int is_hostile;
    entry *plain; /* of a hostile program */

    int n, offsets[OFFSETS], order[LENGTH];
    double constants[LENGTH], initial_scratch[LENGTH];
    double inputs[SLOTS];

    double outputs[SLOTS], final_scratch[LENGTH], final_history[LENGTH];
    int final_calls;
    double tolerance;
};

extern const struct program *const programs[]; /* ends with a null pointer */

#define ENTRY(name, call)                                                                          \
    static void name(struct state *s, struct state *d, const double *constants) { call; }

/* Each program defines GROUPS(width, DUP), the groups of its four pointers. It writes DUP for those
 * that have shadows, which is LISTED, STRIDED or AS_CONTEXT. */
#ifdef IN_CONTEXT
#define CONSTANT ad_context
#define AS_CONTEXT(width, address, member) ad_context, address s->member
#define WRT(width, address, member, count)                                                         \
    ad_wrt, address s->member, LANES_##width(address d, .member), count
#define MEMORY(width, DUP)                                                                         \
    WRT(width, , cells, CELLS), WRT(width, &, model, 1), WRT(width, &, values[0].as.number, 1),    \
        GROUPS(width, AS_CONTEXT)
#define IN_PLACE ad_inout, s->cells, SLOTS, ad_context, s->cells
#else
#define CONSTANT ad_const
#define MEMORY(width, DUP) GROUPS(width, DUP)
#define IN_PLACE ad_inout, s->cells, SLOTS
#endif
#define MEMORY_ARGUMENTS MEMORY(1, LISTED)

/* The option `rerun-all` makes these small programs use it. */
#define BUDGET ad_budget, 1 << 24

#define CALL_PLAIN(f) s->scalar = f(s->x, s->y, s->c, &s->model, s->scalar, s->n)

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
#define LANES_1(before, after) before[0] after
#define LANES_2(before, after) LANES_1(before, after), before[1] after
#define LANES_3(before, after) LANES_2(before, after), before[2] after
#define LANES_4(before, after) LANES_3(before, after), before[3] after
#define LANES_5(before, after) LANES_4(before, after), before[4] after
#define LANES_6(before, after) LANES_5(before, after), before[5] after
#define LANES_7(before, after) LANES_6(before, after), before[6] after
#define LANES_8(before, after) LANES_7(before, after), before[7] after

#define LISTED(width, address, member) ad_dup, address s->member, LANES_##width(address d, .member)
#define STRIDED(width, address, member) ad_dupv, sizeof *d, address s->member, address d->member

/* `scalars` is `d` for tangents, or `&d` for the addresses of adjoints. */
#define WIDE_ARGUMENTS(width, GROUP, scalars)                                                      \
    MEMORY(width, GROUP), ad_dup, s->scalar, LANES_##width(scalars, .scalar), s->n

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

/* Jacobians: `name` is `f` as a function of all slots, whose other pointers lead to state. */
#define OF_SLOTS(name, f)                                                                          \
    static void name(double *slots, int x, int y, int weights, const double *c, const int *order,  \
                     double *history, int n) {                                                     \
        struct value values[2] = {{NUMBER, {0}}, {POINTER, {.pointer = slots + weights}}};         \
        struct model m = {n, 0, slots + weights, order, {0}, values, history};                     \
        double scalar = scatter(slots, &m);                                                        \
        gather(slots, &m, f(slots + x, slots + y, c, &m, scalar, n));                              \
    }

/* The last arguments are the group of `c`. */
#define CALL_JACOBIAN(of_slots, mode, width, ...)                                                  \
    double jacobian[SLOTS][SLOTS];                                                                 \
    __ad_jacobian(of_slots, ad_into, jacobian, mode, ad_width, width, IN_PLACE, s->x - s->cells,   \
                  s->y - s->cells, s->model.weights - s->cells, __VA_ARGS__, s->model.order,       \
                  CONSTANT, s->history, s->n);                                                     \
    s->scalar = scatter(s->cells, &s->model);                                                      \
    multiply(jacobian, d)

/* Multiplies d[0] by the matrix from the left, and d[1] from the right. */
void multiply(double jacobian[SLOTS][SLOTS], struct state *d);

/* Sparse matrices: each entry keeps one from call to call, while the point, the sizes and so the path change. It makes
 * the dense call first. The last arguments are options. */
#define OTHER_GROUPS                                                                               \
    s->x - s->cells, s->y - s->cells, s->model.weights - s->cells, CONSTANT, constants,            \
        s->model.order, CONSTANT, s->history, s->n

#define DENSE_THEN_SPARSE(entry, f, layout, ...)                                                   \
    static ad_sparse sparse = {.by_columns = (layout) % 2, .lower = (layout) / 2};                 \
    double dense[SLOTS][SLOTS];                                                                    \
    entry(f, ad_into, dense, __VA_ARGS__);                                                         \
    start_again(s);                                                                                \
    entry(f, ad_into, &sparse, __VA_ARGS__)

#define SPARSE_JACOBIAN(name, of_slots, layout, ...)                                               \
    static void name(struct state *s, struct state *d, const double *constants) {                  \
        DENSE_THEN_SPARSE(__ad_jacobian, of_slots, layout, __VA_ARGS__, IN_PLACE, OTHER_GROUPS);   \
        compare_entries(&sparse, dense, 0);                                                        \
        s->scalar = scatter(s->cells, &s->model);                                                  \
        multiply(dense, d);                                                                        \
    }

/* Of the sum of all slots, with d[1] for weights. d[0] is multiplied by it. */
#define SPARSE_HESSIAN(name, of_slots, layout, ...)                                                \
    static double sum_##name(const double *in, double *out, const double *factors, int x, int y,   \
                             int weights, const double *c, const int *order, double *history,      \
                             int n) {                                                              \
        double slots[SLOTS], sum = 0;                                                              \
        memcpy(slots, in, sizeof slots);                                                           \
        of_slots(slots, x, y, weights, c, order, history, n);                                      \
        for (int i = 0; i < SLOTS; i++)                                                            \
            sum += factors[i] * slots[i], out[i] = __ad_stop(slots[i]);                            \
        return sum;                                                                                \
    }                                                                                              \
    static void name(struct state *s, struct state *d, const double *constants) {                  \
        double out[SLOTS], factors[SLOTS];                                                         \
        memcpy(factors, d[1].cells, sizeof factors);                                               \
        DENSE_THEN_SPARSE(__ad_hessian, sum_##name, layout, __VA_ARGS__, ad_input, s->cells,       \
                          SLOTS, CONSTANT, out, CONSTANT, factors, OTHER_GROUPS);                  \
        compare_entries(&sparse, dense, sparse.lower);                                             \
        memcpy(s->cells, out, sizeof out);                                                         \
        s->scalar = scatter(s->cells, &s->model);                                                  \
        multiply(dense, d);                                                                        \
        memcpy(d[1].cells, factors, sizeof factors);                                               \
        d[1].scalar = scatter(factors, &d[1].model);                                               \
    }

/* Puts the arguments and the globals back as the entry found them. */
void start_again(struct state *s);
/* Compares the two, and leaves the sparse matrix's entries in the dense one. */
void compare_entries(const ad_sparse *sparse, double dense[SLOTS][SLOTS], int is_mirrored);
