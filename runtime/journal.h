/* Bytes of the program's memory, as they were when each was first saved. It is exact to the byte,
 * since a neighbour may be an adjoint, another thread's, or not there at all. */
#ifndef AD_RUNTIME_JOURNAL_H
#define AD_RUNTIME_JOURNAL_H

#include "runtime/far.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { LINE_BYTES = 512, MALLOC_OVERHEAD = 16 };
/* A line has one bit for each byte that it holds, in words. */
enum { WORD_BYTES = 64, WORDS = LINE_BYTES / WORD_BYTES };

typedef struct Line Line;

typedef struct {
    size_t *meter; /* gains and loses what the journal allocates and frees */
    Line **buckets;
    size_t bucket_count, line_count;
    FarRange *far; /* which only forgetting, merging, restoring, swapping and clearing look at */
} Journal;

/* How much of a range lies in the line where it starts. */
static inline size_t within_line(const char *address, size_t bytes) {
    size_t rest = LINE_BYTES - (uintptr_t)address % LINE_BYTES;
    return bytes < rest ? bytes : rest;
}

/* Makes one of `count` pieces that lie `stride` apart, if they touch or coincide. */
static inline void join_pieces(char **start, size_t *count, size_t stride, size_t *bytes) {
    if (!*count || (stride && stride != *bytes && stride != -*bytes))
        return;
    *start -= stride == -*bytes ? (*count - 1) * *bytes : 0;
    *bytes *= stride ? *count : 1;
    *count = 1;
}

size_t __ad_journal_bytes(const Journal *journal);
/* The most that one more line would allocate. */
size_t __ad_journal_growth(const Journal *journal);

/* These two take a range within one line. */
bool __ad_journal_has(const Journal *journal, const char *address, size_t bytes);
void __ad_journal_save(Journal *journal, char *address, size_t bytes);

/* The words of the line around `address`, or null. */
const uint64_t *__ad_journal_bits(const Journal *journal, const char *address);

void __ad_journal_forget(Journal *journal, char *address, size_t bytes);
/* Saves what memory holds now wherever `like` has bytes. Stops with false before the meter would
 * pass `limit`. */
bool __ad_journal_save_like(Journal *journal, const Journal *like, size_t limit);
/* `older` takes the bytes that it lacks, and `newer` is left empty. */
void __ad_journal_merge(Journal *older, Journal *newer);
/* Writes the bytes back, and leaves the journal empty. */
void __ad_journal_restore(Journal *journal);
/* Exchanges the bytes with the memory's. Memory that agrees is not written: it may be read-only. */
void __ad_journal_swap(Journal *journal);
/* Calls `visit` for each run of bytes, which lies within one line. */
typedef void Visitor(void *context, char *address, const char *bytes, size_t count);
void __ad_journal_visit(const Journal *journal, Visitor *visit, void *context);
void __ad_journal_clear(Journal *journal);

#endif
