/* Collective calls, each in its blocking and its non-blocking form. Arguments that MPI ignores on a rank
 * are not looked at there. */
#include "runtime/mpi/model.h"

/* The reverse sweep has no wildcards, and so needs no barrier. */
static int model_of_MPI_Barrier(MPI_Comm comm) {
    __ad_mpi_join(comm);
    return MPI_Barrier(comm);
}
MODELLED(MPI_Barrier, V);
INERT(MPI_Ibarrier, V W);

/* One rank's arguments for one side of a call. */
typedef struct {
    const void *buffer;
    int count;
    const int *counts; /* of a `v` or `w` form */
    const void *displacements;
    MPI_Datatype type;
    const MPI_Datatype *types; /* of a `w` form */
} Arguments;

static void describe_block(Message *message, Side side, Arguments own) {
    __ad_mpi_block(message, side, own.count, own.type);
}

static void describe_blocks(Message *message, Side side, Arguments all) {
    __ad_mpi_blocks(message, side, all.count, all.counts, all.displacements, all.type, all.types);
}

/* Of a rank that has the blocks of all. If its own is empty, the type of that need not match. */
static void describe_own_block(Message *message, Side side, Arguments own) {
    if (own.count)
        describe_block(message, side, own);
}

static void name_buffers(Message *message, const void *input, const void *output) {
    reads(message, input);
    writes(message, (void *)output);
}

static void describe_broadcast(Message *message, Arguments both) {
    describe_block(message, OUTPUT, both);
    if (__ad_mpi_is_root(message)) {
        describe_block(message, INPUT, both);
        __ad_mpi_in_place(message);
    }
    writes(message, (void *)both.buffer);
}

/* A gather or a scatter: the root has a block for each rank on the side `many`. */
static void describe_rooted(Message *message, Side many, Arguments input, Arguments output) {
    Arguments own = many == OUTPUT ? input : output;
    Side one = many == OUTPUT ? INPUT : OUTPUT;
    if (__ad_mpi_is_root(message)) {
        if (own.buffer == MPI_IN_PLACE)
            __ad_mpi_root_stays(message);
        else
            describe_own_block(message, one, own);
        describe_blocks(message, many, many == OUTPUT ? output : input);
    } else {
        describe_block(message, one, own);
    }
    name_buffers(message, input.buffer, output.buffer);
}

static void describe_to_all(Message *message, Pattern pattern, Audience audience, Arguments input,
                            Arguments output) {
    __ad_mpi_set_audience(message, audience);
    describe_blocks(message, OUTPUT, output);
    if (input.buffer == MPI_IN_PLACE) {
        describe_blocks(message, INPUT, output);
        __ad_mpi_in_place(message);
    } else if (pattern == ALL_TO_ALL) {
        describe_blocks(message, INPUT, input);
    } else {
        describe_own_block(message, INPUT, input);
    }
    name_buffers(message, input.buffer, output.buffer);
}

static void describe_reduction(Message *message, const void *input, void *output, int count,
                               const int *counts, MPI_Datatype type, MPI_Op op) {
    __ad_mpi_reduce(message, input, output, count, counts, type, op);
    name_buffers(message, input, output);
}

static void finish_in_order(Message *collective) {
    for (Message *earlier = NULL; (earlier = __ad_mpi_next_before(collective));)
        finish(earlier);
    finish(collective);
}

#define UNWRAPPED(...) __VA_ARGS__

