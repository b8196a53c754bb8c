/* What library functions and LLVM's intrinsics do to memory, as data. */
#ifndef AD_RULES_LIBRARY_H
#define AD_RULES_LIBRARY_H

#include "ir/ir.h"

typedef enum {
    ROLE_INERT,    /* no derivative passes through it: printf, rand, strlen */
    ROLE_ALLOCATE, /* returns new memory; the size is the product of its ARGUMENT_SIZEs */
    ROLE_FREE,     /* releases the memory of its ARGUMENT_FREED */
    /* The rest write a number of bytes that they are given. */
    ROLE_COPY, /* (destination, source, bytes), without overlap */
    ROLE_MOVE, /* (destination, source, bytes), with any overlap */
    ROLE_FILL, /* overwrites its first argument with constants; sized like ROLE_ALLOCATE */
} LibraryRole;

typedef enum {
    ARGUMENT_PLAIN = '-', /* a number, a handle, or a pointer that is only read through */
    ARGUMENT_INTEGER = 'i',
    ARGUMENT_REST = '.',    /* the `...` of a function that only reads through those arguments */
    ARGUMENT_WRITTEN = 'w', /* a pointer to memory that receives numbers or text */
    ARGUMENT_END = 'e',     /* a pointer to a pointer, which is set to point into argument 0 */
    ARGUMENT_SIZE = 'n',
    ARGUMENT_FREED = 'f',
    ARGUMENT_UNKNOWN = '?', /* all that it reaches may be read, written and kept */
} LibraryArgument;

typedef enum {
    RESULT_PLAIN, /* nothing or integers; or the memory of ROLE_ALLOCATE */
    RESULT_INTEGER,
    RESULT_FLOAT,
    RESULT_INSIDE,  /* a pointer into the memory of argument 0, or null */
    RESULT_FOREIGN, /* a pointer to memory that the library manages, or to new text */
    RESULT_MAPPED,  /* a shadow from an inner derivative's map: a context to the outer one */
} LibraryResult;

typedef struct {
    const char *name; /* of an intrinsic: without the suffix for its types */
    LibraryRole role;
    const char *arguments; /* a LibraryArgument each; the last one stands for any that follow */
    LibraryResult result;
} LibraryRule;

/* Marks a call that is followed by a fill of exactly the bytes that it wrote. */
#define WRITES_SPELLED_OUT "ad-writes-spelled-out"

/* Marks a call of `scanf` whose numbers go to variables of their own, and the rest is text. */
#define SCANS_TEXT "ad-scans-text"

/* The rule for a function that has no body of its own in the module and whose prototype fits the
 * rule, or null. Either may be given null. */
const LibraryRule *library_rule_for(Value function);
LibraryArgument library_argument(const LibraryRule *rule, unsigned index);

/* Gives the user's functions the rules of `malloc` and `free`, whether or not they have bodies. */
void mark_user_allocator(Value allocate, Value release);
bool is_user_allocation(Value instruction);
/* The function that frees what such an allocation gives; null for any other. */
Value user_release_for(Value allocation);
/* The user's function that an instruction frees memory with; null for the C library's. */
Value user_release_of(Value call);

#endif
