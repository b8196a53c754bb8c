#include "runtime/nn/failure.h"

#include "runtime/include/ad/nn.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

/* The program defines it, if it has a derivative or sets a handler. */
__attribute__((weak,
               visibility("default"))) extern void (*_Atomic __ad_error_handler)(const char *);

/* The call of the layer that this thread is running, if that is known. */
static _Thread_local struct {
    const char *file;
    int line;
} caller;

void __ad_nn_at(const char *file, int line) {
    caller.file = file;
    caller.line = line;
}

_Noreturn void fail(const char *way_out, const char *cause, ...) {
    char place[1024] = "", text[512], message[2048];
    va_list arguments;
    va_start(arguments, cause);
    vsnprintf(text, sizeof text, cause, arguments);
    va_end(arguments);
    if (caller.file)
        snprintf(place, sizeof place, "%s:%d: ", caller.file, caller.line);
    caller.file = NULL; /* a handler may jump past the end of the layer */
    snprintf(message, sizeof message, "%slibad: error: %s\n  way out: %s", place, text, way_out);
    void (*handler)(const char *) = &__ad_error_handler ? __ad_error_handler : NULL;
    if (handler)
        handler(message);
    else
        fprintf(stderr, "%s\n", message);
    abort();
}

void *or_fail(void *memory, size_t bytes) {
    if (!memory)
        fail("give the program more memory, or use a smaller batch",
             "no memory for a buffer of %zu bytes", bytes);
    return memory;
}
