/* What an `ad_sparse` keeps between calls. */
#ifndef AD_RUNTIME_SPARSE_STATE_H
#define AD_RUNTIME_SPARSE_STATE_H

#include "runtime/include/ad.h"
#include "runtime/sparse/colouring.h"
#include "runtime/sparse/graph.h"
#include "runtime/sparse/steps.h"

/* An array goes by the side that its numbers stand for: the input by COLUMNS, and the output by ROWS. */

/* All that the plan and the shadows depend on, apart from the pattern. It has no padding. */
typedef struct {
    uint32_t facts;
    Index count[2], number_bytes[2];
    uint32_t width[2], is_interleaved[2][2]; /* by the side that is seeded, and then by array */
} Call;

/* Direction d of number i is number `i * stride + d * lane_stride` of a shadow. */
typedef struct {
    char *start;
    size_t bytes, stride, lane_stride;
} Shadow;

/* What the sweeps of one side do. Line s of `seeds` has the places of the ones in the shadow of sweep s. */
typedef struct {
    Shadow shadows[2];
    Pattern seeds;
    Index *from, *to; /* by move, which takes a number of a shadow to its place among the values */
    size_t *first_move; /* by sweep, and one more */
    Index seeded;       /* the sweep whose seeds are in place, counted from 1; or 0 */
    bool is_clean;      /* nothing else is in the shadows that a sweep could find */
} Sweeps;

/* Memory that each run must find as the call did. */
typedef struct {
    char *home;
    size_t bytes;
} Kept;

typedef struct ad_sparse_state {
    ad_sparse *matrix;
    const char *site;
    Call call;
    bool by_columns, lower, has_pattern, has_plan;
    Pattern rows;
    Sweeps sweeps[2];

    Shadow traced[2]; /* of sweeps over dependencies */
    bool has_fingerprints_seeded;
    char *fingerprints; /* of the outputs, on a path that stays within the pattern; or null */
    Indices changed;    /* the rows that differ from those now */
    Graph graph;

    /* The call that is under way. */
    Step step;
    Index sweep;
    bool has_run;
    Kept *kept;
    size_t kept_count, copy_bytes;
    char *copies;
    Indices probes[2]; /* the lines of the entries that probing has found */
    Indices probed;    /* and the two halves of each value */
} State;

static inline bool has_fact(const State *state, uint32_t fact) { return state->call.facts & fact; }

static inline double number_at(const char *numbers, size_t index, size_t bytes) {
    return bytes == sizeof(float) ? ((const float *)numbers)[index]
                                  : ((const double *)numbers)[index];
}

static inline void clear(const Shadow *shadow) {
    __builtin_memset(shadow->start, 0, shadow->bytes);
}

/* state.c */
_Noreturn void __ad_sparse_refuse_size(const State *state);
/* Both arrays' shadows, for that many directions. */
void __ad_sparse_reserve(const State *state, Shadow shadows[2], uint32_t width,
                         const uint32_t is_interleaved[2]);
void __ad_sparse_drop_plan(State *state);

/* plan.c */
/* Adds the entries of `found`, whose lines are rows in any order, and frees it. */
void __ad_sparse_grow(State *state, Pattern found);
void __ad_sparse_plan(State *state);
/* Where an entry lies among the values, or null. */
double *__ad_sparse_find(const ad_sparse *matrix, Index row, Index column);

/* detection.c: each pair stands before and after its sweep. */
void __ad_sparse_seed_fingerprints(State *state);
bool __ad_sparse_is_on_known_path(State *state);
void __ad_sparse_seed_handles(State *state);
/* False if the sweep has to be repeated. */
bool __ad_sparse_read_graph(State *state);

/* sweeps.c */
void __ad_sparse_seed(State *state, Side side);
void __ad_sparse_collect(State *state, Side side);
void __ad_sparse_store_probes(State *state);

#endif
