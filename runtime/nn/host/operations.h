/* oneDNN's operations as plain data. Its versions 2 and 3 describe them and their memory in different
 * ways, and agree on what follows the choice of an implementation. */
#ifndef AD_RUNTIME_NN_HOST_OPERATIONS_H
#define AD_RUNTIME_NN_HOST_OPERATIONS_H

#include <dnnl.h>
#include <stdbool.h>

enum { MOST_ARGUMENTS = 4, MOST_AVOIDED = 2 };

/* Of floats. */
typedef struct {
    int rank;
    dnnl_dims_t sizes, strides;
    bool is_free; /* oneDNN may choose another, and the argument is then reordered */
} Layout;

/* The first argument is the result, and its name tells the direction. */
typedef struct {
    enum { MATMUL, CONVOLUTION, ELTWISE, SOFTMAX, LOG_SOFTMAX } operation;
    dnnl_alg_kind_t algorithm;          /* of an eltwise */
    dnnl_dims_t strides, gaps, padding; /* of a convolution */
    bool can_add;                       /* to its result */
    const char *avoided[MOST_AVOIDED];  /* parts of the names of implementations, or null */
    struct {
        int name; /* 0 after the last */
        Layout layout;
    } arguments[MOST_ARGUMENTS];
} Description;

#if DNNL_VERSION_MAJOR == 2
typedef dnnl_memory_desc_t *Descriptor;
typedef const dnnl_memory_desc_t *ConstDescriptor;
#else
typedef dnnl_memory_desc_t Descriptor;
typedef const_dnnl_memory_desc_t ConstDescriptor;
#endif

/* Of the layout as it is given. Null if oneDNN refuses it. */
Descriptor new_descriptor(const Layout *);
void free_descriptor(Descriptor);

/* The first implementation that is not avoided, or null. */
dnnl_primitive_desc_t choose_implementation(dnnl_engine_t, const Description *,
                                            const_dnnl_primitive_attr_t);

/* Has the result added to what is there. */
dnnl_status_t append_sum(dnnl_post_ops_t);

#endif
