/* The kernels of kernels.h, for one floating type. */

void KERNEL(clear)(size_t count, real *y) {
    check_present("a zeroing", SPAN(y, count));
    if (count)
        KERNELS.clear(count, y);
}

void KERNEL(scale)(size_t count, real alpha, const real *x, Update update, real *y) {
    check_apart_or_same("a copy or multiple", SPAN(x, count), SPAN(y, count));
    if (count && x == y)
        KERNELS.scale(count, alpha + (update == ADD), x, OVERWRITE, y);
    else if (count)
        KERNELS.scale(count, alpha, x, update, y);
}

real KERNEL(dot)(size_t count, const real *x, const real *y) {
    check_present("a dot product", SPAN(x, count));
    check_present("a dot product", SPAN(y, count));
    return count ? KERNELS.dot(count, x, y) : 0;
}

void KERNEL(linear)(PlanId id, Operand result, const int32_t *memo, const real *x, Update update,
                    real *y) {
    const Plan *plan = plan_at(id);
    const char *name = name_of_kind(plan->kind);
    Span input = SPAN(x, plan->elements[other_end(result)]),
         output = SPAN(y, plan->elements[result]);
    (plan->kind == KIND_RELU ? check_apart_or_same : check_apart)(name, input, output);
    check_apart(name, (Span){memo, __ad_nn_memo_bytes(id)}, output);
    if (input.bytes && output.bytes)
        RUN(linear, plan, result, memo, x, update, y);
    else if (update == OVERWRITE)
        KERNEL(clear)(plan->elements[result], y);
}

void KERNEL(bilinear)(PlanId id, Operand result, const real *a, const real *b, const real *bias,
                      Update update, real *c) {
    const Plan *plan = plan_at(id);
    const char *name = name_of_kind(plan->kind);
    const ptrdiff_t *elements = plan->elements;
    Span output = SPAN(c, elements[result]);
    check_apart(name, SPAN(a, elements[next_operand(result)]), output);
    check_apart(name, SPAN(b, elements[next_operand(next_operand(result))]), output);
    check_apart(name, SPAN(bias, bias ? plan->columns : 0), output);
    if (elements[FIRST] && elements[SECOND] && elements[OUTPUT])
        RUN(bilinear, plan, result, a, b, bias, update, c);
    else if (bias)
        KERNEL(linear)(__ad_nn_part(id, PART_COLUMNS), OUTPUT, NULL, bias, update, c);
    else if (update == OVERWRITE)
        KERNEL(clear)(elements[result], c);
}

/* Returns whether there is anything to compute. */
static bool TYPED(check_map)(const Plan *plan, const real *x, const real *y) {
    (plan->kind == KIND_MAX_POOL ? check_apart : check_apart_or_same)(
        name_of_kind(plan->kind), SPAN(x, plan->elements[FIRST]), SPAN(y, plan->elements[OUTPUT]));
    return plan->elements[OUTPUT] > 0;
}

void KERNEL(choose)(PlanId id, const real *x, real *y, int32_t *memo) {
    if (TYPED(check_map)(plan_at(id), x, y))
        RUN(choose, plan_at(id), x, y, memo);
}

void KERNEL(smooth)(PlanId id, const real *x, real *y) {
    if (TYPED(check_map)(plan_at(id), x, y))
        RUN(smooth, plan_at(id), x, y);
}

void KERNEL(smooth_adjoint)(PlanId id, const real *at, const real *dy, Update update, real *dx) {
    if (TYPED(check_map)(plan_at(id), dy, dx))
        RUN(smooth_adjoint, plan_at(id), at, dy, update, dx);
}

void KERNEL(normalise)(PlanId id, double epsilon, const real *x, const real *scale,
                       const real *shift, real *y, int32_t *memo) {
    (void)epsilon;
    const Plan *plan = plan_at(id);
    Span output = SPAN(y, plan->elements[OUTPUT]);
    check_apart(name_of_kind(plan->kind), SPAN(scale, scale ? plan->columns : 0), output);
    check_apart(name_of_kind(plan->kind), SPAN(shift, shift ? plan->columns : 0), output);
    if (TYPED(check_map)(plan, x, y))
        RUN(normalise, plan, x, scale, shift, y, memo);
}

void KERNEL(normalise_adjoint)(PlanId id, double epsilon, const real *x, const real *scale,
                               const int32_t *memo, const real *dy, Update update, real *dx,
                               real *dscale, real *dshift) {
    (void)epsilon;
    if (plan_at(id)->elements[OUTPUT])
        RUN(normalise_adjoint, plan_at(id), x, scale, memo, dy, update, dx, dscale, dshift);
}
