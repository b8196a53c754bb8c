/* Transposing is a counting sort, and so it also sorts. Uniting is a merge of each line. */
#include "runtime/sparse/pattern.h"

#include "runtime/failure.h"

static void *checked(void *memory) {
    __ad_fail_if(!memory,
                 "libad: error: no memory for a sparse matrix\n"
                 "  way out: give the program more memory, or differentiate less at a time");
    return memory;
}

void *__ad_sparse_allocate(size_t count, size_t bytes) {
    return checked(calloc(count ? count : 1, bytes));
}

void __ad_sparse_make_room(Indices *list) {
    list->room = 2 * list->room + 256;
    list->at = checked(realloc(list->at, list->room * sizeof *list->at));
}

Pattern __ad_sparse_transpose(const Pattern *pattern) {
    size_t count = count_entries(pattern);
    size_t *starts = new_array(size_t, (size_t)pattern->crossings + 2);
    Index *indices = new_array(Index, count);
    for (size_t k = 0; k < count; k++)
        starts[(size_t)pattern->indices[k] + 2]++;
    for (size_t i = 0; i < pattern->crossings; i++)
        starts[i + 2] += starts[i + 1];
    for (Index line = 0; line < pattern->lines; line++)
        each_entry (crossing, pattern, line)
            indices[starts[*crossing + 1]++] = line;
    return (Pattern){pattern->crossings, pattern->lines, starts, indices};
}

/* NOLINTBEGIN(clang-analyzer-security.ArrayBound): it takes the count of entries for 0 */
Pattern __ad_sparse_unite(const Pattern *a, const Pattern *b) {
    Pattern both = {a->lines, a->crossings, new_array(size_t, (size_t)a->lines + 1),
                    new_array(Index, count_entries(a) + count_entries(b))};
    size_t count = 0, other = 0;
    for (Index line = 0; line < a->lines; line++) {
        size_t end = b->starts[line + 1];
        each_entry (own, a, line) {
            while (other < end && b->indices[other] < *own)
                both.indices[count++] = b->indices[other++];
            other += other < end && b->indices[other] == *own;
            both.indices[count++] = *own;
        }
        while (other < end)
            both.indices[count++] = b->indices[other++];
        both.starts[line + 1] = count;
    }
    return both;
}
/* NOLINTEND(clang-analyzer-security.ArrayBound) */
