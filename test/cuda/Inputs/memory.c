/* Allocations, copies and fills. No address is used twice, so a stale pointer is always caught. */
#include "emulator.h"

#include "runtime/cuda/api.h"

#include <cuda.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

_Static_assert(CUDA_COPY_DEFAULT == (int)cudaMemcpyDefault &&
                   CUDA_OUT_OF_MEMORY == (int)cudaErrorMemoryAllocation &&
                   CUDA_ATTACH_GLOBAL == cudaMemAttachGlobal &&
                   CUDA_RELEASE_THRESHOLD == (int)cudaMemPoolAttrReleaseThreshold &&
                   CUDA_MOST_DYNAMIC_SHARED_BYTES ==
                       (int)cudaFuncAttributeMaxDynamicSharedMemorySize &&
                   MEMORY_PAGEABLE == (int)cudaMemoryTypeUnregistered &&
                   MEMORY_PINNED == (int)cudaMemoryTypeHost &&
                   MEMORY_DEVICE == (int)cudaMemoryTypeDevice &&
                   MEMORY_MANAGED == (int)cudaMemoryTypeManaged &&
                   sizeof(struct cudaPointerAttributes) == 88,
               "runtime/cuda/api.h agrees with the toolkit");

enum { ALIGNMENT = 256, PAGE = 4096, MOST_ALLOCATIONS = 1 << 16 };
#define ARENA_BYTES ((size_t)1 << 33)

typedef struct {
    char *start;
    size_t bytes;
    enum cudaMemoryType type;
    const void *symbol; /* the host's name for a variable of the device */
} Allocation;

typedef struct {
    char *start;
    size_t used;
} Arena;

static Arena hidden, visible; /* from the host's side */
static Allocation allocations[MOST_ALLOCATIONS];
static size_t allocation_count;
static bool is_hidden_open;

static Allocation *allocation_at(const void *pointer) {
    for (size_t i = allocation_count; i-- > 0;)
        if ((uintptr_t)pointer - (uintptr_t)allocations[i].start < allocations[i].bytes)
            return &allocations[i];
    return NULL;
}

bool emulator_is_device(const void *pointer, size_t bytes) {
    const Allocation *around = allocation_at(pointer);
    return around && bytes <= (size_t)(around->start + around->bytes - (const char *)pointer);
}

enum cudaMemoryType emulator_memory_type(const void *pointer) {
    const Allocation *around = allocation_at(pointer);
    return around ? around->type : cudaMemoryTypeUnregistered;
}

void emulator_open_memory(bool is_open) {
    is_hidden_open = is_open;
    if (hidden.start)
        mprotect(hidden.start, hidden.used + PAGE, is_open ? PROT_READ | PROT_WRITE : PROT_NONE);
}

/* EMULATOR_ALLOW_LEAKS is for a program that keeps memory until its end. */
__attribute__((destructor)) static void check_leaks(void) {
    cudaDeviceSynchronize();
    for (size_t i = 0; i < allocation_count; i++)
        if (!allocations[i].symbol && !getenv("EMULATOR_ALLOW_LEAKS"))
            emulator_fail("an allocation of %zu bytes was never freed", allocations[i].bytes);
}

static void add_allocation(Allocation allocation) {
    if (allocation_count == MOST_ALLOCATIONS)
        emulator_fail("too many allocations");
    allocations[allocation_count++] = allocation;
}

