/* The host's memory, and its choice of kernels. */
#include "runtime/nn/host/host.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { CACHE_LINE = 64, HUGE_PAGE = 1 << 21 };

static void *allocate(size_t bytes) {
    bool is_huge = bytes >= HUGE_PAGE;
    void *memory = NULL;
    if (posix_memalign(&memory, is_huge ? HUGE_PAGE : CACHE_LINE, bytes))
        return NULL;
    if (is_huge)
        madvise(memory, bytes & -(size_t)HUGE_PAGE, MADV_HUGEPAGE);
    return memory;
}

static void copy(void *to, const void *from, size_t bytes) { memmove(to, from, bytes); }

Backend host_backend = {.name = "host", .allocate = allocate, .release = free, .copy = copy};

__attribute__((constructor)) static void choose_kernels(void) {
    host_backend.kernels_f32 = portable_f32;
    host_backend.kernels_f64 = portable_f64;
#ifdef AD_ONEDNN
    prefer_onednn(&host_backend.kernels_f32);
#endif
}
