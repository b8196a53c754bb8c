/* The rules of the kernels that every precision has. `d` holds the derivatives of the operands. */

/* c = ... + beta c. With a beta of zero, c may hold anything. */

static inline Matrix as_scaled(Scalar beta, Matrix c) { return with(beta == 0 ? FINITE : 0, c); }

static inline void push_beta(Call call, Call d) {
    if (d.beta)
        add(*d.beta, as_scaled(*call.beta, call.c), d.c);
}

static inline void pull_beta(Saved saved, Call d) {
    if (d.beta)
        inner(d.c, conjugated(as_scaled(saved.beta, saved.c)), d.beta);
    scale(conjugate(saved.beta), d.c);
}

/* A tangent of NaN marks a jump. A factor that is zero only at this point does not undo that, but the
 * library would drop the term. */
static inline bool hides_nan(const Scalar *factor, const Scalar *dfactor, Matrix d) {
    Scalar sum = 0;
    if (dfactor && *factor == 0 && d.at)
        inner(d, d, &sum);
    return sum != sum;
}

static inline void spoil(Matrix d) {
    if (d.at)
        scale(__builtin_nanf(""), d);
}

/* c = alpha a + beta c */

/* Programs add a vector to itself, and shift one by copying. Rows of one matrix interleave. */
static inline bool overlap(Matrix a, Matrix c) {
    Int distance = (Int)((uintptr_t)c.at - (uintptr_t)a.at) / (Int)sizeof(Scalar);
    if (!(a.at && c.form & (STRIDED | ALIASED)) || distance >= span(a) || -distance >= span(c))
        return false;
    return c.form & ALIASED || a.lead != c.lead || a.lead == 0 || distance % a.lead == 0;
}

static inline void before_combine(Call call, Call d) {
    if (!d.c.at)
        return;
    if (hides_nan(call.alpha, d.alpha, d.a) || hides_nan(call.beta, d.beta, d.c))
        return spoil(d.c);
    combine(*call.alpha, d.a, *call.beta, d.c);
    push_beta(call, d);
    if (d.alpha)
        add(*d.alpha, call.a, d.c);
}

static inline Int augment_combine(ad_tape *tape, Saved *saved, Call call, States is) {
    saved->a = kept(tape, call.a, is.a | (overlap(call.a, call.c) ? AD_OVERWRITTEN : 0), is.alpha);
    saved->c = kept_old(tape, call.c, is.beta);
    return call_combine(call);
}

static inline void reverse_combine(Saved saved, Call d) {
    if (!d.c.at)
        return;
    if (d.alpha)
        inner(d.c, conjugated(saved.a), d.alpha);
    if (overlap(d.a, d.c)) {
        Matrix seed = temporary_copy(d.c);
        pull_beta(saved, d);
        add(conjugate(saved.alpha), seed, d.a);
        free(seed.at);
        return;
    }
    if (d.a.at)
        add(conjugate(saved.alpha), d.c, d.a);
    pull_beta(saved, d);
}

KERNEL(combine, READS, READS, WRITES, before_combine, nothing_after, augment_combine,
       reverse_combine);

/* c += sum of a b */

static inline void before_inner(Call call, Call d) {
    if (d.c.at && d.a.at)
        inner(d.a, call.b, d.c.at);
    if (d.c.at && d.b.at)
        inner(call.a, d.b, d.c.at);
}

static inline void keep_factors(ad_tape *tape, Saved *saved, States is) {
    saved->a = kept(tape, saved->a, is.a, is.b | is.alpha);
    saved->b = kept(tape, saved->b, is.b, is.a | is.alpha);
}

static inline Int augment_inner(ad_tape *tape, Saved *saved, Call call, States is) {
    keep_factors(tape, saved, is);
    return call_inner(call);
}

static inline void reverse_inner(Saved saved, Call d) {
    if (d.c.at && d.a.at)
        add(*d.c.at, conjugated(saved.b), d.a);
    if (d.c.at && d.b.at)
        add(*d.c.at, conjugated(saved.a), d.b);
}

KERNEL(inner, READS, READS, WRITES, before_inner, nothing_after, augment_inner, reverse_inner);

/* c = alpha a b + beta c */

