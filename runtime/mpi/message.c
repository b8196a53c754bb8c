/* Describing a message, and its life: it lasts as long as a model or a tape refers to it. */
#include "runtime/mpi/state.h"

#include <string.h>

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
        free(message->sides[side].block_counts);
    }
    if (message->channel)
        __ad_mpi_drop_channel(message->channel);
    free(message->winners);
    free(message->bindings);
    free(message);
}

static void close_held(void *message) { __ad_mpi_close(message); }

void __ad_mpi_hold(ad_tape *tape, Message *message) {
    message->references++;
    ad_release_with(tape, message, close_held);
}

bool __ad_mpi_is_root(const Message *message) { return message->rank == message->peer; }

void __ad_mpi_set_non_blocking(Message *message) {
    __ad_mpi_need_hooks();
    message->is_non_blocking = true;
}

void __ad_mpi_set_audience(Message *message, Audience audience) { message->audience = audience; }

size_t __ad_mpi_span(const Message *message, Side side) {
    size_t input = message->sides[INPUT].span, output = message->sides[OUTPUT].span;
    if (!message->is_in_place)
        return message->sides[side].span;
    return side == INPUT ? 0 : input > output ? input : output;
}

static void find_channel(Message *message) {
    if (message->channel || !__ad_mpi_arithmetic(message))
        return;
    if ((is_collective(message) && !message->is_non_blocking) || message->comm == MPI_COMM_SELF)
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
    for (const Run *run = layout->runs; run < layout->runs + layout->run_count; run++)
        if (run->offset < 0 || run->offset + (ptrdiff_t)(run->repeats - 1) * run->stride < 0)
            return true;
    return false;
}

static void check_layout(const Message *message, const Layout *layout) {
    if (layout->contents && (layout->is_unknown || starts_before_buffer(layout)))
        __ad_fail_at(message->site,
                     "derivatives cannot follow a distributed array, or a negative displacement",
                     "pass the lowest address, with a vector, indexed, struct or subarray type");
}

/* A datatype, as a side uses it. */
typedef struct {
    MPI_Aint extent, end;
    Layout numbers, bytes;
} Element;

static Element open_element(Message *message, Side side, MPI_Datatype type) {
    Buffer *buffer = &message->sides[side];
    Element element = {.numbers = __ad_mpi_layout_of(type, false)};
    MPI_Aint lower = 0, true_extent = 0;
    MPI_Count bytes = 0;
    MPI_Type_get_extent(type, &lower, &element.extent);
    MPI_Type_get_true_extent(type, &lower, &true_extent);
    MPI_Type_size_x(type, &bytes);
    element.end = lower + true_extent;
    if (side == OUTPUT && __ad_running_step())
        element.bytes = __ad_mpi_layout_of(type, true);
    buffer->layout.contents |= element.numbers.contents;
    buffer->element_bytes = bytes;
    buffer->element_count = element.numbers.count;
    buffer->has_holes |= bytes != true_extent || bytes != element.extent;
    return element;
}

static void close_element(const Element *element) {
    free(element->numbers.runs);
    free(element->bytes.runs);
}

static void append_block(Message *message, Side side, const Element *element, ptrdiff_t offset,
                         int count) {
    Buffer *buffer = &message->sides[side];
    if (count <= 0)
        return;
    __ad_mpi_append_copies(&buffer->layout, &element->numbers, offset, element->extent, count);
    __ad_mpi_append_copies(&message->received, &element->bytes, offset, element->extent, count);
    ptrdiff_t end = offset + (count - 1) * element->extent + element->end;
    if (end > (ptrdiff_t)buffer->span)
        buffer->span = end;
}

static void finish_description(Message *message, Side side) {
    Buffer *buffer = &message->sides[side];
    buffer->count = buffer->layout.count;
    check_layout(message, &buffer->layout);
    check_layout(message, &message->received);
    if (message->has_many_types && buffer->layout.contents & LONG_DOUBLES)
        __ad_fail_at(message->site, "long doubles have no derivative in a call with many datatypes",
                     "send them with MPI_Alltoallv, or in messages of their own");
    find_channel(message);
}

/* Nothing travels beside an empty message, whose type need not match the receiver's. */
void __ad_mpi_block(Message *message, Side side, int count, MPI_Datatype type) {
    if (!is_collective(message) && (!count || message->peer == MPI_PROC_NULL))
        return;
    Element element = open_element(message, side, type);
    append_block(message, side, &element, 0, count);
    close_element(&element);
    finish_description(message, side);
}

static Slot *slots_of(const Message *message, Side side, Form form, int *count) {
    if (message->audience != ALL_RANKS)
        return __ad_mpi_neighbours(message, side, form, count);
    Slot *slots = resized(NULL, message->size * sizeof *slots);
    for (*count = 0; *count < message->size; ++*count)
        slots[*count] = (Slot){*count, *count};
    return slots;
}

