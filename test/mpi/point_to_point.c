// Derivatives follow each message, however it is posted, matched and completed.
// REQUIRES: openmpi
// RUN: %check_openmpi
// RUN: %if mpich %{ %check_mpich %}
#include "ranks.h"

// The ends of the chain talk to nobody, and keep what their buffers held.
static void chain(double *x) {
    int before = rank ? rank - 1 : MPI_PROC_NULL, after = right ? right : MPI_PROC_NULL;
    MPI_Recv(x, 2, MPI_DOUBLE, before, 5, WORLD, IGNORE);
    x[2] *= x[0];
    MPI_Ssend(x + 1, 2, MPI_DOUBLE, after, 5, WORLD);
    MPI_Sendrecv(x + 4, 2, MPI_DOUBLE, before, 1, x + 6, 2, MPI_DOUBLE, after, 1, WORLD, IGNORE);
    MPI_Sendrecv_replace(x + 3, 2, MPI_DOUBLE, left, 2, right, 2, WORLD, IGNORE);
}

// Requests live in a struct, are copied, and are completed by another function.
typedef struct {
    double incoming[2], *outgoing;
    MPI_Request requests[2];
} Halo;

static void start_halo(Halo *halo) {
    MPI_Irecv(halo->incoming, 2, MPI_DOUBLE, left, 0, WORLD, &halo->requests[0]);
    MPI_Isend(halo->outgoing, 2, MPI_DOUBLE, right, 0, WORLD, &halo->requests[1]);
}

static void finish_halo(const Halo *halo) {
    MPI_Request copies[] = {halo->requests[1], MPI_REQUEST_NULL, halo->requests[0]};
    MPI_Status statuses[3];
    MPI_Waitall(3, copies, statuses);
}

static void overlapped(double *x) {
    Halo *halo = malloc(sizeof *halo);
    for (int step = 0; step < opaque_int(2); step++) {
        halo->outgoing = x + 2 * step;
        start_halo(halo);
        x[7] *= sin(halo->outgoing[0]);
        finish_halo(halo);
        x[2] *= halo->incoming[0];
        x[5] += halo->incoming[1] * x[7];
    }
    free(halo);
}

// Three messages with one tag are matched in the order of posting, and awaited in another.
static void awaited_out_of_order(double *x) {
    MPI_Request requests[2];
    MPI_Irecv(x + 4, 1, MPI_DOUBLE, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &requests[0]);
    MPI_Irecv(x + 5, 1, MPI_DOUBLE, left, 3, WORLD, &requests[1]);
    for (int i = 0; i < 3; i++)
        MPI_Send(x + i, 1, MPI_DOUBLE, right, 3, WORLD);
    MPI_Recv(x + 6, 1, MPI_DOUBLE, left, 3, WORLD, IGNORE);
    x[0] *= x[6];
    MPI_Wait(&requests[1], IGNORE);
    x[1] *= x[5];
    MPI_Wait(&requests[0], IGNORE);
    MPI_Barrier(WORLD);
}

// It is persistent and never started, so MPI_Waitany passes over it.
static MPI_Request idle;

static void polled(double *x) {
    MPI_Request all[5] = {idle}, *requests = all + 1, sends[4];
    for (int i = 0; i < 4; i++) {
        MPI_Irecv(x + 4 + i, 1, MPI_DOUBLE, left, i, WORLD, &requests[i]);
        MPI_Issend(x + i, 1, MPI_DOUBLE, right, i, WORLD, &sends[i]);
    }
    for (int done = 0; !done;)
        MPI_Test(&requests[2], &done, IGNORE);
    for (int index = 0; MPI_Waitany(5, all, &index, IGNORE), index != MPI_UNDEFINED;)
        x[3 + index] *= x[3 + index];
    for (int done = 0; !done;)
        MPI_Testall(4, sends, &done, MPI_STATUSES_IGNORE);
}

// Workers answer in any order, with fewer numbers than there is room for, and then with none.
static void master(double *x) {
    for (int i = 0; i < 2 * (size - 1); i++) {
        MPI_Status status;
        double answer[3] = {x[5], x[6], x[7]};
        int count = 0;
        MPI_Recv(answer, 3, MPI_DOUBLE, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &status);
        MPI_Get_count(&status, MPI_DOUBLE, &count);
        x[status.MPI_SOURCE] += (count + status.MPI_TAG) * answer[0] * answer[1] * answer[2];
    }
    MPI_Barrier(WORLD);
}

static void worker(double *x) {
    MPI_Send(x, 1 + rank % 2, MPI_DOUBLE, 0, rank, WORLD);
    MPI_Send(NULL, 0, MPI_INT, 0, 9, WORLD);
    MPI_Barrier(WORLD);
}

