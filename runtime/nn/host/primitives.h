/* oneDNN's primitives, made once for each thread that calls them. */
#ifndef AD_RUNTIME_NN_HOST_PRIMITIVES_H
#define AD_RUNTIME_NN_HOST_PRIMITIVES_H

#include "runtime/nn/plan.h"

#include <dnnl.h>

enum { MOST_ARGUMENTS = 4, MOST_AVOIDED = 2 };

/* What a primitive is for. */
typedef struct {
    const Plan *plan;
    Operand result;
    Update update;
    bool has_bias;
    int threads;
} Job;

/* A primitive as its kernel describes it. An argument whose layout is `any` in the operation is
 * reordered from or to the layout given here. The first is the result. */
typedef struct {
    union {
        dnnl_convolution_desc_t convolution;
        dnnl_matmul_desc_t matmul;
        dnnl_eltwise_desc_t eltwise;
        dnnl_softmax_desc_t softmax;
    } operation;
    bool can_add;                      /* to its result */
    const char *avoided[MOST_AVOIDED]; /* parts of the names of implementations, or null */
    struct {
        int name; /* 0 after the last */
        dnnl_memory_desc_t layout;
    } arguments[MOST_ARGUMENTS];
} Description;

/* Returns false if oneDNN refuses it. */
typedef bool Describe(const Job *, Description *);

/* Does the job on tensors in the order of its description. Returns false, with nothing done, if
 * oneDNN has no primitive for it. */
bool run_primitive(Job, Describe *, const void *const tensors[MOST_ARGUMENTS]);

#endif