void __ad_mpi_blocks(Message *message, Side side, int count, const int *counts,
                     const void *displacements, MPI_Datatype type, const MPI_Datatype *types) {
    Buffer *buffer = &message->sides[side];
    Form form = type == MPI_DATATYPE_NULL ? OWN_TYPES : counts ? OWN_COUNTS : EQUAL_BLOCKS;
    bool is_repeated = side == INPUT && message->audience == NEIGHBOURS_ALIKE;
    message->has_many_types = form == OWN_TYPES;
    buffer->block_counts =
        memset(resized(NULL, message->size * sizeof(size_t)), 0, message->size * sizeof(size_t));
    int slot_count = 0;
    Slot *slots = slots_of(message, side, form, &slot_count);
    Element element = form == OWN_TYPES ? (Element){0} : open_element(message, side, type);
    ptrdiff_t next = 0;
    for (const Slot *slot = slots; slot < slots + slot_count; slot++) {
        int i = slot->index, own = counts ? counts[i] : count;
        if (own <= 0 || (message->root_stays && i == message->rank))
            continue;
        ptrdiff_t offset = !counts          ? (is_repeated ? 0 : (ptrdiff_t)i * count)
                           : !displacements ? next
                           : form == OWN_TYPES && message->audience != ALL_RANKS
                               ? ((const MPI_Aint *)displacements)[i]
                               : ((const int *)displacements)[i];
        next += own;
        if (form == OWN_TYPES) {
            close_element(&element);
            element = open_element(message, side, types[i]);
        }
        append_block(message, side, &element, form == OWN_TYPES ? offset : offset * element.extent,
                     own);
        buffer->block_counts[slot->rank] += own * element.numbers.count;
    }
    close_element(&element);
    free(slots);
    finish_description(message, side);
}

void __ad_mpi_root_stays(Message *message) { message->root_stays = true; }

void __ad_mpi_in_place(Message *message) { message->is_in_place = true; }

static void check_active_input(const Message *message, ad_facts facts) {
    if (message->has_unknown_op)
        __ad_fail_at(
            message->site, "active numbers go into a reduction that has no derivative",
            "use a sum, a minimum or a maximum, or gather the numbers and reduce them in C");
    if (!__ad_mpi_arithmetic(message) && facts & AD_HOLDS_FLOATS)
        __ad_mpi_refuse_untyped(message);
}

_Noreturn void __ad_mpi_refuse_untyped(const Message *message) {
    __ad_fail_at(message->site, "active memory is sent with a datatype of bytes or characters",
                 "send floats as MPI_FLOAT, MPI_DOUBLE or MPI_LONG_DOUBLE, and keep the shadows of "
                 "text zero; or wrap the pointer in __ad_stop if no derivative should pass");
}

/* A shadow mirrors one object, so an address that is reached from outside it has none. Without gaps,
 * a span that is too long is only a receive that expects less than it allows. */
void __ad_mpi_check_reach(const Message *message, Side side, const void *buffer, size_t room) {
    const Buffer *own = &message->sides[side];
    const Layout *layout = &own->layout;
    if (buffer == MPI_BOTTOM && layout->count)
        __ad_fail_at(message->site,
                     "derivatives cannot follow the absolute addresses of MPI_BOTTOM",
                     "pass the address of an array or a struct; or, if no derivative should pass, "
                     "move all ends of the call to functions with AD_INACTIVE");
    bool has_gaps = own->has_holes || own->block_counts || (layout->count && layout->runs->offset);
    if (has_gaps && __ad_mpi_span(message, side) > room && (layout->count || side == OUTPUT))
        __ad_fail_at(message->site, "a displacement leads out of the object that holds this buffer",
                     "put the numbers in one array or struct, or give each object a message");
}

void __ad_mpi_writes(void *buffer, size_t bytes, Message *message, Side side, ad_part part,
                     ad_facts facts) {
    bool is_described = !__ad_mpi_is_rerun();
    if (!part && side == OUTPUT)
        message->output = buffer;
    bool has_input = (side == INPUT || message->is_in_place) && message->sides[INPUT].layout.count;
    if (!part || !bytes || (is_described && !has_input && !message->sides[side].layout.count))
        return;
    if (is_described && buffer && has_input)
        check_active_input(message, facts);
    message->bindings = with_room(message->bindings, message->binding_count, sizeof(Binding));
    message->bindings[message->binding_count++] = (Binding){part, side, facts, buffer, NULL};
}

void __ad_mpi_reads(const void *buffer, size_t bytes, Message *message, Side side, ad_part part,
                    ad_facts facts) {
    __ad_mpi_writes((void *)buffer, bytes, message, side, part, facts);
}
