// The reverse sweep sends as many messages as a plain call, each longer by its stamp, as MPI's
// profiling interface sees them. A collective counts as one message for each block that one rank owes
// another.
// REQUIRES: openmpi
// RUN: %clang_ad -O1 -Wno-source-uses-openmp -I %root %s %openmpi_flags -lm -o %t
// RUN: %openmpi_run -n 2 %t
// RUN: %openmpi_run -n 5 %t
// RUN: %openmpi_run -n 16 %t
#include <ad.h>

#include "check.h"
#include "examples/heat/heat.h"

enum { MOST_RANKS = 16, BLOCK = 3, ROOM = MOST_RANKS * BLOCK };

static int rank, size;
static long sent[2]; // messages and bytes

static void count(int receivers, int numbers, MPI_Datatype type) {
    int bytes = 0;
    PMPI_Type_size(type, &bytes);
    sent[0] += receivers;
    sent[1] += (long)receivers * numbers * bytes;
}

static void count_each(const int *counts, MPI_Datatype type) {
    for (int i = 0; i < size; i++)
        count(i != rank, counts[i], type);
}

#define WRAP(name, parameters, arguments, tally)                                                   \
    int MPI_##name parameters {                                                                    \
        tally;                                                                                     \
        return PMPI_##name arguments;                                                              \
    }

typedef const void *In;
typedef const int *Ints;
typedef MPI_Datatype Type;

// clang-format off
WRAP(Send, (In a, int n, Type t, int to, int tag, MPI_Comm c), (a, n, t, to, tag, c),
     count(to != MPI_PROC_NULL, n, t))
WRAP(Isend, (In a, int n, Type t, int to, int tag, MPI_Comm c, MPI_Request *r),
     (a, n, t, to, tag, c, r), count(to != MPI_PROC_NULL, n, t))
WRAP(Bcast, (void *a, int n, Type t, int root, MPI_Comm c), (a, n, t, root, c),
     count(rank == root ? size - 1 : 0, n, t))
WRAP(Reduce, (In a, void *b, int n, Type t, MPI_Op op, int root, MPI_Comm c),
     (a, b, n, t, op, root, c), count(rank != root, n, t))
WRAP(Allreduce, (In a, void *b, int n, Type t, MPI_Op op, MPI_Comm c), (a, b, n, t, op, c),
     count(size - 1, n, t))
WRAP(Reduce_scatter, (In a, void *b, Ints ns, Type t, MPI_Op op, MPI_Comm c), (a, b, ns, t, op, c),
     count_each(ns, t))
WRAP(Gatherv, (In a, int n, Type t, void *b, Ints ms, Ints at, Type u, int root, MPI_Comm c),
     (a, n, t, b, ms, at, u, root, c), count(rank != root, n, t))
WRAP(Scatterv, (In a, Ints ns, Ints at, Type t, void *b, int m, Type u, int root, MPI_Comm c),
     (a, ns, at, t, b, m, u, root, c), if (rank == root) count_each(ns, t))
WRAP(Allgatherv, (In a, int n, Type t, void *b, Ints ms, Ints at, Type u, MPI_Comm c),
     (a, n, t, b, ms, at, u, c), count(size - 1, n, t))
WRAP(Alltoallv, (In a, Ints ns, Ints from, Type t, void *b, Ints ms, Ints at, Type u, MPI_Comm c),
     (a, ns, from, t, b, ms, at, u, c), count_each(ns, t))
// clang-format on

typedef struct {
    long messages, bytes;
} Traffic;

// Of all ranks, since the last call.
static Traffic take_traffic(void) {
    long all[2];
    PMPI_Allreduce(sent, all, 2, MPI_LONG, MPI_SUM, MPI_COMM_WORLD);
    sent[0] = sent[1] = 0;
    return (Traffic){all[0], all[1]};
}

#define CHECK_TRAFFIC(name, f, plain_arguments, ...)                                               \
    do {                                                                                           \
        take_traffic();                                                                            \
        f plain_arguments;                                                                         \
        Traffic plain = take_traffic();                                                            \
        ad_tape *tape = __ad_augment(f, __VA_ARGS__);                                              \
        Traffic first = take_traffic();                                                            \
        __ad_reverse(f, tape, __VA_ARGS__);                                                        \
        compare(name, plain, first, take_traffic());                                               \
    } while (0)

static void compare(const char *name, Traffic plain, Traffic first, Traffic second) {
    if (rank == 0)
        printf("%-10s on %2d ranks: plain %4ld, %6ld; first half %4ld, %6ld; reverse %4ld, %6ld\n",
               name, size, plain.messages, plain.bytes, first.messages, first.bytes,
               second.messages, second.bytes);
    // A lower count would mean that some call goes uncounted.
    check_close("messages", second.messages, plain.messages, 0);
    check_close("bytes", second.bytes, plain.bytes + plain.messages * sizeof(double), 0);
}

static const char *const calls[] = {"Send",    "Bcast",    "Reduce",     "Allreduce", "maximum",
                                    "Gatherv", "Scatterv", "Allgatherv", "Alltoallv"};
static int counts[MOST_RANKS], same[MOST_RANKS], starts[MOST_RANKS];

static void communicate(int call, double *x, double *y) {
    MPI_Comm world = MPI_COMM_WORLD;
    int own = counts[rank];
    if (call == 0 && rank)
        MPI_Send(x, own, MPI_DOUBLE, 0, 0, world);
    for (int i = 1; call == 0 && !rank && i < size; i++)
        MPI_Recv(y + starts[i], BLOCK, MPI_DOUBLE, MPI_ANY_SOURCE, 0, world, MPI_STATUS_IGNORE);
    if (call == 1)
        MPI_Bcast(x, BLOCK, MPI_DOUBLE, 1, world);
    if (call == 2)
        MPI_Reduce(x, y, BLOCK, MPI_DOUBLE, MPI_SUM, 1, world);
    if (call == 3 || call == 4)
        MPI_Allreduce(x, y, BLOCK, MPI_DOUBLE, call == 3 ? MPI_SUM : MPI_MAX, world);
    if (call == 5)
        MPI_Gatherv(x, own, MPI_DOUBLE, y, counts, starts, MPI_DOUBLE, 0, world);
    if (call == 6)
        MPI_Scatterv(x, counts, starts, MPI_DOUBLE, y, own, MPI_DOUBLE, 0, world);
    if (call == 7)
        MPI_Allgatherv(x, own, MPI_DOUBLE, y, counts, starts, MPI_DOUBLE, world);
    if (call == 8)
        MPI_Alltoallv(x, counts, starts, MPI_DOUBLE, y, same, starts, MPI_DOUBLE, world);
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    for (int i = 0; i < size; i++) {
        counts[i] = 1 + i % BLOCK;
        same[i] = 1 + rank % BLOCK;
        starts[i] = i * BLOCK;
    }
    double x[ROOM] = {0}, y[ROOM] = {0}, dx[ROOM] = {0}, dy[ROOM] = {0};
    for (int call = 0; call < (int)(sizeof calls / sizeof *calls); call++)
        CHECK_TRAFFIC(calls[call], communicate, (call, x, y), call, x, dx, y, dy);

    Strip strip = own_strip(2 * MOST_RANKS, 4, 2);
    double *k = new_fields(&strip, 2), *dk = k + field_size(&strip);
    sample(&strip, with_inclusion, k);
    double *frames = film(&strip, k, hot_and_cold);
    CHECK_TRAFFIC("heat", misfit, (&strip, k, frames), ad_const, &strip, k, dk, ad_const, frames);
    free(frames);
    free(k);
    MPI_Finalize();
    return check_status();
}
