/* What the entries of a result depend on, for sparse patterns. Without this, each depends on all that the call is
 * given, and on its own past. The values still come from the library, so that every sweep takes the same path. */

/* Gives c the dependencies of alpha a + beta c. */
static inline void depend_by_entries(Call call) {
    for (Int j = 0; span(call.c) && j < stored(call.c).columns; j++) {
        Matrix x = matching_column(call.a, call.c, j), y = stored_column(stored(call.c), j);
        for (Int i = 0; i < length(y); i++) {
            Scalar *to = element(y, i), like = *call.beta == 0 ? *call.beta : *call.beta * *to;
            *to = with_value(*to, x.at ? like + *call.alpha * *element(x, i) : like);
        }
    }
}

static Int combine_values(OPERANDS(ALONE)) { return run_combine(PRIMALS); }
AD_WITHOUT_DERIVATIVE(combine_values, KERNEL_WORDS(READS, READS, WRITES), extent);

static Int trace_combine(OPERANDS(ALONE)) {
    Call call = PRIMALS;
    if (overlap(call.a, call.c))
        return SPREAD_CALL(kernel_combine, call);
    depend_by_entries(call);
    return SPREAD_CALL(combine_values, call);
}

static Int trace_product(OPERANDS(ALONE)) {
    Call call = PRIMALS;
    if (*beta == 0)
        depend_by_entries((Call){.beta = beta, .c = call.c});
    return SPREAD_CALL(kernel_product, call);
}
