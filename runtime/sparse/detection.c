/* Finds the pattern, and notices when a call leaves it.
 *
 * Each input gets a number by chance, and each operation adds those of its operands, modulo a prime. An output's
 * *fingerprint* then counts the ways by which each input leads to it. If it is as it was, so are the row's entries,
 * but for a chance of one in that prime. The rows whose fingerprints differ are looked up in the graph. */
#include "runtime/sparse/state.h"

enum { FIRST_NODES = 16 }; /* for each input and output */

/* The output function of SplitMix64. */
static uint64_t by_chance(uint64_t index) {
    uint64_t bits = (index + 1) * 0x9E3779B97F4A7C15U;
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9U;
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EBU;
    return bits ^ bits >> 31;
}

static void seed(State *state, bool as_fingerprints) {
    if (!state->traced[COLUMNS].start)
        __ad_sparse_reserve(state, state->traced, 1, (uint32_t[2]){0});
    clear(&state->traced[ROWS]);
    if (as_fingerprints && state->has_fingerprints_seeded)
        return;
    char *start = state->traced[COLUMNS].start;
    __builtin_assume(start);
    for (Index i = 0; i < state->call.count[COLUMNS]; i++)
        if (state->call.number_bytes[COLUMNS] == sizeof(float))
            ((uint32_t *)start)[i] = 1 + (as_fingerprints ? by_chance(i) % (SHORT_MODULUS - 1) : i);
        else
            ((uint64_t *)start)[i] = 1 + (as_fingerprints ? by_chance(i) % (LONG_MODULUS - 1) : i);
    state->has_fingerprints_seeded = as_fingerprints && !has_fact(state, CHANGES_SEEDS);
}

void __ad_sparse_seed_fingerprints(State *state) { seed(state, true); }

static uint64_t bits_at(const State *state, const char *outputs, Index row) {
    return state->call.number_bytes[ROWS] == sizeof(float) ? ((const uint32_t *)outputs)[row]
                                                           : ((const uint64_t *)outputs)[row];
}

bool __ad_sparse_is_on_known_path(State *state) {
    const Shadow *now = &state->traced[ROWS];
    size_t bytes = (size_t)state->call.count[ROWS] * state->call.number_bytes[ROWS];
    if (state->fingerprints && !__builtin_memcmp(state->fingerprints, now->start, bytes))
        return true;
    if (!state->fingerprints)
        state->fingerprints = new_array(char, bytes);
    state->changed.count = 0;
    for (Index row = 0; row < state->call.count[ROWS]; row++)
        if (bits_at(state, now->start, row) != bits_at(state, state->fingerprints, row))
            push(&state->changed, row);
    __builtin_memcpy(state->fingerprints, now->start, bytes);
    /* An output that this path does not write would keep its tangents. */
    state->sweeps[COLUMNS].is_clean = false;
    return false;
}

void __ad_sparse_seed_handles(State *state) {
    Graph *graph = &state->graph;
    uint64_t first = (uint64_t)state->call.count[COLUMNS] + 1;
    uint64_t guess = FIRST_NODES * (first + state->call.count[ROWS]);
    free(graph->nodes);
    *graph = (Graph){.next = first, .room = graph->next ? graph->next + graph->next / 8 : guess};
    graph->nodes = new_array(Node, graph->room);
    seed(state, false);
}

bool __ad_sparse_read_graph(State *state) {
    Graph *graph = &state->graph;
    if (graph->next > UINT32_MAX)
        __ad_sparse_refuse_size(state);
    if (graph->next > graph->room)
        return false;
    Index rows = state->call.count[ROWS], *handles = new_array(Index, rows);
    for (size_t i = 0; i < state->changed.count; i++)
        handles[state->changed.at[i]] =
            (Index)bits_at(state, state->traced[ROWS].start, state->changed.at[i]);
    Pattern found = __ad_graph_find_inputs(graph, state->call.count[COLUMNS], handles, rows);
    free(handles);
    free(graph->nodes);
    graph->nodes = NULL;
    __ad_sparse_grow(state, found);
    return true;
}
