/* Before a sweep, its seeds are set; after it, its entries are collected. The shadows stay between sweeps and
 * calls, and are cleared only if the function may find what is left there. So one forward sweep that writes every
 * output costs no seeding at all.
 *
 * Where the compiler cannot trace dependencies, each line is *probed* by itself, and what is not zero is an entry. */
#include "runtime/sparse/state.h"

static void set_seeds(const State *state, Side side, Index sweep, double seed) {
    const Sweeps *sweeps = &state->sweeps[side];
    char *start = sweeps->shadows[side].start;
    if (state->call.number_bytes[side] == sizeof(float))
        each_entry (place, &sweeps->seeds, sweep)
            ((float *)start)[*place] = (float)seed;
    else
        each_entry (place, &sweeps->seeds, sweep)
            ((double *)start)[*place] = seed;
}

void __ad_sparse_seed(State *state, Side side) {
    Sweeps *sweeps = &state->sweeps[side];
    if (!sweeps->is_clean || has_fact(state, READS_OUTPUT) || !has_fact(state, MAY_TRACE))
        clear(&sweeps->shadows[!side]);
    if (!sweeps->is_clean) {
        clear(&sweeps->shadows[side]);
        sweeps->seeded = 0;
    }
    if (sweeps->seeded && sweeps->seeded != state->sweep + 1)
        set_seeds(state, side, sweeps->seeded - 1, 0);
    if (sweeps->seeded != state->sweep + 1)
        set_seeds(state, side, state->sweep, 1);
    sweeps->seeded = state->sweep + 1;
    sweeps->is_clean = side == COLUMNS && !has_fact(state, CHANGES_SEEDS);
}

static void probe(State *state, Side side) {
    const Shadow *shadow = &state->sweeps[side].shadows[!side];
    Index lanes = (Index)length_of(&state->sweeps[side].seeds, state->sweep);
    for (Index number = 0; number < state->call.count[!side]; number++)
        for (Index lane = 0; lane < lanes; lane++) {
            double value =
                number_at(shadow->start, number * shadow->stride + lane * shadow->lane_stride,
                          state->call.number_bytes[!side]);
            Index halves[2];
            if (value == 0)
                continue;
            __builtin_memcpy(halves, &value, sizeof value);
            push(&state->probes[side], state->sweep * state->call.width[side] + lane);
            push(&state->probes[!side], number);
            push(&state->probed, halves[0]);
            push(&state->probed, halves[1]);
        }
}

void __ad_sparse_collect(State *state, Side side) {
    const Sweeps *sweeps = &state->sweeps[side];
    const char *shadow = sweeps->shadows[!side].start;
    double *values = state->matrix->values;
    const Index *from = sweeps->from, *to = sweeps->to;
    size_t first = sweeps->first_move[state->sweep], end = sweeps->first_move[state->sweep + 1];
    if (!has_fact(state, MAY_TRACE))
        probe(state, side);
    else if (state->call.number_bytes[!side] == sizeof(float))
        for (size_t i = first; i < end; i++)
            values[to[i]] = ((const float *)shadow)[from[i]];
    else if (end - first == (size_t)state->matrix->count) /* all, and so in their order */
#pragma clang loop vectorize(disable) unroll_count(8)
        for (size_t i = 0; i < end - first; i++)
            values[i] = ((const double *)shadow)[from[first + i]];
    else
#pragma clang loop vectorize(disable) unroll_count(8)
        for (size_t i = first; i < end; i++)
            values[to[i]] = ((const double *)shadow)[from[i]];
    state->sweep++;
}

/* The probes are sorted into rows by transposing a pattern with one line for each. */
void __ad_sparse_store_probes(State *state) {
    const Indices *rows = &state->probes[ROWS], *columns = &state->probes[COLUMNS];
    if (rows->count >= UINT32_MAX)
        __ad_sparse_refuse_size(state);
    Pattern row_of = {(Index)rows->count, state->call.count[ROWS],
                      new_array(size_t, rows->count + 1), rows->at};
    for (size_t i = 0; i <= rows->count; i++)
        row_of.starts[i] = i;
    Pattern found = __ad_sparse_transpose(&row_of);
    free(row_of.starts);
    found.crossings = state->call.count[COLUMNS];
    for (size_t i = 0; i < rows->count; i++)
        found.indices[i] = columns->at[found.indices[i]];
    __ad_sparse_grow(state, found);
    __builtin_memset(state->matrix->values, 0, (size_t)state->matrix->count * sizeof(double));
    for (size_t i = 0; i < rows->count; i++) {
        double *value = __ad_sparse_find(state->matrix, rows->at[i], columns->at[i]);
        if (value)
            __builtin_memcpy(value, &state->probed.at[2 * i], sizeof *value);
    }
}
