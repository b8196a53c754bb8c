/* All that differs between the machines that code is compiled for. A use asks for the property that it
 * needs, and no other file looks at a triple. A new target is a line in target.c. */
#ifndef AD_IR_TARGET_H
#define AD_IR_TARGET_H

#include "ir/ir.h"

/* Each has its own runtime and its own convention for calls. */
typedef enum { MACHINE_X86_64, MACHINE_AARCH64, MACHINES } Machine;
#ifdef __aarch64__
#define HOST_MACHINE MACHINE_AARCH64
#else
#define HOST_MACHINE MACHINE_X86_64
#endif

typedef struct {
    const char *triple; /* how it starts */
    Machine machine;    /* the host's, if the triple names neither */
    bool is_unsupported;
    bool is_gpu;   /* the threads of a kernel run each function, with the device's runtime */
    bool has_libc; /* with its files, exceptions and locks */
    bool has_fast_heap;
    bool has_shadow_map;   /* shadows by address, and so untyped memory */
    bool checks_late;      /* what is not proved may be checked when it runs */
    bool is_tuned;         /* plugin/tune works on its derivatives */
    bool has_cpu_assembly; /* that prepare/assembly.c may read */
    bool has_varargs;      /* laid out as its machine's convention says */
    bool masks_traps;
    bool has_x87;       /* `long double` has 80 bits, and not 128 */
    unsigned tape_cost; /* of a value on the tape, relative to a CPU's */
} TargetInfo;

const TargetInfo *target_info(Module module);
bool has_glibc(Module module);
/* Of the widest vectors that a function is compiled for. */
unsigned vector_bytes(Value function);

#endif
