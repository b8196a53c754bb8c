/* What a message holds, and what the files of this folder share. */
#ifndef AD_RUNTIME_MPI_STATE_H
#define AD_RUNTIME_MPI_STATE_H

#include "runtime/budget/outside.h"
#include "runtime/failure.h"
#include "runtime/mpi/message.h"

#include <stdlib.h>

/* What a datatype is made of, as a set. Integers are nothing. */
typedef unsigned Contents;

enum { FLOATS = 1 << 0, DOUBLES = 1 << 1, LONG_DOUBLES = 1 << 2, UNTYPED = 1 << 3 };

/* An untyped byte counts as a number, which must have no derivative. */
static inline size_t bytes_in(Contents kind) {
    return kind == FLOATS         ? sizeof(float)
           : kind == DOUBLES      ? sizeof(double)
           : kind == LONG_DOUBLES ? sizeof(long double)
                                  : 1;
}

/* `repeats` times `count` numbers of one kind, `stride` bytes apart. */
typedef struct {
    ptrdiff_t offset, stride;
    size_t count, repeats;
    Contents kind;
} Run;

/* Where the numbers of a buffer lie, in the order of the message. Integers are none. */
typedef struct {
    Run *runs;
    size_t run_count, count;
    Contents contents;
    bool is_unknown;
} Layout;

typedef struct {
    Layout layout;
    size_t span;
    size_t element_bytes, element_count; /* of the datatype, and its numbers */
    size_t *block_counts;                /* by rank, if there is a block for each */
    size_t count;                        /* of the numbers: a receive may get fewer */
    bool has_holes;                      /* in its datatype */
} Buffer;

typedef struct {
    ad_part part;
    Side side;
    ad_facts facts;
    char *address;
    char *terms; /* of the input, between a transposed exchange and their addition */
} Binding;

/* A part that is under way. */
typedef struct Transfer Transfer;

/* Messages that MPI keeps in order: those that go one way with one peer and tag, or all collectives. */
typedef struct {
    uint64_t key, count;
} Stream;

/* The communicator on which derivatives travel, beside one of the program's. */
typedef struct {
    MPI_Comm comm;
    _Atomic size_t references;
    Stream *streams; /* sorted by key */
    size_t stream_count;
} Channel;

struct Message {
    _Atomic size_t references;
    Pattern pattern;
    int peer, tag, rank, size;
    MPI_Comm comm; /* the program's, which may be gone once the call has returned */
    Channel *channel;
    uint64_t ordinal; /* in its stream, and so the same at all of its ends */
    ad_site site;
    Buffer sides[2];
    Audience audience;
    bool is_non_blocking, is_in_place, root_stays, has_many_types, has_unknown_op;
    Transfer *transfers;
    Binding *bindings;
    size_t binding_count;

    /* Of a reduction. */
    bool folds;   /* it gathers the blocks of all ranks, and reduces them here */
    int sources;  /* how many ranks count for this one, if so */
    int *winners; /* the rank for each number, of a minimum or a maximum */
    size_t winner_count, first_own;
    void *contest; /* while they are being found */
    MPI_Request contest_request;

    /* Until it has arrived. */
    Message *next;
    MPI_Request request;
    uint64_t serial;
    bool is_matched;
    const MPI_Request *completed_in; /* the array that a call has found its request complete in */

    /* For reruns. */
    char *output;
    Layout received; /* all the bytes of that */
    Message *opened_before;
};

static inline bool is_collective(const Message *message) { return message->pattern > RECEIVE; }

/* What is done with packed numbers of one floating type. */
typedef struct {
    Contents kind;
    size_t bytes, pair_bytes; /* of a number, and of one with an int behind it */
    void (*add)(void *sums, const void *terms, size_t count);
    void (*set)(void *number, long double value);
    long double (*get)(const void *number);
    void (*poison)(void *numbers, size_t count);
    bool (*has_poison)(const void *numbers, size_t count);
    bool (*are_zero)(const void *numbers, size_t count);
    MPI_Datatype (*datatype)(void), (*pair_datatype)(void);
} Arithmetic;

