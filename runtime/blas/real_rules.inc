/* The rules of the kernels for real numbers only. */

/* (b, c) = a (b, c) */

static Int run_mix(Call call) {
    Matrix a = call.a, x = call.b, y = call.c;
    Real parameters[] = {ALL_ENTRIES, *entry(a, 0, 0), *entry(a, 1, 0), *entry(a, 0, 1),
                         *entry(a, 1, 1)};
    if (a.form & EXCHANGE)
        BLAS(swap, INTEGER(x.rows), VECTOR(x), VECTOR(y));
    else if (a.form & ROTATION)
        BLAS(rot, INTEGER(x.rows), VECTOR(x), VECTOR(y), NUMBER(*entry(a, 0, 0)),
             NUMBER(*entry(a, 0, 1)));
    else
        BLAS(rotm, INTEGER(x.rows), VECTOR(x), VECTOR(y), parameters);
    return 0;
}

static inline void mix_derivatives(Matrix a, Call d) {
    if (d.b.at && d.c.at)
        mix(a, d.b, d.c);
    else if (d.b.at)
        scale(*entry(a, 0, 0), d.b);
    else if (d.c.at)
        scale(*entry(a, 1, 1), d.c);
}

static inline void push_row(Call call, Matrix da, Int row, Matrix tangent) {
    if (da.at && tangent.at) {
        add(*entry(da, row, 0), call.b, tangent);
        add(*entry(da, row, 1), call.c, tangent);
    }
}

static inline void before_mix(Call call, Call d) {
    mix_derivatives(call.a, d);
    push_row(call, d.a, 0, d.b);
    push_row(call, d.a, 1, d.c);
}

static inline Int augment_mix(ad_tape *tape, Saved *saved, Call call, States is) {
    saved->a = kept(tape, call.a, is.a, is.b | is.c);
    saved->b = kept_old(tape, call.b, is.a);
    saved->c = kept_old(tape, call.c, is.a);
    return call_mix(call);
}

static inline void pull_row(Saved saved, Matrix da, Int row, Matrix seed) {
    if (da.at && seed.at) {
        inner(seed, saved.b, entry(da, row, 0));
        inner(seed, saved.c, entry(da, row, 1));
    }
}

static inline void reverse_mix(Saved saved, Call d) {
    pull_row(saved, d.a, 0, d.b);
    pull_row(saved, d.a, 1, d.c);
    mix_derivatives(transposed(saved.a), d);
}

KERNEL(mix, READS, WRITES, WRITES, before_mix, nothing_after, augment_mix, reverse_mix);

/* c = the Euclidean norm of a, which is saved as alpha. At the origin its derivative is zero. */

static Int run_norm(Call call) {
    *call.c.at = BLAS(nrm2, INTEGER(call.a.rows), VECTOR(call.a));
    return 0;
}

static inline void after_norm(Call call, Call d, Int status) {
    Real sum = 0;
    if (d.a.at)
        inner(call.a, d.a, &sum);
    if (d.c.at)
        *d.c.at = *call.c.at != 0 ? sum / *call.c.at : 0;
}

static inline Int augment_norm(ad_tape *tape, Saved *saved, Call call, States is) {
    saved->a = kept(tape, call.a, is.a, is.a);
    call_norm(call);
    saved->alpha = *call.c.at;
    return 0;
}

static inline void reverse_norm(Saved saved, Call d) {
    if (!d.c.at)
        return;
    if (d.a.at && saved.alpha != 0)
        add(*d.c.at / saved.alpha, saved.a, d.a);
    *d.c.at = 0;
}

KERNEL(norm, READS, READS, FILLS, nothing_before, after_norm, augment_norm, reverse_norm);

/* c = the sum of |a|. As for fabs, the slope at zero is 1. */

static Int run_absolute_sum(Call call) {
    *call.c.at = BLAS(asum, INTEGER(call.a.rows), VECTOR(call.a));
    return 0;
}

static inline Real signed_like(Matrix x, Int index, Real value) {
    return *element(x, index) < 0 ? -value : value;
}

static inline void before_absolute_sum(Call call, Call d) {
    Real sum = 0;
    for (Int i = 0; d.a.at && i < d.a.rows; i++)
        sum += signed_like(call.a, i, *element(d.a, i));
    if (d.c.at)
        *d.c.at = sum;
}

static inline Int augment_absolute_sum(ad_tape *tape, Saved *saved, Call call, States is) {
    saved->a = kept(tape, call.a, is.a, is.a);
    return call_absolute_sum(call);
}

static inline void reverse_absolute_sum(Saved saved, Call d) {
    if (!d.c.at)
        return;
    Real seed = *d.c.at;
    for (Int i = 0; d.a.at && i < d.a.rows; i++)
        *element(d.a, i) += signed_like(saved.a, i, seed);
    *d.c.at = 0;
}

KERNEL(absolute_sum, READS, READS, FILLS, before_absolute_sum, nothing_after, augment_absolute_sum,
       reverse_absolute_sum);
