// Persistent requests have derivatives, whether they are made before the entry call or in it.
// REQUIRES: openmpi
// RUN: %check_openmpi
// RUN: %if mpich %{ %check_mpich %}
#include "ranks.h"

static void bind(double *u, MPI_Request *requests) {
    MPI_Datatype pair;
    MPI_Type_vector(2, 1, 2, MPI_DOUBLE, &pair);
    MPI_Type_commit(&pair);
    MPI_Recv_init(u, 1, MPI_DOUBLE, MPI_ANY_SOURCE, 0, WORLD, &requests[0]);
    MPI_Recv_init(u + 6, 2, MPI_DOUBLE, right, 1, WORLD, &requests[1]);
    MPI_Ssend_init(u + 5, 1, MPI_DOUBLE, right, 0, WORLD, &requests[2]);
    MPI_Send_init(u + 1, 1, pair, left, 1, WORLD, &requests[3]);
    MPI_Type_free(&pair);
}

static void unbind(MPI_Request *requests) {
    for (int i = 0; i < 4; i++)
        MPI_Request_free(&requests[i]);
}

// The last halo is never touched by name.
static void relax(double *u, MPI_Request *requests) {
    for (int step = 0; step < opaque_int(3); step++) {
        for (int i = 1; i < 6; i++)
            u[i] = sin(u[i - 1] + u[i] * u[i + 1]);
        MPI_Startall(4, requests);
        for (int done = 0, indices[4]; done != MPI_UNDEFINED;)
            MPI_Waitsome(4, requests, &done, indices, MPI_STATUSES_IGNORE);
    }
}

static void made_inside(double *u) {
    MPI_Request requests[4];
    bind(u, requests);
    relax(u, requests);
    unbind(requests);
}

typedef struct {
    double *u;
    MPI_Request requests[4];
} Solver;

static void solve(Solver *solver) { relax(solver->u, solver->requests); }

static double global[LOCAL], global_shadow[LOCAL];

static void reset(double *u, double *du) {
    memcpy(u, point().x, sizeof global);
    memcpy(du, point().dx[0], sizeof global);
}

#define CHECK_CALL(u, du, ...)                                                                     \
    do {                                                                                           \
        reset(u, du);                                                                              \
        __ad_fwddiff(__VA_ARGS__);                                                                 \
        check_array(#__VA_ARGS__, du, want.forward.dx[0], LOCAL, TOL_FD);                          \
        reset(u, du);                                                                              \
        __ad_autodiff(__VA_ARGS__);                                                                \
        check_array(#__VA_ARGS__, du, want.reverse.dx[0], LOCAL, TOL_FD);                          \
    } while (0)

int main(int argc, char **argv) {
    start_ranks(argc, argv);
    CHECK_RANKS(made_inside);
    Answers want = answers_of(made_inside, ~0U);
    MPI_Request requests[4];
    double u[LOCAL], du[LOCAL];
    bind(u, requests);
    CHECK_CALL(u, du, relax, u, du, ad_const, requests);
    unbind(requests);
    Solver local = {.u = u};
    bind(u, local.requests);
    CHECK_CALL(u, du, solve, &local, &(Solver){.u = du});
    unbind(local.requests);
    bind(global, requests);
    CHECK_CALL(global, global_shadow, relax, global, global_shadow, ad_const, requests);
    unbind(requests);

    Solver solver = {.u = malloc(sizeof u)}, shadow = {.u = calloc(LOCAL, sizeof *u)};
    bind(solver.u, solver.requests);
    CHECK_CALL(solver.u, shadow.u, solve, &solver, &shadow);
    CHECK_CALL(solver.u, du, solve, ad_wrt, solver.u, du, LOCAL, ad_context, &solver);
    unbind(solver.requests);
    return finish_ranks();
}
