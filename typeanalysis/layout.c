/* The cells at both ends of a range become *pieces*, placed relative to its start. Those repeat with some period
 * after some head, so the head and one period are painted byte by byte, and then read off as runs. */
#include "typeanalysis/layout.h"

#include "typeanalysis/ranges.h"

enum { LONGEST_PATTERN = 1 << 22 };

typedef struct {
    Extent extent;
    int64_t unit;
    Kinds kinds;
    bool is_moved; /* it is in the source, and not merely overwritten */
    bool is_presumed_aligned;
} Piece;

typedef VEC(Piece) Pieces;

enum { KINDS_LAID_OUT = KINDS_FLOATING | KIND_POINTER };

static void add_pieces(Arena *arena, Pieces *pieces, const Targets *starts, Value instruction,
                       bool is_source) {
    vec_each (start, starts)
        vec_each (entry, &start->object->cells) {
            if (is_collapsed(start->object))
                break;
            const Content *content = &(*entry)->content;
            Piece piece = {.unit = (*entry)->unit, .kinds = content->held, .is_moved = is_source};
            if (!is_source)
                piece.kinds = ((content->held | content->expected) & KINDS_LAID_OUT) |
                              (is_char_array(*entry) ? KIND_CHARS : content->held & KIND_CHARS);
            else if (start->object->home != WORLD_SHADOWED && start->object->kind == OBJECT_OUTSIDE)
                piece.kinds &= KINDS_LAID_OUT;
            /* A word of a small struct covers other members too. */
            if (piece.unit > 1 && start->object->home)
                piece.kinds &= ~(Kinds)KIND_CHARS;
            /* Where a pointer that came by bytes starts, only its use can tell. */
            if (piece.unit == 1)
                piece.kinds &= ~(Kinds)KIND_POINTER;
            piece.is_presumed_aligned =
                piece.kinds & KINDS_LAID_OUT && may_be_cut(*entry, *start, instruction);
            if (piece.kinds && extent_within_range(*entry, *start, instruction, &piece.extent))
                vec_push(arena, pieces, piece);
        }
}

/* The layout repeats with `period` from `head` on. */
typedef struct {
    int64_t head, period;
} Pattern;

static bool is_subsumed(const Piece *piece, const Pieces *pieces) {
    Position scalars = each_scalar(piece->extent, piece->unit);
    vec_each (other, pieces)
        if (other->unit == piece->unit && other->extent.bytes == other->unit &&
            !(piece->kinds & ~other->kinds) && position_contains(other->extent.start, scalars) &&
            !position_same_offsets(other->extent.start, scalars))
            return true;
    return false;
}

static Pattern find_pattern(const Pieces *pieces, int64_t bytes) {
    Pattern pattern = {0, 1};
    vec_each (piece, pieces) {
        Position start = piece->extent.start;
        bool repeats =
            start.stride && (start.high >= UNBOUNDED || start.high + start.stride >= bytes);
        int64_t settled = !repeats                    ? start.high + piece->extent.bytes
                          : start.low >= start.stride ? start.low
                                                      : 0;
        pattern.head = settled > pattern.head ? settled : pattern.head;
        if (repeats && pattern.period < LONGEST_PATTERN && start.stride < LONGEST_PATTERN)
            pattern.period *= start.stride / gcd(pattern.period, start.stride);
        else if (repeats)
            pattern.period = LONGEST_PATTERN;
    }
    pattern.head += modulo(-pattern.head, pattern.period);
    return pattern;
}

/* For each byte: the kinds that cover it, and the size of a float or pointer that starts there. */
typedef struct {
    uint16_t kinds;
    uint8_t unit;
} Byte;

typedef struct {
    Byte *bytes;
    int64_t length; /* of `bytes`: the head and one period */
    int64_t size;   /* of the range */
} Canvas;

static void paint_scalar(Layout *layout, const Canvas *canvas, int64_t at, const Piece *piece) {
    Byte *bytes = canvas->bytes;
    bool is_cut = at < 0 || at + piece->unit > canvas->size;
    if (at + piece->unit <= 0 || (is_cut && !piece->is_moved))
        return;
    if (piece->kinds & KINDS_LAID_OUT) {
        if (is_cut || (bytes[at].unit && bytes[at].unit != piece->unit))
            layout->is_clear = false;
        else
            bytes[at].unit = (uint8_t)piece->unit;
    }
    for (int64_t i = at < 0 ? 0 : at; i < at + piece->unit && i < canvas->length; i++)
        bytes[i].kinds |= (uint16_t)piece->kinds;
}

static void paint(Layout *layout, const Canvas *canvas, Piece piece) {
    int64_t length = canvas->length;
    /* An integer that holds several floats is laid out as those. */
    int64_t float_bytes = sole_float_bytes(piece.kinds);
    if (float_bytes && !(piece.kinds & KIND_POINTER) && piece.unit % float_bytes == 0)
        piece.unit = float_bytes;
    Position start = piece.extent.start;
    for (int64_t first = start.low; first <= start.high && first < length; first += start.stride) {
        for (int64_t at = first; at < first + piece.extent.bytes && at < length; at += piece.unit)
            paint_scalar(layout, canvas, at, &piece);
        if (!start.stride)
            break;
    }
}

