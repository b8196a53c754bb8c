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
                   CUDA_NON_BLOCKING == cudaStreamNonBlocking &&
                   CUDA_EVENT_WITHOUT_TIMING == cudaEventDisableTiming &&
                   CUDA_CAPTURE_RELAXED == (int)cudaStreamCaptureModeRelaxed &&
                   CUDA_FIRST_CAPTURE_ERROR == (int)cudaErrorStreamCaptureUnsupported &&
                   CUDA_LAST_CAPTURE_ERROR == (int)cudaErrorStreamCaptureWrongThread &&
                   CUDA_HEAP_LIMIT == (int)cudaLimitMallocHeapSize &&
                   CUDA_PROCESSOR_COUNT == (int)cudaDevAttrMultiProcessorCount &&
                   CUDA_BLOCK_SHARED_BYTES == (int)cudaDevAttrMaxSharedMemoryPerBlockOptin &&
                   CUDA_RANGE_START == (int)CU_POINTER_ATTRIBUTE_RANGE_START_ADDR &&
                   CUDA_RANGE_BYTES == (int)CU_POINTER_ATTRIBUTE_RANGE_SIZE &&
                   offsetof(struct cudaFuncAttributes, maxThreadsPerBlock) == 24 &&
                   sizeof(struct cudaFuncAttributes) <= 144 &&
                   sizeof(struct cudaPointerAttributes) == 88,
               "runtime/cuda/api.h agrees with the toolkit");

enum { ALIGNMENT = 256, PAGE = 4096, MOST_ALLOCATIONS = 1 << 16, MOST_POISON = 1 << 22 };
#define ARENA_BYTES ((size_t)1 << 36)

typedef struct {
    char *start;
    size_t bytes;
    enum cudaMemoryType type;
    const void *symbol; /* the host's name for a variable of the device */
    int device;
    bool is_pooled; /* which no peer can reach */
    bool is_of_graph;
    bool is_returned; /* to its pool, which may use it again in the same stream */
} Allocation;

typedef struct {
    char *start;
    size_t used;
} Arena;

static Arena hidden, visible; /* from the host's side */
static Allocation allocations[MOST_ALLOCATIONS];
static size_t allocation_count;
static bool is_hidden_open;

static bool holds(const Allocation *allocation, const void *pointer) {
    return (uintptr_t)pointer - (uintptr_t)allocation->start < allocation->bytes;
}

static Allocation *allocation_at(const void *pointer) {
    static size_t recent[4], next;
    for (size_t *i = recent; i < recent + 4; i++)
        if (*i < allocation_count && holds(&allocations[*i], pointer))
            return &allocations[*i];
    for (size_t i = allocation_count; i-- > 0;)
        if (holds(&allocations[i], pointer))
            return &allocations[recent[next++ % 4] = i];
    return NULL;
}

static bool is_allocated(const void *pointer, size_t bytes) {
    const Allocation *around = allocation_at(pointer);
    return around && bytes <= (size_t)(around->start + around->bytes - (const char *)pointer);
}

/* All devices share the variables. */
static bool can_reach(int device, const void *pointer) {
    const Allocation *around = allocation_at(pointer);
    return device < 0 || around->type != cudaMemoryTypeDevice || around->symbol ||
           around->device == device ||
           (emulator_has_peer(device, around->device) && !around->is_pooled);
}

