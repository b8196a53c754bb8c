#define VECTOR_BYTES 16
#include "runtime/contraction/kernel.inc"
#undef VECTOR_BYTES

#define VECTOR_BYTES 32
#include "runtime/contraction/kernel.inc"
#undef VECTOR_BYTES

#define VECTOR_BYTES 64
#include "runtime/contraction/kernel.inc"
#undef VECTOR_BYTES
