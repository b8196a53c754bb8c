#include "typeanalysis/position.h"

#include <inttypes.h>
#include <stdlib.h>

int64_t gcd(int64_t a, int64_t b) { return b ? gcd(b, a % b) : llabs(a); }

int64_t modulo(int64_t value, int64_t divisor) {
    int64_t rest = value % divisor;
    return rest < 0 ? rest + divisor : rest;
}

static bool is_finite(int64_t bound) { return bound > -UNBOUNDED && bound < UNBOUNDED; }

static int64_t saturated(int64_t value) {
    return is_finite(value) ? value : value < 0 ? -UNBOUNDED : UNBOUNDED;
}

static int64_t bound_sum(int64_t a, int64_t b) {
    return !is_finite(a) ? a : !is_finite(b) ? b : saturated(a + b);
}

static int64_t bound_product(int64_t step, int64_t index) {
    int64_t product = 0;
    if (!is_finite(index) || __builtin_mul_overflow(step, index, &product))
        return (step < 0) != (index < 0) ? -UNBOUNDED : UNBOUNDED;
    return saturated(product);
}

Position position_exact(int64_t offset) {
    if (!is_finite(offset))
        return position_steps(1, -UNBOUNDED, UNBOUNDED);
    return (Position){offset, 0, offset, offset};
}

Position position_steps(int64_t step, int64_t first, int64_t last) {
    if (step == 0)
        return (Position){0};
    if (!is_finite(step))
        return (Position){0, 1, -UNBOUNDED, UNBOUNDED};
    int64_t from = bound_product(step, first), to = bound_product(step, last);
    return (Position){0, llabs(step), step < 0 ? to : from, step < 0 ? from : to};
}

Position position_sum(Position a, Position b) {
    return (Position){a.anchor + b.anchor, gcd(a.stride, b.stride), bound_sum(a.low, b.low),
                      bound_sum(a.high, b.high)};
}

Position position_difference(Position a, Position b) {
    return position_sum(a, (Position){-b.anchor, b.stride, -b.high, -b.low});
}

Position position_widened(Position a, Position b) {
    int64_t stride = gcd(gcd(a.stride, b.stride), a.anchor - b.anchor);
    if (stride == 0)
        return a;
    /* A negative anchor lies in no member of a struct, and so claims nothing. */
    return (Position){modulo(a.anchor, stride) - stride, stride, -UNBOUNDED, UNBOUNDED};
}

Position position_unanchored(Position position) {
    const int64_t far = (int64_t)1 << 40;
    int64_t stride = position.stride;
    if (stride)
        position.anchor = modulo(position.anchor, stride) - (far / stride + 1) * stride;
    return position;
}

bool position_clip(Position *position, int64_t low, int64_t high) {
    Position p = *position;
    p.low = p.low > low ? p.low : low;
    p.high = p.high < high ? p.high : high;
    if (p.stride && is_finite(p.low))
        p.low += modulo(p.anchor - p.low, p.stride);
    if (p.stride && is_finite(p.high))
        p.high -= modulo(p.high - p.anchor, p.stride);
    if (p.low > p.high)
        return false;
    *position = p.low == p.high ? position_exact(p.low) : p;
    return true;
}

bool position_is_bounded(Position position) {
    return is_finite(position.low) && is_finite(position.high);
}

bool position_contains(Position outer, Position inner) {
    if (inner.low < outer.low || inner.high > outer.high)
        return false;
    return outer.stride == 0 ||
           (inner.stride % outer.stride == 0 && (inner.anchor - outer.anchor) % outer.stride == 0);
}

bool position_same_offsets(Position a, Position b) {
    return a.low == b.low && a.high == b.high && a.stride == b.stride && position_contains(a, b);
}

bool extents_overlap(Extent a, Extent b) {
    if (!a.start.stride && !b.start.stride)
        return a.start.low < b.start.low + b.bytes && b.start.low < a.start.low + a.bytes;
    Position distance = position_difference(a.start, b.start);
    return position_clip(&distance, is_finite(a.bytes) ? 1 - a.bytes : -UNBOUNDED,
                         is_finite(b.bytes) ? b.bytes - 1 : UNBOUNDED);
}

const char *spell_position(Arena *arena, Position position) {
    if (position.stride == 0)
        return arena_format(arena, "%" PRId64, position.anchor);
    int64_t first =
        is_finite(position.low) ? position.low : modulo(position.anchor, position.stride);
    const char *text = arena_format(arena, "%" PRId64 "+%" PRId64 "k", first, position.stride);
    if (!is_finite(position.high))
        return text;
    return arena_format(arena, "%s<=%" PRId64, text, position.high);
}
