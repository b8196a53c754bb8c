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

/* `repeats` times `bytes` bytes, `stride` apart. */
typedef struct {
    ptrdiff_t offset, stride;
    size_t bytes, repeats;
} Run;

/* Where all but the integers of a buffer lie, in the order of the message. */
typedef struct {
    Run *runs;
    size_t count, bytes;
    Contents contents;
    bool is_unknown;
} Layout;

typedef struct {
    Layout layout;
    size_t span;
    size_t element_bytes, element_float_bytes; /* of the datatype */
    size_t *block_bytes;                       /* by rank, if there is a block for each */
    size_t bytes;                              /* that travel: a receive may get fewer */
    bool has_holes;                            /* in its datatype */
} Buffer;

typedef struct {
    ad_part part;
    Side side;
    ad_facts facts;
    char *address;
    char *terms; /* packed, between a transposed exchange and their addition */
} Binding;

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
    bool is_in_place, root_stays, has_unknown_op;
    bool *wins; /* by number, for a minimum or a maximum */
    size_t win_count;
    Binding *bindings;
    size_t binding_count;

    /* Of a receive that has not arrived. */
    Message *next;
    MPI_Request request;
    uint64_t serial;
    bool is_matched;

    /* For reruns. */
    char *output;
    Message *opened_before;
};

static inline bool is_collective(const Message *message) { return message->pattern > RECEIVE; }

/* What is done with packed numbers of one floating type. */
typedef struct {
    size_t bytes;
    void (*add)(void *sums, const void *terms, size_t count);
    void (*set)(void *number, double value);
    double (*get)(const void *number);
    void (*poison)(void *numbers, size_t count);
    bool (*has_poison)(const void *numbers, size_t count);
    bool (*are_zero)(const void *numbers, size_t count);
    void (*find_winners)(const Message *message, MPI_Op op, const void *numbers, size_t count);
    MPI_Datatype (*datatype)(void);
} Arithmetic;

/* numbers.c: null unless the message carries derivatives. */
const Arithmetic *__ad_mpi_arithmetic(const Message *message);

/* layout.c */

Layout __ad_mpi_layout_of(MPI_Datatype type);
void __ad_mpi_append_copies(Layout *layout, const Layout *element, ptrdiff_t offset,
                            ptrdiff_t extent, size_t count);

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
