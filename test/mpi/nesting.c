// Derivatives of derivatives communicate too, in each mix of modes and under widths.
// REQUIRES: openmpi
// RUN: %check_openmpi
#include "ranks.h"

static void step(double *x) {
    double halo[2], largest = 0;
    MPI_Request requests[4];
    for (int i = 0; i < 2; i++) {
        MPI_Irecv(halo + i, 1, MPI_DOUBLE, left, 0, MPI_COMM_WORLD, &requests[1 - i]);
        MPI_Isend(x + i, 1, MPI_DOUBLE, right, 0, MPI_COMM_WORLD, &requests[2 + i]);
    }
    MPI_Waitall(4, requests, MPI_STATUSES_IGNORE);
    x[2] *= halo[0] * sin(halo[1]);
    MPI_Allreduce(x + 2, &largest, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    MPI_Allgather(MPI_IN_PLACE, 0, MPI_DOUBLE, x + 3, 1, MPI_DOUBLE, MPI_COMM_WORLD);
    x[0] *= largest * x[4];
}

static void later(double *x) {
    double sums[2], least = 0, halo = 0;
    MPI_Request requests[4];
    MPI_Recv_init(&halo, 1, MPI_DOUBLE, left, 0, MPI_COMM_WORLD, &requests[2]);
    MPI_Send_init(x + 3, 1, MPI_DOUBLE, right, 0, MPI_COMM_WORLD, &requests[3]);
    MPI_Iscan(x, sums, 2, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD, &requests[rank % 2]);
    MPI_Iallreduce(x + 2, &least, 1, MPI_DOUBLE, MPI_MIN, MPI_COMM_WORLD, &requests[1 - rank % 2]);
    MPI_Startall(2, requests + 2);
    MPI_Waitall(4, requests, MPI_STATUSES_IGNORE);
    MPI_Request_free(&requests[2]);
    MPI_Request_free(&requests[3]);
    x[0] *= sin(sums[0] * least) * sums[1] * halo;
}

// Each replaces x with a derivative of f, from a start that depends on x as well.
#define DEFINE_DERIVATIVE(name, entry, f)                                                          \
    static void name(double *x) {                                                                  \
        double dx[LOCAL];                                                                          \
        for (int i = 0; i < LOCAL; i++)                                                            \
            dx[i] = x[LOCAL - 1 - i];                                                              \
        entry(f, x, dx);                                                                           \
        memcpy(x, dx, sizeof dx);                                                                  \
    }

DEFINE_DERIVATIVE(tangent, __ad_fwddiff, step)
DEFINE_DERIVATIVE(adjoint, __ad_autodiff, step)
DEFINE_DERIVATIVE(adjoint_of_adjoint, __ad_autodiff, adjoint)
DEFINE_DERIVATIVE(later_tangent, __ad_fwddiff, later)
DEFINE_DERIVATIVE(later_adjoint, __ad_autodiff, later)

static void wide_adjoint(double *x) {
    double dx[2][LOCAL] = {{1, x[0], 2}, {x[1], 0, 3, 4}};
    __ad_autodiff(step, ad_width, 2, x, dx[0], dx[1]);
    for (int i = 0; i < LOCAL; i++)
        x[i] = dx[0][i] + sin(dx[1][i]);
}

int main(int argc, char **argv) {
    start_ranks(argc, argv);
    CHECK_RANKS(step);
    CHECK_RANKS(tangent);
    CHECK_RANKS(adjoint);
    CHECK_RANKS(adjoint_of_adjoint);
    CHECK_RANKS(later_tangent);
    CHECK_RANKS(later_adjoint);
    CHECK_RANKS_WIDE(wide_adjoint);
    return finish_ranks();
}
