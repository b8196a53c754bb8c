/* Stops a derivative whose pointers lead to the same memory, but not to the same shadow.
 *
 * The first forward sweep reports what it touches of the caller's memory. A *view* is a way to see that
 * memory: a distance to the shadow, and what its sites are like. Each page has a record for each of
 * its views, with a bit for each word that was touched. Setting a bit compares it with those of the
 * page's other views. A write takes the bit from the others, so that their next access is compared again.
 *
 * The records lie in a hash trie, which needs no memory up front and never moves. So threads find them
 * without a lock. */
#include "runtime/overlaps.h"

#include "runtime/failure.h"
#include "runtime/spin.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define COLD __attribute__((noinline, minsize))

enum { MASKS = 16, PAGE_WORDS = 64 * MASKS, RECENT = 128, PAGES_IN_BLOCK = 12 };
enum { PAGE = PAGE_WORDS * OVERLAP_WORD, SHORTEST_RUN = 16 * PAGE, MOST_RUNS = 16 };
/* Views that no site has: of the numbers that `ad_wrt` names, and of the caller's shadows. */
enum { VIEW_NAMED = 1 << 14, VIEW_SHADOW = 1 << 15 };

typedef struct {
    intptr_t distance;
    union {
        SiteKind kind;
        uint64_t bits;
    };
} View;

typedef struct Page Page;

struct Page {
    uintptr_t number;
    View view;
    Page *first; /* the record of this page that the trie holds */
    Page *_Atomic next, *_Atomic children[4];
    const OverlapSite *_Atomic site; /* that has last added to it */
    _Atomic uint64_t masks[MASKS];
};

typedef struct Block {
    struct Block *older;
    Page pages[PAGES_IN_BLOCK];
} Block;

/* A long run, of which a table's reader may touch little. Its bits are set only beside other views'. */
typedef struct {
    const OverlapSite *site;
    View view;
    uintptr_t start, end;
} LongRun;

struct Overlaps {
    Page *_Atomic root, *_Atomic recent[RECENT];
    _Atomic uint64_t known[RECENT]; /* hashes of long reports, which tend to come again */
    _Atomic uint64_t salt;          /* of those, which a lost bit changes */
    void (*listener)(Tape *, uintptr_t, size_t);
    Tape *tape; /* of the listener */
    atomic_bool is_locked;
    size_t used, records; /* of the newest block, and in all */
    _Atomic size_t run_count;
    LongRun runs[MOST_RUNS];
    Block *newest, first;
};

static INLINED inline uint64_t peek(const _Atomic uint64_t *word) {
    return atomic_load_explicit(word, memory_order_relaxed);
}

static INLINED inline void poke(_Atomic uint64_t *word, uint64_t value) {
    atomic_store_explicit(word, value, memory_order_relaxed);
}

static INLINED inline uint64_t mixed(uint64_t hash, uint64_t word) {
    __uint128_t product = (__uint128_t)(hash ^ word) * 0x9e3779b97f4a7c15;
    return (uint64_t)(product ^ product >> 64);
}

/* Finding a record. */

static INLINED inline bool is_record(const Page *page, uintptr_t number, View view) {
    return page->number == number && page->view.distance == view.distance &&
           page->view.bits == view.bits;
}

static Page *new_page(Overlaps *all) {
    if (all->used == PAGES_IN_BLOCK) {
        Block *block = malloc(sizeof *block);
        if (!block)
            __ad_fail(NO_MEMORY);
        block->older = all->newest;
        all->newest = block;
        all->used = 0;
    }
    all->records++;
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
    Page *_Atomic *recent = &all->recent[mixed(number + view.distance, view.bits) % RECENT];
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
        if (other->view.kind.flags == VIEW_NAMED)
            words &= ~peek(&other->masks[index]);
    return !words;
}

