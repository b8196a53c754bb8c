/* FFTW does not tell what a plan computes, so every planner is watched, in whatever file or library it
 * is called: the plugin turns each `__ad_hook_NAME` into a weak definition of NAME. */

/* As <dlfcn.h> has them, but with no need for libdl. */
__attribute__((weak)) void *dlsym(void *handle, const char *name);
#define NEXT_LIBRARY ((void *)-1) // NOLINT(performance-no-int-to-ptr)

/* Null in a program that links FFTW statically. */
static void *library_function(const char *name) { return dlsym ? dlsym(NEXT_LIBRARY, name) : NULL; }

/* Descriptions. One of a rank that is invalid or too high has -1 axes. */

typedef struct {
    Real *at;
    const int *embed;
    int stride, distance;
} Array;

static Problem with_rank(Type type, int rank, int loop_rank, const Kind *kinds, int sign,
                         unsigned flags) {
    Problem p = {type, sign, flags, rank, .axes = -1};
    if (rank < 0 || loop_rank < 0 || rank > MOST_AXES - loop_rank)
        return p;
    p.axes = rank + loop_rank;
    for (int axis = 0; kinds && axis < rank; axis++)
        p.kinds[axis] = kinds[axis];
    return p;
}

static Problem by_many(Type type, int rank, const int *n, int count, Array in, Array out,
                       const Kind *kinds, int sign, unsigned flags) {
    Problem p = with_rank(type, rank, 1, kinds, sign, flags);
    if (p.axes < 0)
        return p;
    p.at[rank] = (Dimension64){count, in.distance, out.distance};
    for (Side side = IN; side <= OUT; side++) {
        Array array = side == IN ? in : out;
        ptrdiff_t stride = array.stride;
        for (int axis = rank - 1; axis >= 0; axis--) {
            p.at[axis].n = n[axis];
            *stride_of(&p, side, axis) = stride;
            bool is_padded =
                is_halved(&p, axis) && in.at == out.at && reals_in_element(&p, side) == 1;
            stride *= array.embed ? array.embed[axis]
                      : is_padded ? 2 * (p.at[axis].n / 2 + 1)
                                  : length_of(&p, side, axis);
        }
    }
    return p;
}

static Problem by_guru(Type type, int rank, const Dimension *axes, int loop_rank,
                       const Dimension *loops, const Kind *kinds, int sign, unsigned flags) {
    Problem p = with_rank(type, rank, loop_rank, kinds, sign, flags);
    for (int axis = 0; axis < p.axes; axis++) {
        Dimension given = axis < rank ? axes[axis] : loops[axis - rank];
        p.at[axis] = (Dimension64){given.n, given.is, given.os};
    }
    return p;
}

/* Making a plan. */

typedef struct {
    Problem problem;
    Real *arrays[2];
    bool is_in_derivative, is_outermost;
    void *contents[2];
} Planning;

/* A planner that measures leaves its arrays undefined. In a derivative they stay as they were, since the
 * reverse sweep may read them again. */
static void start_planning(Planning *planning) {
    const Problem *p = &planning->problem;
    planning->is_outermost = enter_planner();
    if (!planning->is_in_derivative || p->axes < 0 || p->flags & (ESTIMATE | WISDOM_ONLY) ||
        !runs_upwards(p))
        return;
    for (Side side = IN; side <= OUT; side++)
        if (bytes_of(p, side))
            planning->contents[side] = __builtin_memcpy(must_have(malloc(bytes_of(p, side))),
                                                        planning->arrays[side], bytes_of(p, side));
}

/* In a derivative, it is the model that stores the arrays in the record. */
static void record_plan(Planning *planning, Plan plan) {
    Problem *p = &planning->problem;
    Record *record = __ad_record_of(&STATE, plan);
    p->is_in_place = planning->arrays[IN] == planning->arrays[OUT];
    for (Side side = IN; side <= OUT; side++) {
        p->alignment[side] = FFTW(alignment_of)(planning->arrays[side]);
        record->arrays[side] = (KeptArray){.bytes = runs_upwards(p) ? bytes_of(p, side) : 0};
        if (!planning->is_in_derivative)
            record->kept[side] = planning->arrays[side];
    }
    record->facts = transform_for(p);
}

