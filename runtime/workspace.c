/* Each thread keeps the last few buffers of its Jacobians, which spares the next call the page faults. They
 * come from `malloc`, so an outer derivative may release one with `free`. */
#include "runtime/workspace.h"

#include "runtime/thread_end.h"

#include <stdlib.h>

enum { MOST_BUFFERS = 4, LARGEST_BUFFER = 1 << 26 };

typedef struct {
    void *memory; /* or null */
    size_t bytes;
} Buffer;

typedef struct {
    Buffer kept[MOST_BUFFERS];
    unsigned evicted; /* how many have had to make room */
    bool is_registered;
} Workspace;

_Thread_local Workspace __ad_workspace;

static void free_buffers(void *own) {
    Workspace *workspace = own;
    for (int i = 0; i < MOST_BUFFERS; i++) {
        free(workspace->kept[i].memory);
        workspace->kept[i] = (Buffer){0};
    }
}

/* An empty place has 0 bytes. */
static Buffer *find(size_t bytes) {
    for (int i = 0; i < MOST_BUFFERS; i++)
        if (__ad_workspace.kept[i].bytes == bytes)
            return &__ad_workspace.kept[i];
    return NULL;
}

void *__ad_workspace_take(size_t bytes) {
    Buffer *buffer = find(bytes);
    void *memory = buffer ? buffer->memory : malloc(bytes);
    if (buffer)
        *buffer = (Buffer){0};
    return memory;
}

void __ad_workspace_give(void *memory, size_t bytes) {
    Workspace *workspace = &__ad_workspace;
    if (!workspace->is_registered)
        workspace->is_registered = call_at_thread_end(free_buffers, workspace);
    if (!memory || !workspace->is_registered || bytes > LARGEST_BUFFER) {
        free(memory);
        return;
    }
    Buffer *place = find(0);
    place = place ? place : &workspace->kept[workspace->evicted++ % MOST_BUFFERS];
    free(place->memory);
    *place = (Buffer){memory, bytes};
}
