/* The containers of untyped programs, which know nothing of what they hold. All programs in a file
 * share them. The oracle reads this file too, so it keeps to the C of oracle/parsing.py. */
#include "model.h"

typedef void transfer(void *to, const void *from, size_t size);

static inline void copy_whole(void *to, const void *from, size_t size) { memcpy(to, from, size); }

static inline void copy_bytes(void *to, const void *from, size_t size) {
    for (size_t i = 0; i < size; i++)
        ((char *)to)[i] = ((const char *)from)[i];
}

/* The packets cut numbers in two. */
static inline void copy_packets(void *to, const void *from, size_t size) {
    for (size_t at = 0; at < size; at += 14)
        memcpy((char *)to + at, (const char *)from + at, size - at < 14 ? size - at : 14);
}

static inline void swap_bytes(void *a, void *b, size_t size) {
    char *p = a;
    char *q = b;
    while (size--) {
        char held = *p;
        *p++ = *q;
        *q++ = held;
    }
}

static inline void swap_blocks(void *a, void *b, size_t size) {
    char held[16];
    for (size_t at = 0; at < size; at += 16) {
        size_t part = size - at < 16 ? size - at : 16;
        memcpy(held, (char *)a + at, part);
        memmove((char *)a + at, (char *)b + at, part);
        memcpy((char *)b + at, held, part);
    }
}

/* A growable array of elements of `size` bytes. */
struct sequence {
    size_t size;
    int count;
    char *bytes;
};

static inline void *sequence_at(const struct sequence *s, int i) { return s->bytes + i * s->size; }

static inline void sequence_insert(struct sequence *s, int i, const void *element) {
    s->bytes = realloc(s->bytes, (s->count + 1) * s->size);
    memmove(sequence_at(s, i + 1), sequence_at(s, i), (s->count++ - i) * s->size);
    memcpy(sequence_at(s, i), element, s->size);
}

static inline void sequence_move(struct sequence *s, int to, int from) {
    char held[s->size];
    memcpy(held, sequence_at(s, from), s->size);
    memmove(sequence_at(s, from), sequence_at(s, from + 1), (--s->count - from) * s->size);
    sequence_insert(s, to, held);
}

/* A growable array of pointers, which owns what they point to. */
struct list {
    int count;
    int room;
    void **items;
};

static inline void list_push(struct list *l, void *item) {
    if (l->count == l->room) {
        l->room = 2 * l->room + 1;
        l->items = realloc(l->items, l->room * sizeof(void *));
    }
    l->items[l->count++] = item;
}

static inline void list_free(struct list *l) {
    while (l->count)
        free(l->items[--l->count]);
    free(l->items);
}

/* Blocks of `size` bytes, cut from an arena. A vacant block holds the address of the next. */
struct pool {
    size_t size;
    char *arena;
    size_t used;
    void *vacant;
};

/* Through a plain `void **`, clang would take a link and the block's items for distinct memory. */
union link {
    void *next;
};

static inline void *pool_take(struct pool *p) {
    void *block = p->vacant;
    if (!block)
        return p->arena + p->used++ * p->size;
    p->vacant = ((union link *)block)->next;
    return block;
}

static inline void pool_give(struct pool *p, void *block) {
    ((union link *)block)->next = p->vacant;
    p->vacant = block;
}

typedef double method(void *self, const double *in, double u, int n);

struct methods {
    method *step;
    method *hook; /* null, or a `hook` that was cast to this type */
};

/* The first member of each of a program's classes. */
struct object {
    int tag;
    const struct methods *methods;
    double level;
};

typedef double hook(struct object *self, const double *in, double u, int n);

static inline double object_step(struct object *self, const double *in, double u, int n) {
    if (self->methods->hook)
        u = ((hook *)self->methods->hook)(self, in, u, n);
    return self->methods->step(self, in, u, n);
}

static inline struct value number_value(double number) {
    struct value v = {NUMBER, {number}};
    return v;
}

static inline struct value pointer_value(const double *pointer) {
    struct value v;
    v.tag = POINTER;
    v.as.pointer = pointer;
    return v;
}

static inline struct value pair_value(float first, float second) {
    struct value v;
    v.tag = PAIR;
    v.as.pair[0] = first;
    v.as.pair[1] = second;
    return v;
}

static inline double value_at(struct value v, int i) {
    if (v.tag == PAIR)
        return v.as.pair[i % 2];
    return v.tag == POINTER ? v.as.pointer[i] : v.as.number;
}

static inline struct value value_times(struct value v, double factor) {
    if (v.tag == NUMBER)
        v.as.number *= factor;
    return v;
}