/* Without the library's own planner, nothing would see the plan's end either. So it gets no record. */
static Plan finish_planning(Planning *planning, bool has_planner, Plan plan) {
    const Problem *p = &planning->problem;
    if (p->axes >= 0 && !has_planner)
        plan = plan_by_guru(p, planning->arrays[IN], planning->arrays[OUT]);
    else if (p->axes >= 0 && plan && planning->is_outermost)
        record_plan(planning, plan);
    for (Side side = IN; side <= OUT; side++)
        if (planning->contents[side]) {
            __builtin_memcpy(planning->arrays[side], planning->contents[side], bytes_of(p, side));
            free(planning->contents[side]);
        }
    leave_planner();
    return plan;
}

DEFINE_SEAL;

static Plan keep_arrays(Plan plan, Real *in, Real *out) {
    __ad_once_find_sealed(plan);
    void **kept = __ad_kept_by(__ad_once_find_record(plan));
    kept[IN] = in;
    kept[OUT] = out;
    return plan;
}

/* The planners. A list of parameters applies P to each type and name. */

#define SIZES_1d(P) P(int, n0)
#define SIZES_2d(P) P(int, n0) P(int, n1)
#define SIZES_3d(P) P(int, n0) P(int, n1) P(int, n2)
#define SIZES(P) P(int, rank) P(const int *, n)
#define KINDS_1d(P) P(Kind, k0)
#define KINDS_2d(P) P(Kind, k0) P(Kind, k1)
#define KINDS_3d(P) P(Kind, k0) P(Kind, k1) P(Kind, k2)
#define KINDS(P) P(const Kind *, kinds)
#define SIGN(P) P(int, sign)
#define NOTHING(P)
#define ARRAYS(P) P(Real *, in) P(Real *, out)
#define EMBEDDED(P, a) P(Real *, a) P(const int *, a##_embed) P(int, a##_step) P(int, a##_distance)
#define MANY(P) SIZES(P) P(int, count) EMBEDDED(P, in) EMBEDDED(P, out)
#define GURU(P)                                                                                    \
    P(int, rank) P(const Dimension *, axes) P(int, loop_rank) P(const Dimension *, loops) ARRAYS(P)
#define BASIC_1d(P) SIZES_1d(P) ARRAYS(P)
#define BASIC_2d(P) SIZES_2d(P) ARRAYS(P)
#define BASIC_3d(P) SIZES_3d(P) ARRAYS(P)
#define BASIC(P) SIZES(P) ARRAYS(P)

#define AS_PARAMETER(type, name) type name,
#define AS_ARGUMENT(type, name) name,
#define AS_WORD(type, name) "value "
#define LIST(type, items) ((const type[]){items(AS_ARGUMENT)})

#define WHOLE(a) ((Array){a, NULL, 1, 1})
#define PART(a) ((Array){a, a##_embed, a##_step, a##_distance})
#define BY_BASIC(type, rank, n, ...) by_many(type, rank, n, 1, WHOLE(in), WHOLE(out), __VA_ARGS__)
#define BY_MANY(type, ...) by_many(type, rank, n, count, PART(in), PART(out), __VA_ARGS__)
#define BY_GURU(type, ...) by_guru(type, rank, axes, loop_rank, loops, __VA_ARGS__)

