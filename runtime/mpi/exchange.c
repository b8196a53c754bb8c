/* Moves one part of a message: packs one side, communicates, and unpacks into the other.
 *
 * Each block that travels ends in one more number, its *stamp*, which is a hash of the message's
 * ordinal. So a rank notices when it is given the derivative of another message than it is at. */
#include "runtime/mpi/state.h"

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

static End open_end(const Message *message, ad_part part, Side side) {
    side = message->is_in_place ? OUTPUT : side;
    const Buffer *buffer = &message->sides[side];
    Binding *binding = binding_of(message, part, side);
    size_t stamps = (buffer->block_bytes ? message->size : 1) * sizeof(long double);
    return (End){buffer, binding, binding ? binding->address : NULL,
                 resized(NULL, buffer->bytes + stamps)};
}

typedef enum { PACK, STORE, ADD, CLEAR } Action;

static void act(Action action, char *memory, char *packed, size_t bytes,
                const Arithmetic *arithmetic) {
    if (action == PACK)
        memcpy(packed, memory, bytes);
    else if (action == STORE)
        memcpy(memory, packed, bytes);
    else if (action == ADD)
        arithmetic->add(memory, packed, bytes / arithmetic->bytes);
    else
        memset(memory, 0, bytes);
}

static void walk(const End *end, Action action, const Arithmetic *arithmetic) {
    size_t done = 0, total = end->address ? end->buffer->bytes : 0;
    for (const Run *run = end->buffer->layout.runs; done < total; run++)
        for (ptrdiff_t i = 0; i < (ptrdiff_t)run->repeats && done < total; i++) {
            size_t bytes = run->bytes < total - done ? run->bytes : total - done;
            act(action, end->address + run->offset + i * run->stride, end->packed + done, bytes,
                arithmetic);
            done += bytes;
        }
}

static int count_of(const End *end, const Arithmetic *arithmetic) {
    return (int)(end->buffer->bytes / arithmetic->bytes);
}

