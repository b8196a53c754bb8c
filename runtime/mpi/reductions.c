/* The derivative of a reduction is a sum. That of a minimum or a maximum has one term, from the rank that
 * wins, which a reduction on the channel finds.
 *
 * Mostly the losers give zeros to a plain sum. That fails in a scan, where each rank has its own terms,
 * and in a non-blocking call, whose tangents depart before the winners are known. There each rank
 * gathers the blocks of all, and *folds* them itself. */
#include "runtime/mpi/state.h"

#include <string.h>

/* MPI_Allreduce, MPI_Scan or MPI_Exscan of each number with its rank. */
static void start_contest(Message *message, MPI_Op op, const void *input,
                          const Arithmetic *arithmetic) {
    size_t count = message->winner_count = message->sides[INPUT].count;
    char *numbers = __ad_mpi_packed_input(message, input);
    char *pairs = message->contest = resized(NULL, count * arithmetic->pair_bytes);
    for (size_t i = 0; i < count; i++) {
        char *pair = pairs + i * arithmetic->pair_bytes;
        memcpy(pair, numbers + i * arithmetic->bytes, arithmetic->bytes);
        memcpy(pair + arithmetic->bytes, &message->rank, sizeof(int));
    }
    free(numbers);
#define CALL(blocking, non_blocking)                                                               \
    COMMUNICATE(message, &message->contest_request, blocking, non_blocking, MPI_IN_PLACE, pairs,   \
                (int)count, arithmetic->pair_datatype(), op, message->channel->comm)
    if (message->pattern == SCAN)
        CALL(Scan, Iscan);
    else if (message->pattern == EXCLUSIVE_SCAN)
        CALL(Exscan, Iexscan);
    else
        CALL(Allreduce, Iallreduce);
#undef CALL
}

void __ad_mpi_await_winners(Message *message) {
    if (!message->contest)
        return;
    const Arithmetic *arithmetic = __ad_mpi_arithmetic(message);
    if (message->is_non_blocking)
        MPI_Wait(&message->contest_request, MPI_STATUS_IGNORE);
    message->winners = resized(NULL, message->winner_count * sizeof(int));
    for (size_t i = 0; i < message->winner_count; i++)
        memcpy(&message->winners[i],
               (char *)message->contest + i * arithmetic->pair_bytes + arithmetic->bytes,
               sizeof(int));
    free(message->contest);
    message->contest = NULL;
}

static void gather_instead(Message *message) {
    Pattern pattern = message->pattern;
    const Buffer *input = &message->sides[INPUT];
    Buffer *output = &message->sides[OUTPUT];
    message->folds = true;
    message->sources = pattern == SCAN             ? message->rank + 1
                       : pattern == EXCLUSIVE_SCAN ? message->rank
                                                   : message->size;
    message->pattern = pattern == REDUCE               ? GATHER
                       : pattern == REDUCE_AND_SCATTER ? ALL_TO_ALL
                                                       : GATHER_TO_ALL;
    for (int i = 0; input->block_counts && i < message->rank; i++)
        message->first_own += input->block_counts[i];
    output->block_counts = resized(NULL, message->size * sizeof(size_t));
    for (int i = 0; i < message->size; i++)
        output->block_counts[i] = pattern == EXCLUSIVE_SCAN ? input->count : output->count;
}

/* An exclusive scan leaves the buffer of rank 0 alone. */
static bool gets_result(const Message *message) {
    return message->pattern == REDUCE ? __ad_mpi_is_root(message)
                                      : message->pattern != EXCLUSIVE_SCAN || message->rank > 0;
}

void __ad_mpi_reduce(Message *message, const void *input, const void *output, int count,
                     const int *counts, MPI_Datatype type, MPI_Op op) {
    MPI_Op contest = op == MPI_MIN || op == MPI_MINLOC   ? MPI_MINLOC
                     : op == MPI_MAX || op == MPI_MAXLOC ? MPI_MAXLOC
                                                         : MPI_OP_NULL;
    message->has_unknown_op = op != MPI_SUM && contest == MPI_OP_NULL;
    message->is_in_place = input == MPI_IN_PLACE;
    if (message->pattern == REDUCE_AND_SCATTER)
        __ad_mpi_blocks(message, INPUT, count, counts, NULL, type, NULL);
    else
        __ad_mpi_block(message, INPUT, count, type);
    if (gets_result(message))
        __ad_mpi_block(message, OUTPUT, counts ? counts[message->rank] : count, type);
    const Arithmetic *arithmetic = __ad_mpi_arithmetic(message);
    if (!arithmetic)
        return;
    if (op != MPI_SUM)
        start_contest(message, contest, message->is_in_place ? output : input, arithmetic);
    if (message->pattern >= SCAN || (message->is_non_blocking && op != MPI_SUM))
        gather_instead(message);
}

void __ad_mpi_drop_losers(const Message *message, char *input) {
    size_t bytes = __ad_mpi_arithmetic(message)->bytes;
    for (size_t i = 0; !message->folds && i < message->winner_count; i++)
        if (message->winners[i] != message->rank)
            memset(input + i * bytes, 0, bytes);
}

static bool is_term(const Message *message, int rank, size_t index) {
    return rank < message->sources && index < message->sides[OUTPUT].count &&
           (!message->winners || message->winners[message->first_own + index] == rank);
}

void __ad_mpi_fold(const Message *message, char *numbers) {
    const Arithmetic *arithmetic = __ad_mpi_arithmetic(message);
    size_t count = message->folds ? *message->sides[OUTPUT].block_counts : 0;
    for (int rank = 0; count && rank < message->size; rank++)
        for (size_t i = 0; i < count; i++) {
            char *sum = numbers + i * arithmetic->bytes;
            if (!rank && !is_term(message, rank, i))
                arithmetic->set(sum, 0);
            else if (rank && is_term(message, rank, i))
                arithmetic->add(sum, sum + rank * count * arithmetic->bytes, 1);
        }
}

void __ad_mpi_unfold(const Message *message, char *numbers) {
    size_t bytes = __ad_mpi_arithmetic(message)->bytes;
    size_t count = message->folds ? *message->sides[OUTPUT].block_counts : 0;
    for (int rank = message->size - 1; count && rank >= 0; rank--)
        for (size_t i = 0; i < count; i++)
            if (is_term(message, rank, i))
                memmove(numbers + (rank * count + i) * bytes, numbers + i * bytes, bytes);
            else
                memset(numbers + (rank * count + i) * bytes, 0, bytes);
}
