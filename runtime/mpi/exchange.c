/* Moves one part of a message: packs one side, communicates, and unpacks into the other.
 *
 * Each block that travels ends in one more number, its *stamp*, which is a hash of the message's
 * ordinal. So a rank notices when it is given the derivative of another message than it is at.
 *
 * A part *departs* and then *arrives*. Both happen at once, except in a non-blocking collective. There a
 * tangent departs at the start and arrives at the end, and an adjoint goes the other way. */
#include "runtime/mpi/state.h"

#include <limits.h>
#include <string.h>

/* One side of one part. */
typedef struct {
    const Buffer *buffer;
    Binding *binding;
    char *address; /* null for constants */
    char *packed;  /* has room for stamps */
} End;

static Binding *binding_of(const Message *message, ad_part part, Side side) {
    for (size_t i = 0; i < message->binding_count; i++)
        if (message->bindings[i].part == part && message->bindings[i].side == side)
            return &message->bindings[i];
    return NULL;
}

static size_t count_in_blocks(const Message *message, const Buffer *buffer) {
    size_t count = buffer->block_counts ? 0 : buffer->count;
    for (int i = 0; buffer->block_counts && i < message->size; i++)
        count += buffer->block_counts[i];
    return count;
}

static End open_end(const Message *message, ad_part part, Side side, const Arithmetic *arithmetic) {
    const Buffer *buffer = &message->sides[side];
    Binding *binding = binding_of(message, part, message->is_in_place ? OUTPUT : side);
    End end = {buffer, binding, binding ? binding->address : NULL, NULL};
    if (!arithmetic)
        return end;
    size_t count = count_in_blocks(message, buffer) + (buffer->block_counts ? message->size : 1);
    if (count > INT_MAX)
        __ad_fail_at(message->site, "this message has more numbers than an int can count",
                     "send it in pieces");
    end.packed = resized(NULL, count * arithmetic->bytes);
    return end;
}

typedef enum { PACK, STORE, ADD, CLEAR } Action;

/* For numbers that are narrower than they travel. */
static void convert(Action action, char *memory, const Arithmetic *own, char *packed, size_t count,
                    const Arithmetic *arithmetic) {
    for (; count; count--, memory += own->bytes, packed += arithmetic->bytes)
        if (action == PACK)
            arithmetic->set(packed, own->get(memory));
        else
            own->set(memory, arithmetic->get(packed) + (action == ADD ? own->get(memory) : 0));
}

/* Returns false if a derivative lies in untyped bytes. */
static bool act(Action action, char *memory, Contents kind, char *packed, size_t count,
                const Arithmetic *arithmetic) {
    if (action == CLEAR || !arithmetic || (kind == UNTYPED && action == STORE)) {
        memset(memory, 0, count * bytes_in(kind));
    } else if (kind == UNTYPED) {
        for (size_t i = 0; action == PACK && i < count; i++) {
            if (memory[i])
                return false;
            arithmetic->set(packed + i * arithmetic->bytes, 0);
        }
    } else if (kind != arithmetic->kind) {
        convert(action, memory, __ad_mpi_widest(kind), packed, count, arithmetic);
    } else if (action == ADD) {
        arithmetic->add(memory, packed, count);
    } else {
        memcpy(action == PACK ? packed : memory, action == PACK ? memory : packed,
               count * arithmetic->bytes);
    }
    return true;
}

static void walk(const Message *message, const End *end, Action action) {
    const Arithmetic *arithmetic = __ad_mpi_arithmetic(message);
    size_t done = 0, total = end->address ? end->buffer->count : 0;
    const Run *runs = end->buffer->layout.runs;
    char *memory = __ad_mpi_stage(end->address, runs, total);
    for (const Run *run = runs; done < total; run++)
        for (ptrdiff_t i = 0; i < (ptrdiff_t)run->repeats && done < total; i++) {
            size_t count = run->count < total - done ? run->count : total - done;
            if (!act(action, memory + run->offset + i * run->stride, run->kind,
                     arithmetic ? end->packed + done * arithmetic->bytes : NULL, count, arithmetic))
                __ad_mpi_refuse_untyped(message);
            done += count;
        }
    __ad_mpi_unstage(end->address, memory, runs, action == PACK ? 0 : total);
}

