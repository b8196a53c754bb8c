/* A transform L is linear, so two kernels are all its derivatives, and each other's:
 *
 *     push:  y = L x
 *     pull:  x += L' y, and y = 0, where L' is the transpose
 *
 * Both go through a packed copy in the place of x. So x survives, and may be y, or overlap itself as
 * sliding windows do. A null x stands for zeros, and a null y for a result that nothing needs.
 *
 * Along each axis, a transform is a matrix of sines or cosines that counts most of its inputs twice, but
 * its *ends* once. The transpose is FFTW's partner transform, with those weights moved to the other side. */

enum { FIRST = 1, MIDDLE = 2, LAST = 4 };

static Kind kind_along(const Problem *p, int axis) {
    if (p->type == R2R)
        return p->kinds[axis];
    /* Any other complex axis is like that of a DHT: it has no weights. */
    return !is_halved(p, axis) ? DHT : p->type == R2C ? R2HC : HC2R;
}

/* Scales the ends of the problem's input. */
static void scale_ends(const Problem *p, Real *array, Real factor) {
    static const int ends[RODFT11 + 1] = {
        [HC2R] = FIRST | MIDDLE, [REDFT00] = FIRST | LAST, [REDFT01] = FIRST, [RODFT01] = LAST};
    for (int axis = 0; axis < p->rank; axis++) {
        int own = ends[kind_along(p, axis)];
        ptrdiff_t n = p->at[axis].n, step = step_of(p, IN, axis);
        if (!own)
            continue;
        Grid slice;
        find_grid(&slice, p, p, IN, axis);
        if (own & FIRST)
            walk(SCALE, &slice, array, NULL, factor);
        if (own & MIDDLE && n % 2 == 0)
            walk(SCALE, &slice, array + n / 2 * step, NULL, factor);
        if (own & LAST)
            walk(SCALE, &slice, array + (n - 1) * step, NULL, factor);
    }
}

/* R2HC alone counts every input once. */
static Real common_weight(const Problem *p) {
    Real weight = 1;
    for (int axis = 0; axis < p->rank; axis++)
        weight *= kind_along(p, axis) == R2HC ? 0.5F : kind_along(p, axis) == HC2R ? 2 : 1;
    return weight;
}

typedef struct {
    void *memory;
    size_t bytes;
    Real *at;
} Packed;

static Packed take_packed(const Transform *transform) {
    size_t bytes = bytes_of(&transform->ways[PUSH], IN) + CACHE_LINE;
    char *memory = must_have(__ad_workspace_take(bytes));
    return (Packed){memory, bytes, (Real *)(memory + -(uintptr_t)memory % CACHE_LINE)};
}

static void push(Transform *transform, Real *x, Real *y) {
    if (!y || !bytes_of(&transform->problem, OUT))
        return;
    if (!x) {
        walk(CLEAR, &transform->grids[OUT], y, NULL, 0);
        return;
    }
    Packed packed = take_packed(transform);
    walk(GATHER, &transform->grids[IN], x, packed.at, 0);
    run_plan(transform->problem.type, own_plan(transform, PUSH, y), packed.at, y);
    __ad_workspace_give(packed.memory, packed.bytes);
}

static void pull(Transform *transform, Real *x, Real *y) {
    if (!x || !y || !bytes_of(&transform->problem, OUT)) {
        push(transform, NULL, y);
        return;
    }
    const Problem *forth = &transform->ways[PUSH], *back = &transform->ways[PULL];
    Packed packed = take_packed(transform);
    scale_ends(back, y, 2);
    run_plan(back->type, own_plan(transform, PULL, y), y, packed.at);
    walk(CLEAR, &transform->grids[OUT], y, NULL, 0);
    scale_ends(forth, packed.at, 0.5F);
    walk(ADD_BACK, &transform->grids[IN], x, packed.at, common_weight(forth));
    __ad_workspace_give(packed.memory, packed.bytes);
}

/* The call itself. `spoiled` is x again, as memory that FFTW may write. */
static void execute(Transform *transform, Real *x, Real *y, Real *spoiled) {
    if (transform->plan)
        run_plan(transform->problem.type, transform->plan, x, y);
    else /* in a rerun after `fftw_cleanup` */
        push(transform, x, y);
}

static size_t extent(int index, Transform *transform, Real *x, Real *y) {
    return (index == 1 ? x : y) ? bytes_of(&transform->problem, index == 1 ? IN : OUT) : 0;
}

static size_t execute_extent(int index, Transform *transform, Real *x, Real *y, Real *spoiled) {
    return index < 3                             ? extent(index, transform, x, y)
           : destroys_input(&transform->problem) ? extent(1, transform, x, y)
                                                 : 0;
}

#define PAIRS Transform *transform, Real *x, Real *dx, Real *y, Real *dy

static void push_tangent(PAIRS) { push(transform, dx, dy); }
static void pull_tangent(PAIRS) { pull(transform, dx, dy); }
static void push_adjoint(const void *saved, PAIRS) { pull(transform, dx, dy); }
static void pull_adjoint(const void *saved, PAIRS) { push(transform, dx, dy); }

static void execute_tangent(PAIRS, Real *spoiled, Real *dspoiled) { push(transform, dx, dy); }

static void execute_adjoint(const void *saved, PAIRS, Real *spoiled, Real *dspoiled) {
    pull(transform, dx, dy);
}

#define READS " reads" REAL_WORD
#define WRITES " writes" REAL_WORD
#define FILLS " fills" REAL_WORD

AD_LIBRARY_RULE(push, "value" READS FILLS, push_tangent, 0, 0, push_adjoint, extent);
AD_LIBRARY_RULE(pull, "value" WRITES WRITES, pull_tangent, 0, 0, pull_adjoint, extent);
AD_LIBRARY_RULE(execute, "value" READS FILLS WRITES, execute_tangent, 0, 0, execute_adjoint,
                execute_extent);
