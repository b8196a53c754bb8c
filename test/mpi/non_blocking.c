// Scans, scattered sums, locations of extremes, neighbourhoods and non-blocking collectives.
// REQUIRES: openmpi
// RUN: %check_openmpi
// RUN: %if mpich %{ %check_mpich %}
#include "ranks.h"

static const int counts[MOST_RANKS] = {2, 1, 0, 1}, starts[MOST_RANKS] = {3, 0, 2, 1};

typedef struct {
    double value;
    int place;
} Located;

// Rank 0 keeps what an exclusive scan finds in its buffer.
static void reductions(double *x) {
    const MPI_Op ops[] = {MPI_SUM, MPI_MAX, MPI_MIN};
    for (int i = 0; i < opaque_int(3); i++) {
        MPI_Scan(i ? x : MPI_IN_PLACE, x + 2, 2, MPI_DOUBLE, ops[i], WORLD);
        MPI_Exscan(i == 1 ? MPI_IN_PLACE : x + 4, x + 6, 2, MPI_DOUBLE, ops[i], WORLD);
        stir(x);
        MPI_Reduce_scatter(x, x + 6, counts, MPI_DOUBLE, ops[i], WORLD);
        double all[MOST_RANKS] = {x[1], x[3], x[5], x[7]};
        MPI_Reduce_scatter_block(MPI_IN_PLACE, all, 1, MPI_DOUBLE, ops[i], WORLD);
        x[4] += all[0];
    }
    Located own[2] = {{x[0], 7 - rank}, {x[1], rank}}, best[2];
    MPI_Allreduce(own, best, 2, MPI_DOUBLE_INT, MPI_MAXLOC, WORLD);
    MPI_Reduce(rank ? own : MPI_IN_PLACE, own, 2, MPI_DOUBLE_INT, MPI_MINLOC, 0, WORLD);
    x[best[0].place] *= best[0].value * best[1].value + own[1].value * own[0].place;
}

// Ranks wait in different orders, with a blocking call between. Rank 1 must hear from rank 0 before it
// starts the first, and rank 0 from rank 1 before it waits.
static void overlapping(double *x) {
    double y[LOCAL] = {0}, z[3] = {x[0], x[1], x[2]};
    MPI_Request requests[5];
    if (rank == 1)
        MPI_Recv(x + 7, 1, MPI_DOUBLE, 0, 0, WORLD, IGNORE);
    MPI_Iallreduce(x, y, 2, MPI_DOUBLE, MPI_SUM, WORLD, &requests[0]);
    if (rank == 0)
        MPI_Ssend(x + 6, 1, MPI_DOUBLE, 1, 0, WORLD);
    MPI_Ibcast(z, 2, MPI_DOUBLE, 1, WORLD, &requests[1]);
    x[5] *= x[0];
    MPI_Allreduce(MPI_IN_PLACE, x + 5, 1, MPI_DOUBLE, MPI_SUM, WORLD);
    MPI_Iallreduce(MPI_IN_PLACE, z + 2, 1, MPI_DOUBLE, MPI_MAX, WORLD, &requests[2]);
    MPI_Ireduce_scatter(x, y + 2, counts, MPI_DOUBLE, MPI_MIN, WORLD, &requests[3]);
    MPI_Ireduce(x + 3, y + 4, 2, MPI_DOUBLE, MPI_MAX, 1, WORLD, &requests[4]);
    if (rank == 0)
        MPI_Recv(y + 7, 1, MPI_DOUBLE, 1, 1, WORLD, IGNORE);
    for (int i = 0; i < 5; i++)
        MPI_Wait(&requests[rank % 2 ? i : 4 - i], IGNORE);
    if (rank == 1)
        MPI_Send(y, 1, MPI_DOUBLE, 0, 1, WORLD);
    for (int i = 0; i < LOCAL; i++)
        x[i] += sin(y[i] + z[i % 3]);
}

