/* Reverse mode keeps the shadow pointers of collapsed memory in a table, where no adjoint can meet
 * them. A null there means that the shadow is found by its address.
 *
 * The caller keeps shadow pointers in the shadows themselves. So before a word of such a shadow is used,
 * a pointer in it is *adopted*: it moves to the table, and leaves a zero. It is *published* again when
 * the caller gets to look. Where no type tells, a word is a pointer if its primal is a readable address
 * and its shadow could be one. A `double` with such bits is below 1e-308. */
#include "runtime/contexts/pointer_table.h"

#include "runtime/contexts/shadow_map.h"
#include "runtime/failure.h"

#include <unistd.h>

enum { LOWEST_ADDRESS = 4096, WORD = sizeof(uintptr_t), BLOCK = 1 << BLOCK_BITS };

typedef uintptr_t Word __attribute__((may_alias));

static bool may_be_address(uintptr_t word) {
    return word >= LOWEST_ADDRESS && !(word >> ADDRESS_BITS);
}

/* `known` is the last page that was found readable. A pointer may lie just past its object. */
static bool is_address(uintptr_t word, uintptr_t *known) {
    uintptr_t page = word & -(uintptr_t)getpagesize();
    if (!may_be_address(word) ||
        !(page == *known || __ad_is_readable(word) || __ad_is_readable(word - 1)))
        return false;
    *known = page;
    return true;
}

void *__ad_map_pointers(const Tape *tape, const void *shadow) {
    return __ad_map_entry(tape->map, TABLE_POINTERS, shadow);
}

void __ad_map_forget_pointers(const Tape *tape, const void *shadow, size_t bytes) {
    __ad_map_forget(tape->map, TABLE_POINTERS, shadow, bytes);
}

typedef enum { MET_BEFORE, MET_NUMBER, MET_POINTER } Meeting;

/* Each word is adopted once, which its entry among the origins records: the address of its primal. */
static INLINED inline Meeting meet(const Word **origin, const Word *value, const Word *word,
                                   int is_pointer, uintptr_t *known) {
    if (*origin)
        return MET_BEFORE;
    *origin = value;
    return may_be_address(*word) && (is_pointer || is_address(*value, known)) ? MET_POINTER
                                                                              : MET_NUMBER;
}

/* A rerun meets only words that the first run has met, and their shadows may hold adjoints by now. */
INLINED int __ad_pointers_are_in_place(const char *primal, const char *shadow, size_t bytes,
                                       int is_rerun) {
    return !zone_around(shadow) && shadow != primal && bytes && !is_rerun &&
           ((uintptr_t)shadow - (uintptr_t)primal) % WORD == 0;
}

__attribute__((noinline)) void __ad_pointers_adopt_words(ShadowMap *map, const char *primal,
                                                         char *shadow, size_t bytes,
                                                         int is_pointer) {
    size_t before = (uintptr_t)primal % WORD, count = (before + bytes + WORD - 1) / WORD;
    const Word *values = (const Word *)(primal - before);
    Word *words = (Word *)(shadow - before);
    const Word **origins = __ad_map_claimed_entry(map, TABLE_ORIGINS, words, count * WORD);
    uintptr_t known = 0;
    take_lock(&map->is_adopting);
    for (size_t i = 0; i < count; i++)
        if (meet(&origins[i], &values[i], &words[i], is_pointer, &known) == MET_POINTER) {
            *(Word *)__ad_map_claimed_entry(map, TABLE_POINTERS, &words[i], WORD) = words[i];
            words[i] = 0;
        }
    drop_lock(&map->is_adopting);
}

INLINED void __ad_pointers_adopt(const Tape *tape, const char *primal, char *shadow, size_t bytes,
                                 int is_pointer, int is_rerun) {
    if (__ad_pointers_are_in_place(primal, shadow, bytes, is_rerun))
        __ad_pointers_adopt_words(tape->map, primal, shadow, bytes, is_pointer);
}

/* The map is gone when the caller looks, so a pointer into it becomes its primal again. */
void *__ad_map_for_caller(const Tape *tape, const void *word) {
    uintptr_t entry = *(Word *)__ad_map_pointers(tape, word);
    const Zone *zone = zone_at(entry);
    if (zone)
        entry = zone->primal.start + (entry - (uintptr_t)zone->shadows) % zone->direction_bytes;
    return (void *)entry; /* NOLINT(performance-no-int-to-ptr) */
}

typedef enum { CHOOSE_AND_PUBLISH, RETRACT, PUBLISH_AGAIN } Visit;

static bool must_change(const Tape *tape, const Word *word, const Word **origin, Visit visit,
                        uintptr_t *known) {
    uintptr_t pointer = (uintptr_t)__ad_map_for_caller(tape, word);
    if (visit == CHOOSE_AND_PUBLISH && !(pointer && is_address(**origin, known)))
        *origin = NULL;
    return *origin && *word == (visit == RETRACT ? pointer : 0);
}

