/* What waits between `__ad_augment` and `__ad_reverse`. An outer derivative differentiates these
 * functions like the user's own. */
#include "runtime/failure.h"
#include "runtime/tape.h"

#include <stdint.h>
#include <stdlib.h>

typedef void SecondHalf(void *record, void *numbers);
typedef void Clear(void *memory, size_t bytes, void *stream);
typedef struct Scratch Scratch;

struct Scratch {
    Scratch *next;
    void *shadow;
    size_t bytes;
    Clear *clear; /* where the host may be unable to touch it; else null */
};

typedef struct {
    Tape tape; /* first, so that generated code can take one for the other */
    SecondHalf *finish;
    void *record;
    uint64_t signature;
    Scratch *scratch;
    size_t shadow_count;
    const void *shadows[]; /* that the first half was given */
} Split;

Split *__ad_split_open(size_t shadow_count) {
    Split *split = malloc(sizeof *split + shadow_count * sizeof *split->shadows);
    if (!split)
        __ad_fail(NO_MEMORY);
    __ad_tape_open(&split->tape);
    split->scratch = NULL;
    split->shadow_count = shadow_count;
    return split;
}

INLINED void __ad_split_note_shadow(Split *split, size_t index, const void *shadow) {
    split->shadows[index] = shadow;
}

void __ad_split_add_scratch(Split *split, void *shadow, size_t bytes, Clear *clear) {
    Scratch *scratch = __ad_tape_allocate(&split->tape, 1, sizeof *scratch);
    *scratch = (Scratch){split->scratch, shadow, bytes, clear};
    split->scratch = scratch;
}

void __ad_split_pause(Split *split, SecondHalf *finish, void *record, uint64_t signature) {
    split->finish = finish;
    split->record = record;
    split->signature = signature;
}

void __ad_split_check(const Split *split, uint64_t signature, const char *mismatch) {
    if (!split || (split->signature != signature && split->signature != (signature | 1)))
        __ad_fail(mismatch);
}

INLINED void __ad_split_check_shadow(const Split *split, size_t index, const void *shadow,
                                     const char *mismatch) {
    if (index >= split->shadow_count || split->shadows[index] != shadow)
        __ad_fail(mismatch);
}

void __ad_split_resume(Split *split, void *numbers) {
    for (const Scratch *scratch = split->scratch; scratch; scratch = scratch->next)
        if (scratch->clear)
            scratch->clear(scratch->shadow, scratch->bytes, NULL);
        else
            __builtin_memset(scratch->shadow, 0, scratch->bytes);
    split->finish(split->record, numbers);
}

void __ad_discard(Split *split) {
    if (!split)
        return;
    __ad_tape_release(&split->tape);
    free(split);
}
