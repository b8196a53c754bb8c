/* The rule of each kernel of kernels.h, for one floating type. */
#include "runtime/nn/models.inc"

#define SAVED TYPED(Saved)
#define READS " reads:" WORD
#define WRITES " writes:" WORD
#define FILLS " fills:" WORD

typedef struct {
    const real *a, *b;
    const int32_t *memo;
} SAVED;

static SAVED *TYPED(save)(ad_tape *tape, const real *a, const real *b, const int32_t *memo) {
    SAVED *saved = ad_allocate(tape, sizeof *saved);
    saved->a = a;
    saved->b = b;
    saved->memo = memo;
    return saved;
}

/* Where the reverse rule finds `x`, if `reader`, the state of what it is needed for, is active. */
static const real *TYPED(keep)(ad_tape *tape, size_t count, const real *x, ad_state state,
                               ad_state reader) {
    if (!x || !(reader & AD_ACTIVE) || !(state & AD_OVERWRITTEN))
        return x;
    real *copy = buffer_on_tape(tape, count * sizeof *x);
    KERNEL(scale)(count, 1, x, OVERWRITE, copy);
    return copy;
}

/* In place, the adjoint of the input takes the place of the output's. */
static Update TYPED(adjoint_update)(const real *dx, const real *dy) {
    return dx == dy ? OVERWRITE : ADD;
}

/* Zeroes the derivative of an output, unless the kernel added to it or it is now that of `x`. */
static void TYPED(forget)(size_t count, Update update, const real *dx, real *dy) {
    if (dy && update == OVERWRITE && dx != dy)
        KERNEL(clear)(count, dy);
}

static size_t TYPED(row_bytes)(PlanId plan, const real *row) {
    return row ? TYPED(bytes_of)(__ad_nn_part(plan, PART_COLUMNS), FIRST) : 0;
}

/* Zeroing, multiples and dot products. */

static void TYPED(clear_tangent)(size_t count, real *y, real *dy) {
    TYPED(forget)(count, OVERWRITE, NULL, dy);
}

static void TYPED(clear_reverse)(const void *saved, size_t count, real *y, real *dy) {
    TYPED(forget)(count, OVERWRITE, NULL, dy);
}

static size_t TYPED(clear_extent)(int index, size_t count, real *y) { return count * sizeof(real); }

AD_LIBRARY_RULE(KERNEL(clear), "value" FILLS, TYPED(clear_tangent), 0, 0, TYPED(clear_reverse),
                TYPED(clear_extent));

static void TYPED(scale_tangent)(size_t count, real alpha, const real *dalpha, const real *x,
                                 const real *dx, Update update, real *y, real *dy) {
    if (dy && dx)
        KERNEL(scale)(count, alpha, dx, update, dy);
    else
        TYPED(forget)(count, update, NULL, dy);
    if (dy && dalpha)
        KERNEL(scale)(count, *dalpha, x, ADD, dy);
}

static void TYPED(scale_augment)(ad_tape *tape, const real **saved, size_t count, real alpha,
                                 ad_state alpha_state, const real *x, ad_state x_state,
                                 Update update, real *y, ad_state y_state) {
    *saved = TYPED(keep)(tape, count, x, x == y ? AD_OVERWRITTEN : x_state, alpha_state & y_state);
    KERNEL(scale)(count, alpha, x, update, y);
}

static void TYPED(scale_reverse)(const real *old_x, size_t count, real alpha, real *dalpha,
                                 const real *x, real *dx, Update update, real *y, real *dy) {
    if (dy && dalpha)
        *dalpha += KERNEL(dot)(count, old_x, dy);
    if (dy && dx)
        KERNEL(scale)(count, alpha, dy, dx == dy ? update : ADD, dx);
    TYPED(forget)(count, update, dx, dy);
}

static size_t TYPED(scale_extent)(int index, size_t count, real alpha, const real *x, Update update,
                                  real *y) {
    return count * sizeof(real);
}

