/* The order of a sparse call's steps, and the life of what it keeps.
 *
 *     check, and if the path is new: detect, until the graph fits
 *     a forward sweep for each chunk of the columns' colours
 *     if rows have colours: augment, and an adjoint sweep for each chunk
 *     if not, and the function has effects or no forward sweep has run: a plain call
 */
#include "runtime/sparse/state.h"

#include "runtime/failure.h"

enum { CACHE_LINE = 64 };

_Noreturn void __ad_sparse_refuse_size(const State *state) {
    __ad_fail_at(state->site,
                 "this sparse matrix has 2^32 or more entries, operations, or numbers in a shadow",
                 "differentiate less at a time");
}

_Noreturn static void refuse_memory(const State *state) {
    __ad_fail_at(state->site, "no memory for the shadows of this call",
                 "check the counts, or give the program more memory");
}

/* Directions that lie apart do so by an odd number of cache lines, and so fall into different sets. */
void __ad_sparse_reserve(const State *state, Shadow shadows[2], uint32_t width,
                         const uint32_t is_interleaved[2]) {
    for (Side array = COLUMNS; array <= ROWS; array++) {
        size_t bytes = state->call.number_bytes[array], line = CACHE_LINE / bytes;
        size_t spacing = ((state->call.count[array] + line - 1) & -line) | line;
        if (spacing * width > UINT32_MAX)
            __ad_sparse_refuse_size(state);
        Shadow *shadow = &shadows[array];
        *shadow = (Shadow){.bytes = spacing * width * bytes,
                           .stride = is_interleaved[array] ? width : 1,
                           .lane_stride = is_interleaved[array] ? 1 : spacing};
        shadow->start = array == ROWS && has_fact(state, IS_IN_PLACE)
                            ? shadows[COLUMNS].start
                            : aligned_alloc(CACHE_LINE, shadow->bytes);
        if (!shadow->start)
            refuse_memory(state);
    }
}

static void free_shadows(Shadow shadows[2]) {
    if (shadows[ROWS].start != shadows[COLUMNS].start)
        free(shadows[ROWS].start);
    free(shadows[COLUMNS].start);
    shadows[COLUMNS] = shadows[ROWS] = (Shadow){0};
}

void __ad_sparse_drop_plan(State *state) {
    for (Sweeps *sweeps = state->sweeps; sweeps <= &state->sweeps[ROWS]; sweeps++) {
        free_shadows(sweeps->shadows);
        free_pattern(&sweeps->seeds);
        free(sweeps->from);
        free(sweeps->to);
        free(sweeps->first_move);
        *sweeps = (Sweeps){0};
    }
    state->has_plan = false;
}

static void forget_call(State *state) {
    __ad_sparse_drop_plan(state);
    free_shadows(state->traced);
    free(state->fingerprints);
    state->fingerprints = NULL;
    state->has_fingerprints_seeded = false;
}

void ad_sparse_free(ad_sparse *matrix) {
    State *state = matrix ? matrix->__state : NULL;
    if (!state)
        return;
    forget_call(state);
    free_pattern(&state->rows);
    void *blocks[] = {state->changed.at,   state->graph.nodes,  state->kept,      state->copies,
                      state->probes[0].at, state->probes[1].at, state->probed.at, state,
                      matrix->starts,      matrix->indices,     matrix->values};
    for (size_t i = 0; i < sizeof blocks / sizeof *blocks; i++)
        free(blocks[i]);
    *matrix = (ad_sparse){.by_columns = matrix->by_columns, .lower = matrix->lower};
}

/* A matrix of another shape or layout is another matrix. */
static bool is_same_matrix(const ad_sparse *matrix, int64_t columns, int64_t rows) {
    const State *state = matrix->__state;
    return matrix->columns == columns && matrix->rows == rows &&
           matrix->by_columns == state->by_columns && matrix->lower == state->lower;
}

