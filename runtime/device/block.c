/* What the threads of a block do together. */
#include "runtime/device/block.h"

#include <stdbool.h>
#include <stddef.h>

/* A barrier, which tells whether no thread has exited. */
INLINED int __ad_block_gather(void) { return (unsigned)__nvvm_bar0_popc(1) == thread_count(); }

INLINED void __ad_block_barrier(void) { __syncthreads(); }

/* A thread that has returned early may wait here while others are at another barrier. */
INLINED void __ad_block_leave(void) { __nvvm_barrier_sync(0); }

/* The threads share the work if they are all there. */
INLINED void __ad_block_clear(unsigned *shadow, unsigned bytes, int is_whole) {
    unsigned step = is_whole ? thread_count() : 1;
    for (unsigned i = is_whole ? own_thread() : 0; i < bytes / sizeof *shadow; i += step)
        __scoped_atomic_store_n(&shadow[i], 0, __ATOMIC_RELAXED, __MEMORY_SCOPE_WRKGRP);
}

/* A derivative kernel is launched with twice the dynamic shared memory, and with one byte more if it
 * is a tangent that runs beside the plain kernel. */
extern unsigned dynamic_bytes(void) __asm__("llvm.nvvm.read.ptx.sreg.dynamic_smem_size");
INLINED unsigned __ad_block_dynamic_bytes(void) { return dynamic_bytes() / 2; }
INLINED int __ad_kernel_runs_apart(void) { return dynamic_bytes() % 2 != 0; }

/* See __ad_cuda_return. */
__attribute__((nvptx_kernel)) void __ad_cuda_returner(char *to, char *from, size_t count,
                                                      size_t step, size_t unit) {
    size_t threads = (size_t)__nvvm_read_ptx_sreg_nctaid_x() * thread_count();
    for (size_t i = (size_t)__nvvm_read_ptx_sreg_ctaid_x() * thread_count() + own_thread();
         i < count; i += threads)
        if (unit == sizeof(float)) {
            *(float *)(from + i * step) += *(float *)(to + i * step);
            *(float *)(to + i * step) = 0;
        } else {
            *(double *)(from + i * step) += *(double *)(to + i * step);
            *(double *)(to + i * step) = 0;
        }
}
