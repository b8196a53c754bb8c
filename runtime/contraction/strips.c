/* The outermost loop of a contraction is strip-mined, so that its cells stay in the cache. Sums that the outer
 * loops read from cells are computed before each strip. Sums in the program's memory, whose factors the outer
 * loops leave in cells, are added after it. */
#include "runtime/contraction/axes.h"
#include "runtime/failure.h"

#include <stdbool.h>
#include <stdlib.h>

#define SMALL __attribute__((noinline, minsize))

enum { STRIP_BYTES = 1 << 18, MOST_CELL_BYTES = 1 << 24, LEAST_GAIN = 400 };

static int64_t outermost_count(const Contraction *contraction) {
    return contraction->counts[contraction->loops - 1];
}

SMALL static void run_statements(const Contraction *contraction, bool in_cells) {
    for (int64_t i = 0; i < contraction->statement_count; i++)
        if (in_cells == (bool)(contraction->statements[i].flags & CELL_OPERAND << SUM))
            __ad_statement_run(contraction, &contraction->statements[i]);
}

static void start_strip(Contraction *contraction) {
    int64_t left = outermost_count(contraction) - contraction->done;
    contraction->strip = left < contraction->longest_strip ? left : contraction->longest_strip;
    contraction->next = contraction->cells;
    contraction->end = contraction->iteration_bytes
                           ? contraction->cells + contraction->strip * contraction->iteration_bytes
                           : NULL;
    run_statements(contraction, true);
}

/* False if the nest is to run as it stands. */
SMALL bool __ad_contraction_open(Contraction *contraction, bool may_run) {
    if (!may_run)
        return false;
    int64_t bytes = contraction->row_bytes, count = outermost_count(contraction);
    for (int64_t i = contraction->loops - contraction->outer_loops + 1; i < contraction->loops - 1;
         i++)
        if (__builtin_mul_overflow(bytes, contraction->counts[i], &bytes))
            return false;
    if (bytes > MOST_CELL_BYTES)
        return false;
    contraction->done = 0;
    contraction->strip = count;
    contraction->cells = NULL;
    double gain = 0;
    for (int64_t i = 0; i < contraction->statement_count; i++)
        gain += __ad_statement_gain(contraction, &contraction->statements[i]);
    if (gain < LEAST_GAIN)
        return false;
    /* A row is never cut, so it takes a second outer loop to have strips. */
    contraction->iteration_bytes = contraction->outer_loops > 1 ? bytes : 0;
    if (contraction->iteration_bytes) {
        count = count <= STRIP_BYTES / bytes ? count : STRIP_BYTES / bytes + 1;
        bytes *= count;
    }
    contraction->longest_strip = count;
    contraction->cells = bytes <= SMALL_CELLS ? contraction->small_cells : malloc((size_t)bytes);
    if (contraction->cells)
        start_strip(contraction);
    return contraction->cells != NULL;
}

SMALL void __ad_contraction_turn(Contraction *contraction) {
    run_statements(contraction, false);
    contraction->done += contraction->strip;
    start_strip(contraction);
}

INLINED char *__ad_contraction_row(Contraction *contraction, bool is_open) {
    if (!is_open)
        return NULL;
    if (contraction->next == contraction->end)
        __ad_contraction_turn(contraction);
    contraction->next += contraction->row_bytes;
    return contraction->next - contraction->row_bytes;
}

SMALL void __ad_contraction_close(Contraction *contraction, bool is_open) {
    if (!is_open)
        return;
    run_statements(contraction, false);
    if (contraction->cells != contraction->small_cells)
        free(contraction->cells);
}
