/* A thread's place in its launch. */
#ifndef AD_RUNTIME_DEVICE_BLOCK_H
#define AD_RUNTIME_DEVICE_BLOCK_H

#include "runtime/failure.h"

#include <stddef.h>

static INLINED inline unsigned thread_count(void) {
    return __nvvm_read_ptx_sreg_ntid_x() * __nvvm_read_ptx_sreg_ntid_y() *
           __nvvm_read_ptx_sreg_ntid_z();
}

static INLINED inline unsigned own_thread(void) {
    return (__nvvm_read_ptx_sreg_tid_z() * __nvvm_read_ptx_sreg_ntid_y() +
            __nvvm_read_ptx_sreg_tid_y()) *
               __nvvm_read_ptx_sreg_ntid_x() +
           __nvvm_read_ptx_sreg_tid_x();
}

static INLINED inline size_t own_block(void) {
    size_t row = (size_t)__nvvm_read_ptx_sreg_ctaid_z() * __nvvm_read_ptx_sreg_nctaid_y() +
                 __nvvm_read_ptx_sreg_ctaid_y();
    return row * __nvvm_read_ptx_sreg_nctaid_x() + __nvvm_read_ptx_sreg_ctaid_x();
}

#endif