/* With EMULATOR_PACKS there is no gap between allocations, as on a device. */
void *emulator_allocate(size_t bytes, enum cudaMemoryType type) {
    Arena *arena = type == cudaMemoryTypeDevice ? &hidden : &visible;
    if (!arena->start)
        arena->start = mmap(NULL, ARENA_BYTES + PAGE, PROT_READ | PROT_WRITE,
                            MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (arena->start == MAP_FAILED || bytes > (ARENA_BYTES - arena->used) / 2)
        return NULL;
    char *memory = arena->start + arena->used;
    arena->used +=
        getenv("EMULATOR_PACKS") ? bytes + -bytes % ALIGNMENT : (bytes / ALIGNMENT + 2) * ALIGNMENT;
    add_allocation((Allocation){memory, bytes, type, NULL});
    bool was_open = is_hidden_open;
    emulator_open_memory(true);
    memset(memory, 0xFF, bytes);
    emulator_open_memory(was_open);
    return memory;
}

size_t emulator_release(void *memory) {
    Allocation *allocation = allocation_at(memory);
    if (!allocation || allocation->start != memory)
        emulator_fail("%p is freed, but is no allocation", memory);
    size_t bytes = allocation->bytes;
    *allocation = allocations[--allocation_count];
    return bytes;
}

static cudaError_t allocate(void **result, size_t bytes, enum cudaMemoryType type) {
    int devices = 0;
    if (cudaGetDeviceCount(&devices) != cudaSuccess)
        return cudaErrorNoDevice;
    if (!result)
        return emulator_status(cudaErrorInvalidValue);
    *result = bytes ? emulator_allocate(bytes, type) : NULL;
    return emulator_status(*result || !bytes ? cudaSuccess : cudaErrorMemoryAllocation);
}

cudaError_t cudaMalloc(void **devPtr, size_t size) {
    return allocate(devPtr, size, cudaMemoryTypeDevice);
}

cudaError_t cudaMallocAsync(void **devPtr, size_t size, cudaStream_t hStream) {
    return emulator_is_stream(hStream) ? cudaMalloc(devPtr, size)
                                       : emulator_status(cudaErrorInvalidResourceHandle);
}

cudaError_t cudaMallocManaged(void **devPtr, size_t size, unsigned flags) {
    if (!size || (flags != cudaMemAttachGlobal && flags != cudaMemAttachHost))
        return emulator_status(cudaErrorInvalidValue);
    return allocate(devPtr, size, cudaMemoryTypeManaged);
}

cudaError_t cudaHostAlloc(void **pHost, size_t size, unsigned flags) {
    (void)flags;
    return allocate(pHost, size, cudaMemoryTypeHost);
}

cudaError_t cudaMallocHost(void **ptr, size_t size) { return cudaHostAlloc(ptr, size, 0); }

static bool can_free(const void *memory, bool is_pinned) {
    const Allocation *allocation = allocation_at(memory);
    return allocation && allocation->start == memory && !allocation->symbol &&
           (allocation->type == cudaMemoryTypeHost) == is_pinned;
}

static cudaError_t release(void *memory, bool is_pinned) {
    if (!memory)
        return cudaSuccess;
    if (!can_free(memory, is_pinned))
        return emulator_status(cudaErrorInvalidValue);
    cudaDeviceSynchronize();
    emulator_release(memory);
    return cudaSuccess;
}

cudaError_t cudaFree(void *devPtr) { return release(devPtr, false); }
cudaError_t cudaFreeHost(void *ptr) { return release(ptr, true); }

static void release_queued(void *arguments) { emulator_release(*(void **)arguments); }

cudaError_t cudaFreeAsync(void *devPtr, cudaStream_t hStream) {
    if (!emulator_is_stream(hStream) || (devPtr && !can_free(devPtr, false)))
        return emulator_status(cudaErrorInvalidValue);
    if (devPtr)
        emulator_enqueue(hStream, release_queued, (const void *)&devPtr, sizeof devPtr);
    return cudaSuccess;
}

cudaError_t cudaPointerGetAttributes(struct cudaPointerAttributes *attributes, const void *ptr) {
    *attributes = (struct cudaPointerAttributes){.type = emulator_memory_type(ptr)};
    return cudaSuccess;
}

struct CUmemPoolHandle_st {
    uint64_t release_threshold;
};

cudaError_t cudaDeviceGetDefaultMemPool(cudaMemPool_t *memPool, int device) {
    static struct CUmemPoolHandle_st pool;
    *memPool = &pool;
    return emulator_status(device ? cudaErrorInvalidDevice : cudaSuccess);
}

cudaError_t cudaMemPoolGetAttribute(cudaMemPool_t memPool, enum cudaMemPoolAttr attr, void *value) {
    if (attr != cudaMemPoolAttrReleaseThreshold)
        return emulator_status(cudaErrorInvalidValue);
    *(uint64_t *)value = memPool->release_threshold;
    return cudaSuccess;
}

cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t memPool, enum cudaMemPoolAttr attr, void *value) {
    if (attr != cudaMemPoolAttrReleaseThreshold)
        return emulator_status(cudaErrorInvalidValue);
    memPool->release_threshold = *(uint64_t *)value;
    return cudaSuccess;
}

static CUresult address_range(CUdeviceptr *start, size_t *bytes, const void *pointer) {
    const Allocation *around = allocation_at(pointer);
    if (!around)
        return CUDA_ERROR_NOT_FOUND;
    *start = (CUdeviceptr)around->start;
    *bytes = around->bytes;
    return CUDA_SUCCESS;
}

cudaError_t cudaGetDriverEntryPointByVersion(const char *symbol, void **funcPtr,
                                             unsigned cudaVersion, unsigned long long flags,
                                             enum cudaDriverEntryPointQueryResult *driverStatus) {
    if (flags > cudaEnablePerThreadDefaultStream || cudaVersion > CUDART_VERSION)
        return emulator_status(cudaErrorInvalidValue);
    *funcPtr = strcmp(symbol, "cuMemGetAddressRange") == 0 ? (void *)address_range : NULL;
    if (driverStatus)
        *driverStatus = *funcPtr ? cudaDriverEntryPointSuccess : cudaDriverEntryPointSymbolNotFound;
    return cudaSuccess;
}

/* Copies and fills. */

typedef struct {
    void *to;
    const void *from; /* null for a fill */
    size_t bytes;
    int byte;
    void *staged; /* a copy of a pageable source, which the caller may change at once */
    bool is_to_device, is_from_device;
} Transfer;

