/* Equal problems are one *transform*, which lasts as long as the program, and so do its plans until
 * `fftw_cleanup`. So a tape holds only its address, and the program may destroy a plan that the reverse
 * sweep or a rerun has yet to reach. */

typedef enum { PUSH, PULL } Way;

typedef struct Transform Transform;

struct Transform {
    Problem problem;
    Problem ways[2];       /* it and its transpose, with a packed array in the place of its input */
    Grid grids[2];         /* of its input and its output */
    _Atomic Plan plan;     /* the first of the program's that a derivative has run */
    bool is_plan_released; /* by the program */
    _Atomic Plan own[2][2]; /* for each way, on an array that is aligned or not */
    Transform *older;
};

/* FFTW's planner is not thread-safe, so the program's calls and those of rules take turns. */
struct {
    pthread_mutex_t lock;
    int depth; /* one planner calls another */
    Transform *newest;
} NAMED(__ad_, state) = {.lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP};

#define STATE NAMED(__ad_, state)

/* Returns whether this is the outermost call. */
static bool enter_planner(void) {
    pthread_mutex_lock(&STATE.lock);
    return !STATE.depth++;
}

static void leave_planner(void) {
    STATE.depth--;
    pthread_mutex_unlock(&STATE.lock);
}

static void *must_have(void *memory) {
    if (!memory)
        __ad_fail_at(NULL, "no memory for the workspace of an FFTW rule",
                     "give the program more memory");
    return memory;
}

static Kind transposed_kind(Kind kind) {
    static const Kind partners[] = {HC2R,    R2HC,    DHT,     REDFT00, REDFT10, REDFT01,
                                    REDFT11, RODFT00, RODFT10, RODFT01, RODFT11};
    return partners[kind];
}

/* But for the weights that rules.inc applies. */
static Problem transposed(Problem p) {
    p.sign = -p.sign;
    p.type = p.type == R2C ? C2R : p.type == C2R ? R2C : p.type;
    for (int axis = 0; axis < p.axes; axis++) {
        p.at[axis] = (Dimension64){p.at[axis].n, p.at[axis].os, p.at[axis].is};
        p.kinds[axis] = transposed_kind(p.kinds[axis]);
    }
    return p;
}

/* Under the lock. */
static Transform *transform_for(const Problem *problem) {
    for (Transform *known = STATE.newest; known; known = known->older)
        if (__builtin_memcmp(&known->problem, problem, sizeof *problem) == 0)
            return known;
    Problem packed = *problem;
    pack(&packed, IN);
    packed.flags &= ~(unsigned)(PRESERVE_INPUT | UNALIGNED | WISDOM_ONLY);
    packed.flags |= DESTROY_INPUT | (problem->flags & WISDOM_ONLY ? ESTIMATE : 0);
    Transform *made = must_have(malloc(sizeof *made));
    *made = (Transform){*problem, {packed, transposed(packed)}, .older = STATE.newest};
    for (Side side = IN; side <= OUT; side++)
        find_grid(&made->grids[side], problem, &packed, side, ALL_AXES);
    return STATE.newest = made;
}

/* Planning overwrites its arrays, so it gets others. */
static Plan own_plan(Transform *transform, Way way, Real *array) {
    bool is_unaligned = FFTW(alignment_of)(array);
    _Atomic Plan *plan = &transform->own[way][is_unaligned];
    if (*plan)
        return *plan;
    Problem problem = transform->ways[way];
    problem.flags |= is_unaligned ? UNALIGNED : 0;
    Real *in = must_have(FFTW(malloc)(bytes_of(&problem, IN)));
    Real *out = must_have(FFTW(malloc)(bytes_of(&problem, OUT)));
    enter_planner();
    if (!*plan)
        *plan = plan_by_guru(&problem, in, out);
    leave_planner();
    FFTW(free)(out);
    FFTW(free)(in);
    __ad_fail_if(!*plan, "libad: error: FFTW has no plan for the derivative of a transform\n"
                         "  way out: link FFTW itself, in the place of a library with its names");
    return *plan;
}

static void drop_plans(Transform *transform, void (*destroy)(Plan)) {
    if (transform->is_plan_released)
        destroy(transform->plan);
    transform->plan = NULL;
    transform->is_plan_released = false;
    for (int i = 0; i < 4; i++)
        destroy(atomic_exchange(&transform->own[i / 2][i % 2], NULL));
}

/* Its facts are the plan's transform, if a planner was seen to make it. */
static Record *__ad_once_find_record(Plan plan) { return __ad_record_of(&STATE, plan); }
AD_WITHOUT_DERIVATIVE(__ad_once_find_record, "value", 0);
