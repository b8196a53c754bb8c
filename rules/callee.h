/* The one description of a function that stays a call. The analyses and the generators read it, and
 * compare no names. A callee of which it says nothing may do anything. */
#ifndef AD_RULES_CALLEE_H
#define AD_RULES_CALLEE_H

#include "ir/program.h"
#include "rules/device.h"
#include "rules/library.h"
#include "rules/symbol.h"
#include "rules/threads.h"

/* What a callee's effects on memory do not say. A set. */
typedef uint64_t Traits;

enum {
    TRAIT_INTRINSIC = 1 << 0,
    TRAIT_RUNTIME = 1 << 1, /* of libad's own */
    TRAIT_CUDA = 1 << 2,    /* of CUDA's runtime or its libraries, or our model of those */
    TRAIT_MPI = 1 << 3,     /* likewise */

    TRAIT_ZEROES = 1 << 4,        /* what it allocates has contents */
    TRAIT_DEVICE_MEMORY = 1 << 5, /* what it allocates may be out of the host's reach */
    TRAIT_MEASURES = 1 << 6,      /* gives the size of the block that it is given */
    TRAIT_TAPE = 1 << 7,          /* works on an inner derivative's tape */
    TRAIT_OPENS_TAPE = 1 << 8,
    TRAIT_WIPES = 1 << 9,  /* puts the zeros back into an inner derivative's map */
    TRAIT_STOPS = 1 << 10, /* gives its pointer back as a constant */

    TRAIT_THREAD_LOCAL = 1 << 11, /* gives the running thread's address of a variable */
    TRAIT_MASKS_ADDRESS = 1 << 12,
    TRAIT_MULTIPLY_ADD = 1 << 13,

    TRAIT_CLOCK = 1 << 14, /* gives another answer each time, though it touches no memory */
    TRAIT_SETS_ROUNDING = 1 << 15,
    TRAIT_MAKES_LOCK = 1 << 16, /* or destroys one */
    TRAIT_STARTS_THREAD = 1 << 17,
    TRAIT_REPLAYS = 1 << 18,     /* a rerun makes this call too, and it answers from the log */
    TRAIT_WRITES_TEXT = 1 << 19, /* and nothing else that the program reads */
    TRAIT_GENERATOR = 1 << 20,   /* of random numbers, whose whole state is what it writes */
    TRAIT_ABSOLUTE = 1 << 21,    /* `abs` of an integer */
    TRAIT_UNROUNDED = 1 << 22,   /* see prepare/unrounded.c */
    TRAIT_SCANS = 1 << 23,       /* writes what its format says */
    TRAIT_KEEPS = 1 << 24,       /* its variable in memory: see prepare/in_memory.c */
    TRAIT_COMPARES = 1 << 25,    /* the bytes of its first two arguments */
    TRAIT_PRINTS = 1 << 26,      /* to the stream that is its first argument, or else its last */
    TRAIT_READS_STREAM = 1 << 27,
    TRAIT_FIRST_RUN = 1 << 28, /* of the runtime, but a rerun leaves it out */

    TRAIT_THREADS = 1ULL << 29,        /* shares out work among threads, or waits for them */
    TRAIT_DIRECTIVE = 1ULL << 30,      /* clang calls it for a directive of OpenMP */
    TRAIT_ADDS = 1ULL << 31,           /* to a shadow that threads share */
    TRAIT_CHECKS = 1ULL << 32,         /* a check of the runtime */
    TRAIT_MAP = 1ULL << 33,            /* works on an inner derivative's map */
    TRAIT_CUDA_LIBRARY = 1ULL << 34,   /* of cuBLAS or cuDNN */
    TRAIT_CXX_LIBRARY = 1ULL << 35,    /* in the namespace `std` */
    TRAIT_THREAD_WRAPPER = 1ULL << 36, /* gives the address of a `thread_local` of C++ */
    TRAIT_REALLOCATES = 1ULL << 37,
    TRAIT_DELETES = 1ULL << 38, /* C++'s operator */
    TRAIT_MAY_THROW = 1ULL << 39,
    TRAIT_HINT = 1ULL << 40,        /* for the optimiser, which the private copy drops */
    TRAIT_RESIZABLE = 1ULL << 41,   /* what it allocates may go to `realloc` */
    TRAIT_READS_BLOCK = 1ULL << 42, /* returns how many bytes, or from a stream how many items */
    TRAIT_PAIRED = 1ULL << 43,      /* sends or completes a message, which has another end */
    TRAIT_PUBLIC = 1ULL << 44,      /* of the runtime, and <ad.h> calls it */
    TRAIT_OWN_MODEL = 1ULL << 45,   /* of the runtime, and differentiated as it is */
    TRAIT_BLOCK_INDEX = 1ULL << 46,
    TRAIT_THREAD_INDEX = 1ULL << 47,
    TRAIT_LANE_INDEX = 1ULL << 48,    /* differs within a warp */
    TRAIT_MAKES_ARRAY = 1ULL << 49,   /* allocates one of Fortran's, into its first argument */
    TRAIT_OUTPUTS = 1ULL << 50,       /* its only effect is on a stream */
    TRAIT_GIVES_END = 1ULL << 51,     /* a copy that returns the end of what it wrote */
    TRAIT_FORMATS_LIST = 1ULL << 52,  /* prints the `va_list` that is its last argument */
    TRAIT_KEEPS_NOTHING = 1ULL << 53, /* touches only what its arguments reach */
};

typedef struct {
    const LibraryRule *library; /* its effects on memory, or null */
    DeviceCall device;
    Sync sync;
    Traits traits;
    unsigned written_bytes; /* through each argument that it writes, if that is fixed; else 0 */
} Callee;

Callee describe_function(Value function); /* which may be null */
Traits traits_of_name(const char *name);

/* For code that is not frozen into a program yet, or no longer. Empty unless `value` is a direct call. */
static inline Callee called_by(Value value) { return describe_function(callee_of(value)); }

/* The same, but each function is looked up once. Never null. */
const Callee *describe_callee(const Program *program, Value value);

/* Whether it is a library's call whose result points into the memory of its first argument. */
static inline bool returns_inside(const Program *program, Value value) {
    const LibraryRule *rule = describe_callee(program, value)->library;
    return rule && rule->result == RESULT_INSIDE;
}

static inline bool has_trait(const Program *program, Value value, Traits any) {
    return value && describe_callee(program, value)->traits & any;
}

#endif
