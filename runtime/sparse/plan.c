/* From a pattern to the caller's arrays, and from its colours to the seeds and the moves of each sweep. A
 * Hessian's pattern is kept whole and symmetric, whatever part of it the caller stores. */
#include "runtime/failure.h"
#include "runtime/sparse/state.h"

static bool is_stored(const State *state, Index row, Index column) {
    return !state->lower || !has_fact(state, IS_HESSIAN) || column <= row;
}

static bool is_within(const Pattern *found, const Pattern *known) {
    Index *last_line = new_array(Index, known->crossings);
    bool is_within = true;
    for (Index line = 0; is_within && line < found->lines; line++) {
        if (length_of(found, line))
            each_entry (crossing, known, line)
                last_line[*crossing] = line + 1;
        each_entry (crossing, found, line)
            is_within &= last_line[*crossing] == line + 1;
    }
    free(last_line);
    return is_within;
}

static void unite_with(Pattern *pattern, const Pattern *other) {
    Pattern both = __ad_sparse_unite(pattern, other);
    free_pattern(pattern);
    *pattern = both;
}

static void publish(State *state) {
    ad_sparse *matrix = state->matrix;
    Pattern columns = state->by_columns ? __ad_sparse_transpose(&state->rows) : (Pattern){0};
    const Pattern *lines = state->by_columns ? &columns : &state->rows;
    int64_t *starts = new_array(int64_t, (size_t)lines->lines + 1), count = 0;
    int64_t *indices = new_array(int64_t, count_entries(lines));
    for (Index line = 0; line < lines->lines; line++) {
        each_entry (other, lines, line)
            if (state->by_columns ? is_stored(state, *other, line) : is_stored(state, line, *other))
                indices[count++] = *other;
        starts[line + 1] = count;
    }
    double *values = new_array(double, (size_t)count);
    free_pattern(&columns);
    free(matrix->starts);
    free(matrix->indices);
    free(matrix->values);
    matrix->starts = starts, matrix->indices = indices, matrix->values = values;
    matrix->count = count, matrix->grew = true;
}

void __ad_sparse_grow(State *state, Pattern found) {
    bool is_known = state->has_pattern && is_within(&found, &state->rows);
    Pattern columns = is_known ? (Pattern){0} : __ad_sparse_transpose(&found);
    free_pattern(&found);
    if (is_known)
        return;
    if (state->has_pattern && state->matrix->frozen) {
        free_pattern(&columns);
        __ad_fail_at(state->site, "this call needs an entry outside the frozen pattern",
                     "set 'frozen' only after calls that have taken each path, or handle 'grew'");
    }
    Pattern rows = __ad_sparse_transpose(&columns);
    if (has_fact(state, IS_HESSIAN))
        unite_with(&rows, &columns);
    if (state->has_pattern)
        unite_with(&rows, &state->rows);
    free_pattern(&columns);
    free_pattern(&state->rows);
    state->rows = rows, state->has_pattern = true;
    if (count_entries(&rows) > UINT32_MAX)
        __ad_sparse_refuse_size(state);
    publish(state);
    if (has_fact(state, MAY_TRACE))
        __ad_sparse_drop_plan(state);
}

double *__ad_sparse_find(const ad_sparse *matrix, Index row, Index column) {
    Index line = matrix->by_columns ? column : row, wanted = matrix->by_columns ? row : column;
    int64_t low = matrix->starts[line], high = matrix->starts[line + 1];
    while (low < high) {
        int64_t middle = (low + high) / 2;
        if (matrix->indices[middle] == wanted)
            return &matrix->values[middle];
        if (matrix->indices[middle] < wanted)
            low = middle + 1;
        else
            high = middle;
    }
    return NULL;
}

/* Without a pattern in advance, each line of one side has a colour of its own. */
static Colouring colour_singly(const State *state) {
    Side side = has_fact(state, MAY_SWEEP_FORWARD) ? COLUMNS : ROWS;
    const Index *count = state->call.count;
    Colouring colouring = {
        {new_array(Index, count[COLUMNS]), new_array(Index, count[ROWS])}, {0}, side};
    colouring.count[side] = count[!side] ? count[side] : 0;
    for (Index line = 0; line < colouring.count[side]; line++)
        colouring.of[side][line] = line + 1;
    return colouring;
}