AD_LIBRARY_RULE(KERNEL(scale), "value value" READS " value" WRITES, TYPED(scale_tangent), 0,
                TYPED(scale_augment), TYPED(scale_reverse), TYPED(scale_extent));

static void TYPED(dot_tangent)(size_t count, const real *x, const real *dx, const real *y,
                               const real *dy, real result, real *dresult) {
    *dresult = (dx ? KERNEL(dot)(count, dx, y) : 0) + (dy ? KERNEL(dot)(count, x, dy) : 0);
}

static real TYPED(dot_augment)(ad_tape *tape, SAVED **saved, size_t count, const real *x,
                               ad_state x_state, const real *y, ad_state y_state) {
    const real *old_x = TYPED(keep)(tape, count, x, x_state, y_state);
    bool is_square = x == y && x_state == y_state;
    *saved = TYPED(save)(tape, old_x,
                         is_square ? old_x : TYPED(keep)(tape, count, y, y_state, x_state), NULL);
    return KERNEL(dot)(count, x, y);
}

static void TYPED(dot_reverse)(const SAVED *old, size_t count, const real *x, real *dx,
                               const real *y, real *dy, real dresult) {
    if (dx)
        KERNEL(scale)(count, dx == dy ? 2 * dresult : dresult, old->b, ADD, dx);
    if (dy && dy != dx)
        KERNEL(scale)(count, dresult, old->a, ADD, dy);
}

static size_t TYPED(dot_extent)(int index, size_t count, const real *x, const real *y) {
    return count * sizeof(real);
}

AD_LIBRARY_RULE(KERNEL(dot), "value" READS READS, 0, TYPED(dot_tangent), TYPED(dot_augment),
                TYPED(dot_reverse), TYPED(dot_extent));

/* Linear kernels. */

static void TYPED(linear_tangent)(PlanId plan, Operand result, const int32_t *memo,
                                  const void *none, const real *x, const real *dx, Update update,
                                  real *y, real *dy) {
    if (dy && dx)
        KERNEL(linear)(plan, result, memo, dx, update, dy);
    else
        TYPED(forget)(__ad_nn_elements(plan, result), update, NULL, dy);
}

static void TYPED(linear_augment)(ad_tape *tape, const int32_t **saved, PlanId plan, Operand result,
                                  const int32_t *memo, ad_state memo_state, const real *x,
                                  ad_state x_state, Update update, real *y, ad_state y_state) {
    KERNEL(linear)(plan, result, memo, x, update, y);
    *saved = memo;
    if (memo && memo_state & AD_OVERWRITTEN && x_state & y_state & AD_ACTIVE) {
        int32_t *copy = buffer_on_tape(tape, __ad_nn_memo_bytes(plan));
        __ad_nn_copy_memo(plan, copy, memo);
        *saved = copy;
    }
}

static void TYPED(linear_reverse)(const int32_t *old_memo, PlanId plan, Operand result,
                                  const int32_t *memo, void *none, const real *x, real *dx,
                                  Update update, real *y, real *dy) {
    if (dy && dx)
        KERNEL(linear)(plan, other_end(result), old_memo, dy, TYPED(adjoint_update)(dx, dy), dx);
    TYPED(forget)(__ad_nn_elements(plan, result), update, dx, dy);
}

static size_t TYPED(linear_extent)(int index, PlanId plan, Operand result, const int32_t *memo,
                                   const real *x, Update update, real *y) {
    if (index == 2)
        return memo_bytes(plan, memo);
    return TYPED(bytes_of)(plan, index == 3 ? other_end(result) : result);
}

AD_LIBRARY_RULE(KERNEL(linear), "value value reads:int" READS " value" WRITES,
                TYPED(linear_tangent), 0, TYPED(linear_augment), TYPED(linear_reverse),
                TYPED(linear_extent));

/* Bilinear kernels. */

