/* Launches of a kernel's derivatives. plugin/cuda/launches.c packs the arguments of a launch, and
 * what a rule is told of each, into two arrays of cells. */
#ifndef AD_RUNTIME_CUDA_LAUNCH_H
#define AD_RUNTIME_CUDA_LAUNCH_H

#include "runtime/device/slots.h"

/* A kernel's arguments are taken apart into *leaves*. In a derivative kernel, each but an integer is
 * followed by its tangent, by a pointer to its adjoint, or by its shadow. */
typedef enum {
    LEAF_INTEGER = 'i',
    LEAF_FLOAT = 'f',
    LEAF_DOUBLE = 'd',
    LEAF_READ = 'r', /* pointers */
    LEAF_WRITTEN = 'w',
    LEAF_UPDATED = 'u',
} LeafKind;

/* The cells of the leaves are followed by these. The last is what cudaLaunchKernel takes. */
enum { GRID_XY, GRID_Z, BLOCK_XY, BLOCK_Z, SHARED_BYTES, STREAM, PLAIN_ARGUMENTS };
enum { MOST_LEAVES = 256 };

/* A kernel that may take all registers still fits a block of this size. */
enum { ROOMY_THREADS = 256, MOST_BLOCK_THREADS = 1024 };

typedef struct Fit Fit;

/* A tangent or an adjoint. The first three are the handles of the device's code. */
typedef struct {
    const void *roomy;   /* takes as many registers as it needs */
    const void *bounded; /* fits the largest block of any launch; null if the roomy one does */
    const void *demands; /* see demands.h */
    Fit *fits;           /* what has been read of those, for each device */
} Derivative;

typedef struct {
    const void *plain;
    Derivative *tangent, *adjoint; /* or null */
    const char *leaves;            /* a LeafKind each */
    const void *const *variables;  /* of the device, that it uses by name; up to a null */
    const char *description;       /* for the plugin */
} Kernel;

/* The most numbers whose adjoints a loop of launches sums on the device, and the room for their `Sums`. */
enum { MOST_SUMS = 64, SUMS_WORDS = 324 };

#endif
