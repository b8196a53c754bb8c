/* The routines that make and apply plane rotations. */

#define X_AND_Y Integer n, Real *x, Integer incx, Real *y, Integer incy

/* The entries of the matrix are listed by columns. */
static inline void mix_vectors(int form, const Real *entries, X_AND_Y) {
    Matrix first = vector(x, integer(n), incx), second = vector(y, integer(n), incy);
    __ad_fail_if(first.rows > 1 && !(first.lead && second.lead),
                 "libad: error: a BLAS call swaps or rotates a vector whose stride is zero\n"
                 "  way out: write the recurrence as a loop");
    mix(with(form, dense(entries, 2, 2, 2)), first, second);
}

ROUTINE(void, swap, X_AND_Y) {
    static const Real entries[] = {0, 1, 1, 0};
    mix_vectors(EXCHANGE, entries, n, x, incx, y, incy);
}

ROUTINE(void, rot, X_AND_Y, Number c, Number s) {
    Real entries[] = {number(c), -number(s), number(s), number(c)};
    mix_vectors(ROTATION, entries, n, x, incx, y, incy);
}

/* The first of rotm's parameters says which entries follow. */
enum { IDENTITY = -2, ALL_ENTRIES, UNIT_ON_DIAGONAL, UNIT_OFF_DIAGONAL };

ROUTINE(void, rotm, X_AND_Y, const Real *parameters) {
    int kind = (int)parameters[0];
    if (kind == IDENTITY)
        return;
    bool is_on = kind == UNIT_ON_DIAGONAL, is_off = kind == UNIT_OFF_DIAGONAL;
    Real entries[] = {is_on ? 1 : parameters[1], is_off ? -1 : parameters[2],
                      is_off ? 1 : parameters[3], is_on ? 1 : parameters[4]};
    mix_vectors(0, entries, n, x, incx, y, incy);
}

/* Libraries differ in the signs and scales that they choose. So the library gives the values, and
 * formulas with the same choices give the derivatives. */

typedef struct {
    Real r, z, c, s;
} Givens;

static void make_givens(Givens *made);
AD_WITHOUT_DERIVATIVE(make_givens, WRITES, 0);

ROUTINE(void, rotg, Real *a, Real *b, Real *c, Real *s) {
    Givens made = {stopped(*a), stopped(*b), 0, 0};
    make_givens(&made);
    if (made.r != 0) {
        Real along = *a / made.r, across = *b / made.r;
        Real stretch = __builtin_elementwise_sqrt(along * along + across * across);
        Real z = made.z == made.s ? across / stretch : stretch / along;
        *c = with_value(made.c, along / stretch);
        *s = with_value(made.s, across / stretch);
        *a = with_value(made.r, made.r * stretch);
        *b = made.c == 0 ? made.z : with_value(made.z, z);
    } else {
        *a = made.r, *b = made.z, *c = made.c, *s = made.s;
    }
}

static void make_givens(Givens *made) { BLAS(rotg, &made->r, &made->z, &made->c, &made->s); }

typedef struct {
    Real d1, d2, x, y;
    Real kind, h11, h21, h12, h22; /* rotm's parameters */
} Modified;

static void make_modified(Modified *made);
AD_WITHOUT_DERIVATIVE(make_modified, WRITES, 0);

/* Before any rescaling. */
static inline Modified modified_by_formula(Modified in, int kind) {
    if (kind == UNIT_ON_DIAGONAL) {
        Real h21 = -in.y / in.x, h12 = in.d2 * in.y / (in.d1 * in.x), u = 1 - h12 * h21;
        return (Modified){in.d1 / u, in.d2 / u, in.x * u, in.y, 0, 1, h21, h12, 1};
    }
    Real h11 = in.d1 * in.x / (in.d2 * in.y), h22 = in.x / in.y, u = 1 + h11 * h22;
    return (Modified){in.d2 / u, in.d1 / u, in.y * u, in.y, 0, h11, -1, 1, h22};
}

/* A row that the library has rescaled shows the factor where it had a one. */
static inline Modified modified_like(Modified in, Modified made) {
    bool is_rescaled = made.kind == ALL_ENTRIES;
    bool is_on = is_rescaled
                     ? __builtin_fabs(in.d1 * in.x * in.x) > __builtin_fabs(in.d2 * in.y * in.y)
                     : made.kind == UNIT_ON_DIAGONAL;
    Real first = is_on ? made.h11 : made.h12, second = is_on ? made.h22 : -made.h21;
    if (!is_rescaled)
        first = second = 1;
    if (first == 0 || second == 0)
        return made; /* there is no such rotation, and all is zero */
    Modified like = modified_by_formula(in, is_on ? UNIT_ON_DIAGONAL : UNIT_OFF_DIAGONAL);
    like.d1 /= first * first, like.x *= first, like.h11 *= first, like.h12 *= first;
    like.d2 /= second * second, like.h21 *= second, like.h22 *= second;
    return like;
}

ROUTINE(void, rotmg, Real *d1, Real *d2, Real *x, Number y, Real *parameters) {
    Modified in = {.d1 = *d1, .d2 = *d2, .x = *x, .y = number(y)};
    Modified made = {
        .d1 = stopped(in.d1), .d2 = stopped(in.d2), .x = stopped(in.x), .y = stopped(in.y)};
    make_modified(&made);
    parameters[0] = made.kind;
    if (made.kind == IDENTITY)
        return;
    Modified like = modified_like(in, made);
    *d1 = with_value(made.d1, like.d1);
    *d2 = with_value(made.d2, like.d2);
    *x = with_value(made.x, like.x);
    if (made.kind != UNIT_ON_DIAGONAL) {
        parameters[1] = with_value(made.h11, like.h11);
        parameters[4] = with_value(made.h22, like.h22);
    }
    if (made.kind != UNIT_OFF_DIAGONAL) {
        parameters[2] = with_value(made.h21, like.h21);
        parameters[3] = with_value(made.h12, like.h12);
    }
}

static void make_modified(Modified *made) {
    BLAS(rotmg, &made->d1, &made->d2, &made->x, NUMBER(made->y), &made->kind);
}
