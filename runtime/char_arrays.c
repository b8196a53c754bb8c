/* The adjoints of a `char` array that is only copied. Nothing tells their type, so they cannot be added,
 * but they can move to where there are none yet. Where there are some, the shadows of text hold whatever
 * the caller has left there, and those of anything else end the program.
 *
 * Each function takes arrays of `length` bytes, `step` apart, within `bytes` bytes. */
#include "runtime/failure.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

typedef unsigned char Byte;

enum { LONGEST_SAMPLE = 16 };

static size_t least(size_t a, size_t b) { return a < b ? a : b; }

/* Printable UTF-8 of at least one byte, up to a null or to the end. */
static bool starts_with_string(const Byte *text, size_t length) {
    int following = 0;
    for (size_t i = 0; i < length; i++) {
        Byte byte = text[i];
        if ((following > 0) != (byte >> 6 == 2))
            return false;
        if (!byte)
            return i > 0;
        if ((byte < ' ' && byte != '\t' && byte != '\n' && byte != '\r') || byte > 0xf4)
            return false;
        following = following ? following - 1 : (byte >= 0xc0) + (byte >= 0xe0) + (byte >= 0xf0);
    }
    return true;
}

static bool is_zero(const Byte *bytes, size_t length) {
    return !length || (!*bytes && memcmp(bytes, bytes + 1, length - 1) == 0);
}

/* Most of the arrays that are not empty hold a string, or have a copy of themselves for a shadow. */
int __ad_chars_are_text(const Byte *primal, const Byte *shadow, size_t bytes, size_t step,
                        size_t length) {
    long lead = 0;
    for (size_t at = 0; at < bytes; at += step) {
        size_t sample = least(least(length, bytes - at), LONGEST_SAMPLE);
        if (starts_with_string(primal + at, sample))
            lead++;
        else if (!is_zero(primal + at, sample))
            lead += memcmp(primal + at, shadow + at, sample) == 0 ? 1 : -(primal[at] != 0);
    }
    return lead > 0;
}

/* Where the two overlap, the source's adjoints have left by the time that others arrive. */
int __ad_chars_collide(const Byte *to, const Byte *from, size_t length) {
    for (size_t i = 0; i < length; i++)
        if (to[i] && from[i] && (uintptr_t)(from + i) - (uintptr_t)to >= length)
            return true;
    return false;
}

/* The adjoints of a copy return to its source, in the order opposite to the copy's. */
void __ad_run_return_chars(Byte *to, Byte *from, size_t bytes, size_t step, size_t length,
                           int is_text, const char *message) {
    bool descends = (uintptr_t)to <= (uintptr_t)from;
    for (size_t count = (bytes + step - 1) / step, k = 0; k < count; k++) {
        size_t start = (descends ? count - 1 - k : k) * step, size = least(length, bytes - start);
        bool collides = __ad_chars_collide(to + start, from + start, size);
        __ad_fail_if(collides && !is_text, message);
        for (size_t i = 0; i < size; i++) {
            size_t at = start + (descends ? size - 1 - i : i);
            Byte adjoint = to[at];
            to[at] = 0;
            if (!collides)
                from[at] |= adjoint;
        }
    }
}