static void TYPED(bilinear_tangent)(PlanId plan, Operand result, const real *a, const real *da,
                                    const real *b, const real *db, const real *bias,
                                    const real *dbias, Update update, real *c, real *dc) {
    if (!dc)
        return;
    if (da)
        KERNEL(bilinear)(plan, result, da, b, NULL, update, dc);
    if (db)
        KERNEL(bilinear)(plan, result, a, db, NULL, da ? ADD : update, dc);
    if (!da && !db)
        TYPED(forget)(__ad_nn_elements(plan, result), update, NULL, dc);
    if (bias && dbias)
        KERNEL(linear)(__ad_nn_part(plan, PART_COLUMNS), OUTPUT, NULL, dbias, ADD, dc);
}

static void TYPED(bilinear_augment)(ad_tape *tape, SAVED **saved, PlanId plan, Operand result,
                                    const real *a, ad_state a_state, const real *b,
                                    ad_state b_state, const real *bias, ad_state bias_state,
                                    Update update, real *c, ad_state c_state) {
    size_t a_count = __ad_nn_elements(plan, next_operand(result));
    size_t b_count = __ad_nn_elements(plan, next_operand(next_operand(result)));
    *saved = TYPED(save)(tape, TYPED(keep)(tape, a_count, a, a_state, b_state & c_state),
                         TYPED(keep)(tape, b_count, b, b_state, a_state & c_state), NULL);
    KERNEL(bilinear)(plan, result, a, b, bias, update, c);
}

static void TYPED(bilinear_reverse)(const SAVED *old, PlanId plan, Operand result, const real *a,
                                    real *da, const real *b, real *db, const real *bias,
                                    real *dbias, Update update, real *c, real *dc) {
    if (!dc)
        return;
    if (bias && dbias)
        KERNEL(linear)(__ad_nn_part(plan, PART_COLUMNS), FIRST, NULL, dc, ADD, dbias);
    if (db)
        KERNEL(bilinear)(plan, next_operand(next_operand(result)), dc, old->a, NULL, ADD, db);
    if (da)
        KERNEL(bilinear)(plan, next_operand(result), old->b, dc, NULL, ADD, da);
    TYPED(forget)(__ad_nn_elements(plan, result), update, NULL, dc);
}

static size_t TYPED(bilinear_extent)(int index, PlanId plan, Operand result, const real *a,
                                     const real *b, const real *bias, Update update, real *c) {
    if (index == 4)
        return TYPED(row_bytes)(plan, bias);
    return TYPED(bytes_of)(plan, index < 4 ? (result + index - 1) % OPERANDS : result);
}

AD_LIBRARY_RULE(KERNEL(bilinear), "value value" READS READS READS " value" WRITES,
                TYPED(bilinear_tangent), 0, TYPED(bilinear_augment), TYPED(bilinear_reverse),
                TYPED(bilinear_extent));

/* Kernels that choose. Reverse mode keeps only their choices. */

static void TYPED(choose_tangent)(PlanId plan, const real *x, const real *dx, real *y, real *dy,
                                  int32_t *memo, void *none) {
    if (!dx || !dy) {
        TYPED(forget)(__ad_nn_elements(plan, OUTPUT), OVERWRITE, NULL, dy);
        return;
    }
    real *unused = TYPED(temporary)(plan, OUTPUT);
    int32_t *choices = ad_nn_alloc(__ad_nn_memo_bytes(plan));
    KERNEL(choose)(plan, x, unused, choices);
    KERNEL(linear)(plan, OUTPUT, choices, dx, OVERWRITE, dy);
    ad_nn_free(choices);
    ad_nn_free(unused);
}

static void TYPED(choose_augment)(ad_tape *tape, int32_t **saved, PlanId plan, const real *x,
                                  ad_state x_state, real *y, ad_state y_state, int32_t *memo,
                                  ad_state memo_state) {
    *saved = memo_for_reverse(tape, plan, memo, x_state & y_state & AD_ACTIVE);
    KERNEL(choose)(plan, x, y, *saved);
}

