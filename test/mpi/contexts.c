// Buffers and requests of MPI may lie in a context, also where only some ranks have written them.
// REQUIRES: openmpi
// RUN: %check_openmpi
#include "ranks.h"

static struct exchange {
    double *out, *in, *constants;
    MPI_Request *requests;
} exchange;

static void step_with(double *x, struct exchange *e) {
    for (int i = 0; i < 2; i++)
        e->out[i] = x[i] * x[i + 2];
    MPI_Irecv(e->in, 2, MPI_DOUBLE, left, 0, MPI_COMM_WORLD, &e->requests[0]);
    MPI_Isend(rank ? e->out : e->constants, 2, MPI_DOUBLE, right, 0, MPI_COMM_WORLD,
              &e->requests[1]);
    MPI_Waitall(2, e->requests, MPI_STATUSES_IGNORE);
    e->in[2] = sin(e->in[0]) * x[4];
    MPI_Allreduce(MPI_IN_PLACE, e->in + 1, 2, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    x[0] = e->in[1] * e->in[2];
}

static void step(double *x) { step_with(x, &exchange); }

/* Nothing but the next message tells what the copied bytes are. */
static void passes_on_unread(double *x) {
    volatile size_t bytes = 2 * sizeof *x;
    double *first = malloc(bytes), *second = malloc(bytes);
    MPI_Allreduce(x, first, 2, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    memcpy(second, first, bytes);
    MPI_Allreduce(second, x + 2, 2, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    free(first);
    free(second);
}

int main(int argc, char **argv) {
    start_ranks(argc, argv);
    static double constants[2] = {2, 3};
    double out[2], in[3];
    MPI_Request requests[2];
    exchange = (struct exchange){out, in, constants, requests};
    Answers want = answers_of(step, ~0U);
    Point forward = point(), reverse = forward;
    __ad_fwddiff(step_with, forward.x, forward.dx[0], ad_context, &exchange);
    check_point("forward", &forward, &want.forward, 1);
    __ad_autodiff(step_with, reverse.x, reverse.dx[0], ad_context, &exchange);
    check_point("reverse", &reverse, &want.reverse, 1);
    CHECK_RANKS_WIDE(step);
    CHECK_RANKS_WIDE(passes_on_unread);
    return finish_ranks();
}
