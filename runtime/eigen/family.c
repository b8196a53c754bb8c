/* The rules of Eigen's large products and triangular solves, for one precision. rules/eigen.c names the
 * templates, and tells what each model is given before the arguments of its call.
 *
 * A model turns the arguments into views, and calls one of two kernels. From the program, a kernel runs
 * Eigen's own routine, so the result keeps its bits. Its rules call the kernels again, so every order
 * works. Those calls run view.h, since the program need not have instantiated the transposed routines. */
#include "runtime/eigen/view.h"

/* Rules take the arguments of their call, whether they need them or not. */
#pragma clang diagnostic ignored "-Wunused-parameter"

/* Eigen's routines. */

typedef enum {
    NO_ROUTINE,
    GENERAL,
    BY_VECTOR,
    INTO_TRIANGLE,
    TRIANGULAR,
    SYMMETRIC,
    SOLVE_LEFT,
    SOLVE_RIGHT
} Prototype;

/* Its `level3_blocking`. Without buffers, a routine makes its own. */
typedef struct {
    Real *buffers[2];
    Int sizes[3];
} Blocking;

/* Its `const_blas_data_mapper`. */
typedef struct {
    Real *at;
    Int lead;
} Mapper;

/* Who does the work of a call. */
typedef struct {
    Multiply *multiply;
    void (*routine)(void);
    Prototype prototype;
    Int sizes[3];
} Engine;

/* One of an operand's steps is 1. */
static inline Int lead(View m) { return m.down * m.across; }

#define MATRICES Real *, Int, Real *, Int, Real *, Int, Int

static void run_routine(Engine engine, Real alpha, View a, View b, View c) {
    Blocking blocking = {{NULL, NULL}, {engine.sizes[0], engine.sizes[1], engine.sizes[2]}};
    switch (engine.prototype) {
    case GENERAL:
        ((void (*)(Int, Int, Int, MATRICES, Real, Blocking *, void *))engine.routine)(
            c.rows, c.columns, b.rows, a.at, lead(a), b.at, lead(b), c.at, c.down, c.across, alpha,
            &blocking, NULL);
        break;
    case BY_VECTOR:
        ((void (*)(Int, Int, Mapper *, Mapper *, Real *, Int, Real))engine.routine)(
            a.rows, a.columns, &(Mapper){a.at, lead(a)}, &(Mapper){b.at, lead(b)}, c.at, c.down,
            alpha);
        break;
    case TRIANGULAR:
        ((void (*)(Int, Int, Int, MATRICES, Real *, Blocking *))engine.routine)(
            c.rows, c.columns, b.rows, a.at, lead(a), b.at, lead(b), c.at, c.down, c.across, &alpha,
            &blocking);
        break;
    case INTO_TRIANGLE:
    case SYMMETRIC:
        ((void (*)(Int, Int, MATRICES, Real *, Blocking *))engine.routine)(
            c.rows, engine.prototype == SYMMETRIC ? c.columns : b.rows, a.at, lead(a), b.at,
            lead(b), c.at, c.down, c.across, &alpha, &blocking);
        break;
    default: {
        View x = engine.prototype == SOLVE_LEFT ? c : transposed(c);
        ((void (*)(Int, Int, Real *, Int, Real *, Int, Int, Blocking *))engine.routine)(
            c.rows, c.columns, a.at, lead(a), x.at, x.down, x.across, &blocking);
    }
    }
}

/* Kernels. A call with a rule cannot take structs, so these spread them into arguments and gather them. */

#define ALONE(m)
#define WITH_SHADOW(m) Real *d##m,
#define WITH_STATE(m) ad_state m##_state,
#define ENGINE                                                                                     \
    Multiply *multiply, void (*routine)(void), Prototype prototype, Int size0, Int size1, Int size2
#define VIEW(m, WITH)                                                                              \
    Real *m, WITH(m) Int m##_rows, Int m##_columns, Int m##_down, Int m##_across, int m##_form
