/* Memory that is released all at once. Everything the plugin allocates lives in an arena. */
#ifndef AD_IR_ARENA_H
#define AD_IR_ARENA_H

#include <stddef.h>

typedef struct ArenaChunk ArenaChunk;

/* Zero-initialised, it is empty and ready. */
typedef struct {
    ArenaChunk *chunks;
    char *next;
    size_t left;
} Arena;

/* Returns zeroed memory, never null. */
__attribute__((returns_nonnull)) void *arena_allocate(Arena *arena, size_t bytes);
void arena_release(Arena *arena);

#define arena_new(arena, Type) ((Type *)arena_allocate(arena, sizeof(Type)))
#define arena_array(arena, Type, count) ((Type *)arena_allocate(arena, sizeof(Type) * (count)))

__attribute__((format(printf, 2, 3))) char *arena_format(Arena *arena, const char *format, ...);

#endif
