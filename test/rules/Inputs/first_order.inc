/* The checks of first_order.c in one width. */

static REAL W(forward)(const Case *c, Vector point, Vector direction, REAL *value) {
    W(Narrow) p = W(narrow)(point), dp = W(narrow)(direction);
    REAL tangent;
    __ad_fwddiff(W(evaluate_at), ad_primal, value, ad_tangent, &tangent, c->id, p.at, dp.at);
    return tangent;
}

static Vector W(reverse)(const Case *c, Vector point, Vector start, REAL seed, REAL *value) {
    W(Narrow) p = W(narrow)(point), dp = W(narrow)(start);
    __ad_autodiff(W(evaluate_at), ad_primal, value, ad_seed, seed, c->id, p.at, dp.at);
    return W(widen)(dp);
}

static void W(check_smooth)(const Case *c, Vector p, Vector gradient) {
    long double allowed = tolerance(c, DIGITS) * magnitude(gradient);
    Vector direction = draw_direction(), start = draw_direction();
    REAL seed = draw_nonzero(), plain = W(evaluate_at)(c->id, W(narrow)(p).at), value;

    REAL tangent = W(forward)(c, p, direction, &value);
    expect(c, DIGITS, "tangent", p, tangent, dot(gradient, direction), allowed);
    expect(c, DIGITS, "value in forward mode", p, value, plain, 0);

    Vector adjoint = W(reverse)(c, p, start, seed, &value);
    for (int i = 0; i < INPUTS; i++)
        expect(c, DIGITS, "adjoint", p, adjoint.at[i], start.at[i] + seed * gradient.at[i],
               allowed);
    expect(c, DIGITS, "value in reverse mode", p, value, plain, 0);
}

/* Zero times any partial is zero. */
static void W(check_zero)(const Case *c, Vector p) {
    Vector zero = {{0}}, start = draw_direction();
    REAL value;
    expect(c, DIGITS, "zero tangent", p, W(forward)(c, p, zero, &value), 0, 0);
    Vector adjoint = W(reverse)(c, p, start, 0, &value);
    for (int i = 0; i < INPUTS; i++)
        expect(c, DIGITS, "zero seed", p, adjoint.at[i], start.at[i], 0);
}

/* The partials by x and y at one point, each to a relative error. */
static void W(check_point)(const char *name, REAL x, REAL y, long double dx, long double dy) {
    const Case *c = case_named(name);
    Vector p = {{x, y}}, want = {{dx, dy}}, zero = {{0}};
    REAL value;
    Vector adjoint = W(reverse)(c, p, zero, 1, &value);
    for (int i = 0; i < 2; i++) {
        Vector unit = zero;
        unit.at[i] = 1;
        long double allowed = ldexpl(fabsl(want.at[i]), 7 - DIGITS);
        expect(c, DIGITS, "tangent", p, W(forward)(c, p, unit, &value), want.at[i], allowed);
        expect(c, DIGITS, "adjoint", p, adjoint.at[i], want.at[i], allowed);
    }
}

/* Where the result is x, even an infinite tangent of y does not reach it. */
static void W(check_unselected)(const char *name, REAL x, REAL y) {
    const Case *c = case_named(name);
    Vector p = {{x, y, 1}}, direction = {{3, INFINITY}}, zero = {{0}};
    REAL value;
    expect(c, DIGITS, "unselected tangent", p, W(forward)(c, p, direction, &value), 3, 0);
    expect(c, DIGITS, "unselected adjoint", p, W(reverse)(c, p, zero, INFINITY, &value).at[1], 0,
           0);
}

