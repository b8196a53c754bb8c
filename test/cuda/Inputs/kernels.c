/* Registration and launches, as clang's host code calls them. */
#include "threads.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_SYMBOLS = 1024, MOST_ARGUMENTS = 1024 };

typedef struct {
    const void *handle;
    const DeviceSymbol *symbol;
    size_t most_shared_bytes;
    int registers;
} Kernel;

static const DeviceSymbol *symbols[MOST_SYMBOLS];
static Kernel kernels[MOST_SYMBOLS];
static size_t symbol_count, kernel_count;
static Launch configuration;
static cudaStream_t configured_stream;

void emulator_add_symbols(const DeviceSymbol *added, size_t count) {
    for (size_t i = 0; i < count && symbol_count < MOST_SYMBOLS; i++)
        symbols[symbol_count++] = &added[i];
}

/* As with the real runtime, a name that the device lacks matters only when it is used. */
static const DeviceSymbol *symbol_named(const char *name) {
    for (size_t i = 0; i < symbol_count; i++)
        if (strcmp(symbols[i]->name, name) == 0)
            return symbols[i];
    return NULL;
}

/* As `ptxas -v` has reported them to the file EMULATOR_PTXAS, or else few enough for any block. */
static int registers_of(const char *name) {
    FILE *report = getenv("EMULATOR_PTXAS") ? fopen(getenv("EMULATOR_PTXAS"), "r") : NULL;
    int registers = 32;
    bool is_own = false;
    for (char line[1024]; report && fgets(line, sizeof line, report);) {
        const char *entry = strstr(line, "entry function '"), *used = strstr(line, "Used ");
        if (entry)
            is_own = strncmp(entry += strlen("entry function '"), name, strlen(name)) == 0 &&
                     entry[strlen(name)] == '\'';
        if (used && is_own)
            registers = (int)strtol(used + strlen("Used "), NULL, 10);
    }
    if (report)
        fclose(report);
    return registers;
}

void *__cudaRegisterFatBinary(void *binary) { return binary; }
void __cudaRegisterFatBinaryEnd(void *binary) { (void)binary; }
void __cudaUnregisterFatBinary(void *binary) { (void)binary; }

void __cudaRegisterFunction(void *binary, const void *handle, const char *name) {
    (void)binary;
    if (symbol_named(name))
        kernels[kernel_count++] =
            (Kernel){handle, symbol_named(name), USUAL_SHARED_BYTES, registers_of(name)};
}

void __cudaRegisterVar(void *binary, const void *handle, const char *name) {
    (void)binary;
    const DeviceSymbol *variable = symbol_named(name);
    if (variable)
        emulator_add_variable(handle, variable->memory, variable->bytes);
}

unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared_bytes,
                                     cudaStream_t stream) {
    configuration = (Launch){.grid = grid, .block = block, .shared_bytes = shared_bytes};
    configured_stream = stream;
    return 0;
}

cudaError_t __cudaPopCallConfiguration(dim3 *grid, dim3 *block, size_t *shared_bytes,
                                       cudaStream_t *stream) {
    *grid = configuration.grid;
    *block = configuration.block;
    *shared_bytes = configuration.shared_bytes;
    *stream = configured_stream;
    return cudaSuccess;
}

static Kernel *kernel_for(const void *handle) {
    for (size_t i = 0; i < kernel_count; i++)
        if (kernels[i].handle == handle)
            return &kernels[i];
    return NULL;
}

cudaError_t cudaFuncSetAttribute(const void *func, enum cudaFuncAttribute attr, int value) {
    Kernel *kernel = kernel_for(func);
    if (!kernel)
        return emulator_status(cudaErrorInvalidDeviceFunction);
    if (attr != cudaFuncAttributeMaxDynamicSharedMemorySize || value > MOST_SHARED_BYTES)
        return emulator_status(cudaErrorInvalidValue);
    kernel->most_shared_bytes = (size_t)value;
    return cudaSuccess;
}