static void TYPED(choose_reverse)(const int32_t *choices, PlanId plan, const real *x, real *dx,
                                  real *y, real *dy, int32_t *memo, void *none) {
    TYPED(linear_reverse)(choices, plan, OUTPUT, NULL, NULL, x, dx, OVERWRITE, y, dy);
}

static size_t TYPED(choose_extent)(int index, PlanId plan, const real *x, real *y, int32_t *memo) {
    return index == 3 ? memo_bytes(plan, memo) : TYPED(bytes_of)(plan, index == 1 ? FIRST : OUTPUT);
}

AD_LIBRARY_RULE(KERNEL(choose), "value" READS FILLS " fills:int", TYPED(choose_tangent), 0,
                TYPED(choose_augment), TYPED(choose_reverse), TYPED(choose_extent));

/* Smooth kernels. Each has a symmetric Jacobian, except log-softmax. */

static void TYPED(smooth_before)(PlanId plan, const real *x, const real *dx, real *y, real *dy) {
    if (!dx || !dy)
        TYPED(forget)(__ad_nn_elements(plan, OUTPUT), OVERWRITE, NULL, dy);
    else if (!is_softmax(__ad_nn_kind(plan)))
        KERNEL(smooth_adjoint)(plan, x, dx, OVERWRITE, dy);
}

static void TYPED(smooth_after)(PlanId plan, const real *x, const real *dx, real *y, real *dy) {
    if (dx && dy && __ad_nn_kind(plan) == KIND_SOFTMAX)
        KERNEL(smooth_adjoint)(plan, y, dx, OVERWRITE, dy);
    if (dx && dy && __ad_nn_kind(plan) == KIND_LOG_SOFTMAX)
        TYPED(log_softmax_tangent)(plan, y, dx, dy);
}

static void TYPED(smooth_augment)(ad_tape *tape, const real **saved, PlanId plan, const real *x,
                                  ad_state x_state, real *y, ad_state y_state) {
    size_t count = __ad_nn_elements(plan, OUTPUT);
    bool needs_output = is_softmax(__ad_nn_kind(plan));
    if (!needs_output)
        *saved = TYPED(keep)(tape, count, x, x == y ? AD_OVERWRITTEN : x_state, x_state & y_state);
    KERNEL(smooth)(plan, x, y);
    if (needs_output)
        *saved = TYPED(keep)(tape, count, y, y_state, x_state & y_state);
}

static void TYPED(smooth_reverse)(const real *at, PlanId plan, const real *x, real *dx, real *y,
                                  real *dy) {
    if (dx && dy)
        KERNEL(smooth_adjoint)(plan, at, dy, TYPED(adjoint_update)(dx, dy), dx);
    TYPED(forget)(__ad_nn_elements(plan, OUTPUT), OVERWRITE, dx, dy);
}

static size_t TYPED(smooth_extent)(int index, PlanId plan, const real *x, real *y) {
    return TYPED(bytes_of)(plan, OUTPUT);
}

AD_LIBRARY_RULE(KERNEL(smooth), "value" READS FILLS, TYPED(smooth_before), TYPED(smooth_after),
                TYPED(smooth_augment), TYPED(smooth_reverse), TYPED(smooth_extent));

/* Normalisations. Without the scale, their Jacobian is symmetric too. */