/* The next word that the visit changes, or null. */
static Word *next_word(const Tape *tape, const Word *previous, Visit visit, uintptr_t *known) {
    const Zone *zone = previous ? zone_around(__ad_map_entry(tape->map, TABLE_ORIGINS, previous))
                                : first_zone(tape->map, TABLE_ORIGINS);
    size_t at = previous ? (uintptr_t)previous + WORD - zone->primal.start : 0;
    for (; zone; zone = zone->next, at = 0)
        for (; at % BLOCK || (at = __ad_map_next_claimed(zone, at)) < zone->primal.bytes;
             at += WORD) {
            const Word **origin = (const Word **)(zone->shadows + at);
            Word *word = (Word *)(zone->primal.start + at); /* NOLINT(performance-no-int-to-ptr) */
            if (*origin && must_change(tape, word, origin, visit, known))
                return word;
        }
    return NULL;
}

static void visit_words(const Tape *tape, Visit visit) {
    uintptr_t known = 0;
    for (Word *word = NULL; (word = next_word(tape, word, visit, &known));)
        *word = visit == RETRACT ? 0 : (uintptr_t)__ad_map_for_caller(tape, word);
}

/* The first time, the program's memory is as the forward sweep has left it. */
void __ad_pointers_publish(const Tape *tape, int is_first) {
    visit_words(tape, is_first ? CHOOSE_AND_PUBLISH : PUBLISH_AGAIN);
}

void __ad_pointers_retract(const Tape *tape) { visit_words(tape, RETRACT); }

void __ad_pointers_disown(const Tape *tape, const void *shadow, size_t bytes) {
    __ad_map_forget(tape->map, TABLE_ORIGINS, shadow, bytes);
}

/* An outer derivative has to see the pointers move, for the sake of their own shadows. It could not follow an
 * address that comes out of the origins either, so each word has a *home*, in which its address is stored in sight. */

void __ad_pointers_lock(const Tape *tape) { take_lock(&tape->map->is_adopting); }

void __ad_pointers_unlock(const Tape *tape) { drop_lock(&tape->map->is_adopting); }

int __ad_pointers_meet(const Tape *tape, const void *value, const void *word, int is_pointer) {
    __ad_map_claimed_entry(tape->map, TABLE_POINTERS, word, WORD);
    return (int)meet(__ad_map_claimed_entry(tape->map, TABLE_ORIGINS, word, WORD), value, word,
                     is_pointer, &(uintptr_t){0});
}

void *__ad_map_home(const Tape *tape, const void *word) {
    return __ad_map_claimed_entry(tape->map, TABLE_HOMES, word, WORD);
}

void *__ad_map_next_home(const Tape *tape, const void *previous, int visit) {
    const Word *word = next_word(tape, previous, (Visit)visit, &(uintptr_t){0});
    return word ? __ad_map_home(tape, word) : NULL;
}

void __ad_model___ad_pointers_adopt(const Tape *tape, const char *primal, char *shadow,
                                    size_t bytes, int is_pointer, int is_rerun) {
    if (!__ad_pointers_are_in_place(primal, shadow, bytes, is_rerun))
        return;
    __ad_pointers_lock(tape);
    for (ptrdiff_t at = -(ptrdiff_t)((uintptr_t)primal % WORD); at < (ptrdiff_t)bytes; at += WORD) {
        void **word = (void **)(shadow + at);
        int meeting = __ad_pointers_meet(tape, primal + at, (void *)word, is_pointer);
        if (meeting != MET_BEFORE)
            *(void ***)__ad_map_home(tape, (void *)word) = word;
        if (meeting == MET_POINTER) {
            *(void **)__ad_map_pointers(tape, (void *)word) = *word;
            *word = NULL;
        }
    }
    __ad_pointers_unlock(tape);
}

static void visit_homes(const Tape *tape, Visit visit) {
    for (void *word = NULL, *home = NULL; (home = __ad_map_next_home(tape, word, (int)visit));) {
        word = *(void **)home;
        void *entry = *(void **)__ad_map_pointers(tape, word);
        *(void **)word = visit == RETRACT        ? NULL
                         : __ad_map_holds(entry) ? __ad_map_for_caller(tape, word)
                                                 : entry;
    }
}

void __ad_model___ad_pointers_publish(const Tape *tape, int is_first) {
    visit_homes(tape, is_first ? CHOOSE_AND_PUBLISH : PUBLISH_AGAIN);
}

void __ad_model___ad_pointers_retract(const Tape *tape) { visit_homes(tape, RETRACT); }
