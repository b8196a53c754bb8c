/* Compiles if clang finds the target's own headers. It falls back on the host's without a word, and the
 * runtime would then make the host's system calls. */
#include <math.h>
#include <pthread.h>
#include <sys/syscall.h>

#ifdef __aarch64__
_Static_assert(SYS_mincore == 232, "these headers are not for AArch64");
#else
_Static_assert(SYS_mincore == 27, "these headers are not for x86-64");
#endif
