/* Allocation and copying, in terms of the few functions that rules/libc.c describes. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

/* How many bytes of an allocation may be read: at least as many as were asked for. */
size_t __ad_usable_size(void *allocation);

static inline void *resized(void *old, size_t bytes) {
    /* As in glibc, a size of zero only frees. */
    if (old && bytes == 0) {
        free(old);
        return NULL;
    }
    void *new = malloc(bytes);
    if (new && old) {
        size_t old_bytes = __ad_usable_size(old);
        __builtin_memcpy(new, old, old_bytes < bytes ? old_bytes : bytes);
        free(old);
    }
    return new;
}

void *__ad_model_realloc(void *old, size_t bytes) { return resized(old, bytes); }

void *__ad_model_reallocarray(void *old, size_t count, size_t element_bytes) {
    size_t bytes;
    if (__builtin_mul_overflow(count, element_bytes, &bytes)) {
        errno = ENOMEM;
        return NULL;
    }
    return resized(old, bytes);
}

int __ad_model_posix_memalign(void **result, size_t alignment, size_t bytes) {
    if (alignment < sizeof(void *) || (alignment & (alignment - 1)) != 0)
        return EINVAL;
    /* Strict allocators want a multiple of the alignment. */
    size_t rounded = (bytes + alignment - 1) & -alignment;
    void *allocation = rounded >= bytes ? aligned_alloc(alignment, rounded) : NULL;
    if (!allocation)
        return ENOMEM;
    *result = allocation;
    return 0;
}

void __ad_model_bcopy(const void *source, void *destination, size_t bytes) {
    __builtin_memmove(destination, source, bytes);
}

/* Its result leads to the text, which the analyses must follow. */
char *__ad_model_gcvt(double number, int digits, char *text) {
    enum { MOST_DIGITS = 17 };
    sprintf(text, "%.*g", digits < MOST_DIGITS ? digits : MOST_DIGITS, number);
    return text;
}
