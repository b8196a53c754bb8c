/* Functions whose bodies are linked only after differentiation, which is to see nothing in them. */
#include "runtime/failure.h"

#include <malloc.h>
#include <stdint.h>

INLINED void __ad_stop_object(void *object) { (void)object; }
INLINED void *__ad_stop_pointer(void *pointer) { return pointer; }
INLINED uint64_t __ad_stop_word(uint64_t word) { return word; }
INLINED void __ad_keep_in_memory(void *variable) { (void)variable; }
INLINED void __ad_overwritten(void *memory, size_t bytes) { (void)memory, (void)bytes; }
INLINED size_t __ad_usable_size(void *allocation) { return malloc_usable_size(allocation); }
