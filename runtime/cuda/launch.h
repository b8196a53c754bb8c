/* Launches of a kernel's derivatives. plugin/cuda/launches.c packs the arguments of a launch, and
 * what a rule is told of each, into two arrays of cells. */
#ifndef AD_RUNTIME_CUDA_LAUNCH_H
#define AD_RUNTIME_CUDA_LAUNCH_H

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

typedef struct {
    const void *plain, *tangent, *adjoint;
    const char *leaves;           /* a LeafKind each */
    const void *const *variables; /* of the device, that it uses by name; up to a null */
    const char *description;      /* for the plugin */
} Kernel;

#endif