char *__ad_mpi_packed_input(const Message *message, const void *input) {
    End end = open_end(message, 0, INPUT, __ad_mpi_arithmetic(message));
    end.address = (char *)input;
    walk(message, &end, PACK);
    return end.packed;
}

/* Packed numbers as they travel. An empty block has no stamp, and so needs no message. */
typedef struct {
    char *numbers;
    int block_count, *counts, *starts; /* with the stamps */
} Blocks;

static char *stamp_of(const Blocks *blocks, int index, const Arithmetic *arithmetic) {
    return blocks->numbers +
           (size_t)(blocks->starts[index] + blocks->counts[index] - 1) * arithmetic->bytes;
}

static Blocks lay_out(const Message *message, const End *end) {
    const Buffer *buffer = end->buffer;
    int count = buffer->block_counts && message->size > 1 ? message->size : 1;
    int *counts = resized(NULL, 2 * sizeof *counts * count);
    Blocks blocks = {end->packed, count, counts, counts + count};
    for (int i = 0, start = 0; i < count; start += counts[i++]) {
        size_t own = buffer->block_counts ? buffer->block_counts[i] : buffer->count;
        counts[i] = own ? (int)own + 1 : 0;
        blocks.starts[i] = start;
    }
    return blocks;
}

/* Moves the blocks apart, which hold `bytes` so far. */
static void insert_stamps(const Blocks *blocks, size_t bytes, double stamp,
                          const Arithmetic *arithmetic) {
    for (int i = blocks->block_count - 1; i >= 0; i--) {
        if (!blocks->counts[i])
            continue;
        size_t own = (blocks->counts[i] - 1) * arithmetic->bytes;
        bytes -= own;
        if (bytes)
            memmove(stamp_of(blocks, i, arithmetic) - own, blocks->numbers + bytes, own);
        arithmetic->set(stamp_of(blocks, i, arithmetic), stamp);
    }
}

static void set_stamps(const Blocks *blocks, double stamp, const Arithmetic *arithmetic) {
    for (int i = 0; i < blocks->block_count; i++)
        if (blocks->counts[i])
            arithmetic->set(stamp_of(blocks, i, arithmetic), stamp);
}

/* Returns whether all of them were `stamp`. */
static bool remove_stamps(const Blocks *blocks, double stamp, const Arithmetic *arithmetic) {
    size_t bytes = 0;
    for (int i = 0; i < blocks->block_count; i++) {
        if (!blocks->counts[i])
            continue;
        size_t own = (blocks->counts[i] - 1) * arithmetic->bytes;
        if (arithmetic->get(stamp_of(blocks, i, arithmetic)) != stamp)
            return false;
        if (bytes)
            memmove(blocks->numbers + bytes, stamp_of(blocks, i, arithmetic) - own, own);
        bytes += own;
    }
    return true;
}

/* Small enough for a float to hold the exact sum of `terms` of them. The hash keeps the ordinals of
 * ranks that are ahead and behind from cancelling in that sum. */
static double stamp_for(const Message *message, int terms) {
    const uint64_t spread = 0x9e3779b97f4a7c15;
    uint64_t hash = (message->ordinal + 1) * spread;
    hash = (hash ^ hash >> 32) * spread;
    return (double)((hash >> 32) % ((1U << __FLT_MANT_DIG__) / terms) + 1);
}

/* The block of this rank, where a side has either that alone or those of all. */
static char *own_block(const Message *message, const Blocks *blocks, const Arithmetic *arithmetic) {
    return blocks->numbers +
           blocks->starts[blocks->block_count > 1 ? message->rank : 0] * arithmetic->bytes;
}

struct Transfer {
    ad_part part;
    Pattern pattern;
    End from, to;
    Blocks out, in;
    MPI_Request request;
    Transfer *next;
};

