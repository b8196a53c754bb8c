/* Greedy colouring gives each line the first colour that none of its crossings has seen. It works in rounds of 64
 * colours, so a crossing needs one word, and a pass costs no more than its entries. Colouring again, colour by
 * colour, never needs more and often fewer (Culberson's iterated greedy). Where lines are short, it starts from
 * the order of saturation (Brelaz), which finds the regular colourings of grids.
 *
 * A Jacobian gives its longest lines of one side to the sweeps of that side, and the rest to the other's.
 * A Hessian gets a restricted star colouring (Powell and Toint): a row only needs to tell apart the colours up to
 * its own, since the other entries are read from their mirror images. */
#include "runtime/sparse/colouring.h"

enum { WORD = 64, MOST_PASSES = 16, MOST_IDLE_PASSES = 3, LONGEST_TO_SATURATE = 32 };
enum { MOST_REPEATED_ENTRIES = 1 << 22 }; /* passes beyond the second jump about in memory */
enum { BACKWARD_COST = 2 };               /* of a direction, against a forward one */

/* A colouring to be found. */
typedef struct {
    const Pattern *lines, *crossings;
    size_t shortest_line;    /* that gets a colour */
    size_t longest_crossing; /* that must tell its lines apart */
    bool is_star;
} Task;

static bool counts(const Task *task, Index crossing) {
    return length_of(task->crossings, crossing) <= task->longest_crossing;
}

static bool needs_colour(const Task *task, Index line) {
    if (length_of(task->lines, line) >= task->shortest_line)
        each_entry (crossing, task->lines, line)
            if (counts(task, *crossing))
                return true;
    return false;
}

/* No colouring of a Jacobian has fewer. */
static Index fewest_colours(const Task *task) {
    Index fewest = 0;
    for (Index crossing = 0; crossing < task->crossings->lines; crossing++) {
        Index count = 0;
        if (counts(task, crossing) && length_of(task->crossings, crossing) > fewest)
            each_entry (line, task->crossings, crossing)
                count += length_of(task->lines, *line) >= task->shortest_line;
        fewest = count > fewest ? count : fewest;
    }
    return fewest;
}

/* The colours of a round that a row of a Hessian must tell apart. */
static uint64_t told_apart(Index own, Index done) {
    return !own ? UINT64_MAX : own <= done ? 0 : UINT64_MAX >> (WORD - (own - done));
}

/* Returns how many colours it took. It uses up `order`. */
static Index colour_greedily(const Task *task, Index *order, Index count, Index *colours) {
    uint64_t *seen = new_array(uint64_t, task->crossings->lines);
    uint64_t *matters = new_array(uint64_t, task->crossings->lines);
    Index most = 0;
    __builtin_memset(colours, 0, task->lines->lines * sizeof *colours);
    for (Index done = 0, left = 0; count; done += WORD, count = left, left = 0) {
        for (Index i = 0; i < task->crossings->lines; i++) {
            seen[i] = 0;
            matters[i] = task->is_star ? told_apart(colours[i], done) : -(uint64_t)counts(task, i);
        }
        for (Index i = 0; i < count; i++) {
            Index line = order[i];
            uint64_t taken = 0;
            each_entry (crossing, task->lines, line)
                taken |= seen[*crossing] & matters[*crossing];
            if (taken == UINT64_MAX) {
                order[left++] = line;
                continue;
            }
            colours[line] = done + 1 + (Index)__builtin_ctzll(~taken);
            most = colours[line] > most ? colours[line] : most;
            if (task->is_star)
                matters[line] = told_apart(colours[line], done);
            each_entry (crossing, task->lines, line)
                seen[*crossing] |= ~taken & (taken + 1);
        }
    }
    free(seen);
    free(matters);
    return most;
}

/* The lines whose key is not 0, by falling keys. Returns how many there are. */
static Index sort_lines(const Index *keys, Index lines, Index *order) {
    Index most = 0, count = 0;
    for (Index line = 0; line < lines; line++)
        most = keys[line] > most ? keys[line] : most;
    Index *starts = new_array(Index, (size_t)most + 1);
    for (Index line = 0; line < lines; line++)
        starts[keys[line]]++;
    for (Index key = most; key > 0; key--) {
        count += starts[key];
        starts[key] = count - starts[key];
    }
    for (Index line = 0; line < lines; line++)
        if (keys[line])
            order[starts[keys[line]]++] = line;
    free(starts);
    return count;
}

/* Next is a line whose neighbours have the most colours. It is listed again whenever they gain one. Colours
 * beyond a word are all the same here, as the result is only an order for the greedy pass. */
