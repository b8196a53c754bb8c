/* Files that the plugin carries in its own binary. */
#ifndef AD_PLUGIN_SESSION_EMBEDDED_H
#define AD_PLUGIN_SESSION_EMBEDDED_H

#include <stddef.h>
#include <stdint.h>

/* A zero byte follows its end, so a text is a string. */
typedef struct {
    const char *start, *end;
} Embedded;

/* EMBED stands at file scope, and EMBEDDED then initialises an `Embedded`. */
#define EMBED(name, path)                                                                          \
    __asm__(".section .rodata\n"                                                                   \
            ".balign 16\n" #name "_start: .incbin \"" path "\"\n" #name "_end: .byte 0\n"          \
            ".previous");                                                                          \
    __attribute__((visibility("hidden"))) extern const char name##_start[], name##_end[];
#define EMBEDDED(name) {name##_start, name##_end}

static inline size_t embedded_bytes(Embedded file) {
    return (size_t)((uintptr_t)file.end - (uintptr_t)file.start);
}

#endif
