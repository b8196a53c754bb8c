/* Evaluates the formulas of demands.h for one launch, in interval arithmetic. */
#include "runtime/cuda/plan.h"

typedef __int128 Wide;

static Interval any_of(unsigned bits) {
    int64_t most = INT64_MAX >> (64 - bits);
    return (Interval){-most - 1, most};
}

static Interval just(int64_t value) { return (Interval){value, value}; }

static Interval in_type(Term term, Wide low, Wide high) {
    Interval type = any_of(term.bits);
    bool fits = low >= type.low && high <= type.high;
    if (!fits && (!term.flag || low > type.high || high < type.low))
        return type;
    return (Interval){low < type.low ? type.low : (int64_t)low,
                      high > type.high ? type.high : (int64_t)high};
}

static Interval product_of(Term term, Interval a, Interval b) {
    Wide low = (Wide)a.low * b.low, high = low;
    for (int corner = 1; corner < 4; corner++) {
        Wide product = (Wide)(corner & 1 ? a.high : a.low) * (corner & 2 ? b.high : b.low);
        low = product < low ? product : low;
        high = product > high ? product : high;
    }
    return in_type(term, low, high);
}

static int64_t least(int64_t a, int64_t b) { return a < b ? a : b; }
static int64_t greatest(int64_t a, int64_t b) { return a > b ? a : b; }

static Interval iterations_of(Term term, Interval range, Interval step) {
    Interval type = any_of(term.bits);
    bool rises = step.low > 0 && (term.flag || (Wide)range.high + step.high <= type.high);
    bool falls = step.high < 0 && (term.flag || (Wide)range.low + step.low >= type.low);
    if (!rises && !falls)
        return EVERYTHING;
    uint64_t last = ((uint64_t)range.high - (uint64_t)range.low) /
                    (rises ? (uint64_t)step.low : -(uint64_t)step.high);
    return (Interval){0, last > INT64_MAX ? INT64_MAX : (int64_t)last};
}

static Interval compared(Term term, Interval a, Interval b) {
    bool is_unsigned = term.kind >= TERM_BELOW_UNSIGNED;
    if (is_unsigned && (b.low < 0 || (term.kind == TERM_ABOVE_UNSIGNED && a.low < 0)))
        return a;
    if (term.kind == TERM_ABOVE || term.kind == TERM_ABOVE_UNSIGNED)
        return meet_of(a, (Interval){b.low + (term.flag && b.low < INT64_MAX), INT64_MAX});
    return meet_of(
        a, (Interval){is_unsigned ? 0 : INT64_MIN, b.high - (term.flag && b.high > INT64_MIN)});
}

/* Neither operand is empty. */
static Interval combine(Term term, Interval a, Interval b) {
    Interval any = any_of(term.bits);
    switch (term.kind) {
    case TERM_SUM:
        return in_type(term, (Wide)a.low + b.low, (Wide)a.high + b.high);
    case TERM_DIFFERENCE:
        return in_type(term, (Wide)a.low - b.high, (Wide)a.high - b.low);
    case TERM_PRODUCT:
        return product_of(term, a, b);
    case TERM_QUOTIENT:
        return b.low <= 0 || (a.low < 0 && !term.flag)
                   ? any
                   : (Interval){a.low / (a.low < 0 ? b.low : b.high),
                                a.high / (a.high < 0 ? b.high : b.low)};
    case TERM_REMAINDER:
        return b.low <= 0  ? any
               : a.low < 0 ? (Interval){1 - b.high, b.high - 1}
                           : (Interval){0, least(a.high, b.high - 1)};
    case TERM_AND:
        return a.low < 0 && b.low < 0 ? any
                                      : (Interval){0, least(a.low < 0 ? INT64_MAX : a.high,
                                                            b.low < 0 ? INT64_MAX : b.high)};
    case TERM_OR:
        return a.low < 0 || b.low < 0 ? any : in_type(term, 0, (Wide)a.high + b.high);
    case TERM_UNSIGNED:
        return a.low >= 0 ? a : (Interval){0, any_of(term.bits + 1).high};
    case TERM_MINIMUM:
        return (Interval){least(a.low, b.low), least(a.high, b.high)};
    case TERM_MAXIMUM:
        return (Interval){greatest(a.low, b.low), greatest(a.high, b.high)};
    case TERM_ITERATIONS:
        return iterations_of(term, a, b);
    default:
        return compared(term, a, b);
    }
}

static Interval evaluate(const Launch *launch, Term term, const Interval *known) {
    const unsigned sizes[] = {launch->grid.x,  launch->grid.y,  launch->grid.z,
                              launch->block.x, launch->block.y, launch->block.z};
    unsigned unused = 64 - term.bits;
    switch (term.kind) {
    case TERM_ANY:
        return any_of(term.bits);
    case TERM_CONSTANT:
        return just((int32_t)((uint32_t)term.b << 16 | term.a));
    case TERM_LEAF:
        return just((int64_t)(launch->cells[term.a].size << unused) >> unused);
    case TERM_SIZE:
        return just(sizes[term.a]);
    case TERM_INDEX:
        return (Interval){0, sizes[term.a] - 1};
    case TERM_UNION:
        return hull_of(known[term.a], known[term.b]);
    default:
        return is_nothing(known[term.a]) || is_nothing(known[term.b])
                   ? NOTHING
                   : combine(term, known[term.a], known[term.b]);
    }
}

static void demand_all(const Launch *launch, Demands *demands, size_t leaf) {
    char kind = launch->kernel->leaves[leaf];
    demands->leaves[leaf].read = kind == LEAF_READ || kind == LEAF_UPDATED ? EVERYTHING : NOTHING;
    demands->leaves[leaf].written = kind == LEAF_READ || !is_pointer(kind) ? NOTHING : EVERYTHING;
}

static void add_demand(const Launch *launch, Demands *demands, Term term, Interval amount) {
    if (term.kind == TERM_READS)
        demands->leaves[term.b].read = hull_of(demands->leaves[term.b].read, amount);
    else if (term.kind == TERM_WRITES)
        demands->leaves[term.b].written = hull_of(demands->leaves[term.b].written, amount);
    else if (term.kind == TERM_ESCAPES)
        demand_all(launch, demands, term.b);
    else if (!is_nothing(amount) &&
             __builtin_add_overflow(demands->tape_bytes, amount.high, &demands->tape_bytes))
        demands->tape_bytes = SIZE_MAX;
}

void __ad_cuda_find_demands(const Launch *launch, Derivative *derivative, Demands *demands) {
    const Term *terms = derivative ? __ad_cuda_fit(derivative)->terms : NULL;
    bool is_known = terms && terms->kind != TERM_END;
    demands->tape_bytes = is_known ? 0 : SIZE_MAX;
    for (size_t i = 0; i < launch->leaf_count; i++)
        if (is_known)
            demands->leaves[i].read = demands->leaves[i].written = NOTHING;
        else
            demand_all(launch, demands, i);
    Interval known[MOST_TERMS];
    for (size_t i = 0; is_known && terms[i].kind != TERM_END; i++)
        if (terms[i].kind < TERM_READS)
            known[i] = evaluate(launch, terms[i], known);
        else
            add_demand(launch, demands, terms[i], known[terms[i].a]);
}