static Colouring find_colours(const State *state) {
    bool may_seed[] = {has_fact(state, MAY_SWEEP_FORWARD), has_fact(state, MAY_SWEEP_BACKWARD)};
    if (has_fact(state, IS_HESSIAN))
        return __ad_colour_hessian(&state->rows, may_seed[COLUMNS] ? COLUMNS : ROWS);
    Pattern lines[] = {__ad_sparse_transpose(&state->rows), state->rows};
    Colouring colouring = __ad_colour_jacobian(lines, may_seed);
    free_pattern(&lines[COLUMNS]);
    return colouring;
}

static Index place_in(const Shadow *shadow, Index number, Index lane) {
    return (Index)(number * shadow->stride + lane * shadow->lane_stride);
}

/* Each line is first given its sweep and its place, which a transposition sorts. */
static void plan_seeds(State *state, const Colouring *colouring, Side side) {
    Sweeps *sweeps = &state->sweeps[side];
    Index width = state->call.width[side], lines = state->call.count[side];
    const Index *colours = colouring->of[side];
    if (colouring->count[side])
        __ad_sparse_reserve(state, sweeps->shadows, width, state->call.is_interleaved[side]);
    Pattern sweep_of = {lines, (colouring->count[side] + width - 1) / width,
                        new_array(size_t, (size_t)lines + 1), new_array(Index, lines)};
    for (Index line = 0, count = 0; line < lines; line++) {
        if (colours[line])
            sweep_of.indices[count++] = (colours[line] - 1) / width;
        sweep_of.starts[line + 1] = count;
    }
    sweeps->seeds = __ad_sparse_transpose(&sweep_of);
    free_pattern(&sweep_of);
    for (Index *seed = sweeps->seeds.indices;
         seed < sweeps->seeds.indices + count_entries(&sweeps->seeds); seed++)
        *seed = place_in(&sweeps->shadows[side], *seed, (colours[*seed] - 1) % width);
    sweeps->first_move = new_array(size_t, (size_t)sweeps->seeds.lines + 2);
}

/* It counts the moves of each sweep, or places them. */
static void add_move(State *state, const Colouring *colouring, const Index line[2], Index to) {
    Side side = colouring->first;
    Index mirrored[] = {line[1], line[0]};
    if (has_fact(state, IS_HESSIAN) &&
        colouring->of[side][line[side]] > colouring->of[side][line[!side]])
        line = mirrored;
    if (!colouring->of[side][line[side]])
        side = !side;
    Sweeps *sweeps = &state->sweeps[side];
    Index colour = colouring->of[side][line[side]] - 1, width = state->call.width[side];
    if (!sweeps->from) {
        sweeps->first_move[colour / width + 2]++;
        return;
    }
    size_t move = sweeps->first_move[colour / width + 1]++;
    sweeps->from[move] = place_in(&sweeps->shadows[!side], line[!side], colour % width);
    sweeps->to[move] = to;
}

static void add_moves(State *state, const Colouring *colouring) {
    const ad_sparse *matrix = state->matrix;
    Side major = state->by_columns ? COLUMNS : ROWS;
    Index line[2];
    for (line[major] = 0; line[major] < state->call.count[major]; line[major]++)
        for (int64_t k = matrix->starts[line[major]]; k < matrix->starts[line[major] + 1]; k++) {
            line[!major] = (Index)matrix->indices[k];
            add_move(state, colouring, line, (Index)k);
        }
}

static void plan_moves(State *state, const Colouring *colouring) {
    add_moves(state, colouring);
    for (Sweeps *sweeps = state->sweeps; sweeps <= &state->sweeps[ROWS]; sweeps++) {
        for (size_t i = 0; i < sweeps->seeds.lines; i++)
            sweeps->first_move[i + 2] += sweeps->first_move[i + 1];
        sweeps->from = new_array(Index, sweeps->first_move[sweeps->seeds.lines + 1]);
        sweeps->to = new_array(Index, sweeps->first_move[sweeps->seeds.lines + 1]);
    }
    add_moves(state, colouring);
}

void __ad_sparse_plan(State *state) {
    Colouring colouring = has_fact(state, MAY_TRACE) ? find_colours(state) : colour_singly(state);
    plan_seeds(state, &colouring, COLUMNS);
    plan_seeds(state, &colouring, ROWS);
    if (has_fact(state, MAY_TRACE))
        plan_moves(state, &colouring);
    state->matrix->directions = (int)(colouring.count[COLUMNS] + colouring.count[ROWS]);
    state->has_plan = true;
    free(colouring.of[COLUMNS]);
    free(colouring.of[ROWS]);
}
