/* Collective calls. Arguments that MPI ignores on a rank are not looked at there. */
#include "runtime/mpi/model.h"

static Message *open_collective(Pattern pattern, int root, MPI_Comm comm) {
    return __ad_mpi_open_collective(pattern, root, comm, NULL);
}

/* The reverse sweep has no wildcards, and so needs no barrier. */
static int model_of_MPI_Barrier(MPI_Comm comm) {
    __ad_mpi_join(comm);
    return MPI_Barrier(comm);
}
MODELLED(MPI_Barrier, V);

static int model_of_MPI_Bcast(void *buffer, int count, MPI_Datatype type, int root, MPI_Comm comm) {
    Message *message = open_collective(BROADCAST, root, comm);
    __ad_mpi_block(message, OUTPUT, count, type);
    if (__ad_mpi_is_root(message))
        __ad_mpi_in_place(message);
    writes(message, buffer);
    int error = MPI_Bcast(buffer, count, type, root, comm);
    finish(message);
    return error;
}
MODELLED(MPI_Bcast, V V V V V);

/* One rank's arguments for one side of a call. */
typedef struct {
    const void *buffer;
    int count;
    const int *counts, *displacements; /* of a `v` form */
    MPI_Datatype type;
} Arguments;

static void describe_block(Message *message, Side side, Arguments own) {
    __ad_mpi_block(message, side, own.count, own.type);
}

static void describe_blocks(Message *message, Side side, Arguments all) {
    __ad_mpi_blocks(message, side, all.count, all.counts, all.displacements, all.type);
}

/* Of a rank that has the blocks of all. If its own is empty, the type of that need not match. */
static void describe_own_block(Message *message, Side side, Arguments own) {
    if (own.count)
        describe_block(message, side, own);
}

static Message *with_buffers(Message *message, Arguments input, Arguments output) {
    reads(message, input.buffer);
    writes(message, (void *)output.buffer);
    return message;
}

static Message *open_reduction(Pattern pattern, Arguments input, Arguments output, MPI_Op op,
                               int root, MPI_Comm comm) {
    Message *message = open_collective(pattern, root, comm);
    if (pattern == REDUCE_TO_ALL || __ad_mpi_is_root(message))
        describe_block(message, OUTPUT, output);
    if (input.buffer == MPI_IN_PLACE)
        __ad_mpi_in_place(message);
    else
        describe_block(message, INPUT, input);
    __ad_mpi_reduce_by(message, op, input.buffer == MPI_IN_PLACE ? output.buffer : input.buffer);
    return with_buffers(message, input, output);
}

/* A gather or a scatter: the root has a block for each rank on the side `many`. */
static Message *open_rooted(Side many, Arguments input, Arguments output, int root, MPI_Comm comm) {
    Message *message = open_collective(many == OUTPUT ? GATHER : SCATTER, root, comm);
    Arguments own = many == OUTPUT ? input : output;
    Side one = many == OUTPUT ? INPUT : OUTPUT;
    if (!__ad_mpi_is_root(message)) {
        describe_block(message, one, own);
        return with_buffers(message, input, output);
    }
    if (own.buffer == MPI_IN_PLACE)
        __ad_mpi_root_stays(message);
    else
        describe_own_block(message, one, own);
    describe_blocks(message, many, many == OUTPUT ? output : input);
    return with_buffers(message, input, output);
}

static Message *open_to_all(Pattern pattern, Arguments input, Arguments output, MPI_Comm comm) {
    Message *message = open_collective(pattern, 0, comm);
    describe_blocks(message, OUTPUT, output);
    if (input.buffer == MPI_IN_PLACE)
        __ad_mpi_in_place(message);
    else if (pattern == ALL_TO_ALL)
        describe_blocks(message, INPUT, input);
    else
        describe_own_block(message, INPUT, input);
    return with_buffers(message, input, output);
}

/* The ways in which a prototype gives a side: its parameters, their names, and its Arguments. */
#define ONE_TAKES(side) void *side, int side##_count, MPI_Datatype side##_type
#define ONE_NAMES(side) side, side##_count, side##_type
#define ONE_GIVES(side) ((Arguments){side, side##_count, NULL, NULL, side##_type})
#define ONE_WORDS V V V
#define MANY_TAKES(side)                                                                           \
    void *side, const int *side##_counts, const int *side##_starts, MPI_Datatype side##_type
#define MANY_NAMES(side) side, side##_counts, side##_starts, side##_type
#define MANY_GIVES(side) ((Arguments){side, 0, side##_counts, side##_starts, side##_type})
#define MANY_WORDS V R R V

#define ROOTED(f, many, IN, OUT)                                                                   \
    static int model_of_##f(const IN##_TAKES(in), OUT##_TAKES(out), int root, MPI_Comm comm) {     \
        Message *message = open_rooted(many, IN##_GIVES(in), OUT##_GIVES(out), root, comm);        \
        int error = f(IN##_NAMES(in), OUT##_NAMES(out), root, comm);                               \
        finish(message);                                                                           \
        return error;                                                                              \
    }                                                                                              \
    MODELLED(f, IN##_WORDS OUT##_WORDS V V)

#define TO_ALL(f, pattern, IN, OUT)                                                                \
    static int model_of_##f(const IN##_TAKES(in), OUT##_TAKES(out), MPI_Comm comm) {               \
        Message *message = open_to_all(pattern, IN##_GIVES(in), OUT##_GIVES(out), comm);           \
        int error = f(IN##_NAMES(in), OUT##_NAMES(out), comm);                                     \
        finish(message);                                                                           \
        return error;                                                                              \
    }                                                                                              \
    MODELLED(f, IN##_WORDS OUT##_WORDS V)

ROOTED(MPI_Gather, OUTPUT, ONE, ONE);
ROOTED(MPI_Gatherv, OUTPUT, ONE, MANY);
ROOTED(MPI_Scatter, INPUT, ONE, ONE);
ROOTED(MPI_Scatterv, INPUT, MANY, ONE);
TO_ALL(MPI_Allgather, GATHER_TO_ALL, ONE, ONE);
TO_ALL(MPI_Allgatherv, GATHER_TO_ALL, ONE, MANY);
TO_ALL(MPI_Alltoall, ALL_TO_ALL, ONE, ONE);
TO_ALL(MPI_Alltoallv, ALL_TO_ALL, MANY, MANY);

static int model_of_MPI_Reduce(const void *input, void *output, int count, MPI_Datatype type,
                               MPI_Op op, int root, MPI_Comm comm) {
    Message *message = open_reduction(REDUCE, (Arguments){input, count, .type = type},
                                      (Arguments){output, count, .type = type}, op, root, comm);
    int error = MPI_Reduce(input, output, count, type, op, root, comm);
    finish(message);
    return error;
}
MODELLED(MPI_Reduce, V V V V V V V);

static int model_of_MPI_Allreduce(const void *input, void *output, int count, MPI_Datatype type,
                                  MPI_Op op, MPI_Comm comm) {
    Message *message = open_reduction(REDUCE_TO_ALL, (Arguments){input, count, .type = type},
                                      (Arguments){output, count, .type = type}, op, 0, comm);
    int error = MPI_Allreduce(input, output, count, type, op, comm);
    finish(message);
    return error;
}
MODELLED(MPI_Allreduce, V V V V V V);
