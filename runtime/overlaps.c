/* Stops a derivative whose pointers lead to the same memory, but not to the same shadow.
 *
 * The first forward sweep reports what it touches of the caller's memory. A *view* is a way to see that
 * memory: a distance to the shadow, and what its sites are like. Each page has a record for each of
 * its views, with a bit for each word that was touched. Setting a bit compares it with those of the
 * page's other views, so the order of the reports does not matter.
 *
 * The records lie in a hash trie, which needs no memory up front and never moves. So threads find them
 * without a lock. */
#include "runtime/overlaps.h"

#include "runtime/failure.h"
#include "runtime/spin.h"
#include "runtime/tape.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define COLD __attribute__((noinline, minsize))

enum { MASKS = 16, PAGE_WORDS = 64 * MASKS, RECENT = 128, PAGES_IN_BLOCK = 12 };
/* Views that no site has: of the numbers that `ad_wrt` names, and of the caller's shadows. */
enum { VIEW_NAMED = 1 << 7, VIEW_SHADOW = 1 << 8 };

typedef struct {
    intptr_t distance;
    uint32_t flags, name;
} View;

typedef struct Page Page;

struct Page {
    uintptr_t number;
    View view;
    Page *first; /* the record of this page that the trie holds */
    Page *_Atomic next, *_Atomic children[4];
    const OverlapSite *_Atomic site; /* that has written last, or else read first */
    _Atomic uint64_t masks[MASKS];
};

typedef struct Block {
    struct Block *older;
    Page pages[PAGES_IN_BLOCK];
} Block;

struct Overlaps {
    Page *_Atomic root, *_Atomic recent[RECENT];
    _Atomic uint64_t known[RECENT]; /* hashes of long reports, which tend to come again */
    atomic_bool is_locked;
    size_t used; /* of the newest block */
    Block *newest, first;
};

static INLINED inline uint64_t peek(const _Atomic uint64_t *word) {
    return atomic_load_explicit(word, memory_order_relaxed);
}

static INLINED inline void poke(_Atomic uint64_t *word, uint64_t value) {
    atomic_store_explicit(word, value, memory_order_relaxed);
}

static INLINED inline uint64_t mixed(uint64_t hash, uint64_t word) {
    hash = (hash ^ word) * 0x9e3779b97f4a7c15;
    return hash ^ hash >> 32;
}

/* Finding a record. */

static INLINED inline bool is_record(const Page *page, uintptr_t number, View view) {
    return page->number == number && page->view.distance == view.distance &&
           page->view.flags == view.flags && page->view.name == view.name;
}

static Page *new_page(Overlaps *all) {
    if (all->used == PAGES_IN_BLOCK) {
        Block *block = malloc(sizeof *block);
        __ad_fail_if(!block, NO_MEMORY);
        block->older = all->newest;
        all->newest = block;
        all->used = 0;
    }
    return &all->newest->pages[all->used++];
}

__attribute__((noinline)) static Page *find_page(Overlaps *all, uintptr_t number, View view) {
    Page *_Atomic *link = &all->root, *first = NULL;
    for (uint64_t hash = mixed(0, number);;) {
        Page *page = *link;
        if (!page) {
            take_lock(&all->is_locked);
            if (!(page = *link)) {
                page = new_page(all);
                *page = (Page){.number = number, .view = view, .first = first ? first : page};
                atomic_store_explicit(link, page, memory_order_release);
            }
            drop_lock(&all->is_locked);
        }
        if (is_record(page, number, view))
            return page;
        first = page->number == number ? page->first : NULL;
        link = first ? &page->next : &page->children[hash & 3];
        hash >>= 2;
    }
}

static INLINED inline Page *page_of(Overlaps *all, uintptr_t number, View view) {
    Page *_Atomic *recent = &all->recent[mixed(number << 9 ^ view.flags, view.distance) % RECENT];
    Page *page = atomic_load_explicit(recent, memory_order_acquire);
    if (!page || !is_record(page, number, view))
        atomic_store_explicit(recent, page = find_page(all, number, view), memory_order_release);
    return page;
}

/* Comparing views. */

static void fail(const OverlapSite *site, const char *cause, const OverlapSite *other,
                 const char *way_out) {
    char text[1024];
    snprintf(text, sizeof text, "%s\n  the other access is at %s", cause, other->place);
    __ad_fail_at(site->message, text, way_out);
}

static bool is_named(const Page *page, size_t index, uint64_t words) {
    for (const Page *other = page->first; other; other = other->next)
        if (other->view.flags == VIEW_NAMED)
            words &= ~peek(&other->masks[index]);
    return !words;
}