/* The choices that docs/rules.md lists. */
static void W(check_kinks)(void) {
    W(check_point)("fabs", 0, 0, 1, 0);
    W(check_point)("fabs", -0.0f, 0, 1, 0);
    W(check_point)("copysign", 0, -2, -1, 0);
    W(check_point)("copysign", 2, 0, 1, 0);
    W(check_point)("fdim", 2, 2, 1, -1);
    W(check_point)("floor", 2, 3, 0, 2);
    W(check_point)("fmod", 6, 2, 1, -3);
    W(check_point)("remainder", 5, 2, 1, -2);
    W(check_point)("modf", -2, 0, -2, 0);
    W(check_point)("significand", 0, 0, 1, 0);
    W(check_point)("significand", 4, 0, 0.25, 0);
    W(check_point)("frexp", 4, 0, 3 * 0.125, 0);
    W(check_point)("hypot", 0, 0, 0, 0);
    W(check_point)("atan2", 0, 0, 0, 0);
    W(check_point)("cabs", 0, 0, 0, 0);
    W(check_point)("carg", 0, 0, 0, 0);
    W(check_point)("sqrt", 0, 0, INFINITY, 0);
    W(check_point)("sqrt", -0.0f, 0, INFINITY, 0);
    W(check_point)("cbrt", 0, 0, INFINITY, 0);
    W(check_point)("log", 0, 0, INFINITY, 0);
    W(check_point)("asin", 1, 0, INFINITY, 0);
    W(check_point)("acos", -1, 0, -INFINITY, 0);
    W(check_point)("acosh", 1, 0, INFINITY, 0);
    W(check_point)("csqrt", 0, 0, INFINITY, INFINITY);
    W(check_point)("csqrt", -4, 0.0f, -0.5, 0.25);
    W(check_point)("csqrt", -4, -0.0f, 0.5, -0.25);

    /* The case raises x to y - 2. */
    W(check_point)("pow", 0, 2, 0, -INFINITY);
    W(check_point)("pow", 0, 2.5, INFINITY, 0);
    W(check_point)("pow", 0, 3, 1, 0);
    W(check_point)("pow", 0, 4, 0, 0);
    W(check_point)("pow", -2, 5, 12, NAN);
    W(check_point)("pow 0.5", 0, 0, INFINITY, 0);
    W(check_point)("llvm.powi", 0, 0, 0, 0);
    W(check_point)("llvm.powi", 0, 0.5, 1, 0);

    static const char *const extremes[][2] = {
        {"fmax", "fmin"},
        {"fmaxmag", "fminmag"},
        {"fmaximum", "fminimum"},
        {"llvm.maximumnum", "llvm.minimumnum"},
    };
    for (unsigned i = 0; i < sizeof extremes / sizeof *extremes; i++) {
        W(check_point)(extremes[i][0], 2, 2, 1, 0);
        W(check_point)(extremes[i][1], 2, 2, 0, 1);
        W(check_unselected)(extremes[i][0], 2, 1);
        W(check_unselected)(extremes[i][1], 1, 2);
    }
    W(check_point)("fmax", NAN, 2, 0, 1);
    W(check_point)("fmin", 2, NAN, 1, 0);
    W(check_unselected)("select", 1, 2);
}

/* Points where the textbook formula overflows or cancels. */
static void W(check_extremes)(void) {
    REAL big = W(ldexp)(1, DIGITS == 24 ? 100 : DIGITS == 53 ? 900 : 15000), small = 1 / big;
    REAL near_one = 1 - W(ldexp)(1, -DIGITS * 2 / 3);
    long double gap = 1 - near_one;

    W(check_point)("tanh", 25, 0, 1 / powl(coshl(25), 2), 0);
    W(check_point)("tanh", -4, 0, 1 / powl(coshl(4), 2), 0);
    W(check_point)("tanh", big, 0, 0, 0);
    W(check_point)("expm1", -60, 0, expl(-60), 0);
    W(check_point)("hypot", 3 * big, 4 * big, 0.6L, 0.8L);
    W(check_point)("hypot", 3 * small, 4 * small, 0.6L, 0.8L);
    W(check_point)("atan2", big, big, small / 2, -small / 2);
    W(check_point)("atan2", small, small, big / 2, -big / 2);
    W(check_point)("asinh", -big, 0, small, 0);
    W(check_point)("acosh", big, 0, small, 0);
    W(check_point)("asin", near_one, 0, 1 / sqrtl(gap * (2 - gap)), 0);
    W(check_point)("atanh", near_one, 0, 1 / (gap * (2 - gap)), 0);
    W(check_point)("fdiv", big, big, small, -small);
    W(check_point)("pow", small, 4, 2 * small, 0);
    W(check_point)("lgamma", 1, 0, -0.577215664901532860606512090082402431L, 0);
    W(check_point)("lgamma", big, 0, logl(big), 0);
    W(check_point)("lgamma", -small, 0, big, 0);

    /* For a real derivative d, the mix of both parts has the partials d and 2d. */
    W(check_point)("clog", big, 0, small, 2 * small);
    W(check_point)("casinh", -big, 0, small, 2 * small);
    W(check_point)("catanh", 0, 0x1p30f, 0x1p-60L / (1 + 0x1p-60L), 0x1p-59L / (1 + 0x1p-60L));
    W(check_point)("ctanh", 25, 0, 1 / powl(coshl(25), 2), 2 / powl(coshl(25), 2));
}
