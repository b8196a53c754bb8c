/* `malloc` and `free` for the buffers that a call needs again each time. */
#ifndef AD_RUNTIME_WORKSPACE_H
#define AD_RUNTIME_WORKSPACE_H

#include <stddef.h>

/* Both are given the same size, which is not 0. */
__attribute__((malloc, noinline)) void *__ad_workspace_take(size_t bytes);
void __ad_workspace_give(void *memory, size_t bytes);

#endif
