// Derivatives follow the layout of a datatype, and leave its gaps and its integers alone.
// REQUIRES: openmpi
// RUN: %check_openmpi
// RUN: %if mpich %{ %check_mpich %}
#include "ranks.h"

#include <stddef.h>

// The datatypes are gone by the reverse sweep.
static void shift(const void *from, int sent, MPI_Datatype out, void *to, int room,
                  MPI_Datatype in) {
    MPI_Type_commit(&out);
    MPI_Type_commit(&in);
    MPI_Sendrecv(from, sent, out, right, 0, to, room, in, left, 0, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
    MPI_Type_free(&out);
    MPI_Type_free(&in);
}

// A column becomes a row; and then a row ends in the middle of a column.
static void column_and_row(double *x) {
    double copy[LOCAL];
    MPI_Datatype column, row;
    memcpy(copy, x, sizeof copy);
    MPI_Type_vector(3, 1, 3, MPI_DOUBLE, &column);
    MPI_Type_contiguous(3, MPI_DOUBLE, &row);
    shift(copy + 1, 1, column, x, 1, row);
    MPI_Type_vector(3, 2, 3, MPI_DOUBLE, &column);
    MPI_Type_contiguous(3, MPI_DOUBLE, &row);
    shift(copy + 2, 1, row, x, 1, column);
}

// A number that is sent twice gets both adjoints.
static void lists_and_blocks(double *x) {
    double copy[LOCAL];
    MPI_Datatype list, block;
    memcpy(copy, x, sizeof copy);
    MPI_Type_indexed(3, (int[]){2, 1, 1}, (int[]){5, 6, 0}, MPI_DOUBLE, &list);
    MPI_Type_create_subarray(2, (int[]){2, 4}, (int[]){2, 2}, (int[]){0, 1}, MPI_ORDER_C,
                             MPI_DOUBLE, &block);
    shift(copy, 1, list, x, 1, block);
}

static void interleaved(double *x) {
    double own[2] = {x[0] * x[1], x[7]};
    MPI_Datatype column, narrow;
    MPI_Type_vector(2, 1, 4, MPI_DOUBLE, &column);
    MPI_Type_create_resized(column, 0, sizeof *x, &narrow);
    MPI_Type_commit(&narrow);
    MPI_Allgather(own, 2, MPI_DOUBLE, x, 1, narrow, MPI_COMM_WORLD);
    MPI_Type_free(&narrow);
    MPI_Type_free(&column);
}

typedef struct {
    int index;
    double place[2];
} Particle;

static void particles(double *x) {
    Particle own[2] = {{rank, {x[0], x[1]}}, {7, {x[2], x[3] * x[4]}}};
    Particle *arrived = malloc(3 * sizeof *arrived);
    MPI_Datatype out, in;
    MPI_Type_create_struct(2, (int[]){1, 2}, (MPI_Aint[]){0, offsetof(Particle, place)},
                           (MPI_Datatype[]){MPI_INT, MPI_DOUBLE}, &out);
    MPI_Type_dup(out, &in);
    shift(own, 2, out, arrived, 3, in);
    for (int i = 0; i < 2; i++)
        x[arrived[i].index] *= arrived[i].place[0] * sin(arrived[i].place[1]);
    free(arrived);
}

typedef struct {
    char name[3];
    float weight;
    double place;
} Mixed;

// Numbers of two widths, and text.
static void mixed(double *x) {
    Mixed own[2] = {{"1", 0.5F, x[0] * x[1]}, {"2", 2, x[2]}}, arrived[2];
    MPI_Datatype out, in;
    MPI_Type_create_struct(3, (int[]){3, 1, 1},
                           (MPI_Aint[]){0, offsetof(Mixed, weight), offsetof(Mixed, place)},
                           (MPI_Datatype[]){MPI_CHAR, MPI_FLOAT, MPI_DOUBLE}, &out);
    MPI_Type_dup(out, &in);
    own[1].weight = (float)x[3];
    shift(own, 2, out, arrived, 2, in);
    for (int i = 0; i < 2; i++)
        x[4 + i] = arrived[i].weight * arrived[i].place * (arrived[i].name[0] - '0');
}

static void check_mixed(void) {
    double x[LOCAL] = {1, 2, 3, 4}, y[LOCAL] = {1, 2, 3, 4};
    double dx[LOCAL] = {1, 1, 1, 1}, dy[LOCAL] = {[4] = 1, 1};
    __ad_fwddiff(mixed, x, dx);
    check_array("mixed, forward", dx + 4, (double[]){1.5, 14}, 2, TOL_EXACT);
    __ad_autodiff(mixed, y, dy);
    check_array("mixed, reverse", dy, (double[]){1, 0.5, 8, 6, 0, 0}, 6, TOL_EXACT);
}

// Text and constant bytes pass, and replace what was active.
static void bytes(double *x) {
    static const double constants[] = {0.5, 2};
    char name[8] = "1", *text = malloc(sizeof name);
    MPI_Bcast(name, sizeof name, MPI_CHAR, 0, MPI_COMM_WORLD);
    MPI_Sendrecv(name, sizeof name, MPI_CHAR, right, 0, text, sizeof name, MPI_CHAR, left, 0,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    x[0] *= x[1] * x[2] * (text[0] - '0');
    MPI_Sendrecv(constants, sizeof constants, MPI_BYTE, right, 0, x + 1, sizeof constants, MPI_BYTE,
                 left, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Allreduce(constants, x + 4, 1, MPI_DOUBLE, MPI_PROD, MPI_COMM_WORLD);
    free(text);
}

static double other_widths(double x) {
    float narrow = (float)(x * x), sum = 0;
    long double wide = x * x * x, largest = 0;
    MPI_Allreduce(&narrow, &sum, 1, MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD);
    MPI_Allreduce(&wide, &largest, 1, MPI_LONG_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    return sum + (double)largest;
}

static void check_other_widths(void) {
    double x = rank + 1, from_largest = 3.0 * size * size;
    check_close("forward", __ad_fwddiff(other_widths, x, 1.0), size * (size + 1) + from_largest,
                TOL_FLOAT);
    check_close("reverse", __ad_autodiff(other_widths, x),
                size * (2 * x + (x == size ? from_largest : 0)), TOL_FLOAT);
}

int main(int argc, char **argv) {
    start_ranks(argc, argv);
    CHECK_RANKS(column_and_row);
    CHECK_RANKS(lists_and_blocks);
    CHECK_RANKS(interleaved);
    CHECK_RANKS(particles);
    CHECK_RANKS(bytes);
    check_other_widths();
    check_mixed();
    return finish_ranks();
}