/* `layouts` has a bit for each of `is_interleaved`. */
State *__ad_sparse_open(ad_sparse *matrix, const char *site, uint32_t facts, int64_t columns,
                        Index input_bytes, int64_t rows, Index output_bytes, uint32_t forward_width,
                        uint32_t backward_width, uint32_t layouts) {
    if (!matrix)
        __ad_fail_at(site, "the pointer of 'ad_into' is null", "pass the address of an ad_sparse");
    bool is_frozen = matrix->frozen;
    if (matrix->__state && !is_same_matrix(matrix, columns, rows)) {
        if (is_frozen && matrix->__state->has_pattern)
            __ad_fail_at(
                site, "this call would change the shape or the layout of a frozen matrix",
                "give each Jacobian an ad_sparse of its own, or call ad_sparse_free first");
        ad_sparse_free(matrix);
    }
    if (!matrix->__state) {
        *matrix = (ad_sparse){matrix->by_columns,
                              matrix->lower,
                              is_frozen,
                              rows,
                              columns,
                              .__state = new_array(State, 1)};
        *matrix->__state = (State){.by_columns = matrix->by_columns, .lower = matrix->lower};
    }
    State *state = matrix->__state;
    Call call = {facts,
                 {(Index)columns, (Index)rows},
                 {input_bytes, output_bytes},
                 {forward_width, backward_width},
                 {{layouts & 1, layouts & 2}, {layouts & 4, layouts & 8}}};
    /* An error handler may have left the last call by `longjmp`. */
    if (state->step != STEP_DONE || __builtin_memcmp(&call, &state->call, sizeof call) != 0)
        forget_call(state);
    state->matrix = matrix, state->site = site, state->call = call;
    state->step = STEP_DONE, state->has_run = false, state->kept_count = 0;
    state->probes[COLUMNS].count = state->probes[ROWS].count = state->probed.count = 0;
    matrix->grew = false;
    if (columns > INT32_MAX || rows > INT32_MAX)
        __ad_sparse_refuse_size(state);
    return state;
}

static void *resized(const State *state, void *block, size_t bytes) {
    void *larger = realloc(block, bytes);
    if (!larger)
        refuse_memory(state);
    return larger;
}

void __ad_sparse_keep(State *state, char *home, size_t bytes) {
    size_t used = 0;
    for (size_t i = 0; i < state->kept_count; i++)
        used += state->kept[i].bytes;
    state->kept = resized(state, state->kept, (state->kept_count + 1) * sizeof *state->kept);
    if (used + bytes > state->copy_bytes || !state->copies) {
        state->copies = resized(state, state->copies, used + bytes + 1);
        state->copy_bytes = used + bytes;
    }
    state->kept[state->kept_count++] = (Kept){home, bytes};
    if (bytes)
        __builtin_memcpy(state->copies + used, home, bytes);
}

static Step run(State *state, Step step) {
    const char *copy = state->copies;
    for (size_t i = 0; state->has_run && i < state->kept_count; copy += state->kept[i++].bytes)
        if (state->kept[i].bytes)
            __builtin_memcpy(state->kept[i].home, copy, state->kept[i].bytes);
    state->has_run = true;
    return step;
}

static Step detect(State *state) {
    __ad_sparse_seed_handles(state);
    return run(state, STEP_DETECT);
}

static Step finish(State *state) {
    if (!has_fact(state, MAY_TRACE))
        __ad_sparse_store_probes(state);
    return STEP_DONE;
}

static Step sweep_backward(State *state) {
    if (state->sweep == state->sweeps[ROWS].seeds.lines)
        return finish(state);
    __ad_sparse_seed(state, ROWS);
    return STEP_ADJOINT;
}

static Step sweep_forward(State *state) {
    if (!state->has_plan)
        __ad_sparse_plan(state);
    if (state->sweep < state->sweeps[COLUMNS].seeds.lines) {
        __ad_sparse_seed(state, COLUMNS);
        return run(state, STEP_FORWARD);
    }
    state->sweep = 0;
    if (state->sweeps[ROWS].seeds.lines)
        return run(state, STEP_AUGMENT);
    bool has_results = state->sweeps[COLUMNS].seeds.lines && !has_fact(state, HAS_EFFECTS);
    return has_results ? finish(state) : run(state, STEP_PLAIN);
}

static Step step_after(State *state) {
    switch (state->step) {
    case STEP_DONE:
        state->sweep = 0;
        if (!has_fact(state, MAY_TRACE))
            return sweep_forward(state);
        __ad_sparse_seed_fingerprints(state);
        return run(state, STEP_CHECK);
    case STEP_CHECK:
        return __ad_sparse_is_on_known_path(state) ? sweep_forward(state) : detect(state);
    case STEP_DETECT:
        return __ad_sparse_read_graph(state) ? sweep_forward(state) : detect(state);
    case STEP_FORWARD:
        __ad_sparse_collect(state, COLUMNS);
        return sweep_forward(state);
    case STEP_AUGMENT:
        return sweep_backward(state);
    case STEP_ADJOINT:
        __ad_sparse_collect(state, ROWS);
        return sweep_backward(state);
    default:
        return finish(state);
    }
}

Step __ad_sparse_next(State *state) { return state->step = step_after(state); }

static const Shadow *shadow_of(const State *state, Side array) {
    return state->step <= STEP_DETECT ? &state->traced[array]
                                      : &state->sweeps[state->step != STEP_FORWARD].shadows[array];
}

void *__ad_sparse_shadow(const State *state, Side array) { return shadow_of(state, array)->start; }

size_t __ad_sparse_spacing(const State *state, Side array) {
    return shadow_of(state, array)->lane_stride;
}

Graph *__ad_sparse_graph(State *state) { return &state->graph; }