static inline void before_product(Call call, Call d) {
    if (!d.c.at)
        return;
    if (hides_nan(call.alpha, d.alpha, d.a) || hides_nan(call.alpha, d.alpha, d.b))
        return spoil(d.c);
    scale(*call.beta, d.c);
    push_beta(call, d);
    if (d.a.at)
        product(*call.alpha, d.a, call.b, 1, d.c);
    if (d.b.at)
        product(*call.alpha, call.a, d.b, 1, d.c);
    if (d.alpha)
        product(*d.alpha, call.a, call.b, 1, d.c);
}

static inline Int augment_product(ad_tape *tape, Saved *saved, Call call, States is) {
    keep_factors(tape, saved, is);
    saved->c = kept_old(tape, call.c, is.beta);
    return call_product(call);
}

/* One product gives the adjoints of both alpha and the right factor. */
static inline void pull_alpha_and_right(Scalar alpha, Scalar *dalpha, Matrix a, Matrix b, Matrix db,
                                        Matrix dc) {
    Matrix unscaled = temporary_like(b);
    product(1, adjoint(a), dc, 0, unscaled);
    inner(unscaled, conjugated(b), dalpha);
    if (db.at)
        add(conjugate(alpha), unscaled, db);
    free(unscaled.at);
}

static inline void reverse_product(Saved saved, Call d) {
    if (!d.c.at)
        return;
    if (d.alpha && d.b.at)
        pull_alpha_and_right(saved.alpha, d.alpha, saved.a, saved.b, d.b, d.c);
    else if (d.alpha)
        pull_alpha_and_right(saved.alpha, d.alpha, transposed(saved.b), transposed(saved.a),
                             transposed(d.a), transposed(d.c));
    else if (d.b.at)
        product(conjugate(saved.alpha), adjoint(saved.a), d.c, 1, d.b);
    if (d.a.at && (d.b.at || !d.alpha))
        product(conjugate(saved.alpha), d.c, adjoint(saved.b), 1, d.a);
    pull_beta(saved, d);
}

KERNEL(product, READS, READS, WRITES, before_product, nothing_after, augment_product,
       reverse_product);

/* Both triangular kernels start from alpha c. */

static inline void push_alpha(Call call, Call d) {
    if (d.c.at)
        combine(d.alpha ? *d.alpha : 0, d.alpha ? call.c : absent, *call.alpha, d.c);
}

static inline void pull_alpha(Saved saved, Call d) {
    if (d.alpha)
        inner(d.c, conjugated(saved.c), d.alpha);
    scale(conjugate(saved.alpha), d.c);
}

/* c = alpha a c */

static inline void before_multiply(Call call, Call d) {
    if (!d.c.at)
        return;
    push_alpha(call, d);
    multiply(1, call.a, d.c);
    if (d.a.at)
        product(*call.alpha, d.a, call.c, 1, d.c);
}

static inline Int augment_multiply(ad_tape *tape, Saved *saved, Call call, States is) {
    saved->a = kept(tape, call.a, is.a, is.c);
    saved->c = kept_old(tape, call.c, is.a | is.alpha);
    return call_multiply(call);
}

static inline void reverse_multiply(Saved saved, Call d) {
    if (!d.c.at)
        return;
    if (d.a.at)
        product(conjugate(saved.alpha), d.c, adjoint(saved.c), 1, d.a);
    multiply(1, adjoint(saved.a), d.c);
    pull_alpha(saved, d);
}

KERNEL(multiply, READS, READS, WRITES, before_multiply, nothing_after, augment_multiply,
       reverse_multiply);

/* c = alpha a^-1 c. The quotient is saved as b. */

static inline void after_divide(Call call, Call d, Int status) {
    if (!d.c.at || status != 0)
        return;
    if (d.a.at)
        product(-1, d.a, call.c, 1, d.c);
    divide(1, call.a, d.c);
}

static inline void keep_division(ad_tape *tape, Saved *saved, Call call, States is) {
    saved->a = kept(tape, call.a, is.a, is.c);
    saved->b = kept(tape, call.c, is.c, is.a);
}

static inline Int augment_divide(ad_tape *tape, Saved *saved, Call call, States is) {
    saved->c = kept_old(tape, call.c, is.alpha);
    call_divide(call);
    keep_division(tape, saved, call, is);
    return 0;
}

static inline void reverse_divide(Saved saved, Call d) {
    if (!d.c.at || saved.status != 0)
        return;
    divide(1, adjoint(saved.a), d.c);
    if (d.a.at)
        product(-1, d.c, adjoint(saved.b), 1, d.a);
    pull_alpha(saved, d);
}

KERNEL(divide, READS, READS, WRITES, push_alpha, after_divide, augment_divide, reverse_divide);