#define PRODUCT(WITH) ENGINE, Real alpha, WITH(alpha) VIEW(a, WITH), VIEW(b, WITH), VIEW(c, WITH)
#define SOLVE(WITH) ENGINE, VIEW(a, WITH), VIEW(c, WITH)

#define SPREAD_ENGINE(e)                                                                           \
    (e).multiply, (e).routine, (e).prototype, (e).sizes[0], (e).sizes[1], (e).sizes[2]
#define SPREAD(m) (m).at, (m).rows, (m).columns, (m).down, (m).across, (m).form
#define GIVEN_ENGINE ((Engine){multiply, routine, prototype, {size0, size1, size2}})
#define OWN_ENGINE ((Engine){.multiply = multiply})
#define GIVEN(m) ((View){m, m##_rows, m##_columns, m##_down, m##_across, m##_form})
#define D(m) derivative(GIVEN(m), d##m)

#define TEXT(word) #word
#define EXPANDED_TEXT(word) TEXT(word)
#define FIVE_VALUES " value value value value value"
#define ARRAY(use) " " use ":" EXPANDED_TEXT(WORD) FIVE_VALUES

enum { ENGINE_ARGUMENTS = 6, VIEW_ARGUMENTS = 6 };

static __attribute__((noinline)) void kernel_product(PRODUCT(ALONE)) {
    if (routine)
        run_routine(GIVEN_ENGINE, alpha, GIVEN(a), GIVEN(b), GIVEN(c));
    else
        run_product(multiply, alpha, GIVEN(a), GIVEN(b), GIVEN(c));
}

static __attribute__((noinline)) void kernel_solve(SOLVE(ALONE)) {
    if (routine)
        run_routine(GIVEN_ENGINE, 1, GIVEN(a), GIVEN(a), GIVEN(c));
    else
        run_solve(multiply, GIVEN(a), GIVEN(c));
}

/* c += alpha a b */
static inline void product(Engine engine, Real alpha, View a, View b, View c) {
    kernel_product(SPREAD_ENGINE(engine), alpha, SPREAD(a), SPREAD(b), SPREAD(c));
}

/* c = a^-1 c, for a triangular a */
static inline void solve(Engine engine, View a, View c) {
    kernel_solve(SPREAD_ENGINE(engine), SPREAD(a), SPREAD(c));
}

/* Rules. */

typedef struct {
    View a, b;
} Saved;

static __attribute__((noinline)) void copy_columns(View m, Real *restrict to) {
    for (Int j = 0; j < m.columns; j++)
        for (Int i = 0; i < m.rows; i++)
            to[j * m.rows + i] = *place(m, i, j);
}

/* For the derivatives of the operands whose states are joined in `users`. */
static inline View kept(ad_tape *tape, View m, ad_state own, ad_state users) {
    if (!(own & AD_OVERWRITTEN && users & AD_ACTIVE))
        return m;
    bool by_rows = m.across < m.down && m.columns > 1;
    m = by_rows ? transposed(m) : m;
    Real *at = __ad_tape_allocate(tape, (size_t)(m.rows * m.columns), sizeof *at);
    copy_columns(m, at);
    View copy = {at, m.rows, m.columns, 1, m.rows, m.form};
    return by_rows ? transposed(copy) : copy;
}

static void before_product(PRODUCT(WITH_SHADOW)) {
    if (dc && da)
        product(OWN_ENGINE, alpha, D(a), GIVEN(b), D(c));
    if (dc && db)
        product(OWN_ENGINE, alpha, GIVEN(a), D(b), D(c));
    if (dc && dalpha)
        product(OWN_ENGINE, *dalpha, GIVEN(a), GIVEN(b), D(c));
}

static void augment_product(ad_tape *tape, Saved **saved, PRODUCT(WITH_STATE)) {
    *saved = ad_allocate(tape, sizeof **saved);
    (*saved)->a = kept(tape, GIVEN(a), a_state, b_state | alpha_state);
    (*saved)->b = kept(tape, GIVEN(b), b_state, a_state | alpha_state);
    product(GIVEN_ENGINE, alpha, GIVEN(a), GIVEN(b), GIVEN(c));
}