static bool differ(View a, View b) {
    if ((a.kind.flags | b.kind.flags) & VIEW_NAMED || (a.kind.flags ^ b.kind.flags) & VIEW_SHADOW)
        return false;
    return a.distance != b.distance || (a.kind.name && b.kind.name && a.kind.name != b.kind.name);
}

/* Both have touched these words. It is called for each order of the two. */
COLD static void compare(const Page *first, const Page *second, bool is_reported_later,
                         size_t index, uint64_t words) {
    SiteKind a = first->view.kind, b = second->view.kind;
    const OverlapSite *at_a = first->site, *at_b = second->site;
    bool follows = b.last >= a.first;
    bool is_written =
        a.flags & SITE_WRITES && follows && (is_reported_later || (a.flags | b.flags) & SITE_LASTS);
    if (a.flags & SITE_HIDES && b.flags == VIEW_NAMED)
        __ad_fail_at(at_a->message, "an ad_const argument leads to numbers that ad_wrt names",
                     "pass it under ad_context, or pass a copy of the numbers");
    if (!differ(first->view, second->view))
        return;
    if ((a.flags | b.flags) & SITE_INTEGER) {
        if (a.flags & SITE_INTEGER && b.flags & SITE_WRITES && follows)
            fail(at_b, "numbers are stored over integers that another pointer has read", at_a,
                 "give each type a workspace of its own, or compile with -fno-strict-aliasing");
        return;
    }
    if (is_written && a.flags & VIEW_SHADOW)
        fail(at_b, "the shadow of this memory is also that of other memory, which is written", at_a,
             "give each array a shadow of its own");
    if (is_written && (b.flags & SITE_WRITES ? a.flags & SITE_INPUT
                                             : a.flags & SITE_VARIED || second->view.distance))
        fail(at_b,
             "this memory is also written through a pointer with another shadow, or with none",
             at_a,
             "pass both pointers under ad_dup with shadows that overlap as they do, or both under "
             "ad_context");
    if (a.flags & SITE_GLOBAL && b.flags & SITE_INPUT && !is_named(first, index, words))
        fail(at_a, "a context or a global leads to an argument that has a shadow of its own", at_b,
             "pass that argument under ad_context, and name it with ad_wrt");
}

/* Recording. */

static void tell_listener(const Overlaps *all, View view, uintptr_t start, size_t bytes) {
    if (all->listener && view.distance != DISTANCE_MAPPED &&
        !(view.kind.flags & (VIEW_NAMED | VIEW_SHADOW | SITE_GLOBAL)))
        all->listener(all->tape, start, bytes);
}

