/* What is known of CUDA's runtime, on the host. */
#ifndef AD_RULES_CUDA_H
#define AD_RULES_CUDA_H

#include "ir/diagnostics.h"
#include "ir/program.h"

/* An allocation, a release, a copy or a fill of memory that the host may be unable to touch.
 * runtime/models/cuda.c makes these of the program's calls. */
bool is_cuda_memory_call(Value instruction);

/* A call with a rule whose pointers lead to the device's memory: a launch, or a library's call. */
bool is_ruled_on_device(Value instruction);

bool is_ruled_launch(Value instruction);

/* A call that leaves nothing behind but an order, and that a rerun must make again. */
bool orders_device_work(Value call);

bool uses_cuda(const Program *program);

/* Why a call that launches a kernel has been left without a rule. No cause for any other call. */
Problem launch_problem(Value call);

#endif
