#include "runtime/nn/host/operations.h"

#include "runtime/nn/failure.h"

#include <stdlib.h>
#include <string.h>

/* The operands of the forward operation, or their adjoints. Null where there is none. */
typedef struct {
    Descriptor source, weights, bias, destination;
} Operands;

/* oneDNN's reference loops are slower than the portable kernels. */
static bool is_avoided(const Description *description, const_dnnl_primitive_desc_t choice) {
    const char *name = NULL;
    if (dnnl_primitive_desc_query(choice, dnnl_query_impl_info_str, 0, (void *)&name))
        return true;
    for (int i = 0; i < MOST_AVOIDED; i++)
        if (description->avoided[i] && strstr(name, description->avoided[i]))
            return true;
    return strstr(name, "ref");
}

#if DNNL_VERSION_MAJOR == 2

static Descriptor descriptor_of(const Layout *l, bool is_any) {
    Descriptor made = or_fail(malloc(sizeof *made), sizeof *made);
    dnnl_status_t status =
        is_any
            ? dnnl_memory_desc_init_by_tag(made, l->rank, l->sizes, dnnl_f32, dnnl_format_tag_any)
            : dnnl_memory_desc_init_by_strides(made, l->rank, l->sizes, dnnl_f32, l->strides);
    if (status == dnnl_success)
        return made;
    free(made);
    return NULL;
}

void free_descriptor(Descriptor descriptor) { free(descriptor); }
dnnl_status_t append_sum(dnnl_post_ops_t after) { return dnnl_post_ops_append_sum(after, 1); }

typedef union {
    dnnl_convolution_desc_t convolution;
    dnnl_matmul_desc_t matmul;
    dnnl_eltwise_desc_t eltwise;
    dnnl_softmax_desc_t softmax;
} Operation;

static dnnl_status_t describe(const Description *d, Operands o, Operation *operation) {
    int result = d->arguments[0].name;
    switch (d->operation) {
    case MATMUL:
        return dnnl_matmul_desc_init(&operation->matmul, o.source, o.weights, o.bias,
                                     o.destination);
    case CONVOLUTION:
        if (result == DNNL_ARG_DIFF_SRC)
            return dnnl_dilated_convolution_backward_data_desc_init(
                &operation->convolution, dnnl_convolution_direct, o.source, o.weights,
                o.destination, d->strides, d->gaps, d->padding, d->padding);
        if (result == DNNL_ARG_DIFF_WEIGHTS)
            return dnnl_dilated_convolution_backward_weights_desc_init(
                &operation->convolution, dnnl_convolution_direct, o.source, o.weights, NULL,
                o.destination, d->strides, d->gaps, d->padding, d->padding);
        return dnnl_dilated_convolution_forward_desc_init(
            &operation->convolution, dnnl_forward_inference, dnnl_convolution_direct, o.source,
            o.weights, o.bias, o.destination, d->strides, d->gaps, d->padding, d->padding);
    case ELTWISE:
        if (result == DNNL_ARG_DIFF_SRC)
            return dnnl_eltwise_backward_desc_init(&operation->eltwise, d->algorithm, o.destination,
                                                   o.source, 0, 0);
        return dnnl_eltwise_forward_desc_init(&operation->eltwise, dnnl_forward_inference,
                                              d->algorithm, o.source, 0, 0);
    default:
        return (d->operation == SOFTMAX ? dnnl_softmax_forward_desc_init
                                        : dnnl_logsoftmax_forward_desc_init)(
            &operation->softmax, dnnl_forward_inference, o.source, 1);
    }
}

static dnnl_primitive_desc_t choose(dnnl_engine_t engine, const Description *description,
                                    Operands operands, const_dnnl_primitive_attr_t attributes) {
    Operation operation;
    if (describe(description, operands, &operation) != dnnl_success)
        return NULL;
    dnnl_primitive_desc_iterator_t choices = NULL;
    dnnl_primitive_desc_t choice = NULL;
    dnnl_status_t status =
        dnnl_primitive_desc_iterator_create(&choices, &operation, attributes, engine, NULL);
    for (; status == dnnl_success; status = dnnl_primitive_desc_iterator_next(choices)) {
        choice = dnnl_primitive_desc_iterator_fetch(choices);
        if (choice && !is_avoided(description, choice))
            break;
        dnnl_primitive_desc_destroy(choice);
        choice = NULL;
    }
    dnnl_primitive_desc_iterator_destroy(choices);
    return choice;
}

#else