static inline Real adjoint_of_factor(Engine engine, View a, View b, View seed) {
    View terms = zeros(seed.rows, seed.columns, seed.form);
    product(engine, 1, a, b, terms);
    Real sum = 0;
    for (Int j = 0; j < seed.columns; j++)
        for (Int i = 0; i < seed.rows; i++)
            sum += stores(seed, i, j) ? *place(seed, i, j) * *place(terms, i, j) : 0;
    free(terms.at);
    return sum;
}

static void reverse_product(const Saved *saved, PRODUCT(WITH_SHADOW)) {
    if (dc && da)
        product(OWN_ENGINE, alpha, D(c), transposed(saved->b), D(a));
    if (dc && db)
        product(OWN_ENGINE, alpha, transposed(saved->a), D(c), D(b));
    if (dc && dalpha)
        *dalpha += adjoint_of_factor(OWN_ENGINE, saved->a, saved->b, D(c));
}

static size_t extent_of_product(int index, PRODUCT(ALONE)) {
    return span_bytes(
        (View[]){GIVEN(a), GIVEN(b), GIVEN(c)}[(index - ENGINE_ARGUMENTS) / VIEW_ARGUMENTS]);
}

AD_LIBRARY_RULE(kernel_product,
                "value value" FIVE_VALUES ARRAY("reads") ARRAY("reads") ARRAY("writes"),
                before_product, 0, augment_product, reverse_product, extent_of_product);

static void after_solve(SOLVE(WITH_SHADOW)) {
    if (dc && da)
        product(OWN_ENGINE, -1, D(a), GIVEN(c), D(c));
    if (dc)
        solve(OWN_ENGINE, GIVEN(a), D(c));
}

static void augment_solve(ad_tape *tape, Saved **saved, SOLVE(WITH_STATE)) {
    solve(GIVEN_ENGINE, GIVEN(a), GIVEN(c));
    *saved = ad_allocate(tape, sizeof **saved);
    (*saved)->a = kept(tape, GIVEN(a), a_state, c_state);
    (*saved)->b = kept(tape, GIVEN(c), c_state, a_state);
}

static void reverse_solve(const Saved *saved, SOLVE(WITH_SHADOW)) {
    if (dc)
        solve(OWN_ENGINE, transposed(saved->a), D(c));
    if (dc && da)
        product(OWN_ENGINE, -1, D(c), transposed(saved->b), D(a));
}

static size_t extent_of_solve(int index, SOLVE(ALONE)) {
    return span_bytes(index == ENGINE_ARGUMENTS ? GIVEN(a) : GIVEN(c));
}

AD_LIBRARY_RULE(kernel_solve, "value" FIVE_VALUES ARRAY("reads") ARRAY("writes"), 0, after_solve,
                augment_solve, reverse_solve, extent_of_solve);

/* Models. */

/* Of Eigen's enumerations. */
enum { LOWER = 1, UPPER = 2, UNIT_DIAGONAL = 4, ZERO_DIAGONAL = 8, ON_THE_LEFT = 1 };

static inline int form_of(int mode) {
    int diagonal = mode & UNIT_DIAGONAL ? UNIT : mode & ZERO_DIAGONAL ? 0 : DIAGONAL;
    return (mode & LOWER ? BELOW : 0) | (mode & UPPER ? ABOVE : 0) | diagonal;
}

static inline View stored(Real *at, Int rows, Int columns, Int lead, int by_rows, int form) {
    return (View){at, rows, columns, by_rows ? lead : 1, by_rows ? 1 : lead, form};
}

