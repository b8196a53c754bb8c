/* Describing a message, and its life: it lasts as long as a model or a tape refers to it. */
#include "runtime/mpi/state.h"

#include <limits.h>

static Message *open_message(Pattern pattern, int peer, int tag, MPI_Comm comm, ad_site site) {
    Message *message = resized(NULL, sizeof *message);
    *message = (Message){1, pattern, peer, tag, .comm = comm, .site = site};
    __ad_mpi_note_open(message);
    if (__ad_mpi_is_rerun())
        return message;
    MPI_Comm_rank(comm, &message->rank);
    MPI_Comm_size(comm, &message->size);
    return message;
}

Message *__ad_mpi_open_pair(Pattern pattern, int peer, int tag, MPI_Comm comm, ad_site site) {
    __ad_mpi_need_hooks();
    return open_message(pattern, peer, tag, comm, site);
}

Message *__ad_mpi_open_collective(Pattern pattern, int peer, MPI_Comm comm, ad_site site) {
    int is_between_groups = 0;
    if (!__ad_mpi_is_rerun())
        MPI_Comm_test_inter(comm, &is_between_groups);
    if (is_between_groups)
        __ad_fail_at(site, "a collective call on an intercommunicator has no derivative",
                     "use MPI_Intercomm_merge, or move the call to a function with AD_INACTIVE");
    return open_message(pattern, peer, 0, comm, site);
}

void __ad_mpi_close(Message *message) {
    if (--message->references)
        return;
    for (Side side = INPUT; side <= OUTPUT; side++) {
        free(message->sides[side].layout.runs);
        free(message->sides[side].block_bytes);
    }
    if (message->channel)
        __ad_mpi_drop_channel(message->channel);
    free(message->wins);
    free(message->bindings);
    free(message);
}

static void close_held(void *message) { __ad_mpi_close(message); }

void __ad_mpi_hold(ad_tape *tape, Message *message) {
    message->references++;
    ad_release_with(tape, message, close_held);
}

bool __ad_mpi_is_root(const Message *message) { return message->rank == message->peer; }

size_t __ad_mpi_span(const Message *message, Side side) { return message->sides[side].span; }

static void find_channel(Message *message) {
    if (message->channel || !__ad_mpi_arithmetic(message))
        return;
    if (is_collective(message) || message->comm == MPI_COMM_SELF)
        __ad_mpi_join(message->comm);
    message->channel = __ad_mpi_take_channel(message->comm);
    if (!message->channel)
        __ad_fail_at(message->site,
                     "this communicator was made where libad could not see it, and so has none "
                     "beside it for derivatives",
                     "call MPI_Barrier on it at the start of the differentiated function");
}

/* The analyses take a call to touch memory from its pointer on. */
static bool starts_before_buffer(const Layout *layout) {
    for (const Run *run = layout->runs; run < layout->runs + layout->count; run++)
        if (run->offset < 0 || run->offset + (ptrdiff_t)(run->repeats - 1) * run->stride < 0)
            return true;
    return false;
}

static void check_layout(const Message *message, const Layout *layout) {
    const Arithmetic *arithmetic = __ad_mpi_arithmetic(message);
    if (layout->contents && (layout->is_unknown || starts_before_buffer(layout)))
        __ad_fail_at(message->site,
                     "derivatives cannot follow a distributed array, or a negative displacement",
                     "pass the lowest address, with a vector, indexed, struct or subarray type");
    if (arithmetic && layout->bytes / arithmetic->bytes > (size_t)(INT_MAX - message->size))
        __ad_fail_at(message->site, "this message has more numbers than an int can count",
                     "send it in pieces");
}

static void describe(Message *message, Side side, int blocks, int count, const int *counts,
                     const int *displacements, MPI_Datatype type) {
    Buffer *buffer = &message->sides[side];
    MPI_Aint lower = 0, extent = 0, true_extent = 0;
    MPI_Count bytes = 0;
    MPI_Type_get_extent(type, &lower, &extent);
    MPI_Type_get_true_extent(type, &lower, &true_extent);
    MPI_Type_size_x(type, &bytes);
    Layout element = __ad_mpi_layout_of(type);
    for (int i = 0; i < blocks; i++) {
        ptrdiff_t first = counts ? displacements[i] : (ptrdiff_t)i * count;
        int own = counts ? counts[i] : count;
        own = own < 0 || (message->root_stays && i == message->rank) ? 0 : own;
        __ad_mpi_append_copies(&buffer->layout, &element, first * extent, extent, own);
        ptrdiff_t end = (first + own - 1) * extent + lower + true_extent;
        if (own && end > (ptrdiff_t)buffer->span)
            buffer->span = end;
        if (buffer->block_bytes)
            buffer->block_bytes[i] = own * element.bytes;
    }
    buffer->element_bytes = bytes;
    buffer->has_holes = bytes != true_extent || bytes != extent;
    buffer->element_float_bytes = element.bytes;
    buffer->bytes = buffer->layout.bytes;
    free(element.runs);
    check_layout(message, &buffer->layout);
    find_channel(message);
}