/* The lists leave out the communicator. */
#define COLLECTIVE(f, non_blocking, pattern, root, parameters, arguments, words, description)      \
    static int model_of_MPI_##f(UNWRAPPED parameters, MPI_Comm comm) {                             \
        Message *message = __ad_mpi_open_collective(pattern, root, comm, NULL);                    \
        description;                                                                               \
        int error = MPI_##f(UNWRAPPED arguments, comm);                                            \
        finish_in_order(message);                                                                  \
        return error;                                                                              \
    }                                                                                              \
    MODELLED(MPI_##f, words V);                                                                    \
    static int model_of_MPI_##non_blocking(UNWRAPPED parameters, MPI_Comm comm,                    \
                                           MPI_Request *request) {                                 \
        Message *message = __ad_mpi_open_collective(pattern, root, comm, NULL);                    \
        __ad_mpi_set_non_blocking(message);                                                        \
        description;                                                                               \
        __ad_mpi_exchange(message, 0, AT_START, false);                                            \
        int error = MPI_##non_blocking(UNWRAPPED arguments, comm, request);                        \
        post(message, request);                                                                    \
        return error;                                                                              \
    }                                                                                              \
    MODELLED(MPI_##non_blocking, words V W)

/* The ways in which a prototype gives a side: its parameters, their names, and its Arguments. */
#define ONE_TAKES(side) void *side, int side##_count, MPI_Datatype side##_type
#define ONE_NAMES(side) side, side##_count, side##_type
#define ONE_GIVES(side) ((Arguments){side, side##_count, NULL, NULL, side##_type, NULL})
#define ONE_WORDS V V V
#define MANY_TAKES(side)                                                                           \
    void *side, const int *side##_counts, const int *side##_starts, MPI_Datatype side##_type
#define MANY_NAMES(side) side, side##_counts, side##_starts, side##_type
#define MANY_GIVES(side) ((Arguments){side, 0, side##_counts, side##_starts, side##_type, NULL})
#define MANY_WORDS V R R V
#define TYPED_TAKES(side)                                                                          \
    void *side, const int *side##_counts, const void *side##_starts, const MPI_Datatype *side##_type
#define TYPED_NAMES MANY_NAMES
#define TYPED_GIVES(side)                                                                          \
    ((Arguments){side, 0, side##_counts, side##_starts, MPI_DATATYPE_NULL, side##_type})
#define TYPED_WORDS V R R R

COLLECTIVE(Bcast, Ibcast, BROADCAST, root, (ONE_TAKES(both), int root), (ONE_NAMES(both), root),
           ONE_WORDS V, describe_broadcast(message, ONE_GIVES(both)));

#define ROOTED(f, non_blocking, pattern, IN, OUT)                                                  \
    COLLECTIVE(f, non_blocking, pattern, root, (const IN##_TAKES(in), OUT##_TAKES(out), int root), \
               (IN##_NAMES(in), OUT##_NAMES(out), root), IN##_WORDS OUT##_WORDS V,                 \
               describe_rooted(message, (pattern) == GATHER ? OUTPUT : INPUT, IN##_GIVES(in),      \
                               OUT##_GIVES(out)))

ROOTED(Gather, Igather, GATHER, ONE, ONE);
ROOTED(Gatherv, Igatherv, GATHER, ONE, MANY);
ROOTED(Scatter, Iscatter, SCATTER, ONE, ONE);
ROOTED(Scatterv, Iscatterv, SCATTER, MANY, ONE);

#define TO_ALL(f, non_blocking, pattern, audience, IN, OUT)                                        \
    COLLECTIVE(f, non_blocking, pattern, 0, (const IN##_TAKES(in), OUT##_TAKES(out)),              \
               (IN##_NAMES(in), OUT##_NAMES(out)), IN##_WORDS OUT##_WORDS,                         \
               describe_to_all(message, pattern, audience, IN##_GIVES(in), OUT##_GIVES(out)))

TO_ALL(Allgather, Iallgather, GATHER_TO_ALL, ALL_RANKS, ONE, ONE);
TO_ALL(Allgatherv, Iallgatherv, GATHER_TO_ALL, ALL_RANKS, ONE, MANY);
TO_ALL(Alltoall, Ialltoall, ALL_TO_ALL, ALL_RANKS, ONE, ONE);
TO_ALL(Alltoallv, Ialltoallv, ALL_TO_ALL, ALL_RANKS, MANY, MANY);
TO_ALL(Alltoallw, Ialltoallw, ALL_TO_ALL, ALL_RANKS, TYPED, TYPED);
TO_ALL(Neighbor_allgather, Ineighbor_allgather, ALL_TO_ALL, NEIGHBOURS_ALIKE, ONE, ONE);
TO_ALL(Neighbor_allgatherv, Ineighbor_allgatherv, ALL_TO_ALL, NEIGHBOURS_ALIKE, ONE, MANY);
TO_ALL(Neighbor_alltoall, Ineighbor_alltoall, ALL_TO_ALL, NEIGHBOURS_APART, ONE, ONE);
TO_ALL(Neighbor_alltoallv, Ineighbor_alltoallv, ALL_TO_ALL, NEIGHBOURS_APART, MANY, MANY);
TO_ALL(Neighbor_alltoallw, Ineighbor_alltoallw, ALL_TO_ALL, NEIGHBOURS_APART, TYPED, TYPED);

#define REDUCTION(f, non_blocking, pattern)                                                        \
    COLLECTIVE(f, non_blocking, pattern, 0,                                                        \
               (const void *in, void *out, int count, MPI_Datatype type, MPI_Op op),               \
               (in, out, count, type, op), V V V V V,                                              \
               describe_reduction(message, in, out, count, NULL, type, op))

REDUCTION(Allreduce, Iallreduce, REDUCE_TO_ALL);
REDUCTION(Scan, Iscan, SCAN);
REDUCTION(Exscan, Iexscan, EXCLUSIVE_SCAN);
REDUCTION(Reduce_scatter_block, Ireduce_scatter_block, REDUCE_AND_SCATTER);

COLLECTIVE(Reduce_scatter, Ireduce_scatter, REDUCE_AND_SCATTER, 0,
           (const void *in, void *out, const int *counts, MPI_Datatype type, MPI_Op op),
           (in, out, counts, type, op), V V R V V,
           describe_reduction(message, in, out, 0, counts, type, op));

COLLECTIVE(Reduce, Ireduce, REDUCE, root,
           (const void *in, void *out, int count, MPI_Datatype type, MPI_Op op, int root),
           (in, out, count, type, op, root), V V V V V V,
           describe_reduction(message, in, out, count, NULL, type, op));
