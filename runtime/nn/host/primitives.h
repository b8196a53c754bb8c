/* oneDNN's primitives, made once for each thread that calls them. */
#ifndef AD_RUNTIME_NN_HOST_PRIMITIVES_H
#define AD_RUNTIME_NN_HOST_PRIMITIVES_H

#include "runtime/nn/host/operations.h"
#include "runtime/nn/plan.h"

/* What a primitive is for. */
typedef struct {
    const Plan *plan;
    Operand result;
    Update update;
    bool has_bias;
    int threads;
} Job;

typedef void Describe(const Job *, Description *);

/* Does the job on tensors in the order of its description. Returns false, with nothing done, if
 * oneDNN has no primitive for it. */
bool run_primitive(Job, Describe *, const void *const tensors[MOST_ARGUMENTS]);

#endif
