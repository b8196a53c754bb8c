/* The sums of the two domains of dependencies: see plugin/generate/dependencies.c. Each takes the bits of
 * two derivatives, and the size of the number that they belong to. */
#include "runtime/failure.h"
#include "runtime/models/model.h"
#include "runtime/sparse/graph.h"
#include "runtime/tape.h"

/* In a private copy, a constant takes the place of this call. */
INLINED int __ad_is_tracing(void) { return 0; }

/* Both primes lie just below a power of two, so the carry goes around to the lowest bit. */
INLINED uint64_t __ad_join_fingerprints(Tape *tape, uint64_t a, uint64_t b, size_t bytes,
                                        int is_shared) {
    (void)tape, (void)is_shared;
    uint32_t short_sum = (uint32_t)a + (uint32_t)b;
    return bytes == sizeof short_sum ? (short_sum & SHORT_MODULUS) + (short_sum >> 31)
                                     : ((a + b) & LONG_MODULUS) + ((a + b) >> 61);
}

uint64_t __ad_join_handles(Tape *tape, uint64_t a, uint64_t b, size_t bytes, int is_shared) {
    (void)bytes;
    if (!a || !b || a == b)
        return a | b;
    Graph *graph = tape->graph;
    uint64_t handle =
        is_shared ? __atomic_fetch_add(&graph->next, 1, __ATOMIC_RELAXED) : graph->next++;
    if (handle < graph->room)
        graph->nodes[handle] = (Node){(Index)a, (Index)b};
    return (Index)handle;
}

/* For a `float`. A handle stays as it is, and a fingerprint is reduced. */
INLINED uint64_t __ad_join_shorten_fingerprints(uint64_t bits) { return bits % SHORT_MODULUS; }
INLINED uint64_t __ad_join_shorten_handles(uint64_t bits) { return bits; }

INLINED void __ad_join_into_graph(Tape *tape, Graph *graph) { tape->graph = graph; }

/* The bits are the first of a wider number's. */
static uint64_t load_bits(const char *number, size_t bytes) {
    return bytes == sizeof(uint32_t) ? __atomic_load_n((const uint32_t *)number, __ATOMIC_RELAXED)
                                     : __atomic_load_n((const uint64_t *)number, __ATOMIC_RELAXED);
}

static bool swap_bits(char *number, size_t bytes, uint64_t old, uint64_t bits) {
    return bytes == sizeof(uint32_t)
               ? __sync_bool_compare_and_swap((uint32_t *)number, (uint32_t)old, (uint32_t)bits)
               : __sync_bool_compare_and_swap((uint64_t *)number, old, bits);
}

/* An atomic addition, and the two halves of a library's call: all that it reads is joined, and that is joined
 * to all that it may write. A null shadow is constant. */
#define DEFINE_JOINS(domain)                                                                       \
    void __ad_join_##domain##_atomically(Tape *tape, char *shadow, uint64_t bits, size_t bytes) {  \
        for (uint64_t old = load_bits(shadow, bytes);                                              \
             !swap_bits(shadow, bytes, old, __ad_join_##domain(tape, old, bits, bytes, true));)    \
            old = load_bits(shadow, bytes);                                                        \
    }                                                                                              \
                                                                                                   \
    uint64_t __ad_join_##domain##_read(Tape *tape, uint64_t bits, const char *shadow,              \
                                       size_t extent, size_t bytes) {                              \
        for (size_t at = 0; shadow && at + bytes <= extent; at += bytes)                           \
            bits = __ad_join_##domain(tape, bits, load_bits(shadow + at, bytes), 8, true);         \
        return bits;                                                                               \
    }                                                                                              \
                                                                                                   \
    void __ad_join_##domain##_written(Tape *tape, uint64_t bits, char *shadow, size_t extent,      \
                                      size_t bytes) {                                              \
        bits = bytes == sizeof(float) ? __ad_join_shorten_##domain(bits) : bits;                   \
        for (size_t at = 0; shadow && at + bytes <= extent; at += bytes)                           \
            __ad_join_##domain##_atomically(tape, shadow + at, bits, bytes);                       \
    }

DEFINE_JOINS(fingerprints)
DEFINE_JOINS(handles)
