/* Sets of byte offsets into an object, as strided intervals. */
#ifndef AD_TYPEANALYSIS_POSITION_H
#define AD_TYPEANALYSIS_POSITION_H

#include "ir/arena.h"

#include <stdbool.h>
#include <stdint.h>

/* Beyond any real offset or size, and small enough that sums of two do not overflow. */
#define UNBOUNDED ((int64_t)1 << 56)

/* The offsets from `low` to `high` that differ from `anchor` by a multiple of `stride`. */
typedef struct {
    int64_t anchor; /* the sum of the constant steps: `s->a[i]` is anchored where `a` starts */
    int64_t stride; /* 0 if there is one offset */
    int64_t low, high;
} Position;

/* `bytes` bytes from each offset of `start`. */
typedef struct {
    Position start;
    int64_t bytes;
} Extent;

static const Position anywhere = {-1, 1, -UNBOUNDED, UNBOUNDED};

int64_t gcd(int64_t a, int64_t b);
int64_t modulo(int64_t value, int64_t divisor); /* never negative */

Position position_exact(int64_t offset);
/* `step` times each index from `first` to `last`, which may be -UNBOUNDED and UNBOUNDED. */
Position position_steps(int64_t step, int64_t first, int64_t last);
Position position_sum(Position a, Position b);
Position position_difference(Position a, Position b);
/* An unbounded position that holds both. Repeated, it soon stops changing. */
Position position_widened(Position a, Position b);
/* The same offsets, anchored so far before the object that no later step brings that into a member. */
Position position_unanchored(Position position);
/* Drops the offsets outside `low` to `high`. False if none is left. */
bool position_clip(Position *position, int64_t low, int64_t high);

bool position_is_bounded(Position position);
bool position_contains(Position outer, Position inner);
bool position_same_offsets(Position a, Position b);
bool extents_overlap(Extent a, Extent b);
const char *spell_position(Arena *arena, Position position);

#endif
