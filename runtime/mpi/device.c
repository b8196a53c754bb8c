/* Buffers in a device's memory, which a CUDA-aware MPI takes and the host cannot touch. Their derivatives
 * are staged through the host. A program without CUDA's runtime has no such buffers. */
#include "runtime/mpi/state.h"

typedef struct {
    unsigned type;
    int device;
    long others[10];
} PointerAttributes;

__attribute__((weak)) unsigned cudaPointerGetAttributes(PointerAttributes *result,
                                                        const void *pointer);
__attribute__((weak)) unsigned cudaGetDevice(int *result);
__attribute__((weak)) unsigned cudaSetDevice(int device);
__attribute__((weak)) unsigned cudaDeviceSynchronize(void);
__attribute__((weak)) unsigned cudaMemcpy2D(void *to, size_t to_pitch, const void *from,
                                            size_t from_pitch, size_t bytes, size_t rows,
                                            unsigned kind);

enum { ON_HOST = -1 };

static int device_of(const void *memory) {
    enum { MEMORY_DEVICE = 2 };
    PointerAttributes attributes;
    bool is_known =
        cudaPointerGetAttributes && memory && !cudaPointerGetAttributes(&attributes, memory);
    return is_known && attributes.type == MEMORY_DEVICE ? attributes.device : ON_HOST;
}

/* Copies the first `count` numbers of the runs, with one call for as many of their pieces as it can. */
static unsigned copy_runs(char *to, const char *from, const Run *run, size_t count) {
    enum { COPY_DEFAULT = 4 };
    unsigned status = 0;
    for (; count && !status; run++)
        for (size_t i = 0, rows = 0; i < run->repeats && count && !status; i += rows) {
            size_t numbers = run->count < count ? run->count : count;
            size_t bytes = numbers * bytes_in(run->kind), rest = run->repeats - i;
            rows = run->stride < (ptrdiff_t)bytes ? 1
                   : count / numbers < rest       ? count / numbers
                                                  : rest;
            size_t pitch = rows > 1 ? (size_t)run->stride : bytes;
            ptrdiff_t offset = run->offset + (ptrdiff_t)i * run->stride;
            status =
                cudaMemcpy2D(to + offset, pitch, from + offset, pitch, bytes, rows, COPY_DEFAULT);
            count -= rows * numbers;
        }
    return status;
}

/* Work on any stream may be using a shadow, before and after. */
static void copy_for(int device, char *to, const char *from, const Run *runs, size_t count) {
    int own = 0;
    __ad_fail_if(cudaGetDevice(&own) || cudaSetDevice(device) || cudaDeviceSynchronize() ||
                     copy_runs(to, from, runs, count) || cudaDeviceSynchronize() ||
                     cudaSetDevice(own),
                 "libad: error: a CUDA call of the derivative failed, for a message of MPI\n"
                 "  way out: check the plain call, and that each shadow is in memory of its "
                 "primal's kind");
}

char *__ad_mpi_stage(char *memory, const Run *runs, size_t count) {
    int device = count ? device_of(memory) : ON_HOST;
    if (device == ON_HOST)
        return memory;
    ptrdiff_t span = 0;
    for (size_t i = 0, done = 0; done < count; done += runs[i].count * runs[i].repeats, i++) {
        ptrdiff_t last = runs[i].stride > 0 ? (ptrdiff_t)(runs[i].repeats - 1) * runs[i].stride : 0;
        ptrdiff_t end = runs[i].offset + last + (ptrdiff_t)(runs[i].count * bytes_in(runs[i].kind));
        span = end > span ? end : span;
    }
    char *image = resized(NULL, (size_t)span);
    copy_for(device, image, memory, runs, count);
    return image;
}

void __ad_mpi_unstage(char *memory, char *image, const Run *runs, size_t count) {
    if (image == memory)
        return;
    if (count)
        copy_for(device_of(memory), memory, image, runs, count);
    free(image);
}
