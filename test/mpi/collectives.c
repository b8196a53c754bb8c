// Each collective has its transpose as its adjoint, in place or not, whatever the ranks' counts.
// REQUIRES: openmpi
// RUN: %check_openmpi
// RUN: %if mpich %{ %check_mpich %}
#include "ranks.h"

// Blocks of different lengths, one of them empty, out of order and with gaps.
static const int counts[MOST_RANKS] = {2, 1, 0, 1}, starts[MOST_RANKS] = {3, 0, 2, 1};

static void sums(double *x) {
    MPI_Bcast(x, 2, MPI_DOUBLE, 1, WORLD);
    MPI_Reduce(x + 2, rank == 0 ? x + 4 : NULL, 2, MPI_DOUBLE, MPI_SUM, 0, WORLD);
    stir(x);
    MPI_Reduce(rank == 1 ? MPI_IN_PLACE : x, x, 3, MPI_DOUBLE, MPI_SUM, 1, WORLD);
    MPI_Allreduce(x + 3, x + 6, 2, MPI_DOUBLE, MPI_SUM, WORLD);
    stir(x);
    MPI_Allreduce(MPI_IN_PLACE, x + 1, 2, MPI_C_DOUBLE_COMPLEX, MPI_SUM, WORLD);
}

static void extremes(double *x) {
    MPI_Allreduce(x, x + 6, 2, MPI_DOUBLE, MPI_MAX, WORLD);
    MPI_Allreduce(MPI_IN_PLACE, x + 2, 2, MPI_DOUBLE, MPI_MIN, WORLD);
    MPI_Reduce(x + 4, x, 2, MPI_DOUBLE, MPI_MIN, 1, WORLD);
    // All ranks tie, and the derivative must count once.
    MPI_Reduce(rank ? x + 6 : MPI_IN_PLACE, x + 6, 1, MPI_DOUBLE, MPI_MAX, 0, WORLD);
    MPI_Allreduce(MPI_IN_PLACE, x + 7, 1, MPI_DOUBLE, MPI_MAX, WORLD);
}

static void gathers(double *x) {
    MPI_Gather(x + 7, 1, MPI_DOUBLE, x, 1, MPI_DOUBLE, 1, WORLD);
    stir(x);
    MPI_Gatherv(x + 6, counts[rank], MPI_DOUBLE, x, rank ? NULL : counts, rank ? NULL : starts,
                rank ? MPI_DATATYPE_NULL : MPI_DOUBLE, 0, WORLD);
    stir(x);
    MPI_Gather(rank ? x : MPI_IN_PLACE, 2, MPI_DOUBLE, x, 2, MPI_DOUBLE, 0, WORLD);
}

static void scatters(double *x) {
    MPI_Scatter(x, 1, MPI_DOUBLE, x + 7, 1, MPI_DOUBLE, 1, WORLD);
    stir(x);
    MPI_Scatterv(x, counts, starts, MPI_DOUBLE, x + 6, counts[rank], MPI_DOUBLE, 0, WORLD);
    stir(x);
    MPI_Scatter(x, 2, MPI_DOUBLE, rank ? x : MPI_IN_PLACE, 2, MPI_DOUBLE, 0, WORLD);
}

static void gathers_to_all(double *x) {
    MPI_Allgather(x + 7, 1, MPI_DOUBLE, x, 1, MPI_DOUBLE, WORLD);
    stir(x);
    MPI_Allgatherv(x + 6, counts[rank], MPI_DOUBLE, x, counts, starts, MPI_DOUBLE, WORLD);
    stir(x);
    MPI_Allgatherv(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, x + 2, counts, starts, MPI_DOUBLE, WORLD);
}

// A rank that has all blocks gives or takes none, and names another type for that.
static void empty_blocks(double *x) {
    static const int ones[MOST_RANKS] = {0, 1, 1, 1}, places[MOST_RANKS] = {0, 1, 2, 3};
    MPI_Datatype type = rank ? MPI_DOUBLE : MPI_BYTE;
    MPI_Gatherv(x + 7, ones[rank], type, x, ones, places, MPI_DOUBLE, 0, WORLD);
    stir(x);
    MPI_Scatterv(x, ones, places, MPI_DOUBLE, x + 6, ones[rank], type, 0, WORLD);
    stir(x);
    MPI_Allgatherv(x + 5, ones[rank], type, x, ones, places, MPI_DOUBLE, WORLD);
}

static void all_to_all(double *x) {
    int own[MOST_RANKS], spread[MOST_RANKS];
    for (int i = 0; i < size; i++) {
        own[i] = counts[rank];
        spread[i] = 2 * (size - 1 - i);
    }
    double incoming[LOCAL];
    memcpy(incoming, x, sizeof incoming);
    MPI_Alltoallv(x, counts, starts, MPI_DOUBLE, incoming, own, spread, MPI_DOUBLE, WORLD);
    stir(incoming);
    MPI_Alltoall(incoming, 2, MPI_DOUBLE, x, 2, MPI_DOUBLE, WORLD);
    stir(x);
    MPI_Alltoall(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, x + 1, 1, MPI_DOUBLE, WORLD);
}

static MPI_Comm half;

static void in_halves(double *x) {
    int count = 1 + rank % 2, longest = 0, own = 0, members = 0;
    MPI_Comm_rank(half, &own);
    MPI_Comm_size(half, &members);
    MPI_Allreduce(&count, &longest, 1, MPI_INT, MPI_MAX, half);
    MPI_Allreduce(MPI_IN_PLACE, x, longest, MPI_DOUBLE, MPI_SUM, half);
    MPI_Sendrecv_replace(x + 3, 2, MPI_DOUBLE, (own + 1) % members, 0, MPI_ANY_SOURCE, 0, half,
                         MPI_STATUS_IGNORE);
    stir(x);
}

// One half differentiates while the other does nothing.
static void check_one_half_alone(void) {
    Answers want = answers_of(in_halves, ~0U);
    Point p = point();
    if (rank % 2)
        return;
    __ad_autodiff(in_halves, p.x, p.dx[0]);
    check_point("one half", &p, &want.reverse, 1);
}

int main(int argc, char **argv) {
    start_ranks(argc, argv);
    CHECK_RANKS(sums);
    CHECK_RANKS(extremes);
    CHECK_RANKS_WIDE(extremes);
    CHECK_RANKS(gathers);
    CHECK_RANKS(scatters);
    CHECK_RANKS(gathers_to_all);
    CHECK_RANKS(empty_blocks);
    CHECK_RANKS(all_to_all);
    MPI_Comm_split(WORLD, rank % 2, rank, &half);
    CHECK_RANKS(in_halves);
    check_one_half_alone();
    MPI_Comm_free(&half);
    return finish_ranks();
}
