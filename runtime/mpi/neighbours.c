/* A collective among neighbours is one among all ranks, in which most blocks are empty. So its transpose
 * needs no communicator with the edges turned around.
 *
 * A rank may be a neighbour several times, as on a periodic grid that is one or two ranks wide. Libraries
 * differ in which block then goes where, even between the forms of a call. So the library is asked, on a
 * topology in which this rank is its own neighbour that often. */
#include "runtime/mpi/state.h"

typedef struct Matching Matching;

struct Matching {
    int count;
    bool is_grid, is_non_blocking;
    Form form;
    Matching *next;
    int sources[]; /* the block that is received in each place */
};

_Thread_local Matching *__ad_mpi_matchings;

static void ask_library(Matching *matching) {
    int count = matching->count, *zeros = resized(NULL, 3 * sizeof(int) * count);
    int *ones = zeros + count, *places = ones + count, *sources = matching->sources;
    MPI_Aint *addresses = resized(NULL, count * sizeof *addresses);
    MPI_Datatype *types = resized(NULL, count * sizeof(MPI_Datatype));
    for (int i = 0; i < count; i++) {
        zeros[i] = 0, ones[i] = 1, places[i] = i;
        addresses[i] = i * (MPI_Aint)sizeof(int), types[i] = MPI_INT;
    }
    MPI_Comm comm = MPI_COMM_NULL;
    MPI_Request request = MPI_REQUEST_NULL;
    if (matching->is_grid)
        PMPI_Cart_create(MPI_COMM_SELF, count / 2, ones, ones, false, &comm);
    else
        PMPI_Dist_graph_create_adjacent(MPI_COMM_SELF, count, zeros, ones, count, zeros, ones,
                                        MPI_INFO_NULL, false, &comm);
    if (matching->form == EQUAL_BLOCKS)
        COMMUNICATE(matching, &request, Neighbor_alltoall, Ineighbor_alltoall, places, 1, MPI_INT,
                    sources, 1, MPI_INT, comm);
    else if (matching->form == OWN_COUNTS)
        COMMUNICATE(matching, &request, Neighbor_alltoallv, Ineighbor_alltoallv, places, ones,
                    places, MPI_INT, sources, ones, places, MPI_INT, comm);
    else
        COMMUNICATE(matching, &request, Neighbor_alltoallw, Ineighbor_alltoallw, places, ones,
                    addresses, types, sources, ones, addresses, types, comm);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    PMPI_Comm_free(&comm);
    free(types);
    free(addresses);
    free(zeros);
}

static const int *sources_for(Matching wanted) {
    for (const Matching *known = __ad_mpi_matchings; known; known = known->next)
        if (known->count == wanted.count && known->is_grid == wanted.is_grid &&
            known->is_non_blocking == wanted.is_non_blocking && known->form == wanted.form)
            return known->sources;
    Matching *matching = resized(NULL, sizeof wanted + wanted.count * sizeof(int));
    wanted.next = __ad_mpi_matchings;
    *matching = wanted;
    ask_library(matching);
    return (__ad_mpi_matchings = matching)->sources;
}

/* In the order of the buffer's blocks. */
static int *list_neighbours(const Message *message, int topology, Side side, int *count) {
    MPI_Comm comm = message->comm;
    int in = 0, out = 0, is_weighted = 0;
    if (topology == MPI_CART) {
        MPI_Cartdim_get(comm, &in);
        in *= 2;
    } else if (topology == MPI_GRAPH) {
        MPI_Graph_neighbors_count(comm, message->rank, &in);
    } else if (topology == MPI_DIST_GRAPH) {
        MPI_Dist_graph_neighbors_count(comm, &in, &out, &is_weighted);
    }
    *count = topology == MPI_DIST_GRAPH && side == INPUT ? out : in;
    int *ranks = resized(NULL, 2 * sizeof(int) * (in + out)), *others = ranks + *count;
    for (int i = 0; topology == MPI_CART && i < in; i += 2)
        MPI_Cart_shift(comm, i / 2, 1, &ranks[i], &ranks[i + 1]);
    if (topology == MPI_GRAPH)
        MPI_Graph_neighbors(comm, message->rank, in, ranks);
    if (topology == MPI_DIST_GRAPH)
        MPI_Dist_graph_neighbors(comm, in, side == INPUT ? others : ranks, ranks + in + out, out,
                                 side == INPUT ? ranks : others, ranks + in + out + in);
    return ranks;
}

static int compare_slots(const void *first, const void *second) {
    const Slot *a = first, *b = second;
    return a->rank != b->rank ? a->rank - b->rank : a->index - b->index;
}

Slot *__ad_mpi_neighbours(const Message *message, Side side, Form form, int *count) {
    int topology = MPI_UNDEFINED, places = 0;
    MPI_Topo_test(message->comm, &topology);
    int *ranks = list_neighbours(message, topology, side, &places);
    Slot *slots = resized(NULL, places * sizeof *slots);
    *count = 0;
    for (int i = 0; i < places; i++)
        if (ranks[i] != MPI_PROC_NULL)
            slots[(*count)++] = (Slot){ranks[i], i};
    qsort(slots, *count, sizeof *slots, compare_slots);
    bool is_matched = side == OUTPUT && message->audience == NEIGHBOURS_APART;
    for (int first = 0, same = 0; is_matched && first < *count; first += same) {
        for (same = 0; first + same < *count && slots[first + same].rank == slots[first].rank;
             same++)
            ranks[same] = slots[first + same].index;
        if (same == 1)
            continue;
        const int *sources = sources_for(
            (Matching){same, topology == MPI_CART, message->is_non_blocking, form, NULL});
        for (int i = 0; i < same; i++)
            slots[first + sources[i]].index = ranks[i];
    }
    free(ranks);
    return slots;
}
