/* Heat in a plate whose conductivity varies: u_t = div(k grad u), with u = 0 on the edge.
 * Each rank has a strip of rows, which its threads share. Nothing here knows of derivatives. */
#ifndef HEAT_H
#define HEAT_H

#include <math.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A field has a row above and below the strip's own, and a column on each side. */
typedef struct {
    int side, first_row, rows, steps, steps_per_frame;
    int above, below; /* ranks, or MPI_PROC_NULL */
} Strip;

static inline Strip own_strip(int side, int steps, int steps_per_frame) {
    int rank = 0, size = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    if (size > side) {
        fprintf(stderr, "%d ranks need as many rows, but the plate has %d\n", size, side);
        MPI_Abort(MPI_COMM_WORLD, 1);
    }
    int first = side * rank / size;
    return (Strip){.side = side,
                   .first_row = first,
                   .rows = side * (rank + 1) / size - first,
                   .steps = steps,
                   .steps_per_frame = steps_per_frame,
                   .above = rank > 0 ? rank - 1 : MPI_PROC_NULL,
                   .below = rank + 1 < size ? rank + 1 : MPI_PROC_NULL};
}

static inline long field_size(const Strip *strip) { return (strip->rows + 2L) * (strip->side + 2); }

static inline double *new_fields(const Strip *strip, int count) {
    double *fields = calloc(count * field_size(strip), sizeof *fields);
    if (!fields)
        abort();
    return fields;
}

/* Fills the strip's own cells from a function on the unit square. */
static inline void sample(const Strip *strip, double (*f)(double, double), double *field) {
    for (long i = 1; i <= strip->rows; i++)
        for (long j = 1; j <= strip->side; j++)
            field[i * (strip->side + 2) + j] =
                f((strip->first_row + i) / (strip->side + 1.0), j / (strip->side + 1.0));
}

static inline void exchange_halos(const Strip *strip, double *field) {
    int width = strip->side + 2;
    double *last = field + (long)strip->rows * width;
    MPI_Request requests[4];
    MPI_Irecv(field, width, MPI_DOUBLE, strip->above, 0, MPI_COMM_WORLD, &requests[0]);
    MPI_Irecv(last + width, width, MPI_DOUBLE, strip->below, 1, MPI_COMM_WORLD, &requests[1]);
    MPI_Isend(last, width, MPI_DOUBLE, strip->below, 0, MPI_COMM_WORLD, &requests[2]);
    MPI_Isend(field + width, width, MPI_DOUBLE, strip->above, 1, MPI_COMM_WORLD, &requests[3]);
    MPI_Waitall(4, requests, MPI_STATUSES_IGNORE);
}

/* An explicit step, which is stable for k up to 2.5. A face has the mean k of its two cells. */
static inline void diffuse(const Strip *strip, const double *k, const double *u, double *next) {
    const double rate = 0.05;
    long rows = strip->rows, width = strip->side + 2;
#pragma omp parallel for
    for (long i = 1; i <= rows; i++)
        for (long c = i * width + 1; c < (i + 1) * width - 1; c++)
            next[c] = u[c] + rate * ((k[c] + k[c - 1]) * (u[c - 1] - u[c]) +
                                     (k[c] + k[c + 1]) * (u[c + 1] - u[c]) +
                                     (k[c] + k[c - width]) * (u[c - width] - u[c]) +
                                     (k[c] + k[c + width]) * (u[c + width] - u[c]));
}

static inline double squared_distance(const Strip *strip, const double *a, const double *b) {
    long width = strip->side + 2, end = (strip->rows + 1) * width;
    double sum = 0;
#pragma omp parallel for reduction(+ : sum)
    for (long c = width; c < end; c++)
        sum += (a[c] - b[c]) * (a[c] - b[c]);
    return sum;
}

/* Advances the two fields at `u` by a frame's steps, which are even in number. */
static inline void advance(const Strip *strip, const double *k, double *u) {
    long size = field_size(strip);
    for (int step = 0; step < strip->steps_per_frame; step++) {
        double *now = u + step % 2 * size, *next = u + (step + 1) % 2 * size;
        exchange_halos(strip, now);
        diffuse(strip, k, now, next);
    }
}

static inline int frame_count(const Strip *strip) { return strip->steps / strip->steps_per_frame; }

/* Returns the temperature at the start, and after each frame. */
static inline double *film(const Strip *strip, double *k, double (*start)(double, double)) {
    long size = field_size(strip);
    double *frames = new_fields(strip, 1 + frame_count(strip)), *u = new_fields(strip, 2);
    sample(strip, start, u);
    exchange_halos(strip, k);
    for (int frame = 0; frame <= frame_count(strip); frame++) {
        memcpy(frames + frame * size, u, size * sizeof *u);
        advance(strip, k, u);
    }
    free(u);
    return frames;
}

/* How far the plate with this conductivity strays from the film. Every rank returns the whole. */
static inline double misfit(const Strip *strip, double *k, const double *frames) {
    long size = field_size(strip);
    double *u = new_fields(strip, 2), own = 0, total = 0;
    memcpy(u, frames, size * sizeof *u);
    exchange_halos(strip, k);
    for (int frame = 1; frame <= frame_count(strip); frame++) {
        advance(strip, k, u);
        own += squared_distance(strip, u, frames + frame * size);
    }
    free(u);
    MPI_Allreduce(&own, &total, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    return total;
}

static inline double uniform(double x, double y) { return 1 + 0 * x * y; }

static inline double with_inclusion(double x, double y) {
    return 1 + 0.8 * exp(-30 * ((x - 0.6) * (x - 0.6) + (y - 0.4) * (y - 0.4)));
}

static inline double hot_and_cold(double x, double y) {
    return sin(3 * M_PI * x) * sin(4 * M_PI * y) + sin(5 * M_PI * x) * sin(2 * M_PI * y);
}

#endif
