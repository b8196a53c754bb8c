/* What the threads of a block do together. */
#include "runtime/device/block.h"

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
