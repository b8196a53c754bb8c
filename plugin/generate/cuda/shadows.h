/* The shadows of memory that the host can reach only through CUDA's runtime. */
#ifndef AD_PLUGIN_GENERATE_CUDA_SHADOWS_H
#define AD_PLUGIN_GENERATE_CUDA_SHADOWS_H

#include "plugin/generate/derivation.h"

/* Zeroes a shadow that was allocated like its primal. Unless the program or the caller frees it,
 * the tape will. */
void adopt_cuda_shadow(Derivation *derivation, const Body *body, Value allocation, Value shadow,
                       Value bytes);

/* The shadow of `ad_scratch` memory, which may be the device's. Null if the program has no CUDA. */
Value cuda_scratch_shadow(Derivation *derivation, Value tape, Value memory, Value bytes);

/* What a copy or a fill does to one shadow. `from` and `cleared_bytes` may be null. */
void mirror_cuda_range(Derivation *derivation, Value call, Value to, Value from, Value moved_bytes,
                       Value cleared_bytes);
void clear_cuda_range(Derivation *derivation, Builder builder, Value call, Value to, Value bytes);
/* The adjoints of `count` floats of a run return to `from`. */
void return_cuda_run(Derivation *derivation, Builder builder, Value call, const Run *run, Value to,
                     Value from, Value count);

/* A buffer of <ad/nn.h> may be on a device, so its shadow is another buffer, which libadrt clears. */
Value allocate_nn_shadow(Derivation *derivation, const Body *body, Value allocation, Value bytes);

/* host_limits.c */

void find_cuda_call_limits(const Derivation *derivation, Findings *findings);
Problem device_context_problem(Value call);

#endif
