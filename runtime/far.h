/* The part of a journal for memory that only a library can reach, such as a device's. It is a list of
 * ranges with their copies, the newest first. */
#ifndef AD_RUNTIME_FAR_H
#define AD_RUNTIME_FAR_H

#include <stdbool.h>
#include <stddef.h>

typedef struct {
    void *(*keep)(char *start, size_t bytes);
    void (*put_back)(char *start, void *copy, size_t bytes);
    void (*release)(void *copy);
} FarMemory;

typedef struct FarRange FarRange;

struct FarRange {
    FarRange *next;
    const FarMemory *memory;
    char *start;
    size_t bytes;
    void *copy;
};

/* What a meter counts for a range. */
static inline size_t cost_of_range(size_t bytes) { return sizeof(FarRange) + bytes; }

/* Narrows a range to its first run of bytes that the list lacks. False if there is none. */
bool __ad_far_find_gap(const FarRange *list, FarRange *range);
void __ad_far_save(FarRange **list, size_t *meter, FarRange range);
size_t __ad_far_bytes(const FarRange *list);
/* Drops the ranges that lie within these bytes. */
void __ad_far_forget(FarRange **list, size_t *meter, const char *start, size_t bytes);
/* `older` takes the ranges that it does not cover. */
void __ad_far_merge(FarRange **older, FarRange *newer, size_t *meter);
void __ad_far_restore(const FarRange *list);
/* Takes new copies of ranges that do not overlap, and writes the old ones back if it `swaps`. */
void __ad_far_renew(FarRange *list, bool swaps);

#endif