/* Both have touched these words. It is called for each order of the two. */
COLD static void compare(const Page *first, const Page *second, size_t index, uint64_t words) {
    View a = first->view, b = second->view;
    const OverlapSite *at_a = first->site, *at_b = second->site;
    bool differ = a.distance != b.distance || (a.name && b.name && a.name != b.name);
    if (a.flags & SITE_HIDES && b.flags == VIEW_NAMED)
        __ad_fail_at(at_a->message, "an ad_const argument leads to numbers that ad_wrt names",
                     "pass it under ad_context, or pass a copy of the numbers");
    if (!differ || (a.flags | b.flags) & VIEW_NAMED || (a.flags ^ b.flags) & VIEW_SHADOW)
        return;
    if ((a.flags | b.flags) & SITE_INTEGER) {
        if (a.flags & SITE_INTEGER && b.flags & SITE_WRITES && at_b->latest > at_a->earliest)
            fail(at_b, "numbers are stored over integers that another pointer has read", at_a,
                 "give each type a workspace of its own, or compile with -fno-strict-aliasing");
        return;
    }
    if (a.flags & SITE_WRITES && a.flags & VIEW_SHADOW)
        fail(at_b, "the shadow of this memory is also that of other memory, which is written", at_a,
             "give each array a shadow of its own");
    if (a.flags & SITE_WRITES &&
        (b.flags & SITE_WRITES ? a.flags & SITE_INPUT : a.flags & SITE_VARIED || b.distance))
        fail(at_b, "this memory is also written through a pointer with another shadow, or with none",
             at_a,
             "pass both pointers under ad_dup with shadows that overlap as they do, or both under "
             "ad_context");
    if (a.flags & SITE_GLOBAL && b.flags & SITE_INPUT && !is_named(first, index, words))
        fail(at_a, "a context or a global leads to an argument that has a shadow of its own", at_b,
             "pass that argument under ad_context, and name it with ad_wrt");
}

/* Recording. */

__attribute__((noinline)) static void add_words(Page *page, const OverlapSite *site, size_t index,
                                                uint64_t words) {
    const OverlapSite *known = page->site;
    if (!known || (site->flags & SITE_WRITES && site->latest > known->latest))
        page->site = site;
    if (words == UINT64_MAX)
        poke(&page->masks[index], words);
    else
        page->masks[index] |= words;
    for (const Page *other = page->first; other; other = other->next) {
        uint64_t both = other == page ? 0 : words & other->masks[index];
        if (both) {
            compare(page, other, index, both);
            compare(other, page, index, both);
        }
    }
}

static INLINED inline void mark(Page *page, const OverlapSite *site, size_t index, uint64_t words) {
    if (words & ~peek(&page->masks[index]))
        add_words(page, site, index, words);
}

static INLINED inline void mark_span(Overlaps *all, const OverlapSite *site, View view,
                                     uintptr_t start) {
    uintptr_t word = start / OVERLAP_WORD, mask = word / 64;
    uint64_t rest = site->words >> 1 >> (63 - word % 64);
    mark(page_of(all, mask / MASKS, view), site, mask % MASKS, site->words << word % 64);
    if (rest)
        mark(page_of(all, (mask + 1) / MASKS, view), site, (mask + 1) % MASKS, rest);
}

/* The bits of that mask for the words from `first` to `last`. */
static INLINED inline uint64_t words_between(uintptr_t mask, uintptr_t first, uintptr_t last) {
    return (mask == first / 64 ? UINT64_MAX << first % 64 : UINT64_MAX) &
           (mask == last / 64 ? UINT64_MAX >> (63 - last % 64) : UINT64_MAX);
}

/* Rounding down keeps numbers that are not aligned out of their neighbours' words. */
static INLINED inline uintptr_t last_word(uintptr_t start, size_t bytes) {
    return (start + (bytes < OVERLAP_WORD ? 0 : bytes - OVERLAP_WORD)) / OVERLAP_WORD;
}

static void mark_run(Overlaps *all, const OverlapSite *site, View view, uintptr_t start,
                     size_t bytes) {
    uintptr_t first = start / OVERLAP_WORD, last = last_word(start, bytes);
    Page *page = NULL;
    for (uintptr_t mask = first / 64; mask <= last / 64; mask++) {
        page = page && mask % MASKS ? page : page_of(all, mask / MASKS, view);
        mark(page, site, mask % MASKS, words_between(mask, first, last));
    }
}

/* A pointer that turns out to have a shadow is known by that, and else by its name. */
static INLINED inline View view_of(const OverlapSite *site, intptr_t distance) {
    bool is_callers = (uintptr_t)distance > DISTANCE_INTERLEAVED;
    uint32_t flags = site->flags & ~(SITE_CONTEXT | (is_callers ? 0 : SITE_INPUT));
    if (site->flags & SITE_CONTEXT && distance == DISTANCE_MAPPED)
        flags |= SITE_GLOBAL;
    if (distance == DISTANCE_INTERLEAVED)
        flags |= site->flags & SITE_INPUT;
    return (View){distance, flags, distance ? 0 : site->name};
}

static INLINED inline bool has_callers_shadow(View view) {
    return view.flags & SITE_INPUT && view.distance != DISTANCE_INTERLEAVED;
}

