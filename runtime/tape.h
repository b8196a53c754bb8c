/* The memory of one derivative call: an arena of chunks, released all at once. */
#ifndef AD_RUNTIME_TAPE_H
#define AD_RUNTIME_TAPE_H

#include <stddef.h>

typedef struct Children Children;
typedef struct Chunk Chunk;
typedef struct Graph Graph;
typedef struct Keeper Keeper;
typedef struct Overlaps Overlaps;
typedef struct Tape Tape;
typedef struct Waiting Waiting;
typedef struct ShadowMap ShadowMap;
typedef struct Undo Undo;

struct Chunk {
    Chunk *next;
    size_t bytes;
    char memory[];
};

/* Where the chunks come from under a budget. `take` does not fail, and may give more bytes.
 * Both functions are null for the usual source. */
struct Keeper {
    Chunk *(*take)(Tape *tape, size_t bytes);
    void (*give)(Keeper *keeper, Chunk *chunk);
};

struct Tape {
    char *next, *end;
    Chunk *chunks;      /* the newest first */
    Waiting *waiting;   /* memory that the program has freed, but the reverse sweep still reads */
    Children *children; /* the tapes of its threads: see threads/team_tapes.c */
    Children *siblings; /* those of the threads that may run its tasks */
    size_t is_child;
    char *highest;      /* that `next` has been in the newest chunk, before it was rewound */
    Keeper *keeper;     /* or null */
    size_t budget;      /* of the entry call, for the tapes of its steps */
    ShadowMap *map;     /* of a call that finds shadows by address */
    Overlaps *overlaps; /* during the first forward sweep of a call that checks for them */
    Undo *undo;         /* of a sweep that puts back what it changes */
    Graph *graph;       /* of a sweep that records dependencies */
};

void __ad_tape_open(Tape *tape);
/* The memory is aligned to 8 bytes. */
void *__ad_tape_allocate(Tape *tape, size_t count, size_t bytes);
void __ad_tape_free_later(Tape *tape, void *memory);
void __ad_tape_free_with(Tape *tape, void *memory, void (*release)(void *));
void __ad_tape_mark(Tape *tape, Tape *mark);
/* Releases all that came after the mark, which can serve again. */
void __ad_tape_rewind(Tape *tape, Tape *mark);
void __ad_tape_release(Tape *tape);
/* What it holds, with the tapes of its threads. */
size_t __ad_tape_bytes(const Tape *tape);
size_t __ad_team_tape_bytes(const Children *children);
/* Tells `ad_tape_peak` of a tape. */
void __ad_tape_note_peak(size_t bytes);

#endif
