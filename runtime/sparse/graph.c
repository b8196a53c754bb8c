/* A row's inputs are found by a depth-first search from its handle. That costs no more than the sweeps of its
 * colours will, unless many rows share a large part of the graph that leads to few inputs, as a parameter does
 * that took long to compute. So a node that a second row meets is searched by itself, and is replaced by a
 * *summary*, the list of its inputs, if that is much shorter. Those searches are paid for by what the rows have
 * wasted, so they at most double the time. */
#include "runtime/sparse/graph.h"

enum { FAIR_STEPS = 8 }; /* for each input that is found */

/* A summary has no left handle. Its right one is where `summaries` has its length, and then its inputs. */
typedef struct {
    Node *nodes;
    Index inputs;
    uint64_t *marks; /* by handle: the last search that met it */
    uint64_t mark;
    Indices stack, summaries;
    Indices shared; /* nodes that earlier searches met, and whose user they did not */
} Search;

static void visit(Search *search, Index handle, Indices *found) {
    if (search->marks[handle] == search->mark)
        return;
    if (handle <= search->inputs) {
        search->marks[handle] = search->mark;
        push(found, handle - 1);
    } else {
        push(&search->stack, handle);
    }
}

static bool was_met(const Search *search, Index handle) {
    return handle > search->inputs && search->marks[handle] && search->nodes[handle].left;
}

/* Returns the steps that it took beyond the fair ones. */
static int64_t find_inputs(Search *search, Index root, Indices *found) {
    int64_t steps = FAIR_STEPS * ((int64_t)found->count - 1);
    search->mark++;
    visit(search, root, found);
    while (search->stack.count) {
        Index handle = search->stack.at[--search->stack.count];
        if (search->marks[handle] == search->mark)
            continue;
        bool is_new = !search->marks[handle];
        search->marks[handle] = search->mark;
        steps++;
        const Node *node = &search->nodes[handle];
        Index pair[] = {node->left, node->right};
        const Index *operands = node->left ? pair : &search->summaries.at[node->right + 1];
        for (Index i = 0, count = node->left ? 2 : operands[-1]; i < count; i++) {
            if (is_new && was_met(search, operands[i]) &&
                search->marks[operands[i]] != search->mark)
                push(&search->shared, operands[i]);
            visit(search, operands[i], found);
        }
    }
    return steps - FAIR_STEPS * (int64_t)found->count;
}

/* Returns the steps that it took. */
static int64_t summarise(Search *search, Index handle, Indices *scratch) {
    scratch->count = 0;
    int64_t waste = find_inputs(search, handle, scratch);
    if (waste > 0 && search->summaries.count + scratch->count < UINT32_MAX) {
        search->nodes[handle] = (Node){0, (Index)search->summaries.count};
        push(&search->summaries, (Index)scratch->count);
        for (size_t i = 0; i < scratch->count; i++)
            push(&search->summaries, scratch->at[i] + 1);
    }
    return waste + FAIR_STEPS * ((int64_t)scratch->count + 1);
}

Pattern __ad_graph_find_inputs(Graph *graph, Index inputs, const Index *handles, Index rows) {
    Search search = {graph->nodes, inputs, .marks = new_array(uint64_t, graph->next)};
    Indices found = {0}, scratch = {0};
    size_t *starts = new_array(size_t, (size_t)rows + 1);
    int64_t credit = 0;
    for (Index row = 0; row < rows; row++) {
        search.shared.count = 0;
        if (was_met(&search, handles[row]))
            push(&search.shared, handles[row]);
        int64_t waste = handles[row] ? find_inputs(&search, handles[row], &found) : 0;
        credit += waste > 0 ? waste : 0;
        while (search.shared.count && credit > 0)
            credit -= summarise(&search, search.shared.at[--search.shared.count], &scratch);
        starts[row + 1] = found.count;
    }
    free(search.marks);
    free(search.stack.at);
    free(search.summaries.at);
    free(search.shared.at);
    free(scratch.at);
    return (Pattern){rows, inputs, starts, found.at};
}