static INLINED inline View shadow_of(View view) {
    return (View){view.distance, (view.flags & SITE_WRITES) | VIEW_SHADOW, 0};
}

/* A site that runs once at that address. */
__attribute__((noinline)) void __ad_overlap_note(const Tape *tape, const OverlapSite *site,
                                                 const char *base, ptrdiff_t offset,
                                                 intptr_t distance) {
    Overlaps *all = tape->overlaps;
    if (!all)
        return;
    View view = view_of(site, distance);
    uintptr_t start = (uintptr_t)base + offset;
    for (int side = 0; side <= has_callers_shadow(view); side++)
        mark_span(all, site, side ? shadow_of(view) : view, start + (side ? distance : 0));
}

typedef struct {
    ptrdiff_t stride;
    size_t count;
} Repetition;

__attribute__((noinline)) static void note_nest(Overlaps *all, const OverlapSite *site, View view,
                                                uintptr_t start, size_t bytes, Repetition *loops) {
    uint64_t hash = mixed(mixed(mixed((uintptr_t)site, start), bytes), view.distance);
    bool is_dense = !(site->words & (site->words + 1));
    for (Repetition *loop = loops; loop < loops + 2; loop++) {
        hash = mixed(mixed(hash, loop->stride), loop->count);
        size_t step = loop->stride < 0 ? -loop->stride : loop->stride;
        if (!step || (is_dense && step <= bytes)) {
            start -= loop->stride < 0 ? step * (loop->count - 1) : 0;
            bytes += step * (loop->count - 1);
            loop->count = 1;
        }
    }
    if (peek(&all->known[hash % RECENT]) == hash)
        return;
    poke(&all->known[hash % RECENT], hash);
    for (int side = 0; side <= has_callers_shadow(view); side++)
        for (size_t outer = 0; outer < loops[1].count; outer++)
            for (size_t inner = 0; inner < loops[0].count; inner++) {
                View seen = side ? shadow_of(view) : view;
                uintptr_t place = start + (side ? view.distance : 0) + outer * loops[1].stride +
                                  inner * loops[0].stride;
                if (is_dense)
                    mark_run(all, site, seen, place, bytes);
                else
                    mark_span(all, site, seen, place);
            }
}

/* A site in a nest of two loops. With no bytes, it has not run. */
INLINED void __ad_overlap_note_nest(const Tape *tape, const OverlapSite *site, const char *base,
                                    ptrdiff_t offset, intptr_t distance, size_t bytes,
                                    ptrdiff_t stride, size_t count, ptrdiff_t outer_stride,
                                    size_t outer_count) {
    if (tape->overlaps && bytes)
        note_nest(tape->overlaps, site, view_of(site, distance), (uintptr_t)base + offset, bytes,
                  (Repetition[]){{stride, count}, {outer_stride, outer_count}});
}

/* New memory may lie where other memory has been. */
__attribute__((noinline)) void __ad_overlap_forget(const Tape *tape, const char *start,
                                                   size_t bytes) {
    Overlaps *all = tape->overlaps;
    if (!all || !start || !bytes)
        return;
    uintptr_t first = (uintptr_t)start / OVERLAP_WORD, last = last_word((uintptr_t)start, bytes);
    for (uintptr_t number = first / PAGE_WORDS; number <= last / PAGE_WORDS; number++) {
        Page *page = all->root;
        for (uint64_t hash = mixed(0, number); page && page->number != number; hash >>= 2)
            page = page->children[hash & 3];
        for (; page; page = page->next)
            for (uintptr_t mask = number * MASKS; mask < (number + 1) * MASKS; mask++)
                if (mask >= first / 64 && mask <= last / 64 && peek(&page->masks[mask % MASKS]))
                    page->masks[mask % MASKS] &= ~words_between(mask, first, last);
    }
}

/* The start and the end. */

COLD static Overlaps *new_overlaps(void) {
    Overlaps *all = malloc(sizeof *all);
    __ad_fail_if(!all, NO_MEMORY);
    memset(all, 0, offsetof(Overlaps, first.pages));
    all->newest = &all->first;
    return all;
}

COLD static void free_overlaps(Overlaps *all) {
    for (Block *block = all->newest, *older = NULL; (older = block->older); block = older)
        free(block);
    free(all);
}

INLINED void __ad_overlap_open(Tape *tape, int is_needed) {
    if (__builtin_expect(is_needed, 0) && !tape->overlaps)
        tape->overlaps = new_overlaps();
}

/* What `ad_wrt` names has its derivatives wherever a context leads to it. */
void __ad_overlap_name(Tape *tape, const char *start, size_t bytes) {
    static const OverlapSite nowhere;
    __ad_overlap_open(tape, true);
    if (bytes)
        mark_run(tape->overlaps, &nowhere, (View){.flags = VIEW_NAMED}, (uintptr_t)start, bytes);
}

INLINED void __ad_overlap_close(Tape *tape) {
    if (tape->overlaps)
        free_overlaps(tape->overlaps);
    tape->overlaps = NULL;
}
