/* Masks the floating-point traps that are on, for the time of a derivative: see
 * plugin/generate/environment.c. A program that has none on pays for one read of a control register.
 * The registers are used directly, since <fenv.h> would need libm. */
#include "runtime/failure.h"

#include <stdint.h>

/* The callers then save no registers on their usual path. */
#define COLD __attribute__((cold, noinline, preserve_all))

#if defined(__x86_64__)

/* Both units have six flags in their low bits, and six masks: the x87 in its control word, and SSE
 * from bit 7 on. A set of traps has those of the x87 in its low bits, and those of SSE where they are. */
enum { X87_MASKS = 0x3f, SSE_SHIFT = 7, SSE_MASKS = X87_MASKS << SSE_SHIFT };

INLINED static unsigned x87_traps(void) {
    uint16_t control;
    __asm__ volatile("fnstcw %0" : "=m"(control));
    return ~control & X87_MASKS;
}

INLINED static unsigned enabled_traps(void) {
    uint32_t control;
    __asm__ volatile("stmxcsr %0" : "=m"(control));
    return x87_traps() | (~control & SSE_MASKS);
}

/* Reading SSE's register takes 6 ns on a Zen 5, and the x87's under 1. `feenableexcept` sets both. */
INLINED static unsigned some_traps(int may_set_sse_alone) {
    return may_set_sse_alone ? enabled_traps() : x87_traps();
}

/* The flags are cleared too, since the x87 would trap on one that it finds unmasked. */
static void set_masks(unsigned traps, unsigned masks) {
    struct {
        uint32_t control, status, rest[5];
    } x87;
    uint32_t sse;
    __asm__ volatile("fnstenv %0\n\tstmxcsr %1" : "=m"(x87), "=m"(sse));
    x87.control = (x87.control & ~(traps & X87_MASKS)) | (masks & X87_MASKS);
    x87.status &= ~(traps & X87_MASKS);
    sse = (sse & ~(traps & SSE_MASKS) & ~(traps >> SSE_SHIFT)) | (masks & SSE_MASKS);
    __asm__ volatile("fldenv %0\n\tldmxcsr %1" : : "m"(x87), "m"(sse) : "memory");
}

#elif defined(__aarch64__)

enum { FPCR_TRAPS = 0x9f00 };

INLINED static uint64_t read_control(void) {
    uint64_t control;
    __asm__ volatile("mrs %0, fpcr" : "=r"(control));
    return control;
}

INLINED static unsigned enabled_traps(void) { return read_control() & FPCR_TRAPS; }

INLINED static unsigned some_traps(int may_set_sse_alone) {
    (void)may_set_sse_alone;
    return enabled_traps();
}

static void set_masks(unsigned traps, unsigned masks) {
    __asm__ volatile("msr fpcr, %0"
                     :
                     : "r"((read_control() | traps) & ~(uint64_t)masks)
                     : "memory");
}

#endif

COLD static unsigned mask_traps(void) {
    unsigned traps = enabled_traps();
    set_masks(traps, traps);
    return traps;
}

COLD static void unmask_traps(unsigned traps) { set_masks(traps, 0); }

/* Returns the traps that it has masked. */
INLINED unsigned __ad_traps_hold(int may_set_sse_alone) {
    return __builtin_expect(some_traps(may_set_sse_alone), 0) ? mask_traps() : 0;
}

/* From here on, LLVM must take it that holding and releasing read and write this memory. */
INLINED void __ad_traps_pin(unsigned held, void *memory) {
    if (__builtin_expect(held, 0))
        __asm__ volatile("" : : "r"(memory) : "memory");
}

INLINED void __ad_traps_release(unsigned held) {
    if (__builtin_expect(held, 0))
        unmask_traps(held);
}