static void TYPED(normalise_tangent)(PlanId plan, double epsilon, const double *depsilon,
                                     const real *x, const real *dx, const real *scale,
                                     const real *dscale, const real *shift, const real *dshift,
                                     real *y, real *dy, int32_t *memo, void *none) {
    if (!dy)
        return;
    PlanId columns = __ad_nn_part(plan, PART_COLUMNS);
    real *normal = TYPED(temporary)(plan, OUTPUT), *dnormal = TYPED(temporary)(plan, OUTPUT);
    int32_t *moments = ad_nn_alloc(__ad_nn_memo_bytes(plan));
    KERNEL(normalise)(plan, epsilon, x, NULL, NULL, normal, moments);
    if (dx) {
        KERNEL(normalise_adjoint)(plan, epsilon, x, NULL, moments, dx, OVERWRITE, dnormal, NULL,
                                  NULL);
        TYPED(scale_columns)(plan, scale, dnormal, dy);
    } else {
        KERNEL(clear)(__ad_nn_elements(plan, OUTPUT), dy);
    }
    if (scale && dscale)
        KERNEL(bilinear)(columns, OUTPUT, dscale, normal, NULL, ADD, dy);
    if (shift && dshift)
        KERNEL(linear)(columns, OUTPUT, NULL, dshift, ADD, dy);
    if (depsilon) {
        real *slope = TYPED(epsilon_slope)(plan, epsilon, x, scale);
        KERNEL(scale)(__ad_nn_elements(plan, OUTPUT), *depsilon, slope, ADD, dy);
        ad_nn_free(slope);
    }
    ad_nn_free(moments);
    ad_nn_free(dnormal);
    ad_nn_free(normal);
}

static void TYPED(normalise_augment)(ad_tape *tape, SAVED **saved, PlanId plan, double epsilon,
                                     ad_state epsilon_state, const real *x, ad_state x_state,
                                     const real *scale, ad_state scale_state, const real *shift,
                                     ad_state shift_state, real *y, ad_state y_state, int32_t *memo,
                                     ad_state memo_state) {
    size_t count = __ad_nn_elements(plan, OUTPUT);
    size_t columns = __ad_nn_elements(__ad_nn_part(plan, PART_COLUMNS), FIRST);
    ad_state reader = (epsilon_state | x_state | scale_state) & y_state;
    memo = memo_for_reverse(tape, plan, memo, reader & AD_ACTIVE);
    *saved = TYPED(save)(
        tape, TYPED(keep)(tape, count, x, x == y ? AD_OVERWRITTEN : x_state, reader),
        TYPED(keep)(tape, columns, scale, scale_state, (epsilon_state | x_state) & y_state), memo);
    KERNEL(normalise)(plan, epsilon, x, scale, shift, y, memo);
}

static void TYPED(normalise_reverse)(const SAVED *old, PlanId plan, double epsilon,
                                     double *depsilon, const real *x, real *dx, const real *scale,
                                     real *dscale, const real *shift, real *dshift, real *y,
                                     real *dy, int32_t *memo, void *none) {
    if (!dy)
        return;
    if (depsilon) {
        real *slope = TYPED(epsilon_slope)(plan, epsilon, old->a, old->b);
        *depsilon += KERNEL(dot)(__ad_nn_elements(plan, OUTPUT), slope, dy);
        ad_nn_free(slope);
    }
    dscale = scale ? dscale : NULL;
    dshift = shift ? dshift : NULL;
    if (dx || dscale)
        KERNEL(normalise_adjoint)(plan, epsilon, old->a, old->b, old->memo, dy,
                                  TYPED(adjoint_update)(dx, dy), dx, dscale, dshift);
    else if (dshift)
        KERNEL(linear)(__ad_nn_part(plan, PART_COLUMNS), FIRST, NULL, dy, ADD, dshift);
    TYPED(forget)(__ad_nn_elements(plan, OUTPUT), OVERWRITE, dx, dy);
}

static size_t TYPED(normalise_extent)(int index, PlanId plan, double epsilon, const real *x,
                                      const real *scale, const real *shift, real *y,
                                      int32_t *memo) {
    if (index == 3 || index == 4)
        return TYPED(row_bytes)(plan, index == 3 ? scale : shift);
    return index == 6 ? memo_bytes(plan, memo) : TYPED(bytes_of)(plan, OUTPUT);
}

AD_LIBRARY_RULE(KERNEL(normalise), "value value" READS READS READS FILLS " fills:int",
                TYPED(normalise_tangent), 0, TYPED(normalise_augment), TYPED(normalise_reverse),
                TYPED(normalise_extent));