static void communicate(const Message *message, Transfer *transfer, const Arithmetic *arithmetic) {
#define CALL(...) COMMUNICATE(message, &transfer->request, __VA_ARGS__, comm)
    MPI_Datatype type = arithmetic->datatype();
    MPI_Comm comm = message->channel->comm;
    Blocks out = transfer->out, in = transfer->in;
    int peer = message->peer;
    switch (transfer->pattern) {
    case SEND:
        if (*out.counts) {
            __ad_mpi_send_off(message, out.numbers, *out.counts, type);
            transfer->from.packed = NULL;
        }
        break;
    case RECEIVE:
        if (*in.counts)
            MPI_Recv(in.numbers, *in.counts, type, peer, message->tag, comm, MPI_STATUS_IGNORE);
        break;
    case BROADCAST:
        memcpy(in.numbers, out.numbers, *out.counts * arithmetic->bytes);
        CALL(Bcast, Ibcast, in.numbers, *in.counts, type, peer);
        break;
    case REDUCE:
        CALL(Reduce, Ireduce, out.numbers, in.numbers, *out.counts, type, MPI_SUM, peer);
        break;
    case REDUCE_TO_ALL:
        CALL(Allreduce, Iallreduce, out.numbers, in.numbers, *out.counts, type, MPI_SUM);
        break;
    case GATHER:
        CALL(Gatherv, Igatherv, out.numbers, *out.counts, type, in.numbers, in.counts, in.starts,
             type, peer);
        break;
    case SCATTER:
        CALL(Scatterv, Iscatterv, out.numbers, out.counts, out.starts, type, in.numbers, *in.counts,
             type, peer);
        break;
    case GATHER_TO_ALL:
        CALL(Allgatherv, Iallgatherv, own_block(message, &out, arithmetic),
             in.counts[message->rank], type, in.numbers, in.counts, in.starts, type);
        break;
    case REDUCE_AND_SCATTER:
        CALL(Reduce_scatter, Ireduce_scatter, out.numbers, own_block(message, &in, arithmetic),
             out.counts, type, MPI_SUM);
        break;
    default:
        CALL(Alltoallv, Ialltoallv, out.numbers, out.counts, out.starts, type, in.numbers,
             in.counts, in.starts, type);
    }
#undef CALL
}

/* How many stamps add up in one. */
static int terms_of(const Message *message, Pattern pattern) {
    return pattern == REDUCE || pattern == REDUCE_TO_ALL || pattern == REDUCE_AND_SCATTER
               ? message->size
               : 1;
}

static void send_blocks(const Message *message, Transfer *transfer, const Arithmetic *arithmetic) {
    const End *from = &transfer->from, *to = &transfer->to;
    int terms = terms_of(message, transfer->pattern);
    double stamp = stamp_for(message, terms);
    transfer->out = lay_out(message, from);
    transfer->in = lay_out(message, to);
    insert_stamps(&transfer->out, count_in_blocks(message, from->buffer) * arithmetic->bytes, stamp,
                  arithmetic);
    if (transfer->pattern == REDUCE_AND_SCATTER) { /* in place, it leaves out the others' blocks */
        memset(to->packed, 0, (to->buffer->count + transfer->in.block_count) * arithmetic->bytes);
        set_stamps(&transfer->in, stamp * terms, arithmetic);
    } else {
        set_stamps(&transfer->in, 0, arithmetic); /* a shorter message leaves them so */
    }
    communicate(message, transfer, arithmetic);
}

static void await_blocks(const Message *message, Transfer *transfer, const Arithmetic *arithmetic) {
    int terms = terms_of(message, transfer->pattern);
    if (message->is_non_blocking)
        MPI_Wait(&transfer->request, MPI_STATUS_IGNORE);
    bool is_in_order = remove_stamps(&transfer->in, stamp_for(message, terms) * terms, arithmetic);
    free(transfer->out.counts);
    free(transfer->in.counts);
    if (!is_in_order)
        __ad_fail_at(message->site, "another rank has sent the derivative of a different message",
                     "let all ranks make their entry calls in the same order, second halves "
                     "included, and with the same mode and width");
}

static bool loses(const End *end, ad_facts mode) {
    return end->binding && !end->address &&
           (end->binding->facts & (AD_READ_BACK | AD_IN_REVERSE)) == (AD_READ_BACK | mode);
}

