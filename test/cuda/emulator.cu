// The launcher runs plain kernels, and catches the faults that a derivative could have.
// RUN: %build_cuda
// RUN: %t
// RUN: env EMULATOR_PAIRS=1 %t pair
// RUN: not %t race 2>&1 | FileCheck %s --check-prefix=RACE
// RUN: not %t shared 2>&1 | FileCheck %s --check-prefix=SHARED
// RUN: not %t bounds 2>&1 | FileCheck %s --check-prefix=BOUNDS
// RUN: not %t deadlock 2>&1 | FileCheck %s --check-prefix=DEADLOCK
// RUN: not %t leak 2>&1 | FileCheck %s --check-prefix=LEAK
// RUN: not %t malloc 2>&1 | FileCheck %s --check-prefix=HEAP
// RUN: not --crash %t host
// RACE: data race in global memory
// SHARED: data race in shared memory
// BOUNDS: illegal address
// DEADLOCK: wait for each other in different places
// LEAK: never freed
// HEAP: fills: trap
#include "check.h"

__constant__ float offset;

__global__ void sum(char fault, const float *x, float *total) {
    __shared__ float parts[2];
    float value = expf(x[blockIdx.x * blockDim.x + threadIdx.x + (fault == 'b')]) + offset;
    for (int distance = 16; distance; distance /= 2)
        value += __shfl_down_sync(~0U, value, distance);
    if (threadIdx.x % 32 == 0)
        parts[threadIdx.x / 32] = value;
    if (fault == 'd' && threadIdx.x == 0)
        __syncwarp();
    if (fault != 's')
        __syncthreads();
    if (threadIdx.x == 0 && fault == 'r')
        *total += parts[0] + parts[1];
    else if (threadIdx.x == 0)
        atomicAdd(total, parts[0] + parts[1]);
}

/* One block has room, but not all that are resident. */
extern "C" __global__ void fills(void **kept) {
    void *memory = kept[blockIdx.x] = malloc(1 << 20);
    if (!memory)
        __trap();
    free(memory);
}

/* Neither block gets on without the other. */
__global__ void meet(float *arrived) {
    __shared__ float own;
    own = (float)blockIdx.x;
    atomicAdd(arrived, 1);
    while (atomicAdd(arrived, 0) < 2)
        ;
    if (own != (float)blockIdx.x)
        __trap();
}

int main(int count, char **words) {
    char fault = count > 1 ? words[1][0] : 0;
    float *x = nullptr, *total = nullptr, two = 2, result = 0;
    cudaMalloc(&x, 128 * sizeof *x);
    cudaMallocManaged(&total, sizeof *total);
    if (fault == 'h')
        return (int)*x;
    cudaMemset(x, 0, sizeof *x);
    if (fault == 'p')
        meet<<<2, 1>>>(x);
    else
        fills<<<fault == 'm' ? 9 : 8, 1>>>((void **)x);
    *total = 0;
    cudaMemset(x, 0, 128 * sizeof *x);
    cudaMemcpyToSymbol(offset, &two, sizeof two);
    sum<<<2, 64>>>(fault, x, total);
    check_close("before the wait", *total, 0, 0);
    cudaMemcpy(&result, total, sizeof result, cudaMemcpyDefault);
    check_close("sum", result, 384, TOL_FLOAT);

    check_close("too long", cudaMemset(x, 0, 129 * sizeof *x), cudaErrorInvalidValue, 0);
    check_close("direction", cudaMemcpy(&two, x, 4, cudaMemcpyHostToDevice), cudaErrorInvalidValue,
                0);
    check_close("interior", cudaFree(x + 1), cudaErrorInvalidValue, 0);
    cudaFree(x);
    if (fault != 'l')
        cudaFree(total);
    return check_status();
}