static void farm(double *x) { (rank ? worker : master)(x); }

static void check_ranks_in_different_functions(void) {
    Answers want = answers_of(farm, ~0U);
    for (int repeat = 0; repeat < repeats; repeat++) {
        Point forward = point(), reverse = forward;
        if (rank) {
            __ad_fwddiff(worker, forward.x, forward.dx[0]);
            __ad_autodiff(worker, reverse.x, reverse.dx[0]);
        } else {
            __ad_fwddiff(master, forward.x, forward.dx[0]);
            __ad_autodiff(master, reverse.x, reverse.dx[0]);
        }
        check_point("farm, forward", &forward, &want.forward, 1);
        check_point("farm, reverse", &reverse, &want.reverse, 1);
    }
}

// Integers steer what follows, and numbers pass through memory that the program never looks at.
static void relayed(double *x) {
    for (int step = 0; step < opaque_int(2); step++) {
        long own = (rank + step) % 3, index = 0;
        MPI_Sendrecv(&own, 1, MPI_LONG, right, 0, &index, 1, MPI_LONG, left, 0, WORLD, IGNORE);
        void *relay = malloc(2 * sizeof *x);
        MPI_Sendrecv(x + index, 2, MPI_DOUBLE, right, 0, relay, 2, MPI_DOUBLE, left, 0, WORLD,
                     IGNORE);
        MPI_Sendrecv(relay, 2, MPI_DOUBLE, right, 0, x + 6, 2, MPI_DOUBLE, left, 0, WORLD, IGNORE);
        free(relay);
        x[index] *= x[6 + step];
    }
}

// Too long to be sent before the receiver asks, and on a communicator that is gone by the reverse
// sweep.
static void long_message(double *x) {
    enum { COUNT = 20000 };
    MPI_Comm reversed;
    MPI_Request request;
    double *numbers = malloc(2 * COUNT * sizeof *numbers);
    for (int i = 0; i < COUNT; i++)
        numbers[i] = x[i % LOCAL];
    MPI_Comm_split(WORLD, 0, -rank, &reversed);
    MPI_Irecv(numbers + COUNT, COUNT, MPI_DOUBLE, size - 1 - left, 0, reversed, &request);
    MPI_Send(numbers, COUNT, MPI_DOUBLE, size - 1 - right, 0, reversed);
    MPI_Wait(&request, IGNORE);
    MPI_Comm_free(&reversed);
    for (int i = 0; i < LOCAL; i++)
        x[i] *= numbers[2 * COUNT - 1 - 3 * i];
    free(numbers);
}

static int largest_tag;

static void to_first(double *x) {
    if (rank == 1)
        MPI_Send(x, 2, MPI_DOUBLE, 0, largest_tag, WORLD);
    if (rank == 0)
        MPI_Recv(x, 2, MPI_DOUBLE, 1, largest_tag, WORLD, IGNORE);
}

// The adjoint goes from rank 0 to rank 1, where a receive for anything is open.
static void check_wildcard_sees_no_derivative(void) {
    int *limit = NULL, flag = 0;
    MPI_Comm_get_attr(WORLD, MPI_TAG_UB, &limit, &flag);
    largest_tag = *limit;
    Answers want = answers_of(to_first, ~0U);
    Point p = point();
    double caught[2] = {0};
    MPI_Request request = MPI_REQUEST_NULL;
    if (rank == 1)
        MPI_Irecv(caught, 2, MPI_DOUBLE, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &request);
    __ad_autodiff(to_first, p.x, p.dx[0]);
    check_point("beside a wildcard", &p, &want.reverse, 1);
    if (rank == 0)
        MPI_Send(&(double){42}, 1, MPI_DOUBLE, 1, 0, WORLD);
    MPI_Wait(&request, IGNORE);
    check_close("the wildcard's message", caught[0], rank == 1 ? 42 : 0, 0);
}

int main(int argc, char **argv) {
    start_ranks(argc, argv);
    CHECK_RANKS(chain);
    CHECK_RANKS(overlapped);
    CHECK_RANKS(awaited_out_of_order);
    CHECK_RANKS_WIDE(awaited_out_of_order);
    MPI_Recv_init(NULL, 0, MPI_INT, left, 9, WORLD, &idle);
    CHECK_RANKS(polled);
    MPI_Request_free(&idle);
    CHECK_RANKS(relayed);
    CHECK_RANKS(long_message);
    check_ranks_in_different_functions();
    check_wildcard_sees_no_derivative();
    return finish_ranks();
}