static void drop_losers(const Message *message, const End *input, const Arithmetic *arithmetic) {
    for (int i = 0; message->wins && i < count_of(input, arithmetic); i++)
        if (!message->wins[i])
            memset(input->packed + i * arithmetic->bytes, 0, arithmetic->bytes);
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

static Blocks lay_out(const Message *message, const End *end, const Arithmetic *arithmetic) {
    const Buffer *buffer = end->buffer;
    int count = buffer->block_bytes ? message->size : 1;
    int *counts = resized(NULL, 2 * sizeof *counts * count);
    Blocks blocks = {end->packed, count, counts, counts + count};
    for (int i = 0, start = 0; i < count; start += counts[i++]) {
        size_t bytes = buffer->block_bytes ? buffer->block_bytes[i] : buffer->bytes;
        counts[i] = bytes ? (int)(bytes / arithmetic->bytes) + 1 : 0;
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

static void communicate(const Message *message, Pattern pattern, Blocks out, Blocks in,
                        const Arithmetic *arithmetic) {
    MPI_Datatype type = arithmetic->datatype();
    MPI_Comm comm = message->channel->comm;
    int peer = message->peer;
    switch (pattern) {
    case SEND:
        if (*out.counts)
            __ad_mpi_send_off(message, out.numbers, *out.counts, type);
        break;
    case RECEIVE:
        if (*in.counts)
            MPI_Recv(in.numbers, *in.counts, type, peer, message->tag, comm, MPI_STATUS_IGNORE);
        break;
    case BROADCAST:
        memcpy(in.numbers, out.numbers, *out.counts * arithmetic->bytes);
        MPI_Bcast(in.numbers, *in.counts, type, peer, comm);
        break;
    case REDUCE:
        MPI_Reduce(out.numbers, in.numbers, *out.counts, type, MPI_SUM, peer, comm);
        break;
    case REDUCE_TO_ALL:
        MPI_Allreduce(out.numbers, in.numbers, *out.counts, type, MPI_SUM, comm);
        break;
    case GATHER:
        MPI_Gatherv(out.numbers, *out.counts, type, in.numbers, in.counts, in.starts, type, peer,
                    comm);
        break;
    case SCATTER:
        MPI_Scatterv(out.numbers, out.counts, out.starts, type, in.numbers, *in.counts, type, peer,
                     comm);
        break;
    case GATHER_TO_ALL:
        MPI_Allgatherv(own_block(message, &out, arithmetic), in.counts[message->rank], type,
                       in.numbers, in.counts, in.starts, type, comm);
        break;
    case REDUCE_AND_SCATTER:
        MPI_Reduce_scatter(out.numbers, own_block(message, &in, arithmetic), out.counts, type,
                           MPI_SUM, comm);
        break;
    case ALL_TO_ALL:
        MPI_Alltoallv(out.numbers, out.counts, out.starts, type, in.numbers, in.counts, in.starts,
                      type, comm);
    }
}

static void move(const Message *message, Pattern pattern, End *from, const End *to,
                 const Arithmetic *arithmetic) {
    bool sums = pattern == REDUCE || pattern == REDUCE_TO_ALL || pattern == REDUCE_AND_SCATTER;
    int terms = sums ? message->size : 1;
    double stamp = stamp_for(message, terms);
    Blocks out = lay_out(message, from, arithmetic), in = lay_out(message, to, arithmetic);
    insert_stamps(&out, from->buffer->bytes, stamp, arithmetic);
    if (pattern == REDUCE_AND_SCATTER) { /* in place, it leaves out the blocks of the others */
        memset(to->packed, 0, to->buffer->bytes + in.block_count * arithmetic->bytes);
        set_stamps(&in, stamp * terms, arithmetic);
    } else {
        set_stamps(&in, 0, arithmetic); /* a shorter message leaves them so */
    }
    communicate(message, pattern, out, in, arithmetic);
    if (pattern == SEND && *out.counts)
        from->packed = NULL;
    bool is_in_order = remove_stamps(&in, stamp * terms, arithmetic);
    free(out.counts);
    free(in.counts);
    if (!is_in_order)
        __ad_fail_at(message->site, "another rank has sent the derivative of a different message",
                     "let all ranks make their entry calls in the same order, second halves "
                     "included, and with the same mode and width");
}

static bool loses(const End *end, ad_facts mode) {
    return end->binding && !end->address &&
           (end->binding->facts & (AD_READ_BACK | AD_IN_REVERSE)) == (AD_READ_BACK | mode);
}

static void pack(const End *from, const Arithmetic *arithmetic) {
    if (from->address)
        walk(from, PACK, arithmetic);
    else if (loses(from, AD_IN_REVERSE))
        arithmetic->poison(from->packed, count_of(from, arithmetic));
    else
        memset(from->packed, 0, from->buffer->bytes);
}

static void check_nothing_is_lost(const Message *message, const End *to,
                                  const Arithmetic *arithmetic) {
    static const char way_out[] = "give that memory a shadow, under ad_dup or ad_scratch; or wrap "
                                  "the sender's pointer in __ad_stop";
    int count = count_of(to, arithmetic);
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

static void apply(const Message *message, End *input, End *output, const Arithmetic *arithmetic) {
    pack(input, arithmetic);
    drop_losers(message, input, arithmetic);
    move(message, message->pattern, input, output, arithmetic);
    check_nothing_is_lost(message, output, arithmetic);
    walk(output, STORE, arithmetic);
}

static void apply_transposed(const Message *message, End *input, End *output,
                             const Arithmetic *arithmetic) {
    pack(output, arithmetic);
    walk(output, CLEAR, arithmetic);
    move(message, transposed(message->pattern), output, input, arithmetic);
    drop_losers(message, input, arithmetic);
    check_nothing_is_lost(message, input, arithmetic);
    if (input->address) {
        input->binding->terms = input->packed;
        input->packed = NULL;
    }
}

void __ad_mpi_exchange(Message *message, ad_part part, int is_transposed) {
    if (!part) {
        if (!__ad_mpi_is_rerun())
            __ad_mpi_give_ordinal(message);
        __ad_mpi_replay(message);
        return;
    }
    const Arithmetic *arithmetic = __ad_mpi_arithmetic(message);
    End input = open_end(message, part, INPUT), output = open_end(message, part, OUTPUT);
    if (arithmetic)
        (is_transposed ? apply_transposed : apply)(message, &input, &output, arithmetic);
    else
        walk(&output, CLEAR, NULL);
    free(input.packed);
    free(output.packed);
}

void __ad_mpi_adds(void *buffer, size_t bytes, Message *message, Side side, ad_part part,
                   ad_facts facts) {
    (void)facts;
    Binding *binding = bytes ? binding_of(message, part, side) : NULL;
    if (!binding || !binding->terms)
        return;
    walk(&(End){&message->sides[side], binding, buffer, binding->terms}, ADD,
         __ad_mpi_arithmetic(message));
    free(binding->terms);
    binding->terms = NULL;
}
