/* Checks `void f(double *x)`, which all ranks call together on LOCAL numbers each, against finite
 * differences of plain calls. The program's first argument says how often each derivative is taken. */
#ifndef RANKS_H
#define RANKS_H

#include <ad.h>
#include <mpi.h>
#include <string.h>

#include "check.h"

#define WORLD MPI_COMM_WORLD
#define IGNORE MPI_STATUS_IGNORE

enum { LOCAL = 8, MOST_RANKS = 4, LANES = 3 };

static int rank, size, left, right, repeats;

static inline void start_ranks(int argc, char **argv) {
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &(int){0});
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    if (size < 2 || size > MOST_RANKS)
        MPI_Abort(MPI_COMM_WORLD, 2);
    left = (rank + size - 1) % size;
    right = (rank + 1) % size;
    repeats = argc > 1 ? (int)strtol(argv[1], NULL, 10) : 1;
}

static inline int finish_ranks(void) {
    MPI_Finalize();
    return check_status();
}

static inline void stir(double *x) {
    for (int i = 0; i < LOCAL; i++)
        x[i] = sin(x[i] + 0.5 * x[(i + 3) % LOCAL]);
}

static inline double lane_value(int lane, int owner, int i) {
    return sin(1 + lane * (i + 1.5) + i + 2.3 * owner);
}

typedef struct {
    double x[LOCAL], dx[LANES][LOCAL];
} Point;

static inline Point point(void) {
    Point p;
    fill(p.x, LOCAL, 1 + rank);
    for (int k = 0; k < LANES; k++)
        for (int i = 0; i < LOCAL; i++)
            p.dx[k][i] = lane_value(k, rank, i);
    return p;
}

/* What forward and reverse mode must leave. The ranks outside `active` hold constants. */
typedef struct {
    Point forward, reverse;
} Answers;

static inline Answers answers_of(void (*f)(double *), unsigned active) {
    const double step = 1e-5;
    double adjoints[MOST_RANKS][LANES][LOCAL] = {0};
    Answers answers = {0};
    for (int owner = 0; owner < size; owner++)
        for (int j = 0; j < LOCAL && active >> owner & 1; j++) {
            Point above = point(), below = above;
            above.x[j] += owner == rank ? step : 0;
            below.x[j] -= owner == rank ? step : 0;
            f(above.x);
            f(below.x);
            for (int k = 0; k < LANES && active >> rank & 1; k++)
                for (int i = 0; i < LOCAL; i++) {
                    double slope = (above.x[i] - below.x[i]) / (2 * step);
                    answers.forward.dx[k][i] += slope * lane_value(k, owner, j);
                    adjoints[owner][k][j] += slope * lane_value(k, rank, i);
                }
        }
    MPI_Allreduce(MPI_IN_PLACE, adjoints, sizeof adjoints / sizeof(double), MPI_DOUBLE, MPI_SUM,
                  MPI_COMM_WORLD);
    memcpy(answers.reverse.dx, adjoints[rank], sizeof *adjoints);
    Point plain = point();
    f(plain.x);
    memcpy(answers.forward.x, plain.x, sizeof plain.x);
    memcpy(answers.reverse.x, plain.x, sizeof plain.x);
    return answers;
}

static inline void check_point(const char *what, const Point *got, const Point *want, int lanes) {
    check_array(what, got->x, want->x, LOCAL, TOL_EXACT);
    for (int k = 0; k < lanes; k++)
        check_array(what, got->dx[k], want->dx[k], LOCAL, TOL_FD);
}

#define CHECK_RANKS(f)                                                                             \
    do {                                                                                           \
        Answers want = answers_of(f, ~0U);                                                         \
        for (int repeat = 0; repeat < repeats; repeat++) {                                         \
            Point forward = point(), reverse = forward;                                            \
            __ad_fwddiff(f, forward.x, forward.dx[0]);                                             \
            check_point(#f ", forward", &forward, &want.forward, 1);                               \
            __ad_autodiff(f, reverse.x, reverse.dx[0]);                                            \
            check_point(#f ", reverse", &reverse, &want.reverse, 1);                               \
        }                                                                                          \
    } while (0)

#define ALL_LANES(p) ad_width, LANES, ad_dupv, sizeof *p.dx, p.x, p.dx[0]

/* Forward mode under a width; and split mode under it, with a tape that serves twice. */
#define CHECK_RANKS_WIDE(f)                                                                        \
    do {                                                                                           \
        Answers want = answers_of(f, ~0U);                                                         \
        for (int repeat = 0; repeat < repeats; repeat++) {                                         \
            Point forward = point(), split = forward;                                              \
            __ad_fwddiff(f, ALL_LANES(forward));                                                   \
            check_point(#f ", wide", &forward, &want.forward, LANES);                              \
            ad_tape *tape = __ad_augment(f, ALL_LANES(split));                                     \
            __ad_reverse(f, tape, ad_keep, ALL_LANES(split));                                      \
            check_point(#f ", split", &split, &want.reverse, LANES);                               \
            memcpy(split.dx, point().dx, sizeof split.dx);                                         \
            __ad_reverse(f, tape, ALL_LANES(split));                                               \
            check_point(#f ", split again", &split, &want.reverse, LANES);                         \
        }                                                                                          \
    } while (0)

#endif
