/* All that differs between the machines that code is compiled for. A use asks for the property that it
 * needs, and no other file looks at a triple. A new target is a line in target.c. */
#ifndef AD_IR_TARGET_H
#define AD_IR_TARGET_H

#include "ir/ir.h"

typedef struct {
    const char *triple; /* how it starts */
    bool is_unsupported;
    bool is_gpu;   /* the threads of a kernel run each function, with the device's runtime */
    bool has_libc; /* with its files, exceptions and locks */
    bool has_fast_heap;
    bool has_shadow_map;   /* shadows by address, and so untyped memory */
    bool checks_late;      /* what is not proved may be checked when it runs */
    bool is_tuned;         /* plugin/tune works on its derivatives */
    bool has_cpu_assembly; /* that prepare/assembly.c may read */
    bool has_sysv_varargs; /* laid out as on x86-64 */
    bool masks_traps;      /* the runtime can, if it was compiled for the same machine */
    bool has_x87;          /* `long double` has 80 bits, and not 128 */
    unsigned tape_cost;    /* of a value on the tape, relative to a CPU's */
} TargetInfo;

const TargetInfo *target_info(Module module);
/* Of the widest vectors that a function is compiled for. */
unsigned vector_bytes(Value function);

#endif