bool emulator_is_device(const void *pointer, size_t bytes) {
    return is_allocated(pointer, bytes) && can_reach(emulator_running_device(), pointer);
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
    for (int device = 0; cudaSetDevice(device) == cudaSuccess; device++)
        cudaDeviceSynchronize();
    for (size_t i = 0; i < allocation_count; i++)
        if (!allocations[i].symbol && !allocations[i].is_of_graph &&
            !getenv("EMULATOR_ALLOW_LEAKS"))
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
        arena->start =
            mmap(NULL, ARENA_BYTES + PAGE, arena == &hidden ? PROT_NONE : PROT_READ | PROT_WRITE,
                 MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (arena->start == MAP_FAILED || bytes > (ARENA_BYTES - arena->used) / 2)
        return NULL;
    char *memory = arena->start + arena->used;
    arena->used +=
        getenv("EMULATOR_PACKS") ? bytes + -bytes % ALIGNMENT : (bytes / ALIGNMENT + 2) * ALIGNMENT;
    add_allocation((Allocation){
        .start = memory,
        .bytes = bytes,
        .type = type,
        .device = emulator_running_device() < 0 ? emulator_device() : emulator_running_device()});
    emulator_counts.bytes += type == cudaMemoryTypeDevice ? bytes : 0;
    if (emulator_counts.bytes > emulator_counts.most_bytes)
        emulator_counts.most_bytes = emulator_counts.bytes;
    size_t slack = (uintptr_t)memory % PAGE;
    if (arena == &hidden)
        mprotect(memory - slack, slack + bytes, PROT_READ | PROT_WRITE);
    memset(memory, 0xFF, bytes < MOST_POISON ? bytes : MOST_POISON);
    if (arena == &hidden && !is_hidden_open)
        mprotect(memory - slack, slack + bytes, PROT_NONE);
    return memory;
}

size_t emulator_release(void *memory) {
    Allocation *allocation = allocation_at(memory);
    if (!allocation || allocation->start != memory)
        emulator_fail("%p is freed, but is no allocation", memory);
    size_t bytes = allocation->bytes;
    emulator_counts.bytes -=
        allocation->type == cudaMemoryTypeDevice && !allocation->is_returned ? bytes : 0;
    size_t slack = -(uintptr_t)memory % PAGE;
    if (bytes >= slack + PAGE)
        madvise((char *)memory + slack, (bytes - slack) / PAGE * PAGE, MADV_DONTNEED);
    *allocation = allocations[--allocation_count];
    return bytes;
}

static cudaError_t allocate(void **result, size_t bytes, enum cudaMemoryType type) {
    int devices = 0;
    if (cudaGetDeviceCount(&devices) != cudaSuccess)
        return cudaErrorNoDevice;
    if (!result)
        return emulator_status(cudaErrorInvalidValue);
    if (type == cudaMemoryTypeDevice && bytes > emulator_device_bytes() - emulator_counts.bytes)
        return emulator_status(cudaErrorMemoryAllocation);
    *result = bytes ? emulator_allocate(bytes, type) : NULL;
    return emulator_status(*result || !bytes ? cudaSuccess : cudaErrorMemoryAllocation);
}

cudaError_t cudaMalloc(void **devPtr, size_t size) {
    return emulator_is_restricted() ? emulator_status(cudaErrorStreamCaptureUnsupported)
                                    : allocate(devPtr, size, cudaMemoryTypeDevice);
}

cudaError_t cudaMallocAsync(void **devPtr, size_t size, cudaStream_t hStream) {
    if (!emulator_is_stream(hStream))
        return emulator_status(cudaErrorInvalidResourceHandle);
    cudaError_t status = allocate(devPtr, size, cudaMemoryTypeDevice);
    if (status == cudaSuccess && size) {
        allocation_at(*devPtr)->device = emulator_device_of(hStream);
        allocation_at(*devPtr)->is_pooled = true;
    }
    return status;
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
           !allocation->is_returned && (allocation->type == cudaMemoryTypeHost) == is_pinned;
}

/* Memory of a pool is freed without a wait. */
static cudaError_t release(void *memory, bool is_pinned) {
    if (!memory)
        return cudaSuccess;
    if (!can_free(memory, is_pinned))
        return emulator_status(cudaErrorInvalidValue);
    int own = emulator_device();
    cudaSetDevice(allocation_at(memory)->device);
    cudaError_t status = allocation_at(memory)->is_pooled ? cudaSuccess : cudaDeviceSynchronize();
    cudaSetDevice(own);
    if (status == cudaSuccess)
        emulator_release(memory);
    return status;
}

cudaError_t cudaFree(void *devPtr) { return release(devPtr, false); }
cudaError_t cudaFreeHost(void *ptr) { return release(ptr, true); }

/* A graph has the same addresses in each run. */
static void release_queued(void *arguments) {
    void *memory = *(void **)arguments;
    if (emulator_is_replaying())
        memset(memory, 0xFF, allocation_at(memory)->bytes);
    else
        emulator_release(memory);
}

cudaError_t cudaFreeAsync(void *devPtr, cudaStream_t hStream) {
    if (!emulator_is_stream(hStream) || (devPtr && !can_free(devPtr, false)))
        return emulator_status(cudaErrorInvalidValue);
    if (!devPtr)
        return cudaSuccess;
    Allocation *allocation = allocation_at(devPtr);
    allocation->is_of_graph = emulator_is_captured(hStream);
    allocation->is_returned = true;
    emulator_counts.bytes -= allocation->bytes;
    emulator_enqueue(hStream, release_queued, (const void *)&devPtr, sizeof devPtr);
    return cudaSuccess;
}

cudaError_t cudaPointerGetAttributes(struct cudaPointerAttributes *attributes, const void *ptr) {
    if (allocation_at(ptr) && allocation_at(ptr)->is_returned)
        emulator_fail("a pointer's attributes are asked for after cudaFreeAsync");
    *attributes = (struct cudaPointerAttributes){
        .type = emulator_memory_type(ptr),
        .device = allocation_at(ptr) ? allocation_at(ptr)->device : cudaInvalidDeviceId};
    return cudaSuccess;
}

struct CUmemPoolHandle_st {
    uint64_t release_threshold;
};

cudaError_t cudaDeviceGetDefaultMemPool(cudaMemPool_t *memPool, int device) {
    static struct CUmemPoolHandle_st pools[MOST_EMULATED_DEVICES];
    *memPool = &pools[device];
    return cudaSuccess;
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

/* With EMULATOR_MAPS, each allocation passes for a reservation with mappings of that many bytes. */
static CUresult address_range(CUdeviceptr *start, size_t *bytes, const char *pointer) {
    const Allocation *around = allocation_at(pointer);
    if (!around)
        return CUDA_ERROR_NOT_FOUND;
    size_t piece = emulator_setting("EMULATOR_MAPS", around->bytes);
    size_t offset = (size_t)(pointer - around->start) / piece * piece;
    *start = (CUdeviceptr)around->start + offset;
    *bytes = piece < around->bytes - offset ? piece : around->bytes - offset;
    return CUDA_SUCCESS;
}

static CUresult pointer_attribute(size_t *result, CUpointer_attribute attribute,
                                  const void *pointer) {
    const Allocation *around = allocation_at(pointer);
    if (!around || (attribute != CU_POINTER_ATTRIBUTE_RANGE_START_ADDR &&
                    attribute != CU_POINTER_ATTRIBUTE_RANGE_SIZE))
        return CUDA_ERROR_INVALID_VALUE;
    *result = attribute == CU_POINTER_ATTRIBUTE_RANGE_SIZE ? around->bytes : (size_t)around->start;
    return CUDA_SUCCESS;
}

cudaError_t cudaGetDriverEntryPointByVersion(const char *symbol, void **funcPtr,
                                             unsigned cudaVersion, unsigned long long flags,
                                             enum cudaDriverEntryPointQueryResult *driverStatus) {
    if (flags > cudaEnablePerThreadDefaultStream || cudaVersion > CUDART_VERSION)
        return emulator_status(cudaErrorInvalidValue);
    *funcPtr = strcmp(symbol, "cuMemGetAddressRange") == 0    ? (void *)address_range
               : strcmp(symbol, "cuPointerGetAttribute") == 0 ? (void *)pointer_attribute
                                                              : NULL;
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
    if ((work->is_to_device && !is_allocated(work->to, work->bytes)) ||
        (work->is_from_device && !is_allocated(work->from, work->bytes)))
        emulator_fail("memory was freed before a copy or a fill was done with it");
    if (work->from)
        memcpy(work->to, work->staged ? work->staged : work->from, work->bytes);
    else
        memset(work->to, work->byte, work->bytes);
    if (!emulator_is_replaying())
        free(work->staged);
}

static bool is_valid_side(const void *pointer, size_t bytes, enum cudaMemcpyKind kind,
                          enum cudaMemcpyKind only_this_side) {
    enum cudaMemoryType type = emulator_memory_type(pointer);
    bool is_said_device = kind == cudaMemcpyDeviceToDevice || kind == only_this_side;
    if (type == cudaMemoryTypeUnregistered)
        return pointer && !is_said_device &&
               (uintptr_t)pointer - (uintptr_t)hidden.start >= hidden.used;
    return is_allocated(pointer, bytes) &&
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
    if (emulator_memory_type(dst) >= cudaMemoryTypeDevice &&
        emulator_memory_type(src) >= cudaMemoryTypeDevice)
        emulator_counts.copied_bytes += count;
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

cudaError_t cudaMemcpyPeerAsync(void *dst, int dstDevice, const void *src, int srcDevice,
                                size_t count, cudaStream_t stream) {
    if (!allocation_at(dst) || allocation_at(dst)->device != dstDevice || !allocation_at(src) ||
        allocation_at(src)->device != srcDevice)
        return emulator_status(cudaErrorInvalidValue);
    return cudaMemcpyAsync(dst, src, count, cudaMemcpyDeviceToDevice, stream);
}

/* It is ordered with all work of the devices that take part. */
cudaError_t cudaMemcpyPeer(void *dst, int dstDevice, const void *src, int srcDevice, size_t count) {
    int devices[] = {dstDevice, srcDevice, emulator_device()};
    for (int i = 0; i < 3; i++) {
        cudaSetDevice(devices[i]);
        cudaDeviceSynchronize();
    }
    cudaError_t status = cudaMemcpyPeerAsync(dst, dstDevice, src, srcDevice, count, NULL);
    return status ? status : cudaStreamSynchronize(NULL);
}

#define EACH_ROW(copy, ...)                                                                        \
    cudaError_t status = emulator_status(                                                          \
        width > dpitch || width > spitch ? cudaErrorInvalidPitchValue : cudaSuccess);              \
    for (size_t i = 0; i < height && !status; i++)                                                 \
        status =                                                                                   \
            copy((char *)dst + i * dpitch, (const char *)src + i * spitch, width, __VA_ARGS__);    \
    return status

cudaError_t cudaMemcpy2D(void *dst, size_t dpitch, const void *src, size_t spitch, size_t width,
                         size_t height, enum cudaMemcpyKind kind) {
    EACH_ROW(cudaMemcpy, kind);
}

cudaError_t cudaMemcpy2DAsync(void *dst, size_t dpitch, const void *src, size_t spitch,
                              size_t width, size_t height, enum cudaMemcpyKind kind,
                              cudaStream_t stream) {
    EACH_ROW(cudaMemcpyAsync, kind, stream);
}

cudaError_t cudaMallocPitch(void **devPtr, size_t *pitch, size_t width, size_t height) {
    *pitch = width + -width % ALIGNMENT;
    return cudaMalloc(devPtr, *pitch * height);
}

cudaError_t cudaMemPrefetchAsync(const void *devPtr, size_t count, struct cudaMemLocation location,
                                 unsigned flags, cudaStream_t stream) {
    bool is_valid = emulator_memory_type(devPtr) == cudaMemoryTypeManaged &&
                    is_allocated(devPtr, count) && location.type != cudaMemLocationTypeInvalid &&
                    !flags && emulator_is_stream(stream);
    return emulator_status(is_valid ? cudaSuccess : cudaErrorInvalidValue);
}

cudaError_t cudaMemsetAsync(void *devPtr, int value, size_t count, cudaStream_t stream) {
    if (!emulator_is_stream(stream))
        return emulator_status(cudaErrorInvalidResourceHandle);
    if (!count)
        return cudaSuccess;
    if (!is_allocated(devPtr, count) || !can_reach(emulator_device_of(stream), devPtr))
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
    add_allocation((Allocation){
        .start = memory, .bytes = bytes, .type = cudaMemoryTypeDevice, .symbol = handle});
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