static void saturate(const Task *task, Index *colours) {
    Indices waiting[WORD + 1] = {0};
    uint64_t *taken = new_array(uint64_t, task->lines->lines);
    bool *is_done = new_array(bool, task->lines->lines);
    for (Index line = task->lines->lines; line-- > 0;)
        if (colours[line])
            push(&waiting[0], line);
    for (int top = 0; top >= 0;) {
        if (!waiting[top].count) {
            top--;
            continue;
        }
        Index line = waiting[top].at[--waiting[top].count];
        if (is_done[line])
            continue;
        is_done[line] = true;
        uint64_t bit = ~taken[line] & (taken[line] + 1);
        colours[line] = bit ? WORD + 1 - (Index)__builtin_ctzll(bit) : 1;
        each_entry (crossing, task->lines, line)
            if (counts(task, *crossing))
                each_entry (other, task->crossings, *crossing)
                    if (bit & ~taken[*other] && colours[*other] && !is_done[*other]) {
                        int level = __builtin_popcountll(taken[*other] |= bit);
                        push(&waiting[level], *other);
                        top = level > top ? level : top;
                    }
    }
    for (int level = 0; level <= WORD; level++)
        free(waiting[level].at);
    free(taken);
    free(is_done);
}

static Index colour(const Task *task, Index **result) {
    Index lines = task->lines->lines, fewest = fewest_colours(task), best = UINT32_MAX;
    Index *keys = new_array(Index, lines), *order = new_array(Index, lines);
    *result = new_array(Index, lines);
    for (Index line = 0; line < lines; line++)
        keys[line] = needs_colour(task, line) ? (Index)length_of(task->lines, line) : 0;
    if (task->is_star)
        fewest = 1;
    size_t passes = 2 + MOST_REPEATED_ENTRIES / (count_entries(task->lines) + 1);
    passes = passes < MOST_PASSES ? passes : MOST_PASSES;
    for (size_t pass = 0, idle = 0; pass < passes && idle < MOST_IDLE_PASSES && best > fewest;
         pass++, idle++) {
        if (pass == 1 && !task->is_star && task->shortest_line <= 1 &&
            fewest <= LONGEST_TO_SATURATE)
            saturate(task, keys);
        Index count = colour_greedily(task, order, sort_lines(keys, lines, order), keys);
        if (count < best) {
            best = count, idle = 0;
            __builtin_memcpy(*result, keys, lines * sizeof *keys);
        }
    }
    free(keys);
    free(order);
    return best;
}

/* The lines of `side` above that length are seeded, and the other side serves the rest. */
typedef struct {
    Side side;
    size_t length;
} Split;

static Task task_of(const Pattern lines[2], Split split, Side side) {
    return (Task){&lines[side], &lines[!side], side == split.side ? split.length + 1 : 1,
                  side == split.side ? SIZE_MAX : split.length, false};
}

static size_t cost_of(const Index count[2]) {
    return count[COLUMNS] + (size_t)BACKWARD_COST * count[ROWS];
}

static size_t least_cost(const Pattern lines[2], Split split) {
    Task columns = task_of(lines, split, COLUMNS), rows = task_of(lines, split, ROWS);
    return cost_of((Index[]){fewest_colours(&columns), fewest_colours(&rows)});
}

static size_t longest_line(const Pattern *lines) {
    size_t longest = 0;
    for (Index line = 0; line < lines->lines; line++)
        longest = length_of(lines, line) > longest ? length_of(lines, line) : longest;
    return longest;
}

/* A split must promise to save a quarter, since bounds are only bounds. */
Colouring __ad_colour_jacobian(const Pattern lines[2], const bool may_seed[2]) {
    Split best = {may_seed[COLUMNS] ? ROWS : COLUMNS, SIZE_MAX - 1};
    size_t least = least_cost(lines, best);
    for (Side side = COLUMNS; may_seed[COLUMNS] && may_seed[ROWS] && side <= ROWS; side++)
        for (size_t length = longest_line(&lines[side]); length > 0; length /= 2) {
            size_t cost = least_cost(lines, (Split){side, length});
            if (4 * cost <= 3 * least && cost < least)
                best = (Split){side, length}, least = cost;
        }
    Colouring colouring = {.first = best.side};
    for (Side side = COLUMNS; side <= ROWS; side++) {
        Task task = task_of(lines, best, side);
        colouring.count[side] = colour(&task, &colouring.of[side]);
    }
    return colouring;
}

Colouring __ad_colour_hessian(const Pattern *lines, Side side) {
    Colouring colouring = {.first = side};
    colouring.count[side] = colour(&(Task){lines, lines, 1, SIZE_MAX, true}, &colouring.of[side]);
    colouring.of[!side] = new_array(Index, lines->lines);
    return colouring;
}
