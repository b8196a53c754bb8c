/* What the stand-in for CUDA's runtime has seen. A program for a real device has none of it. */
#ifndef EMULATOR_COUNTS_H
#define EMULATOR_COUNTS_H

#include <stddef.h>

typedef struct {
    size_t waits; /* calls that blocked the host while there was work to do */
    size_t launches;
    size_t copied_bytes;      /* within and between devices */
    size_t bytes, most_bytes; /* of device memory */
} EmulatorCounts;

#ifdef __cplusplus
extern "C" {
#endif
__attribute__((weak)) extern EmulatorCounts emulator_counts;
#ifdef __cplusplus
}
#endif

#endif
