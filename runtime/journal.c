/* A hash table of aligned lines. */
#include "runtime/journal.h"

#include "runtime/failure.h"

#include <stdlib.h>
#include <string.h>

enum { FEWEST_BUCKETS = 4 };

struct Line {
    Line *next;
    char *start;
    uint64_t held[WORDS];
    char bytes[LINE_BYTES];
};

enum { LINE_COST = sizeof(Line) + MALLOC_OVERHEAD };

#define each_line(line, journal)                                                                   \
    for (size_t bucket = 0; bucket < (journal)->bucket_count; bucket++)                            \
        for (Line *line = (journal)->buckets[bucket], *following = line ? line->next : NULL; line; \
             line = following, following = line ? line->next : NULL)

size_t __ad_journal_bytes(const Journal *journal) {
    return journal->line_count * LINE_COST + journal->bucket_count * sizeof(Line *);
}

static size_t buckets_for_one_more(const Journal *journal) {
    if (journal->line_count < journal->bucket_count)
        return journal->bucket_count;
    return journal->bucket_count ? 2 * journal->bucket_count : FEWEST_BUCKETS;
}

size_t __ad_journal_growth(const Journal *journal) {
    return LINE_COST + (buckets_for_one_more(journal) - journal->bucket_count) * sizeof(Line *);
}

static size_t offset_of(const char *address) { return (uintptr_t)address % LINE_BYTES; }

static Line **bucket_of(const Journal *journal, const char *start) {
    uint64_t hash = (uintptr_t)start / LINE_BYTES * 0x9E3779B97F4A7C15U;
    return &journal->buckets[(hash >> 32) & (journal->bucket_count - 1)];
}

/* The link that leads to the line around `address`, or null. */
static Line **link_to(const Journal *journal, const char *address) {
    if (!journal->line_count)
        return NULL;
    const char *start = address - offset_of(address);
    Line **link = bucket_of(journal, start);
    while (*link && (*link)->start != start)
        link = &(*link)->next;
    return *link ? link : NULL;
}

static void insert(Journal *journal, Line *line) {
    Line **bucket = bucket_of(journal, line->start);
    line->next = *bucket;
    *bucket = line;
}

static void grow_buckets(Journal *journal) {
    Journal old = *journal;
    journal->bucket_count = buckets_for_one_more(journal);
    if (journal->bucket_count == old.bucket_count)
        return;
    journal->buckets = (Line **)calloc(journal->bucket_count, sizeof(Line *));
    __ad_fail_if(!journal->buckets, NO_MEMORY);
    *journal->meter += (journal->bucket_count - old.bucket_count) * sizeof(Line *);
    each_line (line, &old)
        insert(journal, line);
    free((void *)old.buckets);
}

static void adopt(Journal *journal, Line *line) {
    grow_buckets(journal);
    insert(journal, line);
    journal->line_count++;
    *journal->meter += LINE_COST;
}

static Line *line_for(Journal *journal, char *address) {
    Line **link = link_to(journal, address);
    if (link)
        return *link;
    Line *line = malloc(sizeof *line);
    if (!line)
        __ad_fail(NO_MEMORY);
    line->start = address - offset_of(address);
    memset(line->held, 0, sizeof line->held);
    adopt(journal, line);
    return line;
}

/* The bits of one word for the bytes of a line from `first` up to `end`, which must meet it. */
static uint64_t bits_of(size_t word, size_t first, size_t end) {
    size_t low = word * WORD_BYTES, high = low + WORD_BYTES;
    uint64_t bits = first > low ? UINT64_MAX << (first - low) : UINT64_MAX;
    return end < high ? bits & UINT64_MAX >> (high - end) : bits;
}

/* Takes the lowest run of ones out of `bits`. Returns its length. */
static size_t take_run(uint64_t *bits, size_t *first) {
    uint64_t rest = *bits & (*bits + (*bits & -*bits)), run = *bits ^ rest;
    *first = (size_t)__builtin_ctzll(run);
    *bits = rest;
    return WORD_BYTES - (size_t)__builtin_clzll(run) - *first;
}

static void copy_word(char *to, const char *from, size_t word, uint64_t bits) {
    size_t start = word * WORD_BYTES;
    if (bits == UINT64_MAX) {
        __builtin_memcpy(to + start, from + start, WORD_BYTES);
        return;
    }
    while (bits) {
        size_t first = 0, bytes = take_run(&bits, &first);
        memcpy(to + start + first, from + start + first, bytes);
    }
}

static void fill_word(Line *line, const char *from, size_t word, uint64_t bits) {
    copy_word(line->bytes, from, word, bits & ~line->held[word]);
    line->held[word] |= bits;
}