static void pack(const Message *message, const End *from, const Arithmetic *arithmetic) {
    if (from->address)
        walk(message, from, PACK);
    else if (loses(from, AD_IN_REVERSE))
        arithmetic->poison(from->packed, from->buffer->count);
    else
        memset(from->packed, 0, from->buffer->count * arithmetic->bytes);
}

static void check_nothing_is_lost(const Message *message, const End *to,
                                  const Arithmetic *arithmetic) {
    static const char way_out[] = "give that memory a shadow, under ad_dup or ad_scratch; or wrap "
                                  "the sender's pointer in __ad_stop";
    size_t count = to->buffer->count;
    if (loses(to, 0) && !arithmetic->are_zero(to->packed, count))
        __ad_fail_at(message->site, "active numbers are received in constant memory and read back",
                     way_out);
    if (to->address && to->binding->facts & AD_IN_REVERSE &&
        arithmetic->has_poison(to->packed, count))
        __ad_fail_at(message->site,
                     "a rank receives these active numbers in constant memory and reads them back",
                     way_out);
}

static Pattern transposed(Pattern pattern) {
    return pattern < REDUCE_TO_ALL ? (Pattern)(pattern ^ 1) : pattern;
}

static void depart(Message *message, ad_part part, bool is_transposed,
                   const Arithmetic *arithmetic) {
    Transfer *transfer = resized(NULL, sizeof *transfer);
    *transfer = (Transfer){part, is_transposed ? transposed(message->pattern) : message->pattern,
                           open_end(message, part, is_transposed ? OUTPUT : INPUT, arithmetic),
                           open_end(message, part, is_transposed ? INPUT : OUTPUT, arithmetic),
                           .next = message->transfers};
    message->transfers = transfer;
    pack(message, &transfer->from, arithmetic);
    if (is_transposed) {
        walk(message, &transfer->from, CLEAR);
        __ad_mpi_unfold(message, transfer->from.packed);
    } else {
        __ad_mpi_drop_losers(message, transfer->from.packed);
    }
    send_blocks(message, transfer, arithmetic);
}

static void arrive(Message *message, ad_part part, bool is_transposed,
                   const Arithmetic *arithmetic) {
    Transfer **link = &message->transfers;
    while ((*link)->part != part)
        link = &(*link)->next;
    Transfer *transfer = *link;
    End *to = &transfer->to;
    *link = transfer->next;
    await_blocks(message, transfer, arithmetic);
    (is_transposed ? __ad_mpi_drop_losers : __ad_mpi_fold)(message, to->packed);
    check_nothing_is_lost(message, to, arithmetic);
    if (!is_transposed) {
        walk(message, to, STORE);
    } else if (to->address) {
        to->binding->terms = to->packed;
        to->packed = NULL;
    }
    free(transfer->from.packed);
    free(to->packed);
    free(transfer);
}

static void pass_own_part(Message *message, Moment moment) {
    if (!__ad_mpi_is_rerun() && moment == (message->is_non_blocking ? AT_START : AT_END))
        __ad_mpi_give_ordinal(message);
    if (moment == AT_START)
        return;
    __ad_mpi_await_winners(message);
    __ad_mpi_replay(message);
}

void __ad_mpi_exchange(Message *message, ad_part part, Moment moment, int is_transposed) {
    if (!part) {
        pass_own_part(message, moment);
        return;
    }
    const Arithmetic *arithmetic = __ad_mpi_arithmetic(message);
    if (!arithmetic) {
        End output = open_end(message, part, OUTPUT, NULL);
        if (moment == AT_END)
            walk(message, &output, CLEAR);
        return;
    }
    bool is_first = moment == (is_transposed ? AT_END : AT_START);
    if (is_first || !message->is_non_blocking)
        depart(message, part, is_transposed, arithmetic);
    if (!is_first || !message->is_non_blocking)
        arrive(message, part, is_transposed, arithmetic);
}

void __ad_mpi_adds(void *buffer, size_t bytes, Message *message, Side side, ad_part part,
                   ad_facts facts) {
    (void)facts;
    Binding *binding = bytes ? binding_of(message, part, side) : NULL;
    if (!binding || !binding->terms)
        return;
    walk(message, &(End){&message->sides[INPUT], binding, buffer, binding->terms}, ADD);
    free(binding->terms);
    binding->terms = NULL;
}