/* Joins a scalar to the run before it, where the two are evenly spaced. */
static void add_scalar(Arena *arena, Layout *layout, Run scalar, unsigned first_open) {
    Run *last = layout->runs.count > first_open ? &vec_last(&layout->runs) : NULL;
    if (last && last->kinds == scalar.kinds && last->unit == scalar.unit &&
        last->end == scalar.offset)
        last->end = scalar.end;
    else
        vec_push(arena, &layout->runs, scalar);
}

/* How many bytes from `at` on are of a `char` array, and are used as nothing else. */
static int64_t count_chars(const Byte *bytes, int64_t at, int64_t to) {
    int64_t end = at;
    while (end < to && (bytes[end].kinds & (KIND_CHARS | KINDS_LAID_OUT)) == KIND_CHARS)
        end++;
    return end - at;
}

static void add_scalars(Arena *arena, Layout *layout, const Byte *bytes, int64_t from, int64_t to) {
    unsigned first_open = layout->runs.count;
    for (int64_t at = from, chars_end = 0; at < to; at++) {
        int64_t unit = bytes[at].unit;
        layout->has_unknown |= bytes[at].kinds == KIND_UNKNOWN;
        layout->has_guesses |= (bytes[at].kinds & KIND_UNKNOWN) != 0;
        int64_t chars = at < chars_end ? 0 : count_chars(bytes, at, to);
        if (chars) {
            chars_end = at + chars;
            vec_push(arena, &layout->runs, (Run){at, chars, chars_end, chars, KIND_CHARS});
        }
        if (!unit)
            continue;
        for (int64_t inner = at + 1; inner < at + unit && inner < to; inner++)
            layout->is_clear &= !bytes[inner].unit;
        add_scalar(arena, layout,
                   (Run){at, unit, at + unit, unit, bytes[at].kinds & KINDS_LAID_OUT}, first_open);
    }
}

/* Turns the runs of one period, from `first` on, into runs over all periods. */
static void repeat_runs(Arena *arena, Layout *layout, unsigned first, int64_t period) {
    unsigned count = layout->runs.count;
    for (unsigned i = first; i < count; i++) {
        Run run = layout->runs.at[i];
        if (run.end - run.offset == period) {
            layout->runs.at[i].end = UNBOUNDED;
            continue;
        }
        layout->runs.at[i] = (Run){run.offset, period, UNBOUNDED, run.unit, run.kinds};
        for (int64_t at = run.offset + run.unit; at < run.end; at += run.unit)
            vec_push(arena, &layout->runs, (Run){at, period, UNBOUNDED, run.unit, run.kinds});
    }
}

static Layout lay_out(Arena *arena, const Pieces *all, int64_t bytes) {
    Pieces pieces = {0};
    vec_each (piece, all)
        if (!is_subsumed(piece, all))
            vec_push(arena, &pieces, *piece);
    Pattern pattern = find_pattern(&pieces, bytes);
    int64_t length = pattern.head + pattern.period;
    bool repeats = length < bytes;
    length = repeats ? length : bytes;
    Layout layout = {.is_clear = length < LONGEST_PATTERN};
    if (!layout.is_clear)
        return layout;

    Byte *painted = arena_array(arena, Byte, (size_t)length);
    vec_each (piece, &pieces)
        paint(&layout, &(Canvas){painted, length, bytes}, *piece);
    add_scalars(arena, &layout, painted, 0, repeats ? pattern.head : length);
    if (repeats) {
        unsigned first = layout.runs.count;
        add_scalars(arena, &layout, painted, pattern.head, length);
        repeat_runs(arena, &layout, first, pattern.period);
    }
    vec_each (run, &layout.runs)
        layout.is_clear &=
            (run->end >= UNBOUNDED || run->end <= bytes) &&
            (!(run->kinds & KINDS_FLOATING) || sole_float_bytes(run->kinds) == run->unit);
    return layout;
}

static Layout find_layout(const TypeFacts *types, Value instruction) {
    Arena *arena = types->memory.arena;
    Operation operation = operation_of(types->program, instruction);
    Value destination = operation == OPERATION_ALLOCATE ? instruction : operand(instruction, 0);
    Pieces pieces = {0};
    add_pieces(arena, &pieces, targets_of(types, destination), instruction, false);
    if (operation == OPERATION_COPY)
        add_pieces(arena, &pieces, targets_of(types, operand(instruction, 1)), instruction, true);
    Layout layout = lay_out(arena, &pieces, constant_size(instruction));
    vec_each (piece, &pieces)
        layout.presumes_alignment |= piece->is_presumed_aligned;
    return layout;
}

Layout layout_of(const TypeFacts *types, Value instruction) {
    Arena *arena = types->memory.arena;
    Layout *layout = map_get(types->layout_of, instruction);
    if (!layout) {
        layout = arena_new(arena, Layout);
        *layout = find_layout(types, instruction);
        map_set(arena, types->layout_of, instruction, layout);
    }
    return *layout;
}

Layout layout_of_global(const TypeFacts *types, Object *global) {
    Arena *arena = types->memory.arena;
    int64_t bytes =
        allocated_bytes(module_of(global->origin), LLVMGlobalGetValueType(global->origin));
    Pieces pieces = {0};
    vec_each (entry, &global->cells) {
        Piece piece = {.unit = (*entry)->unit, .kinds = (*entry)->content.held & KIND_POINTER};
        if (piece.kinds && piece.unit > 1 &&
            clip_to_range(*entry, position_exact(0), bytes, &piece.extent))
            vec_push(arena, &pieces, piece);
    }
    return lay_out(arena, &pieces, bytes);
}