bool __ad_journal_has(const Journal *journal, const char *address, size_t bytes) {
    Line **link = link_to(journal, address);
    size_t first = offset_of(address), end = first + bytes;
    for (size_t word = first / WORD_BYTES; link && word * WORD_BYTES < end; word++)
        if (bits_of(word, first, end) & ~(*link)->held[word])
            return false;
    return link != NULL;
}

const uint64_t *__ad_journal_bits(const Journal *journal, const char *address) {
    Line **link = link_to(journal, address);
    return link ? (*link)->held : NULL;
}

void __ad_journal_save(Journal *journal, char *address, size_t bytes) {
    Line *line = line_for(journal, address);
    size_t first = offset_of(address), end = first + bytes;
    for (size_t word = first / WORD_BYTES; word * WORD_BYTES < end; word++)
        fill_word(line, line->start, word, bits_of(word, first, end));
}

static void forget_in_line(Journal *journal, Line **link, size_t first, size_t end) {
    Line *line = *link;
    for (size_t word = first / WORD_BYTES; word * WORD_BYTES < end; word++)
        line->held[word] &= ~bits_of(word, first, end);
    for (size_t word = 0; word < WORDS; word++)
        if (line->held[word])
            return;
    *link = line->next;
    journal->line_count--;
    *journal->meter -= LINE_COST;
    free(line);
}

void __ad_journal_forget(Journal *journal, char *address, size_t bytes) {
    __ad_far_forget(&journal->far, journal->meter, address, bytes);
    for (size_t piece = 0; bytes && journal->line_count; address += piece, bytes -= piece) {
        piece = within_line(address, bytes);
        Line **link = link_to(journal, address);
        if (link)
            forget_in_line(journal, link, offset_of(address), offset_of(address) + piece);
    }
}

bool __ad_journal_save_like(Journal *journal, const Journal *like, size_t limit) {
    each_line (model, like) {
        if (!link_to(journal, model->start) &&
            *journal->meter + __ad_journal_growth(journal) > limit)
            return false;
        Line *line = line_for(journal, model->start);
        for (size_t word = 0; word < WORDS; word++) {
            copy_word(line->bytes, line->start, word, model->held[word]);
            line->held[word] |= model->held[word];
        }
    }
    return true;
}

/* The lines are the caller's from here on. */
static void disown_lines(Journal *journal) {
    *journal->meter -= __ad_journal_bytes(journal);
    free((void *)journal->buckets);
    *journal = (Journal){.meter = journal->meter};
}

void __ad_journal_merge(Journal *older, Journal *newer) {
    each_line (line, newer) {
        Line **link = link_to(older, line->start);
        if (!link) {
            adopt(older, line);
            continue;
        }
        for (size_t word = 0; word < WORDS; word++)
            fill_word(*link, line->bytes, word, line->held[word]);
        free(line);
    }
    __ad_far_merge(&older->far, newer->far, newer->meter);
    disown_lines(newer);
}

void __ad_journal_restore(Journal *journal) {
    each_line (line, journal)
        for (size_t word = 0; word < WORDS; word++)
            copy_word(line->start, line->bytes, word, line->held[word]);
    __ad_far_restore(journal->far);
    __ad_journal_clear(journal);
}

static void swap_word(Line *line, size_t word) {
    for (uint64_t bits = line->held[word]; bits;) {
        size_t first = 0, bytes = take_run(&bits, &first);
        char *memory = line->start + word * WORD_BYTES + first, old[WORD_BYTES];
        char *saved = line->bytes + word * WORD_BYTES + first;
        if (memcmp(memory, saved, bytes) == 0)
            continue;
        memcpy(old, memory, bytes);
        memcpy(memory, saved, bytes);
        memcpy(saved, old, bytes);
    }
}

void __ad_journal_swap(Journal *journal) {
    each_line (line, journal)
        for (size_t word = 0; word < WORDS; word++)
            swap_word(line, word);
    __ad_far_renew(journal->far, true);
}

static void visit_line(const Line *line, Visitor *visit, void *context) {
    size_t start = 0, end = 0;
    for (size_t word = 0; word < WORDS; word++)
        for (uint64_t bits = line->held[word]; bits;) {
            size_t first = 0, bytes = take_run(&bits, &first);
            first += word * WORD_BYTES;
            if (first != end && end > start)
                visit(context, line->start + start, line->bytes + start, end - start);
            start = first == end ? start : first;
            end = first + bytes;
        }
    visit(context, line->start + start, line->bytes + start, end - start);
}

void __ad_journal_visit(const Journal *journal, Visitor *visit, void *context) {
    each_line (line, journal)
        visit_line(line, visit, context);
}

void __ad_journal_clear(Journal *journal) {
    each_line (line, journal)
        free(line);
    __ad_far_forget(&journal->far, journal->meter, NULL, SIZE_MAX);
    disown_lines(journal);
}