#define JOINED(name, real) __ad_eigen_##name##_##real
#define EXPANDED(name, real) JOINED(name, real)
#define MODEL(name, ...)                                                                           \
    void EXPANDED(name, REAL)(void);                                                               \
    static void name(Multiply *, void (*)(void), __VA_ARGS__);                                     \
    AD_MODEL(EXPANDED(name, REAL), name);                                                          \
    static void name(Multiply *multiply, void (*routine)(void), __VA_ARGS__)

#define ARRAYS Real *a, Int a_lead, Real *b, Int b_lead, Real *c, Int c_down, Int c_lead
#define BLOCKED(prototype)                                                                         \
    ((Engine){multiply,                                                                            \
              routine,                                                                             \
              prototype,                                                                           \
              {blocking->sizes[0], blocking->sizes[1], blocking->sizes[2]}})

/* In a team, each thread computes its own columns, and shares only the packing. Here it packs alone. */
MODEL(general, int a_by_rows, int b_by_rows, Int rows, Int columns, Int depth, ARRAYS, Real alpha,
      const Blocking *blocking, void *team) {
    product(BLOCKED(GENERAL), alpha, stored(a, rows, depth, a_lead, a_by_rows, WHOLE),
            stored(b, depth, columns, b_lead, b_by_rows, WHOLE),
            (View){c, rows, columns, c_down, c_lead, WHOLE});
}

MODEL(by_vector, int a_by_rows, int b_by_rows, Int rows, Int depth, const Mapper *a,
      const Mapper *b, Real *c, Int c_down, Real alpha) {
    product((Engine){multiply, routine, BY_VECTOR, {0}}, alpha,
            stored(a->at, rows, depth, a->lead, a_by_rows, WHOLE),
            (View){b->at, depth, 1, b_by_rows ? b->lead : 1, 1, WHOLE},
            (View){c, rows, 1, c_down, 1, WHOLE});
}

MODEL(into_triangle, int a_by_rows, int b_by_rows, int mode, Int size, Int depth, ARRAYS,
      const Real *alpha, const Blocking *blocking) {
    product(BLOCKED(INTO_TRIANGLE), *alpha, stored(a, size, depth, a_lead, a_by_rows, WHOLE),
            stored(b, depth, size, b_lead, b_by_rows, WHOLE),
            (View){c, size, size, c_down, c_lead, form_of(mode)});
}

MODEL(triangular, int mode, int is_left, int a_by_rows, int b_by_rows, Int rows, Int columns,
      Int depth, ARRAYS, const Real *alpha, const Blocking *blocking) {
    product(BLOCKED(TRIANGULAR), *alpha,
            stored(a, rows, depth, a_lead, a_by_rows, is_left ? form_of(mode) : WHOLE),
            stored(b, depth, columns, b_lead, b_by_rows, is_left ? WHOLE : form_of(mode)),
            (View){c, rows, columns, c_down, c_lead, WHOLE});
}

MODEL(symmetric, int a_by_rows, int is_left, int b_by_rows, Int rows, Int columns, ARRAYS,
      const Real *alpha, const Blocking *blocking) {
    const int half = BELOW | DIAGONAL | MIRRORED;
    Int depth = is_left ? rows : columns;
    product(BLOCKED(SYMMETRIC), *alpha,
            stored(a, rows, depth, a_lead, a_by_rows, is_left ? half : WHOLE),
            stored(b, depth, columns, b_lead, b_by_rows, is_left ? WHOLE : half),
            (View){c, rows, columns, c_down, c_lead, WHOLE});
}

MODEL(solution, int side, int mode, int by_rows, Int size, Int count, Real *a, Int a_lead, Real *c,
      Int c_down, Int c_lead, const Blocking *blocking) {
    View triangle = stored(a, size, size, a_lead, by_rows, form_of(mode));
    if (side == ON_THE_LEFT)
        solve(BLOCKED(SOLVE_LEFT), triangle, (View){c, size, count, c_down, c_lead, WHOLE});
    else
        solve(BLOCKED(SOLVE_RIGHT), transposed(triangle),
              (View){c, size, count, c_lead, c_down, WHOLE});
}
