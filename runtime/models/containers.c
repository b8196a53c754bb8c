/* The parts of libstdc++'s containers that are compiled into the library. They only link and unlink nodes,
 * but a shadow's links must follow, so these bodies are differentiated in their place. The names and
 * layouts are those of the library's ABI. */
#include "runtime/models/model.h"

#include <stdbool.h>
#include <stddef.h>

#define MODEL_OF(symbol) __asm__("__ad_model_" symbol)

/* std::list is a ring through its header. */

typedef struct Link {
    struct Link *next, *previous;
} Link;

void list_hook(Link *, Link *) MODEL_OF("_ZNSt8__detail15_List_node_base7_M_hookEPS0_");
void list_unhook(Link *) MODEL_OF("_ZNSt8__detail15_List_node_base9_M_unhookEv");
void list_transfer(Link *, Link *, Link *)
    MODEL_OF("_ZNSt8__detail15_List_node_base11_M_transferEPS0_S1_");
void list_reverse(Link *) MODEL_OF("_ZNSt8__detail15_List_node_base10_M_reverseEv");
void list_swap(Link *, Link *) MODEL_OF("_ZNSt8__detail15_List_node_base4swapERS0_S1_");

static inline void join(Link *first, Link *second) {
    first->next = second;
    second->previous = first;
}

void list_hook(Link *node, Link *position) {
    join(position->previous, node);
    join(node, position);
}

void list_unhook(Link *node) { join(node->previous, node->next); }

/* Moves the nodes from `first` up to `end` before `position`. */
void list_transfer(Link *position, Link *first, Link *end) {
    if (position == end)
        return;
    Link *last = end->previous;
    join(first->previous, end);
    join(position->previous, first);
    join(last, position);
}

void list_reverse(Link *header) {
    Link *node = header;
    do {
        Link *next = node->next;
        node->next = node->previous;
        node->previous = next;
        node = next;
    } while (node != header);
}

static inline void adopt(Link *header, Link *old, Link *first, Link *last) {
    join(header, first == old ? header : first);
    join(first == old ? header : last, header);
}

void list_swap(Link *a, Link *b) {
    Link *first = a->next, *last = a->previous;
    adopt(a, b, b->next, b->previous);
    adopt(b, a, first, last);
}

/* std::map and std::set are red-black trees, as in Cormen et al., Introduction to Algorithms. The header
 * is red. It and the root are each other's parents, and its children are the first and the last node. */

enum { LEFT, RIGHT };
typedef enum { RED, BLACK } Colour;

typedef struct Node {
    Colour colour;
    struct Node *parent, *child[2];
} Node;

Node *tree_next(Node *) MODEL_OF("_ZSt18_Rb_tree_incrementPSt18_Rb_tree_node_base");
Node *tree_next_const(Node *) MODEL_OF("_ZSt18_Rb_tree_incrementPKSt18_Rb_tree_node_base");
Node *tree_previous(Node *) MODEL_OF("_ZSt18_Rb_tree_decrementPSt18_Rb_tree_node_base");
Node *tree_previous_const(Node *) MODEL_OF("_ZSt18_Rb_tree_decrementPKSt18_Rb_tree_node_base");
void tree_insert(bool, Node *, Node *, Node *)
    MODEL_OF("_ZSt29_Rb_tree_insert_and_rebalancebPSt18_Rb_tree_node_baseS0_RS_");
Node *tree_erase(Node *, Node *)
    MODEL_OF("_ZSt28_Rb_tree_rebalance_for_erasePSt18_Rb_tree_node_baseRS_");

static inline bool is_red(const Node *node) { return node && node->colour == RED; }
static inline bool is_header(const Node *node) {
    return is_red(node) && node->parent->parent == node;
}

static inline Node *outermost(Node *node, int side) {
    while (node->child[side])
        node = node->child[side];
    return node;
}

static inline Node *neighbour(Node *node, int side) {
    if (node->child[side])
        return outermost(node->child[side], !side);
    while (!is_header(node->parent) && node == node->parent->child[side])
        node = node->parent;
    return node->parent;
}

static inline Node *predecessor(Node *node) {
    return is_header(node) ? node->child[RIGHT] : neighbour(node, LEFT);
}

Node *tree_next(Node *node) { return neighbour(node, RIGHT); }
Node *tree_next_const(Node *node) { return neighbour(node, RIGHT); }
Node *tree_previous(Node *node) { return predecessor(node); }
Node *tree_previous_const(Node *node) { return predecessor(node); }

static inline void attach(Node *parent, int side, Node *child) {
    parent->child[side] = child;
    if (child)
        child->parent = parent;
}

static inline void replace(Node *header, Node *old, Node *new) {
    Node *parent = old->parent;
    if (parent == header)
        header->parent = new;
    else
        parent->child[old == parent->child[RIGHT]] = new;
    if (new)
        new->parent = parent;
}

/* The node goes down on that side. */
static inline void rotate(Node *header, Node *node, int side) {
    Node *riser = node->child[!side];
    replace(header, node, riser);
    attach(node, !side, riser->child[side]);
    attach(riser, side, node);
}

