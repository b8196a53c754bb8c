/* Where the entries of a sparse matrix are. A *line* is a row or a column, and lists the lines that cross it. */
#ifndef AD_RUNTIME_SPARSE_PATTERN_H
#define AD_RUNTIME_SPARSE_PATTERN_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

typedef uint32_t Index;

typedef struct {
    Index lines, crossings;
    size_t *starts; /* one more than the lines */
    Index *indices;
} Pattern;

/* A list that grows. Zero is an empty one. */
typedef struct {
    Index *at;
    size_t count, room;
} Indices;

#define each_entry(entry, pattern, line)                                                           \
    for (const Index *entry = (pattern)->indices + (pattern)->starts[line],                        \
                     *entry##_end = (pattern)->indices + (pattern)->starts[(line) + 1];            \
         entry < entry##_end; entry++)

static inline size_t length_of(const Pattern *pattern, Index line) {
    return pattern->starts[line + 1] - pattern->starts[line];
}

static inline size_t count_entries(const Pattern *pattern) {
    return pattern->starts[pattern->lines];
}

static inline void free_pattern(Pattern *pattern) {
    free(pattern->starts);
    free(pattern->indices);
    *pattern = (Pattern){0};
}

/* Zeroed, and never null. */
void *__ad_sparse_allocate(size_t count, size_t bytes);
#define new_array(Type, count) ((Type *)__ad_sparse_allocate(count, sizeof(Type)))

void __ad_sparse_make_room(Indices *list);

static inline void push(Indices *list, Index index) {
    if (list->count == list->room)
        __ad_sparse_make_room(list);
    list->at[list->count++] = index;
}

/* Its indices ascend in each line. */
Pattern __ad_sparse_transpose(const Pattern *pattern);
/* The entries that either has. Both have one shape, and their indices ascend. */
Pattern __ad_sparse_unite(const Pattern *a, const Pattern *b);

#endif
