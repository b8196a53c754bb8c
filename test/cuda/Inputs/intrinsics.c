/* NVVM's intrinsics and the device's library, by the PTX manual. emulate.py renames
 * `llvm.nvvm.a.b` to `nvvm_a_b`. One that is missing here is an undefined symbol. */
#include "threads.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CALLER __builtin_return_address(0)

/* Special registers. */

static dim3 coordinates(unsigned index, dim3 shape) {
    return (dim3){index % shape.x, index / shape.x % shape.y, index / shape.x / shape.y};
}

#define REGISTER(name, value)                                                                      \
    unsigned nvvm_read_ptx_sreg_##name(void) { return value; }
#define REGISTERS(name, value)                                                                     \
    REGISTER(name##_x, (value).x) REGISTER(name##_y, (value).y) REGISTER(name##_z, (value).z)

REGISTERS(tid, coordinates(current_moment().thread, current_launch()->block))
REGISTERS(ctaid, coordinates(current_moment().block, current_launch()->grid))
REGISTERS(ntid, current_launch()->block)
REGISTERS(nctaid, current_launch()->grid)
REGISTER(laneid, current_moment().thread % WARP)
REGISTER(warpsize, WARP)
REGISTER(dynamic_smem_size, (unsigned)current_launch()->shared_bytes)

/* Cooperative groups use this memory only for tiles of several warps. */
void *nvvm_read_ptx_sreg_reserved_smem(void) { return NULL; }

/* Barriers and votes. */

void nvvm_barrier_cta_sync_aligned_all(void) { meet_block(CALLER, false); }
void nvvm_barrier_cta_sync_all(void) { meet_block(NULL, false); }
void nvvm_bar_warp_sync(uint32_t mask) { synchronise_warp(mask); }
void nvvm_membar_gl(void) { note_fence(); }
uint32_t nvvm_activemask(void) { return converged_lanes(CALLER); }

unsigned nvvm_barrier_cta_red_popc_aligned_all(int barrier, unsigned vote) {
    (void)barrier;
    return meet_block(CALLER, vote & 1);
}

static uint32_t lanes_with(const Exchange *met, uint64_t value) {
    uint32_t lanes = 0;
    for (unsigned lane = 0; lane < WARP; lane++)
        lanes |= (uint32_t)(met->values[lane] == value) << lane;
    return lanes & met->present;
}

uint32_t nvvm_vote_ballot_sync(uint32_t mask, unsigned vote) {
    return lanes_with(meet_warp(mask, "ballot", vote & 1), 1);
}

bool nvvm_vote_all_sync(uint32_t mask, unsigned vote) {
    return !lanes_with(meet_warp(mask, "all", vote & 1), 0);
}

bool nvvm_vote_any_sync(uint32_t mask, unsigned vote) {
    return lanes_with(meet_warp(mask, "any", vote & 1), 1);
}

uint32_t nvvm_match_any_sync_i64(uint32_t mask, uint64_t value) {
    return lanes_with(meet_warp(mask, "match", value), value);
}

bool nvvm_isspacep_local(const void *address) { return is_on_own_stack(address); }

/* Shuffles. A lane that reads from one that takes no part gets a NaN. */

static uint32_t shuffle(const char *mode, uint32_t mask, uint32_t value, int b, int c) {
    int lane = (int)(current_moment().thread % WARP), segment = c >> 8 & 31;
    int first = lane & segment, limit = first | (c & 31 & ~segment);
    b &= 31;
    int source = *mode == 'u'   ? lane - b
                 : *mode == 'd' ? lane + b
                 : *mode == 'b' ? lane ^ b
                                : first | (b & ~segment);
    bool is_inside = *mode == 'u' ? source >= limit : source <= limit;
    return (uint32_t)meet_warp(mask, mode, value)->values[is_inside ? source : lane];
}

#define SHUFFLE(mode)                                                                              \
    uint32_t nvvm_shfl_sync_##mode##_i32(uint32_t mask, uint32_t value, int b, int c) {            \
        return shuffle(#mode, mask, value, b, c);                                                  \
    }                                                                                              \
    float nvvm_shfl_sync_##mode##_f32(uint32_t mask, float value, int b, int c) {                  \
        uint32_t bits = 0;                                                                         \
        memcpy(&bits, &value, sizeof bits);                                                        \
        bits = nvvm_shfl_sync_##mode##_i32(mask, bits, b, c);                                      \
        return *(float *)memcpy(&value, &bits, sizeof bits);                                       \
    }

SHUFFLE(up)
SHUFFLE(down)
SHUFFLE(bfly)
SHUFFLE(idx)

/* The device's heap, with its limit. */

static size_t heap_limit = 8 << 20, heap_bytes, block_peak;
static size_t *peaks,
    resident_bytes; /* of the other blocks that would be resident, and their sum */

void retire_block(unsigned block) {
    unsigned others = current_launch()->resident_blocks - 1;
    peaks = peaks ? peaks : calloc(others + 1, sizeof *peaks);
    if (others) {
        resident_bytes += block_peak - peaks[block % others];
        peaks[block % others] = block_peak;
    }
    block_peak = 0;
    if (block)
        return;
    free(peaks);
    peaks = NULL;
    resident_bytes = 0;
}

cudaError_t cudaDeviceGetLimit(size_t *pValue, enum cudaLimit limit) {
    *pValue = heap_limit;
    return emulator_status(limit == cudaLimitMallocHeapSize ? cudaSuccess
                                                            : cudaErrorUnsupportedLimit);
}

cudaError_t cudaDeviceSetLimit(enum cudaLimit limit, size_t value) {
    if (limit == cudaLimitMallocHeapSize)
        heap_limit = value;
    return cudaSuccess;
}

void *emulated_malloc(size_t bytes) {
    if (bytes > heap_limit || resident_bytes + heap_bytes + bytes > heap_limit)
        return NULL;
    heap_bytes += bytes;
    block_peak = heap_bytes > block_peak ? heap_bytes : block_peak;
    return emulator_allocate(bytes, cudaMemoryTypeDevice);
}

void emulated_free(void *memory) { heap_bytes -= memory ? emulator_release(memory) : 0; }

/* Knows `%s` alone: other formats are printed as they stand. */
int emulated_vprintf(const char *format, const char *const *arguments) {
    for (; *format; format++) {
        bool is_text = strncmp(format, "%s", 2) == 0, is_percent = strncmp(format, "%%", 2) == 0;
        if (is_text)
            fputs(*arguments++, stdout);
        else
            putchar(*format);
        format += is_text || is_percent;
    }
    return 0;
}

void emulated___assertfail(const char *message) { emulator_fail("assertion failed: %s", message); }

void emulated_trap(void) { emulator_fail("%s: trap", current_launch()->kernel->name); }
