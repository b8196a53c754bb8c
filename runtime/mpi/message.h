/* What the models and rules of MPI calls are made of.
 *
 * A call is a linear map from the input buffers of all ranks to their output buffers. A *message*
 * describes one rank's share of that map, and a *part* is one set of numbers that goes through it.
 * Part 0 is the program's own, which the real call moves. The others are derivatives, of any order
 * and direction. Only `reads`, `writes`, `exchange` and `adds` have rules; to the analyses, all else
 * is inert. */
#ifndef AD_RUNTIME_MPI_MESSAGE_H
#define AD_RUNTIME_MPI_MESSAGE_H

#include <ad/rules.h>
#include <mpi.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#if MPI_VERSION < 3
#error "the rules need MPI 3"
#endif

typedef struct Message Message;

/* Each pattern is the transpose of the one beside it. */
typedef enum {
    SEND,
    RECEIVE,
    BROADCAST,
    REDUCE,
    GATHER,
    SCATTER,
    GATHER_TO_ALL,
    REDUCE_AND_SCATTER,
    REDUCE_TO_ALL, /* these two are their own */
    ALL_TO_ALL,
    SCAN, /* and these two become gathers */
    EXCLUSIVE_SCAN,
} Pattern;

typedef enum { INPUT, OUTPUT } Side;

/* Only a non-blocking collective does anything at its start. */
typedef enum { AT_START, AT_END } Moment;

/* Whom the blocks of a side are for. */
typedef enum { ALL_RANKS, NEIGHBOURS_ALIKE, NEIGHBOURS_APART } Audience;

/* message.c. `peer` is the root of a collective. */

Message *__ad_mpi_open_pair(Pattern pattern, int peer, int tag, MPI_Comm comm, ad_site site);
Message *__ad_mpi_open_collective(Pattern pattern, int peer, MPI_Comm comm, ad_site site);
void __ad_mpi_close(Message *message);
void __ad_mpi_hold(ad_tape *tape, Message *message);
bool __ad_mpi_is_root(const Message *message);
/* These two come before the description. */
void __ad_mpi_set_non_blocking(Message *message);
void __ad_mpi_set_audience(Message *message, Audience audience);
/* A side has one block, or one for each of its audience: of `count` elements, or as the arrays say.
 * Without displacements they lie side by side. With `types`, those count bytes, and among neighbours
 * they are addresses. */
void __ad_mpi_block(Message *message, Side side, int count, MPI_Datatype type);
void __ad_mpi_blocks(Message *message, Side side, int count, const int *counts,
                     const void *displacements, MPI_Datatype type, const MPI_Datatype *types);
/* The input, as it is described, lies in the output buffer. */
void __ad_mpi_in_place(Message *message);
/* The root's own block stays where it is. Comes before `__ad_mpi_blocks`. */
void __ad_mpi_root_stays(Message *message);
/* How many bytes of the buffer the call may touch. */
size_t __ad_mpi_span(const Message *message, Side side);
/* `room` is how many there are at most. */
void __ad_mpi_check_reach(const Message *message, Side side, const void *buffer, size_t room);

/* Each gives one side of a part its buffer. Null stands for constants. The analyses take the memory
 * to be touched here, as MPI lets nobody else touch it until the exchange. */
void __ad_mpi_reads(const void *buffer, size_t bytes, Message *message, Side side, ad_part part,
                    ad_facts facts);
void __ad_mpi_writes(void *buffer, size_t bytes, Message *message, Side side, ad_part part,
                     ad_facts facts);

/* reductions.c: describes both sides. Where the result is scattered, `counts` may give its blocks. */
void __ad_mpi_reduce(Message *message, const void *input, const void *output, int count,
                     const int *counts, MPI_Datatype type, MPI_Op op);

/* exchange.c */

/* Overwrites the output; or, transposed, clears it and fetches what is to be added to the input. */
void __ad_mpi_exchange(Message *message, ad_part part, Moment moment, int is_transposed);
/* Adds that, if there is any. It names its buffer, since other threads may be adding there too. */
void __ad_mpi_adds(void *buffer, size_t bytes, Message *message, Side side, ad_part part,
                   ad_facts facts);

/* arrivals.c */

/* Each takes over a message, and returns false instead if no derivative can come. */
bool __ad_mpi_posted(Message *message, const MPI_Request *request);
bool __ad_mpi_received(Message *receive, const MPI_Status *status);
/* A message that was posted with this request and has not arrived, or null. */
Message *__ad_mpi_awaited(const MPI_Request *request);
/* Waits for the message. Returns it, or an earlier one whose derivatives come before its own. */
Message *__ad_mpi_next_arrival(Message *message);
/* Likewise for a blocking collective, but it returns null in the place of that. */
Message *__ad_mpi_next_before(Message *collective);
/* MPI_Testany or, without a flag, MPI_Waitany; and MPI_Testsome or MPI_Waitsome. */
int __ad_mpi_complete_any(int count, MPI_Request *requests, int *index, int *flag,
                          MPI_Status *status);
int __ad_mpi_complete_some(int count, MPI_Request *requests, int *done, int *indices,
                           MPI_Status *statuses, int waits);
/* A message that one of those has completed, and that has not arrived; or null. */
Message *__ad_mpi_completed(const MPI_Request *requests);
void __ad_mpi_check_not_awaited(const MPI_Request *request, ad_site site);
bool __ad_mpi_are_complete(int count, const MPI_Request *requests);
/* The plugin puts these around each differentiated function that communicates. */
uint64_t __ad_remote_enter(void);
void __ad_remote_leave(uint64_t entered);

/* channels.c: all ranks of the communicator call it together. */
void __ad_mpi_join(MPI_Comm comm);

#endif