static void each_non_blocking(double *x) {
    double y[6][LOCAL] = {0};
    MPI_Request requests[7];
    MPI_Igatherv(x, counts[rank], MPI_DOUBLE, y[0], counts, starts, MPI_DOUBLE, 0, WORLD, requests);
    MPI_Iscatter(x, 2, MPI_DOUBLE, y[1], 2, MPI_DOUBLE, 1, WORLD, requests + 1);
    MPI_Ibarrier(WORLD, requests + 2);
    MPI_Iallgather(x + 3, 1, MPI_DOUBLE_COMPLEX, y[2], 1, MPI_DOUBLE_COMPLEX, WORLD, requests + 3);
    MPI_Ialltoall(x, 2, MPI_DOUBLE, y[3], 2, MPI_DOUBLE, WORLD, requests + 4);
    MPI_Iscan(x, y[4], 3, MPI_DOUBLE, MPI_SUM, WORLD, requests + 5);
    MPI_Iexscan(x + 1, y[5], 3, MPI_DOUBLE, MPI_MAX, WORLD, requests + 6);
    for (int done = 0, indices[7]; done != MPI_UNDEFINED;)
        MPI_Testsome(7, requests, &done, indices, MPI_STATUSES_IGNORE);
    for (int i = 0; i < 6 * LOCAL; i++)
        x[i % LOCAL] += sin(i + y[i / LOCAL][i % LOCAL]);
}

static MPI_Comm topology;

static void among_neighbours(double *x) {
    static const int ones[] = {1, 1, 1, 1}, places[] = {6, 1, 4, 3};
    static const MPI_Aint bytes[] = {8, 0, 40, 16};
    const MPI_Datatype types[] = {MPI_DOUBLE, MPI_DOUBLE, MPI_DOUBLE, MPI_DOUBLE};
    double y[5][LOCAL] = {0};
    MPI_Request requests[2];
    MPI_Neighbor_allgather(x, 2, MPI_DOUBLE, y[0], 2, MPI_DOUBLE, topology);
    MPI_Neighbor_alltoall(x, 2, MPI_DOUBLE, y[1], 2, MPI_DOUBLE, topology);
    MPI_Neighbor_alltoallw(x, ones, bytes, types, y[2], ones, bytes, types, topology);
    MPI_Ineighbor_alltoallv(x, ones, places, MPI_DOUBLE, y[3], ones, places, MPI_DOUBLE, topology,
                            requests);
    MPI_Ineighbor_allgatherv(x + 5, 1, MPI_DOUBLE, y[4], ones, places, MPI_DOUBLE, topology,
                             requests + 1);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    for (int i = 0; i < 5 * LOCAL; i++)
        x[i % LOCAL] += sin(i + y[i / LOCAL][i % LOCAL]);
}

// On a grid that is one or two ranks wide, and in the last graph, a rank is a neighbour twice.
static void make_topology(int kind) {
    int sizes[2] = {0, 0};
    MPI_Dims_create(size, 2, sizes);
    if (kind < 2)
        MPI_Cart_create(WORLD, 2, sizes, (int[]){kind, kind}, 0, &topology);
    else
        MPI_Dist_graph_create_adjacent(WORLD, 3, (int[]){left, rank, left}, (int[]){1, 1, 1}, 3,
                                       (int[]){right, right, rank}, (int[]){1, 1, 1}, MPI_INFO_NULL,
                                       0, &topology);
}

// Each pair of ranks has its own type.
static void many_types(double *x) {
    union {
        double number;
        long integer;
    } in[MOST_RANKS], out[MOST_RANKS];
    int ones[MOST_RANKS], bytes[MOST_RANKS];
    MPI_Datatype types[MOST_RANKS];
    for (int i = 0; i < size; i++) {
        ones[i] = 1, bytes[i] = 8 * i, types[i] = i && rank ? MPI_DOUBLE : MPI_LONG;
        if (i && rank)
            in[i].number = x[i];
        else
            in[i].integer = rank + 2;
    }
    MPI_Alltoallw(in, ones, bytes, types, out, ones, bytes, types, WORLD);
    for (int i = 0; i < size; i++)
        x[i + 4] *= i && rank ? out[i].number : out[i].integer;
}

int main(int argc, char **argv) {
    start_ranks(argc, argv);
    CHECK_RANKS(reductions);
    CHECK_RANKS(overlapping);
    CHECK_RANKS_WIDE(overlapping);
    CHECK_RANKS(each_non_blocking);
    for (int kind = 0; kind < 3; kind++) {
        make_topology(kind);
        CHECK_RANKS(among_neighbours);
        MPI_Comm_free(&topology);
    }
    CHECK_RANKS(many_types);
    return finish_ranks();
}
