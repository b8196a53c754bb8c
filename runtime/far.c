/* Saving adds no byte twice, but a merge may. The oldest copy is written back last, and so wins. */
#include "runtime/far.h"

#include "runtime/failure.h"

#include <stdint.h>
#include <stdlib.h>

bool __ad_far_find_gap(const FarRange *list, FarRange *range) {
    uintptr_t start = (uintptr_t)range->start, end = start + range->bytes;
    for (const FarRange *held = list; held && start < end;) {
        bool covers = start - (uintptr_t)held->start < held->bytes;
        start = covers ? (uintptr_t)held->start + held->bytes : start;
        held = covers ? list : held->next;
    }
    for (const FarRange *held = list; held; held = held->next)
        if ((uintptr_t)held->start > start && (uintptr_t)held->start < end)
            end = (uintptr_t)held->start;
    range->start += start - (uintptr_t)range->start;
    range->bytes = end - start;
    return start < end;
}

void __ad_far_save(FarRange **list, size_t *meter, FarRange range) {
    FarRange *added = malloc(sizeof *added);
    if (!added)
        __ad_fail(NO_MEMORY);
    range.next = *list;
    range.copy = range.memory->keep(range.start, range.bytes);
    *added = range;
    *list = added;
    *meter += cost_of_range(range.bytes);
}

size_t __ad_far_bytes(const FarRange *list) {
    size_t bytes = 0;
    for (; list; list = list->next)
        bytes += cost_of_range(list->bytes);
    return bytes;
}

static void drop(FarRange **link, size_t *meter) {
    FarRange *range = *link;
    *link = range->next;
    *meter -= cost_of_range(range->bytes);
    range->memory->release(range->copy);
    free(range);
}

void __ad_far_forget(FarRange **list, size_t *meter, const char *start, size_t bytes) {
    while (*list)
        if ((*list)->bytes <= bytes &&
            (uintptr_t)(*list)->start - (uintptr_t)start <= bytes - (*list)->bytes)
            drop(list, meter);
        else
            list = &(*list)->next;
}

void __ad_far_merge(FarRange **older, FarRange *newer, size_t *meter) {
    FarRange **link = &newer;
    while (*link) {
        FarRange gap = **link;
        if (__ad_far_find_gap(*older, &gap))
            link = &(*link)->next;
        else
            drop(link, meter);
    }
    *link = *older;
    *older = newer;
}

void __ad_far_restore(const FarRange *list) {
    for (; list; list = list->next)
        list->memory->put_back(list->start, list->copy, list->bytes);
}

void __ad_far_renew(FarRange *list, bool swaps) {
    for (; list; list = list->next) {
        void *present = list->memory->keep(list->start, list->bytes);
        if (swaps)
            list->memory->put_back(list->start, list->copy, list->bytes);
        list->memory->release(list->copy);
        list->copy = present;
    }
}
