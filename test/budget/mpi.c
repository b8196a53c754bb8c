// Ranks with different work and different budgets rerun their steps without waiting for each other.
// REQUIRES: openmpi
// RUN: %clang_ad -O2 %s %openmpi_flags -lm -o %t && %openmpi_run -n 3 %t
#include "budget.h"
#include "ranks.h"

enum { STEPS = 300, WIDTH = 4 };

static void simulate(double *x) {
    MPI_Comm ring;
    MPI_Datatype column;
    int own = 0, turn = 0;
    MPI_Comm_dup(MPI_COMM_WORLD, &ring);
    MPI_Comm_rank(ring, &own);
    MPI_Type_vector(2, 1, WIDTH, MPI_DOUBLE, &column);
    MPI_Type_commit(&column);
    for (int t = 0; t < STEPS; t++) {
        double halo[LOCAL] = {0}, largest = 0, edge = 0;
        MPI_Request requests[3];
        int next = turn + own;
        MPI_Irecv(halo, 1, column, MPI_ANY_SOURCE, 0, ring, &requests[0]);
        MPI_Irecv(&turn, 1, MPI_INT, right, 1, ring, &requests[1]);
        MPI_Isend(x, 1, column, right, 0, ring, &requests[2]);
        MPI_Send(&next, 1, MPI_INT, left, 1, ring);
        /* A time loop of its own, while the receives are under way. */
        for (int k = 0; k < 3 * own; k++)
            x[1] += 1e-3 * sin(x[1] * x[2]);
        MPI_Waitall(3, requests, MPI_STATUSES_IGNORE);
        MPI_Sendrecv(x + 3, 1, MPI_DOUBLE, left, 2, &edge, 1, MPI_DOUBLE, right, 2, ring,
                     MPI_STATUS_IGNORE);
        MPI_Allreduce(x + 5, &largest, 1, MPI_DOUBLE, MPI_MAX, ring);
        for (int i = 0; i < LOCAL; i++)
            x[i] += 1e-3 * sin(halo[i] * x[i] + edge * largest + turn % 5);
    }
    MPI_Type_free(&column);
    MPI_Comm_free(&ring);
}

static double halo;
static MPI_Request incoming;

// One persistent request is from before the call, and the other is made anew in each step.
static void overlap(double *x) {
    for (int t = 0; t < STEPS; t++) {
        struct {
            double value;
            int place;
        } own = {x[2], rank}, best;
        double sum = 0;
        MPI_Request requests[4] = {incoming};
        MPI_Send_init(x + t % 2, 1, MPI_DOUBLE, right, 0, MPI_COMM_WORLD, &requests[1]);
        MPI_Startall(2, requests);
        MPI_Iallreduce(&own, &best, 1, MPI_DOUBLE_INT, MPI_MAXLOC, MPI_COMM_WORLD, &requests[2]);
        MPI_Iscan(x + 3, &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD, &requests[3]);
        for (int k = 0; k < 3 * rank; k++)
            x[4] += 1e-3 * sin(x[4] * x[5]);
        for (int done = 0, indices[4]; done != MPI_UNDEFINED;)
            MPI_Waitsome(4, requests, &done, indices, MPI_STATUSES_IGNORE);
        MPI_Request_free(&requests[1]);
        for (int i = 0; i < LOCAL; i++)
            x[i] += 1e-3 * sin(halo * x[i] + sum * best.value + best.place);
    }
}

#define CHECK_WITHIN(f, budget)                                                                    \
    do {                                                                                           \
        Point whole = point(), rerun = point();                                                    \
        __ad_autodiff(f, whole.x, whole.dx[0]);                                                    \
        CHECK_THAT("without a budget", ad_tape_peak() > (budget));                                 \
        __ad_autodiff(f, ad_budget, budget, rerun.x, rerun.dx[0]);                                 \
        CHECK_THAT("with one", ad_tape_peak() <= (budget));                                        \
        check_array("outputs", rerun.x, whole.x, LOCAL, TOL_EXACT);                                \
        check_array("adjoints", rerun.dx[0], whole.dx[0], LOCAL, TOL_EXACT);                       \
    } while (0)

int main(int argc, char **argv) {
    start_ranks(argc, argv);
    size_t budget = (size_t)(24 + 8 * rank) * KIB;
    CHECK_WITHIN(simulate, budget);
    MPI_Recv_init(&halo, 1, MPI_DOUBLE, left, 0, MPI_COMM_WORLD, &incoming);
    CHECK_WITHIN(overlap, budget);
    MPI_Request_free(&incoming);
    return finish_ranks();
}
