/* The kernel that reverses a copy within the device. Its threads stride over the numbers: see __ad_cuda_return. */
#include "runtime/device/block.h"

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