/* numbers.c */

/* Of the widest floating type among those, or null. */
const Arithmetic *__ad_mpi_widest(Contents contents);
/* In which the message's derivatives travel, or null if it has none. */
const Arithmetic *__ad_mpi_arithmetic(const Message *message);

/* Calls the non-blocking form if the message has that. */
#define COMMUNICATE(message, request, blocking, non_blocking, ...)                                 \
    ((message)->is_non_blocking ? MPI_##non_blocking(__VA_ARGS__, request)                         \
                                : MPI_##blocking(__VA_ARGS__))

/* exchange.c: returns the input's numbers, side by side, in new memory. */
char *__ad_mpi_packed_input(const Message *message, const void *input);

/* reductions.c: all but the first work on packed numbers. */

void __ad_mpi_await_winners(Message *message);
void __ad_mpi_drop_losers(const Message *message, char *input);
/* From a block for each rank to the output, and its transpose. */
void __ad_mpi_fold(const Message *message, char *numbers);
void __ad_mpi_unfold(const Message *message, char *numbers);

/* neighbours.c */

/* One block of a side, by its place in the buffer. */
typedef struct {
    int rank, index;
} Slot;

/* The forms of a call: plain, `v` and `w`. */
typedef enum { EQUAL_BLOCKS, OWN_COUNTS, OWN_TYPES } Form;

/* In new memory, by rank, and for each rank in the order in which that sends or receives them. */
Slot *__ad_mpi_neighbours(const Message *message, Side side, Form form, int *count);

/* message.c */
_Noreturn void __ad_mpi_refuse_untyped(const Message *message);

/* layout.c */

/* `as_bytes` takes all for untyped, integers too. */
Layout __ad_mpi_layout_of(MPI_Datatype type, bool as_bytes);
void __ad_mpi_append_copies(Layout *layout, const Layout *element, ptrdiff_t offset,
                            ptrdiff_t extent, size_t count);

/* device.c */

/* Memory that the host can touch, with the first `count` numbers of the runs at their offsets. That is
 * `memory` itself unless it is a device's. */
char *__ad_mpi_stage(char *memory, const Run *runs, size_t count);
/* Writes that many back, and frees the image. */
void __ad_mpi_unstage(char *memory, char *image, const Run *runs, size_t count);

/* reruns.c: each does nothing outside a step that may run again. */

bool __ad_mpi_is_rerun(void);
void __ad_mpi_note_open(Message *message);
/* Gives a rerun its own counterpart of the message that the first run chose. */
Message *__ad_mpi_replay_choice(Message *chosen);
/* Once the real call is complete. */
void __ad_mpi_replay(Message *message);

/* channels.c */

/* Null if the communicator has none. */
Channel *__ad_mpi_take_channel(MPI_Comm comm);
void __ad_mpi_drop_channel(Channel *channel);
/* Once its peer and tag are known. */
void __ad_mpi_give_ordinal(Message *message);
/* Returns at once, and frees the numbers when they have left. */
void __ad_mpi_send_off(const Message *message, void *numbers, int count, MPI_Datatype type);

/* hooks.c */

void __ad_mpi_need_hooks(void);
/* The definition that a hook stands before. */
void *__ad_mpi_next_definition(const char *name, void *fallback);

static inline void *resized(void *memory, size_t bytes) {
    void *moved = realloc(memory, bytes ? bytes : 1);
    if (!moved)
        __ad_fail(NO_MEMORY);
    return moved;
}

/* For an array that is filled one element at a time. */
static inline void *with_room(void *array, size_t count, size_t element_bytes) {
    return count & (count - 1) ? array : resized(array, (count ? 2 * count : 1) * element_bytes);
}

typedef _Atomic bool Lock;

static inline void lock(Lock *held) {
    while (__c11_atomic_exchange(held, true, __ATOMIC_ACQUIRE))
        ;
}

static inline void unlock(Lock *held) { __c11_atomic_store(held, false, __ATOMIC_RELEASE); }

#endif