static void transfer(void *arguments) {
    const Transfer *work = arguments;
    if ((work->is_to_device && !emulator_is_device(work->to, work->bytes)) ||
        (work->is_from_device && !emulator_is_device(work->from, work->bytes)))
        emulator_fail("memory was freed before a copy or a fill was done with it");
    if (work->from)
        memcpy(work->to, work->staged ? work->staged : work->from, work->bytes);
    else
        memset(work->to, work->byte, work->bytes);
    free(work->staged);
}

static bool is_valid_side(const void *pointer, size_t bytes, enum cudaMemcpyKind kind,
                          enum cudaMemcpyKind only_this_side) {
    enum cudaMemoryType type = emulator_memory_type(pointer);
    bool is_said_device = kind == cudaMemcpyDeviceToDevice || kind == only_this_side;
    if (type == cudaMemoryTypeUnregistered)
        return pointer && !is_said_device &&
               (uintptr_t)pointer - (uintptr_t)hidden.start >= hidden.used;
    return emulator_is_device(pointer, bytes) &&
           (type != cudaMemoryTypeDevice || is_said_device || kind == cudaMemcpyDefault);
}

cudaError_t cudaMemcpyAsync(void *dst, const void *src, size_t count, enum cudaMemcpyKind kind,
                            cudaStream_t stream) {
    if (kind > cudaMemcpyDefault)
        return emulator_status(cudaErrorInvalidMemcpyDirection);
    if (!emulator_is_stream(stream))
        return emulator_status(cudaErrorInvalidResourceHandle);
    if (!count)
        return cudaSuccess;
    if (!is_valid_side(dst, count, kind, cudaMemcpyHostToDevice) ||
        !is_valid_side(src, count, kind, cudaMemcpyDeviceToHost))
        return emulator_status(cudaErrorInvalidValue);
    Transfer work = {dst, src, count, 0, NULL, allocation_at(dst), allocation_at(src)};
    if (!work.is_from_device)
        work.staged = memcpy(malloc(count), src, count);
    emulator_enqueue(stream, transfer, &work, sizeof work);
    return work.is_to_device ? cudaSuccess : cudaStreamSynchronize(stream);
}

/* A copy within the device does not wait. */
cudaError_t cudaMemcpy(void *dst, const void *src, size_t count, enum cudaMemcpyKind kind) {
    cudaError_t status = cudaMemcpyAsync(dst, src, count, kind, NULL);
    bool is_within = emulator_memory_type(dst) == cudaMemoryTypeDevice &&
                     emulator_memory_type(src) == cudaMemoryTypeDevice;
    return status != cudaSuccess || is_within ? status : cudaStreamSynchronize(NULL);
}

cudaError_t cudaMemsetAsync(void *devPtr, int value, size_t count, cudaStream_t stream) {
    if (!emulator_is_stream(stream))
        return emulator_status(cudaErrorInvalidResourceHandle);
    if (!count)
        return cudaSuccess;
    if (!emulator_is_device(devPtr, count))
        return emulator_status(cudaErrorInvalidValue);
    Transfer work = {.to = devPtr, .bytes = count, .byte = value, .is_to_device = true};
    emulator_enqueue(stream, transfer, &work, sizeof work);
    return cudaSuccess;
}

cudaError_t cudaMemset(void *devPtr, int value, size_t count) {
    return cudaMemsetAsync(devPtr, value, count, NULL);
}

/* Variables of the device. */

void emulator_add_variable(const void *handle, void *memory, size_t bytes) {
    add_allocation((Allocation){memory, bytes, cudaMemoryTypeDevice, handle});
}

static const Allocation *variable_named(const void *symbol) {
    for (size_t i = 0; symbol && i < allocation_count; i++)
        if (allocations[i].symbol == symbol)
            return &allocations[i];
    return NULL;
}

cudaError_t cudaGetSymbolAddress(void **devPtr, const void *symbol) {
    const Allocation *variable = variable_named(symbol);
    *devPtr = variable ? variable->start : NULL;
    return emulator_status(variable ? cudaSuccess : cudaErrorInvalidSymbol);
}

cudaError_t cudaGetSymbolSize(size_t *size, const void *symbol) {
    const Allocation *variable = variable_named(symbol);
    *size = variable ? variable->bytes : 0;
    return emulator_status(variable ? cudaSuccess : cudaErrorInvalidSymbol);
}

cudaError_t cudaMemcpyToSymbol(const void *symbol, const void *src, size_t count, size_t offset,
                               enum cudaMemcpyKind kind) {
    const Allocation *variable = variable_named(symbol);
    return variable ? cudaMemcpy(variable->start + offset, src, count, kind)
                    : emulator_status(cudaErrorInvalidSymbol);
}

cudaError_t cudaMemcpyFromSymbol(void *dst, const void *symbol, size_t count, size_t offset,
                                 enum cudaMemcpyKind kind) {
    const Allocation *variable = variable_named(symbol);
    return variable ? cudaMemcpy(dst, variable->start + offset, count, kind)
                    : emulator_status(cudaErrorInvalidSymbol);
}