static Descriptor descriptor_of(const Layout *l, bool is_any) {
    Descriptor made = NULL;
    dnnl_status_t status = is_any ? dnnl_memory_desc_create_with_tag(&made, l->rank, l->sizes,
                                                                     dnnl_f32, dnnl_format_tag_any)
                                  : dnnl_memory_desc_create_with_strides(&made, l->rank, l->sizes,
                                                                         dnnl_f32, l->strides);
    return status == dnnl_success ? made : NULL;
}

void free_descriptor(Descriptor descriptor) { dnnl_memory_desc_destroy(descriptor); }

dnnl_status_t append_sum(dnnl_post_ops_t after) {
    return dnnl_post_ops_append_sum(after, 1, 0, dnnl_data_type_undef);
}

static dnnl_status_t first_choice(dnnl_primitive_desc_t *choice, dnnl_engine_t engine,
                                  const Description *d, Operands o,
                                  const_dnnl_primitive_attr_t attributes) {
    int result = d->arguments[0].name;
    switch (d->operation) {
    case MATMUL:
        return dnnl_matmul_primitive_desc_create(choice, engine, o.source, o.weights, o.bias,
                                                 o.destination, attributes);
    case CONVOLUTION:
        if (result == DNNL_ARG_DIFF_SRC)
            return dnnl_convolution_backward_data_primitive_desc_create(
                choice, engine, dnnl_convolution_direct, o.source, o.weights, o.destination,
                d->strides, d->gaps, d->padding, d->padding, NULL, attributes);
        if (result == DNNL_ARG_DIFF_WEIGHTS)
            return dnnl_convolution_backward_weights_primitive_desc_create(
                choice, engine, dnnl_convolution_direct, o.source, o.weights, NULL, o.destination,
                d->strides, d->gaps, d->padding, d->padding, NULL, attributes);
        return dnnl_convolution_forward_primitive_desc_create(
            choice, engine, dnnl_forward_inference, dnnl_convolution_direct, o.source, o.weights,
            o.bias, o.destination, d->strides, d->gaps, d->padding, d->padding, attributes);
    case ELTWISE:
        if (result == DNNL_ARG_DIFF_SRC)
            return dnnl_eltwise_backward_primitive_desc_create(choice, engine, d->algorithm,
                                                               o.source, o.destination, o.source, 0,
                                                               0, NULL, attributes);
        return dnnl_eltwise_forward_primitive_desc_create(choice, engine, dnnl_forward_inference,
                                                          d->algorithm, o.source, o.destination, 0,
                                                          0, attributes);
    default:
        return dnnl_softmax_forward_primitive_desc_create(
            choice, engine, dnnl_forward_inference,
            d->operation == SOFTMAX ? dnnl_softmax_accurate : dnnl_softmax_log, o.source,
            o.destination, 1, attributes);
    }
}

static dnnl_primitive_desc_t choose(dnnl_engine_t engine, const Description *description,
                                    Operands operands, const_dnnl_primitive_attr_t attributes) {
    dnnl_primitive_desc_t choice = NULL;
    dnnl_status_t status = first_choice(&choice, engine, description, operands, attributes);
    for (; status == dnnl_success; status = dnnl_primitive_desc_next_impl(choice))
        if (!is_avoided(description, choice))
            return choice;
    dnnl_primitive_desc_destroy(choice);
    return NULL;
}

#endif

Descriptor new_descriptor(const Layout *layout) { return descriptor_of(layout, false); }

static Descriptor *place_of(Operands *operands, int name) {
    if (name == DNNL_ARG_SRC || name == DNNL_ARG_DIFF_SRC)
        return &operands->source;
    if (name == DNNL_ARG_WEIGHTS || name == DNNL_ARG_DIFF_WEIGHTS)
        return &operands->weights;
    return name == DNNL_ARG_BIAS ? &operands->bias : &operands->destination;
}

dnnl_primitive_desc_t choose_implementation(dnnl_engine_t engine, const Description *description,
                                            const_dnnl_primitive_attr_t attributes) {
    Descriptor made[MOST_ARGUMENTS] = {0};
    Operands operands = {0};
    bool is_refused = false;
    for (int i = 0; i < MOST_ARGUMENTS && description->arguments[i].name; i++) {
        const Layout *layout = &description->arguments[i].layout;
        made[i] = descriptor_of(layout, layout->is_free);
        *place_of(&operands, description->arguments[i].name) = made[i];
        is_refused |= !made[i];
    }
    dnnl_primitive_desc_t choice =
        is_refused ? NULL : choose(engine, description, operands, attributes);
    for (int i = 0; i < MOST_ARGUMENTS; i++)
        free_descriptor(made[i]);
    return choice;
}
