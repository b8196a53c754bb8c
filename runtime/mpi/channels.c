/* Each communicator of the program's has a twin for derivatives, as an attribute. So no wildcard of
 * the program's can match a derivative, and tags stay as they are.
 *
 * A derivative is sent from a copy, without waiting. It is received with a wait, at the mirror image
 * of a point that its message had to pass. So derivatives add no deadlock. */
#include "runtime/mpi/state.h"

#include <string.h>

typedef struct Departure Departure;

struct Departure {
    Departure *next;
    MPI_Request request;
    void *numbers;
};

struct {
    Lock lock;
    _Atomic bool has_key;
    int key;
    Departure *first, *last;
} __ad_mpi_channels;

static void forget_departed(bool waits) {
    lock(&__ad_mpi_channels.lock);
    for (Departure *departure = NULL; (departure = __ad_mpi_channels.first);) {
        int has_left = 0;
        MPI_Test(&departure->request, &has_left, MPI_STATUS_IGNORE);
        if (!has_left && waits)
            continue;
        if (!has_left)
            break;
        __ad_mpi_channels.first = departure->next;
        free(departure->numbers);
        free(departure);
    }
    unlock(&__ad_mpi_channels.lock);
}

void __ad_mpi_send_off(const Message *message, void *numbers, int count, MPI_Datatype type) {
    Departure *departure = resized(NULL, sizeof *departure);
    *departure = (Departure){.numbers = numbers};
    MPI_Isend(numbers, count, type, message->peer, message->tag, message->channel->comm,
              &departure->request);
    lock(&__ad_mpi_channels.lock);
    *(__ad_mpi_channels.first ? &__ad_mpi_channels.last->next : &__ad_mpi_channels.first) =
        departure;
    __ad_mpi_channels.last = departure;
    unlock(&__ad_mpi_channels.lock);
    forget_departed(false);
}

static Stream *stream_of(Channel *channel, uint64_t key) {
    size_t low = 0, count = channel->stream_count;
    for (size_t high = count; low < high;) {
        size_t middle = (low + high) / 2;
        if (channel->streams[middle].key < key)
            low = middle + 1;
        else
            high = middle;
    }
    if (low == count || channel->streams[low].key != key) {
        channel->streams = with_room(channel->streams, channel->stream_count++, sizeof(Stream));
        memmove(channel->streams + low + 1, channel->streams + low, (count - low) * sizeof(Stream));
        channel->streams[low] = (Stream){key, 0};
    }
    return &channel->streams[low];
}

void __ad_mpi_give_ordinal(Message *message) {
    uint64_t key = 0;
    if (!message->channel)
        return;
    if (!is_collective(message)) {
        if (!message->sides[INPUT].count && !message->sides[OUTPUT].count)
            return; /* its sender has not counted it */
        /* The tag comes first, since a program that keeps making up new ones counts upwards. */
        key = ((uint64_t)message->tag + 1) << 32 | (uint64_t)message->peer << 1 |
              (message->pattern == RECEIVE);
    }
    lock(&__ad_mpi_channels.lock);
    message->ordinal = stream_of(message->channel, key)->count++;
    unlock(&__ad_mpi_channels.lock);
}

static void check_all_was_received(const Channel *channel) {
    int is_left = 0;
    MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, channel->comm, &is_left, MPI_STATUS_IGNORE);
    if (is_left)
        __ad_fail("libad: error: a derivative was sent to this rank and never received, so others "
                  "may have been mixed up\n"
                  "  way out: let both ends of each message be in differentiated code");
}

void __ad_mpi_drop_channel(Channel *channel) {
    if (--channel->references)
        return;
    int is_over = 0;
    MPI_Finalized(&is_over);
    if (!is_over) {
        check_all_was_received(channel);
        PMPI_Comm_free(&channel->comm);
    }
    free(channel->streams);
    free(channel);
}

static int on_free(MPI_Comm comm, int key, void *channel, void *state) {
    (void)comm, (void)key, (void)state;
    __ad_mpi_drop_channel(channel);
    return MPI_SUCCESS;
}

static Channel *channel_of(MPI_Comm comm) {
    Channel *channel = NULL;
    int is_found = 0;
    if (__ad_mpi_channels.has_key)
        MPI_Comm_get_attr(comm, __ad_mpi_channels.key, &channel, &is_found);
    return is_found ? channel : NULL;
}

/* MPI_Finalize starts by deleting the attributes of MPI_COMM_SELF. */
static int on_finalize(MPI_Comm comm, int key, void *value, void *state) {
    (void)comm, (void)value, (void)state;
    if (channel_of(MPI_COMM_WORLD))
        check_all_was_received(channel_of(MPI_COMM_WORLD));
    forget_departed(true);
    if (channel_of(MPI_COMM_WORLD))
        MPI_Comm_delete_attr(MPI_COMM_WORLD, __ad_mpi_channels.key);
    return MPI_Comm_free_keyval(&key);
}

static void make_keys(void) {
    lock(&__ad_mpi_channels.lock);
    if (!__ad_mpi_channels.has_key) {
        int end = 0;
        MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, on_finalize, &end, NULL);
        MPI_Comm_set_attr(MPI_COMM_SELF, end, NULL);
        MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, on_free, &__ad_mpi_channels.key, NULL);
        __ad_mpi_channels.has_key = true;
    }
    unlock(&__ad_mpi_channels.lock);
}

void __ad_mpi_join(MPI_Comm comm) {
    if (comm == MPI_COMM_NULL || channel_of(comm))
        return;
    make_keys();
    Channel *channel = resized(NULL, sizeof *channel);
    *channel = (Channel){.references = 1};
    /* Unlike a duplicate, a split runs none of the program's callbacks. */
    if (PMPI_Comm_split(comm, 0, 0, &channel->comm) != MPI_SUCCESS)
        __ad_fail("libad: error: MPI has no communicator left for derivatives\n"
                  "  way out: free the communicators that the program no longer needs");
    MPI_Comm_set_errhandler(channel->comm, MPI_ERRORS_ARE_FATAL);
    MPI_Comm_set_attr(comm, __ad_mpi_channels.key, channel);
}

Channel *__ad_mpi_take_channel(MPI_Comm comm) {
    Channel *channel = channel_of(comm);
    if (channel)
        channel->references++;
    return channel;
}
