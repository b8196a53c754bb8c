/* Each phase numbers the vertices by their distance to the sink, and pushes flow along shortest paths until none
 * is left. When the source has no distance any more, the vertices that have one are the sink's side of the cut. */
#include "plugin/reverse/mincut.h"

Network network_create(Arena *arena, unsigned vertex_count) {
    return (Network){.arena = arena,
                     .vertex_count = vertex_count,
                     .first_arc = arena_array(arena, unsigned, vertex_count)};
}

static Arc *arc_at(const Network *network, unsigned number) {
    return &network->arcs.at[number - 2];
}

static void add_arc(Network *network, unsigned from, unsigned to, int64_t capacity) {
    vec_push(network->arena, &network->arcs, (Arc){to, network->first_arc[from], capacity});
    network->first_arc[from] = network->arcs.count + 1;
}

void network_connect(Network *network, unsigned from, unsigned to, int64_t capacity) {
    add_arc(network, from, to, capacity);
    add_arc(network, to, from, 0);
}

typedef struct {
    unsigned *level; /* 1 more than the distance to the sink; 0 if there is no way */
    unsigned *cursor, *queue;
} Search;

static void measure_levels(const Network *network, Search *search) {
    memset(search->level, 0, network->vertex_count * sizeof *search->level);
    search->level[SINK] = 1;
    search->queue[0] = SINK;
    for (unsigned head = 0, tail = 1; head < tail; head++) {
        unsigned vertex = search->queue[head];
        for (unsigned number = network->first_arc[vertex]; number;
             number = arc_at(network, number)->next) {
            unsigned other = arc_at(network, number)->to;
            if (!search->level[other] && arc_at(network, number ^ 1)->capacity > 0) {
                search->level[other] = search->level[vertex] + 1;
                search->queue[tail++] = other;
            }
        }
    }
}

static int64_t push_flow(Network *network, Search *search, unsigned vertex, int64_t limit) {
    if (vertex == SINK)
        return limit;
    for (unsigned *number = &search->cursor[vertex]; *number;
         *number = arc_at(network, *number)->next) {
        Arc *arc = arc_at(network, *number);
        if (arc->capacity == 0 || search->level[arc->to] + 1 != search->level[vertex])
            continue;
        int64_t pushed =
            push_flow(network, search, arc->to, arc->capacity < limit ? arc->capacity : limit);
        if (pushed) {
            arc->capacity -= pushed;
            arc_at(network, *number ^ 1)->capacity += pushed;
            return pushed;
        }
    }
    return 0;
}

bool *network_cut(Network *network) {
    unsigned count = network->vertex_count;
    Search search = {arena_array(network->arena, unsigned, count),
                     arena_array(network->arena, unsigned, count),
                     arena_array(network->arena, unsigned, count)};
    for (measure_levels(network, &search); search.level[SOURCE]; measure_levels(network, &search)) {
        memcpy(search.cursor, network->first_arc, count * sizeof *search.cursor);
        while (push_flow(network, &search, SOURCE, UNCUTTABLE))
            ;
    }
    bool *is_near_sink = arena_array(network->arena, bool, count);
    for (unsigned vertex = 0; vertex < count; vertex++)
        is_near_sink[vertex] = search.level[vertex] != 0;
    return is_near_sink;
}