void tree_insert(bool on_left, Node *node, Node *parent, Node *header) {
    node->colour = RED;
    node->child[LEFT] = node->child[RIGHT] = NULL;
    if (parent == header)
        header->parent = header->child[RIGHT] = node;
    else if (parent == header->child[!on_left])
        header->child[!on_left] = node;
    attach(parent, !on_left, node);

    while (node != header->parent && is_red(parent = node->parent)) {
        Node *grandparent = parent->parent;
        int side = parent == grandparent->child[RIGHT];
        Node *uncle = grandparent->child[!side];
        grandparent->colour = RED;
        if (is_red(uncle)) {
            parent->colour = uncle->colour = BLACK;
            node = grandparent;
            continue;
        }
        if (node == parent->child[!side])
            rotate(header, parent, side);
        grandparent->child[side]->colour = BLACK;
        rotate(header, grandparent, !side);
        break;
    }
    header->parent->colour = BLACK;
}

/* The paths through `node`, which may be null, lack one black node. */
static inline void restore_black(Node *header, Node *node, Node *parent) {
    while (parent != header && !is_red(node)) {
        int side = node != parent->child[LEFT];
        Node *sibling = parent->child[!side];
        __builtin_assume(sibling != NULL); /* its side has the black node that this one lacks */
        if (is_red(sibling)) {
            sibling->colour = BLACK;
            parent->colour = RED;
            rotate(header, parent, side);
        } else if (is_red(sibling->child[!side])) {
            sibling->colour = parent->colour;
            parent->colour = sibling->child[!side]->colour = BLACK;
            rotate(header, parent, side);
            return;
        } else if (is_red(sibling->child[side])) {
            sibling->child[side]->colour = BLACK;
            sibling->colour = RED;
            rotate(header, sibling, !side);
        } else {
            sibling->colour = RED;
            node = parent;
            parent = node->parent;
        }
    }
    if (node)
        node->colour = BLACK;
}

Node *tree_erase(Node *node, Node *header) {
    for (int side = LEFT; side <= RIGHT; side++)
        if (node == header->child[side])
            header->child[side] = neighbour(node, !side);
    /* What leaves its place has one child at most. If that is the successor, it takes the node's. */
    bool has_both = node->child[LEFT] && node->child[RIGHT];
    Node *leaver = has_both ? outermost(node->child[RIGHT], LEFT) : node;
    Node *orphan = leaver->child[!leaver->child[LEFT]], *parent = leaver->parent;
    Colour lost = leaver->colour;
    replace(header, leaver, orphan);
    if (has_both) {
        replace(header, node, leaver);
        attach(leaver, LEFT, node->child[LEFT]);
        attach(leaver, RIGHT, node->child[RIGHT]);
        leaver->colour = node->colour;
    }
    if (lost == BLACK)
        restore_black(header, orphan, parent == node ? leaver : parent);
    return node;
}

/* The unordered containers ask a policy for their number of buckets, which decides their order. It lies among
 * active numbers, so the library gets a copy, in functions that stay closed. */

#define NEXT_BUCKETS "_ZNKSt8__detail20_Prime_rehash_policy11_M_next_bktEm"
#define NEED_REHASH "_ZNKSt8__detail20_Prime_rehash_policy14_M_need_rehashEmmm"

typedef struct {
    float most_load;
    size_t next_growth;
} Policy;

typedef struct {
    bool is_needed;
    size_t buckets;
} Rehash;

typedef struct {
    size_t buckets, next_growth;
} Answer;

size_t library_next_buckets(Policy *, size_t) __asm__(NEXT_BUCKETS);
Rehash library_need_rehash(Policy *, size_t, size_t, size_t) __asm__(NEED_REHASH);
size_t next_buckets(Policy *, size_t) MODEL_OF(NEXT_BUCKETS);
Rehash need_rehash(Policy *, size_t, size_t, size_t) MODEL_OF(NEED_REHASH);

PURE Answer __ad_next_buckets(float most_load, size_t next_growth, size_t least) {
    Policy policy = {most_load, next_growth};
    size_t buckets = library_next_buckets(&policy, least);
    return (Answer){buckets, policy.next_growth};
}

PURE Answer __ad_need_rehash(float most_load, size_t next_growth, size_t buckets, size_t elements,
                             size_t added) {
    Policy policy = {most_load, next_growth};
    Rehash rehash = library_need_rehash(&policy, buckets, elements, added);
    return (Answer){rehash.is_needed ? rehash.buckets : 0, policy.next_growth};
}

size_t next_buckets(Policy *policy, size_t least) {
    Answer answer = __ad_next_buckets(stopped(policy->most_load), policy->next_growth, least);
    policy->next_growth = answer.next_growth;
    return answer.buckets;
}

Rehash need_rehash(Policy *policy, size_t buckets, size_t elements, size_t added) {
    Answer answer =
        __ad_need_rehash(stopped(policy->most_load), policy->next_growth, buckets, elements, added);
    policy->next_growth = answer.next_growth;
    return (Rehash){answer.buckets != 0, answer.buckets};
}
