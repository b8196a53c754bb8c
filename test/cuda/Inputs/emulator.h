/* A stand-in for CUDA's runtime, written from its headers and documentation, and as strict as they
 * allow:
 *
 * - the host faults on device memory, and fresh memory holds NaNs;
 * - work runs as late as it may, so a missing synchronisation gives stale numbers;
 * - an access out of bounds, a data race, a deadlock or a leak ends the program.
 *
 * The machine is small, unless the environment says otherwise: see `emulator_setting`. */
#ifndef EMULATOR_H
#define EMULATOR_H

#include "../../include/emulator_counts.h"

#include <cuda_runtime_api.h>
#include <stdbool.h>
#include <stddef.h>

__attribute__((format(printf, 1, 2))) _Noreturn void emulator_fail(const char *format, ...);
/* Notes a status for cudaGetLastError, and returns it. */
cudaError_t emulator_status(cudaError_t status);
/* An operand of a product, with the 10 bits of precision that TF32 keeps. */
double emulator_tf32(double x);

/* devices.c */

enum { MOST_EMULATED_DEVICES = 8, PROCESSOR_THREADS = 2048, PROCESSOR_REGISTERS = 1 << 16 };

/* A number from the environment: EMULATOR_DEVICES, EMULATOR_PROCESSORS or EMULATOR_MIB. */
size_t emulator_setting(const char *name, size_t otherwise);
int emulator_device(void); /* the current one */
int emulator_processors(void);
size_t emulator_device_bytes(void);
bool emulator_has_peer(int device, int peer);

/* memory.c */

/* Whether all these bytes lie in one live allocation that the running work can reach. */
bool emulator_is_device(const void *pointer, size_t bytes);
enum cudaMemoryType emulator_memory_type(const void *pointer);
void *emulator_allocate(size_t bytes, enum cudaMemoryType type);
/* Returns the allocation's size. */
size_t emulator_release(void *memory);
void emulator_add_variable(const void *handle, void *memory, size_t bytes);
/* Device memory can be touched only while it is open. */
void emulator_open_memory(bool is_open);

/* streams.c */

typedef void EmulatorWork(void *arguments);

bool emulator_is_stream(cudaStream_t stream);
int emulator_device_of(cudaStream_t stream);
/* That of the work which is running, or -1. */
int emulator_running_device(void);
bool emulator_is_captured(cudaStream_t stream);
/* Whether a capture forbids calls that wait or allocate. */
bool emulator_is_restricted(void);
/* Work that a graph runs must keep its arguments. */
bool emulator_is_replaying(void);
/* Queues `work`, which gets a copy of the arguments, and may touch device memory. */
void emulator_enqueue(cudaStream_t stream, EmulatorWork *work, const void *arguments, size_t bytes);

/* kernels.c: what the code from emulate.py registers. */

typedef struct {
    const char *name;
    void (*run)(void **arguments); /* null for a variable */
    void *memory;                  /* a variable; or a kernel's list of argument sizes, up to a 0 */
    size_t bytes;                  /* or the bound on a kernel's threads, or 0 */
} DeviceSymbol;

void emulator_add_symbols(const DeviceSymbol *symbols, size_t count);

#endif