/* A warp gets its registers in units of 256, from one of four files. */
static int resident_threads(const Kernel *kernel) {
    int warps = PROCESSOR_REGISTERS / 4 / ((kernel->registers + 7) / 8 * 8 * WARP) * 4;
    return warps * WARP < PROCESSOR_THREADS ? warps * WARP : PROCESSOR_THREADS;
}

static int most_threads(const Kernel *kernel) {
    int bound = kernel->symbol->bytes ? (int)kernel->symbol->bytes : MOST_THREADS;
    return bound < resident_threads(kernel) ? bound : resident_threads(kernel);
}

cudaError_t cudaFuncGetAttributes(struct cudaFuncAttributes *attr, const void *func) {
    const Kernel *kernel = kernel_for(func);
    if (!kernel)
        return emulator_status(cudaErrorInvalidDeviceFunction);
    *attr = (struct cudaFuncAttributes){.maxThreadsPerBlock = most_threads(kernel),
                                        .numRegs = kernel->registers};
    return cudaSuccess;
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int *numBlocks, const void *func,
                                                          int blockSize, size_t dynamicSMemSize) {
    enum { MOST_BLOCKS = 32 };
    const Kernel *kernel = kernel_for(func);
    if (!kernel || blockSize <= 0)
        return emulator_status(cudaErrorInvalidValue);
    int blocks = resident_threads(kernel) / ((blockSize + WARP - 1) / WARP * WARP);
    int by_memory = dynamicSMemSize ? (int)(MOST_SHARED_BYTES / dynamicSMemSize) : MOST_BLOCKS;
    blocks = blocks < by_memory ? blocks : by_memory;
    *numBlocks = blocks < MOST_BLOCKS ? blocks : MOST_BLOCKS;
    return cudaSuccess;
}

static bool is_valid_shape(dim3 grid, dim3 block) {
    size_t threads = (size_t)block.x * block.y * block.z;
    return threads && threads <= MOST_THREADS && block.z <= 64 && grid.x && grid.x <= INT32_MAX &&
           grid.y && grid.y <= UINT16_MAX && grid.z && grid.z <= UINT16_MAX;
}

static void run_queued(void *arguments) {
    const Launch *launch = arguments;
    run_launch(launch);
    if (emulator_is_replaying())
        return;
    for (void **argument = launch->arguments; *argument; argument++)
        free(*argument);
    free((void *)launch->arguments);
}

cudaError_t cudaLaunchKernel(const void *func, dim3 gridDim, dim3 blockDim, void **args,
                             size_t sharedMem, cudaStream_t stream) {
    const Kernel *kernel = kernel_for(func);
    if (!kernel)
        return emulator_status(cudaErrorInvalidDeviceFunction);
    if (!emulator_is_stream(stream) || emulator_device_of(stream) != emulator_device())
        return emulator_status(cudaErrorInvalidResourceHandle);
    if (!is_valid_shape(gridDim, blockDim) || sharedMem > kernel->most_shared_bytes)
        return emulator_status(cudaErrorInvalidValue);
    int threads = (int)(blockDim.x * blockDim.y * blockDim.z), resident = 0;
    if (threads > most_threads(kernel))
        return emulator_status(cudaErrorLaunchOutOfResources);
    cudaOccupancyMaxActiveBlocksPerMultiprocessor(&resident, func, threads, sharedMem);
    emulator_counts.launches++;
    Launch launch = {kernel->symbol,
                     gridDim,
                     blockDim,
                     sharedMem,
                     resident * emulator_processors(),
                     (void **)calloc(MOST_ARGUMENTS + 1, sizeof(void *))};
    const size_t *sizes = kernel->symbol->memory;
    for (size_t i = 0; i < MOST_ARGUMENTS && sizes[i]; i++)
        launch.arguments[i] = memcpy(malloc(sizes[i]), args[i], sizes[i]);
    emulator_enqueue(stream, run_queued, &launch, sizeof launch);
    return cudaSuccess;
}
