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

/* Each word is adopted once, which its entry among the origins records: the address of its primal. */
__attribute__((noinline)) void __ad_pointers_adopt_words(ShadowMap *map, const char *primal,
                                                         char *shadow, size_t bytes,
                                                         int is_pointer) {
    size_t before = (uintptr_t)primal % WORD;
    if ((uintptr_t)shadow % WORD != before)
        return;
    size_t count = (before + bytes + WORD - 1) / WORD;
    const Word *values = (const Word *)(primal - before);
    Word *words = (Word *)(shadow - before);
    const Word **origins = __ad_map_claimed_entry(map, TABLE_ORIGINS, words, count * WORD);
    uintptr_t known = 0;
    take_lock(&map->is_adopting);
    for (size_t i = 0; i < count; i++) {
        if (origins[i])
            continue;
        origins[i] = &values[i];
        if (!may_be_address(words[i]) || !(is_pointer || is_address(values[i], &known)))
            continue;
        *(Word *)__ad_map_claimed_entry(map, TABLE_POINTERS, &words[i], WORD) = words[i];
        words[i] = 0;
    }
    drop_lock(&map->is_adopting);
}

/* A rerun meets only words that the first run has met, and their shadows may hold adjoints by now. */
INLINED void __ad_pointers_adopt(const Tape *tape, const char *primal, char *shadow, size_t bytes,
                                 int is_pointer, int is_rerun) {
    if (!zone_around(shadow) && shadow != primal && bytes && !is_rerun)
        __ad_pointers_adopt_words(tape->map, primal, shadow, bytes, is_pointer);
}

/* The map is gone when the caller looks, so a pointer into it becomes its primal again. */
static uintptr_t for_the_caller(uintptr_t entry) {
    const Zone *zone = zone_at(entry);
    return zone ? zone->primal.start + (entry - (uintptr_t)zone->shadows) % zone->direction_bytes
                : entry;
}

typedef enum { CHOOSE_AND_PUBLISH, RETRACT, PUBLISH_AGAIN } Visit;

static void visit_word(ShadowMap *map, Word *word, const Word **origin, Visit visit,
                       uintptr_t *known) {
    uintptr_t pointer = for_the_caller(*(Word *)__ad_map_entry(map, TABLE_POINTERS, word));
    if (visit == CHOOSE_AND_PUBLISH && !(pointer && is_address(**origin, known)))
        *origin = NULL;
    else if (visit == RETRACT ? *word == pointer : !*word)
        *word = visit == RETRACT ? 0 : pointer;
}

static void visit_words(ShadowMap *map, Visit visit) {
    uintptr_t known = 0;
    for (const Zone *zone = first_zone(map, TABLE_ORIGINS); zone; zone = zone->next)
        for (size_t at = 0; (at = __ad_map_next_claimed(zone, at)) < zone->primal.bytes;)
            for (size_t end = at + BLOCK; at < end; at += WORD) {
                const Word **origin = (const Word **)(zone->shadows + at);
                if (*origin) /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
                    visit_word(map, (Word *)(zone->primal.start + at), origin, visit, &known);
            }
}

/* The first time, the program's memory is as the forward sweep has left it. */
void __ad_pointers_publish(const Tape *tape, int is_first) {
    visit_words(tape->map, is_first ? CHOOSE_AND_PUBLISH : PUBLISH_AGAIN);
}

void __ad_pointers_retract(const Tape *tape) { visit_words(tape->map, RETRACT); }

void __ad_pointers_disown(const Tape *tape, const void *shadow, size_t bytes) {
    __ad_map_forget(tape->map, TABLE_ORIGINS, shadow, bytes);
}