__attribute__((noinline)) static void add_words(Overlaps *all, Page *page, const OverlapSite *site,
                                                size_t index, uint64_t words) {
    atomic_store_explicit(&page->site, site, memory_order_relaxed);
    if (words == UINT64_MAX)
        poke(&page->masks[index], words);
    else
        page->masks[index] |= words;
    tell_listener(all, page->view, (page->number * MASKS + index) * OVERLAP_SPAN, OVERLAP_SPAN);
    for (Page *other = page->first; other; other = other->next) {
        uint64_t both = other == page ? 0 : words & other->masks[index];
        if (!both)
            continue;
        compare(other, page, true, index, both);
        compare(page, other, false, index, both);
        if (page->view.kind.flags & SITE_WRITES && differ(page->view, other->view)) {
            other->masks[index] &= ~both;
            all->salt++;
        }
    }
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

static INLINED inline bool reaches(const LongRun *run, uintptr_t mask) {
    return run->start / OVERLAP_SPAN <= mask &&
           mask <= last_word(run->start, run->end - run->start) / 64;
}

/* Of a mask that the run reaches. */
COLD static void spell_out(Overlaps *all, const LongRun *run, uintptr_t mask) {
    uintptr_t first = run->start / OVERLAP_WORD,
              last = last_word(run->start, run->end - run->start);
    Page *page = page_of(all, mask / MASKS, run->view);
    if (words_between(mask, first, last) & ~peek(&page->masks[mask % MASKS]))
        add_words(all, page, run->site, mask % MASKS, words_between(mask, first, last));
}

static INLINED inline void mark(Overlaps *all, Page *page, const OverlapSite *site, size_t index,
                                uint64_t words) {
    if (!(words & ~peek(&page->masks[index])))
        return;
    for (size_t i = 0; i < all->run_count; i++)
        if (reaches(&all->runs[i], page->number * MASKS + index))
            spell_out(all, &all->runs[i], page->number * MASKS + index);
    add_words(all, page, site, index, words);
}

/* False if setting all its bits is as cheap, or if it meets a run that it must be compared with. */
COLD static bool add_long_run(Overlaps *all, LongRun run) {
    bool is_new = true, is_kept = true;
    take_lock(&all->is_locked);
    for (const LongRun *old = all->runs; old < all->runs + all->run_count; old++) {
        is_new &= memcmp(old, &run, sizeof run) != 0;
        is_kept &= old->end <= run.start || run.end <= old->start || !differ(old->view, run.view);
    }
    is_kept &=
        all->records < (run.end - run.start) / PAGE && (!is_new || all->run_count < MOST_RUNS);
    if (is_kept && is_new)
        all->runs[all->run_count] = run, all->run_count++;
    size_t used = all->used;
    const Block *block = all->newest;
    drop_lock(&all->is_locked);
    for (; is_kept && block; block = block->older, used = PAGES_IN_BLOCK)
        for (size_t i = 0; i < used * MASKS; i++)
            if (reaches(&run, block->pages[i / MASKS].number * MASKS + i % MASKS) &&
                peek(&block->pages[i / MASKS].masks[i % MASKS]))
                spell_out(all, &run, block->pages[i / MASKS].number * MASKS + i % MASKS);
    if (is_kept)
        tell_listener(all, run.view, run.start, run.end - run.start);
    return is_kept;
}

static INLINED inline void mark_span(Overlaps *all, const OverlapSite *site, View view,
                                     uintptr_t start) {
    uintptr_t word = start / OVERLAP_WORD, mask = word / 64;
    uint64_t rest = site->words >> 1 >> (63 - word % 64);
    mark(all, page_of(all, mask / MASKS, view), site, mask % MASKS, site->words << word % 64);
    if (rest)
        mark(all, page_of(all, (mask + 1) / MASKS, view), site, (mask + 1) % MASKS, rest);
}

__attribute__((noinline)) static void mark_run(Overlaps *all, const OverlapSite *site, View view,
                                               uintptr_t start, size_t bytes) {
    uintptr_t first = start / OVERLAP_WORD, last = last_word(start, bytes);
    if (bytes >= SHORTEST_RUN && add_long_run(all, (LongRun){site, view, start, start + bytes}))
        return;
    Page *page = NULL;
    for (uintptr_t mask = first / 64; mask <= last / 64; mask++) {
        page = page && mask % MASKS ? page : page_of(all, mask / MASKS, view);
        mark(all, page, site, mask % MASKS, words_between(mask, first, last));
    }
}

/* A pointer that turns out to have a shadow is known by that, and else by its name. */
static INLINED inline View view_of(const OverlapSite *site, intptr_t distance) {
    View view = {distance, {site->kind}};
    if (distance == DISTANCE_MAPPED && view.kind.flags & SITE_CONTEXT)
        view.kind.flags |= SITE_GLOBAL;
    if ((uintptr_t)distance <= DISTANCE_MAPPED)
        view.kind.flags &= ~SITE_INPUT;
    view.kind.name = distance ? 0 : view.kind.name;
    return view;
}

static INLINED inline bool has_callers_shadow(View view) {
    return view.kind.flags & SITE_INPUT && view.distance != DISTANCE_INTERLEAVED;
}

static INLINED inline View shadow_of(View view) {
    view.kind.flags = (view.kind.flags & (SITE_WRITES | SITE_LASTS)) | VIEW_SHADOW;
    return view;
}

__attribute__((noinline)) static void note(Overlaps *all, const OverlapSite *site, uintptr_t start,
                                           intptr_t distance) {
    if (!all)
        return;
    View view = view_of(site, distance);
    for (int side = 0; side <= has_callers_shadow(view); side++)
        mark_span(all, site, side ? shadow_of(view) : view, start + (side ? distance : 0));
}

/* A site that runs once at that address. */
INLINED void __ad_overlap_note(Overlaps **all, const OverlapSite *site, const char *base,
                               ptrdiff_t offset, intptr_t distance) {
    note(*all, site, (uintptr_t)base + offset, distance);
}

typedef struct {
    ptrdiff_t stride;
    size_t count;
} Repetition;

__attribute__((noinline)) static void note_nest(Overlaps *all, const OverlapSite *site,
                                                intptr_t distance, uintptr_t start, size_t bytes,
                                                Repetition *loops) {
    View view = view_of(site, distance);
    uint64_t hash = mixed(mixed(peek(&all->salt) << 48, (uintptr_t)site), start);
    hash = mixed(mixed(hash, bytes), distance);
    bool is_hull =
        site->kind.flags & SITE_IRREGULAR && loops[0].count * loops[0].stride >= SHORTEST_RUN;
    bool is_dense = is_hull || !(site->words & (site->words + 1));
    for (Repetition *loop = loops; loop < loops + 2; loop++) {
        hash = mixed(mixed(hash, loop->stride), loop->count);
        size_t step = loop->stride < 0 ? -loop->stride : loop->stride;
        if (!step || is_hull || (is_dense && step <= bytes)) {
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

/* A site in a nest of two loops. With no bytes, it has not run. A rule may get a null pointer. */
INLINED void __ad_overlap_note_nest(Overlaps **all, const OverlapSite *site, const char *base,
                                    ptrdiff_t offset, intptr_t distance, size_t bytes,
                                    ptrdiff_t stride, size_t count, ptrdiff_t outer_stride,
                                    size_t outer_count) {
    if (*all && bytes && base)
        note_nest(*all, site, distance, (uintptr_t)base + offset, bytes,
                  (Repetition[]){{stride, count}, {outer_stride, outer_count}});
}

__attribute__((noinline)) static void forget(Overlaps *all, const char *start, size_t bytes) {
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

/* New memory may lie where other memory has been. */
INLINED void __ad_overlap_forget(Overlaps **all, const char *start, size_t bytes) {
    forget(*all, start, bytes);
}

/* The start and the end. */

COLD static Overlaps *new_overlaps(void) {
    Overlaps *all = malloc(sizeof *all);
    if (!all)
        __ad_fail(NO_MEMORY);
    memset(all, 0, offsetof(Overlaps, first.pages));
    all->newest = &all->first;
    return all;
}

COLD static void free_overlaps(Overlaps *all) {
    for (Block *block = all->newest, *older = NULL; (older = block->older); block = older)
        free(block);
    free(all);
}

INLINED void __ad_overlap_open(Overlaps **all, int is_needed) {
    if (__builtin_expect(is_needed, 0) && !*all)
        *all = new_overlaps();
}

/* What `ad_wrt` names has its derivatives wherever a context leads to it. */
INLINED void __ad_overlap_name(Overlaps **all, const char *start, size_t bytes) {
    static const OverlapSite nowhere;
    __ad_overlap_open(all, true);
    if (bytes)
        mark_run(*all, &nowhere, (View){.kind.flags = VIEW_NAMED}, (uintptr_t)start, bytes);
}

void __ad_overlap_listen(Tape *tape, void (*listener)(Tape *, uintptr_t start, size_t bytes)) {
    tape->overlaps->listener = listener;
    tape->overlaps->tape = tape;
}

INLINED void __ad_overlap_close(Overlaps **all) {
    if (*all)
        free_overlaps(*all);
    *all = NULL;
}