#define OF_RANK(X, rank, d)                                                                        \
    X(plan_dft##d, BASIC##d, SIGN, BY_BASIC(C2C, rank, LIST(int, SIZES##d), NULL, sign, flags))    \
    X(plan_dft_r2c##d, BASIC##d, NOTHING,                                                          \
      BY_BASIC(R2C, rank, LIST(int, SIZES##d), NULL, 0, flags))                                    \
    X(plan_dft_c2r##d, BASIC##d, NOTHING,                                                          \
      BY_BASIC(C2R, rank, LIST(int, SIZES##d), NULL, 0, flags))                                    \
    X(plan_r2r##d, BASIC##d, KINDS##d,                                                             \
      BY_BASIC(R2R, rank, LIST(int, SIZES##d), LIST(Kind, KINDS##d), 0, flags))
#define BY_RANK(type, ...) BY_BASIC(type, rank, n, __VA_ARGS__)
#define OF_INTERFACE(X, stem, LAYOUT, BY)                                                          \
    X(stem##_dft, LAYOUT, SIGN, BY(C2C, NULL, sign, flags))                                        \
    X(stem##_dft_r2c, LAYOUT, NOTHING, BY(R2C, NULL, 0, flags))                                    \
    X(stem##_dft_c2r, LAYOUT, NOTHING, BY(C2R, NULL, 0, flags))                                    \
    X(stem##_r2r, LAYOUT, KINDS, BY(R2R, kinds, 0, flags))
/* clang-format off */
#define EACH_PLANNER(X)                                                                            \
    OF_RANK(X, 1, _1d) OF_RANK(X, 2, _2d) OF_RANK(X, 3, _3d)                                       \
    OF_INTERFACE(X, plan, BASIC, BY_RANK)                                                          \
    OF_INTERFACE(X, plan_many, MANY, BY_MANY)                                                      \
    OF_INTERFACE(X, plan_guru, GURU, BY_GURU)
/* clang-format on */

static void need_hooks(void);

#define PLANNER(name, parameters, arguments, words, description)                                   \
    Plan FFTW(name)(parameters unsigned flags);                                                    \
    static Plan watch_##name(parameters unsigned flags, bool inside) {                             \
        __typeof__(&FFTW(name)) planner = library_function(PREFIX #name);                          \
        Planning planning = {description, {in, out}, .is_in_derivative = inside};                  \
        start_planning(&planning);                                                                 \
        return finish_planning(&planning, planner, planner ? planner(arguments flags) : NULL);     \
    }                                                                                              \
    Plan NAMED(__ad_hook_, name)(parameters unsigned flags) {                                      \
        return watch_##name(arguments flags, false);                                               \
    }                                                                                              \
    static Plan __ad_once_##name(parameters unsigned flags) {                                      \
        need_hooks();                                                                              \
        return watch_##name(arguments flags, true);                                                \
    }                                                                                              \
    AD_WITHOUT_DERIVATIVE(__ad_once_##name, words "value", 0);                                     \
    static Plan model_##name(parameters unsigned flags) {                                          \
        return keep_arrays(__ad_once_##name(arguments flags), in, out);                            \
    }                                                                                              \
    AD_MODEL(FFTW(name), model_##name);
#define DEFINE_PLANNER(name, LAYOUT, OPTIONS, description)                                         \
    PLANNER(name, LAYOUT(AS_PARAMETER) OPTIONS(AS_PARAMETER),                                      \
            LAYOUT(AS_ARGUMENT) OPTIONS(AS_ARGUMENT), LAYOUT(AS_WORD) OPTIONS(AS_WORD),            \
            description)
EACH_PLANNER(DEFINE_PLANNER)

/* The end of a plan. A static link has the library's own definitions of these two. */

void NAMED(__ad_hook_, destroy_plan)(Plan plan) {
    void (*destroy)(Plan) = library_function(PREFIX "destroy_plan");
    enter_planner();
    Record *record = __ad_record_of(&STATE, plan);
    Transform *transform = record->facts;
    __ad_record_forget(record);
    if (transform && transform->plan == plan)
        transform->is_plan_released = true;
    else if (destroy)
        destroy(plan);
    leave_planner();
}

void NAMED(__ad_hook_, cleanup)(void) {
    void (*clean)(void) = library_function(PREFIX "cleanup");
    enter_planner();
    for (Transform *transform = STATE.newest; transform; transform = transform->older)
        drop_plans(transform, library_function(PREFIX "destroy_plan"));
    if (clean)
        clean();
    leave_planner();
}

static void __ad_once_destroy_plan(Plan plan) { FFTW(destroy_plan)(plan); }
AD_WITHOUT_DERIVATIVE(__ad_once_destroy_plan, "value", 0);

static void model_destroy_plan(Plan plan) { __ad_once_destroy_plan(plan); }
AD_MODEL(FFTW(destroy_plan), model_destroy_plan);

/* The reverse sweep needs the planner yet, and a program loses only memory by not cleaning up. */
static void do_nothing(void) {}
AD_MODEL(FFTW(cleanup), do_nothing);
AD_MODEL(FFTW(cleanup_threads), do_nothing);

AD_WITHOUT_DERIVATIVE(FFTW(init_threads), "", 0);
AD_WITHOUT_DERIVATIVE(FFTW(plan_with_nthreads), "value", 0);

/* Hooks that nothing refers to are dropped, so a program whose derivatives use no plan has none. */
static void need_hooks(void) {
#define LIST_HOOK(name, ...) NAMED(__ad_hook_, name),
    static void *const hooks[] = {EACH_PLANNER(LIST_HOOK) LIST_HOOK(destroy_plan)
                                      LIST_HOOK(cleanup)};
    void *const *volatile reference = hooks;
    (void)reference;
}
