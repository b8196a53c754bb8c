/* Loops over the numbers on one side of a problem, and over their places in a packed copy. */
#ifndef AD_RUNTIME_FFTW_GRID_H
#define AD_RUNTIME_FFTW_GRID_H

#include "runtime/fftw/problem.h"

typedef struct {
    ptrdiff_t count, step, packed_step;
} Level;

/* The innermost level comes first. */
typedef struct {
    int depth;
    Level levels[MOST_AXES + 1];
} Grid;

typedef enum { CLEAR, SCALE, GATHER, ADD_BACK } Action;

enum { ALL_AXES = -1 };

static inline void insert_level(Grid *grid, Level level) {
    int at = grid->depth++;
    for (; at > 0 && grid->levels[at - 1].packed_step > level.packed_step; at--)
        grid->levels[at] = grid->levels[at - 1];
    grid->levels[at] = level;
}

static inline void join_levels(Grid *grid) {
    Level *last = grid->levels;
    for (const Level *level = last + 1; level < grid->levels + grid->depth; level++)
        if (level->step == last->count * last->step &&
            level->packed_step == last->count * last->packed_step)
            last->count *= level->count;
        else if (last->count == 1)
            *last = *level;
        else
            *++last = *level;
    grid->depth = (int)(last - grid->levels) + 1;
}

/* `packed` differs from `p` only in its strides. The axis `fixed` is left out. */
static inline void find_grid(Grid *grid, const Problem *p, const Problem *packed, Side side,
                             int fixed) {
    grid->depth = 1;
    grid->levels[0] = (Level){reals_in_element(p, side), 1, 1};
    for (int axis = 0; axis < p->axes; axis++)
        if (axis != fixed && length_of(p, side, axis) != 1)
            insert_level(grid, (Level){length_of(p, side, axis), step_of(p, side, axis),
                                       step_of(packed, side, axis)});
    join_levels(grid);
}

__attribute__((always_inline)) static inline void
act_on_row(Action action, Level row, Real *restrict array, Real *restrict packed, Real factor) {
    for (ptrdiff_t i = 0; i < row.count; i++)
        if (action == CLEAR)
            array[i * row.step] = 0;
        else if (action == SCALE)
            array[i * row.step] *= factor;
        else if (action == GATHER)
            packed[i * row.packed_step] = array[i * row.step];
        else
            array[i * row.step] += factor * packed[i * row.packed_step];
}

static void walk_levels(Action action, const Level *levels, int depth, Real *array, Real *packed,
                        Real factor) {
    Level level = levels[depth - 1];
    if (depth > 1)
        for (ptrdiff_t i = 0; i < level.count; i++)
            walk_levels(action, levels, depth - 1, array + i * level.step,
                        action == CLEAR || action == SCALE ? NULL : packed + i * level.packed_step,
                        factor);
    else if (level.step != 1 || level.packed_step != 1 || action == SCALE)
        act_on_row(action, level, array, packed, factor);
    else if (action == CLEAR)
        __builtin_memset(array, 0, (size_t)level.count * sizeof(Real));
    else if (action == GATHER)
        __builtin_memcpy(packed, array, (size_t)level.count * sizeof(Real));
    else
        act_on_row(ADD_BACK, (Level){level.count, 1, 1}, array, packed, factor);
}

static inline void walk(Action action, const Grid *grid, Real *array, Real *packed, Real factor) {
    walk_levels(action, grid->levels, grid->depth, array, packed, factor);
}

#endif