/* Nothing travels beside an empty message, whose type need not match the receiver's. */
void __ad_mpi_block(Message *message, Side side, int count, MPI_Datatype type) {
    if (is_collective(message) || (count && message->peer != MPI_PROC_NULL))
        describe(message, side, 1, count, NULL, NULL, type);
}

void __ad_mpi_blocks(Message *message, Side side, int count, const int *counts,
                     const int *displacements, MPI_Datatype type) {
    message->sides[side].block_bytes = resized(NULL, message->size * sizeof(size_t));
    describe(message, side, message->size, count, counts, displacements, type);
}

void __ad_mpi_root_stays(Message *message) { message->root_stays = true; }

void __ad_mpi_in_place(Message *message) { message->is_in_place = true; }

void __ad_mpi_reduce_by(Message *message, MPI_Op op, const void *input) {
    message->has_unknown_op = op != MPI_SUM && op != MPI_MIN && op != MPI_MAX;
    const Arithmetic *arithmetic = __ad_mpi_arithmetic(message);
    if (!arithmetic || op == MPI_SUM)
        return;
    /* MPI allows these operations on named types only, so the numbers lie side by side. */
    size_t count = message->sides[message->is_in_place ? OUTPUT : INPUT].bytes / arithmetic->bytes;
    message->win_count = count;
    message->wins = resized(NULL, count * sizeof *message->wins);
    arithmetic->find_winners(message, op == MPI_MIN ? MPI_MINLOC : MPI_MAXLOC, input, count);
}

static void check_active_input(const Message *message, Contents contents, ad_facts facts) {
    if (message->has_unknown_op)
        __ad_fail_at(message->site, "active numbers go into a reduction that has no derivative",
                     "use MPI_SUM, MPI_MIN or MPI_MAX, or gather the numbers and reduce them in C");
    if (!__ad_mpi_arithmetic(message) && (facts & AD_HOLDS_FLOATS || contents != UNTYPED))
        __ad_fail_at(message->site,
                     "active memory is sent with a datatype that is not of one floating type",
                     "send floats as MPI_FLOAT, MPI_DOUBLE or MPI_LONG_DOUBLE; or wrap the "
                     "pointer in __ad_stop if no derivative should pass");
}

/* A shadow mirrors one object, so an address that is reached from outside it has none. Without gaps,
 * a span that is too long is only a receive that expects less than it allows. */
void __ad_mpi_check_reach(const Message *message, Side side, const void *buffer, size_t room) {
    const Buffer *own = &message->sides[side];
    const Layout *layout = &own->layout;
    if (buffer == MPI_BOTTOM && layout->bytes)
        __ad_fail_at(message->site,
                     "derivatives cannot follow the absolute addresses of MPI_BOTTOM",
                     "pass the address of an array or a struct; or, if no derivative should pass, "
                     "move all ends of the call to functions with AD_INACTIVE");
    bool has_gaps = own->has_holes || own->block_bytes || (layout->count && layout->runs->offset);
    if (has_gaps && own->span > room && (layout->bytes || side == OUTPUT))
        __ad_fail_at(message->site, "a displacement leads out of the object that holds this buffer",
                     "put the numbers in one array or struct, or give each object a message");
}

void __ad_mpi_writes(void *buffer, size_t bytes, Message *message, Side side, ad_part part,
                     ad_facts facts) {
    bool is_described = !__ad_mpi_is_rerun();
    if (!part && side == OUTPUT)
        message->output = buffer;
    if (!part || !bytes || (is_described && !message->sides[side].layout.bytes))
        return;
    if (is_described && buffer && (side == INPUT || message->is_in_place))
        check_active_input(message, message->sides[side].layout.contents, facts);
    message->bindings = with_room(message->bindings, message->binding_count, sizeof(Binding));
    message->bindings[message->binding_count++] = (Binding){part, side, facts, buffer, NULL};
}

void __ad_mpi_reads(const void *buffer, size_t bytes, Message *message, Side side, ad_part part,
                    ad_facts facts) {
    __ad_mpi_writes((void *)buffer, bytes, message, side, part, facts);
}
