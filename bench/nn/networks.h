/* The networks of the benchmark. Each takes its parameters, in order, from one array, and its loss
 * is the sum of its squared outputs. neural_peer.py has the same networks for PyTorch and JAX. */
#include <ad/nn.h>
#include <math.h>

typedef enum { IDENTITY, RELU, GELU, TANH } Activation;

typedef struct {
    ptrdiff_t batch, width, depth;
    ptrdiff_t side; /* of an image */
    Activation activation;
} Options;

/* A network works in `buffers` arrays of `room` numbers. */
typedef struct {
    ad_shape input;
    ptrdiff_t parameters, buffers, room;
} Needs;

/* A layer reads `x` and writes to `free`; the two buffers then change places. */
typedef struct {
    const float *parameters;
    ad_shape shape;
    const float *x;
    float *free, *other;
} Flow;

#define EPSILON 1e-5

static inline const float *parameter(Flow *flow, ptrdiff_t count) {
    flow->parameters += count;
    return flow->parameters - count;
}

static inline ptrdiff_t channels(const Flow *flow) {
    return flow->shape.size[flow->shape.rank - 1];
}

static inline void advance(Flow *flow, ad_shape shape) {
    float *written = flow->free;
    *flow = (Flow){flow->parameters, shape, written, flow->other, written};
}

static inline ad_shape dense_into(Flow *flow, float *y, ptrdiff_t outputs) {
    const float *w = parameter(flow, channels(flow) * outputs), *bias = parameter(flow, outputs);
    return ad_nn_dense(y, flow->shape, flow->x, AD_SHAPE(channels(flow), outputs), w, bias);
}

static inline void dense(Flow *flow, ptrdiff_t outputs) {
    advance(flow, dense_into(flow, flow->free, outputs));
}

static inline void convolve(Flow *flow, ptrdiff_t filters, ptrdiff_t size, ad_convolution how) {
    ad_shape weights = AD_SHAPE(filters, size, size, channels(flow));
    const float *w = parameter(flow, ad_nn_count(weights)), *bias = parameter(flow, filters);
    advance(flow, ad_nn_conv(flow->free, flow->shape, flow->x, weights, w, bias, how));
}

static inline void max_pool(Flow *flow) {
    advance(flow, ad_nn_max_pool(flow->free, flow->shape, flow->x, (ad_pooling){.size = {2, 2}}));
}

static inline void mean_pool(Flow *flow) {
    advance(flow, ad_nn_mean_pool(flow->free, flow->shape, flow->x, (ad_pooling){.size = {2, 2}}));
}

static inline void flatten(Flow *flow) {
    flow->shape = AD_SHAPE(flow->shape.size[0], ad_nn_count(flow->shape) / flow->shape.size[0]);
}

/* These two work in place, on the result of the layer before. */
static inline void batch_norm(Flow *flow) {
    const float *scale = parameter(flow, channels(flow)), *shift = parameter(flow, channels(flow));
    ad_nn_batch_norm(flow->other, flow->shape, flow->other, scale, shift, EPSILON);
}

static inline void activate(Flow *flow, Activation activation) {
    if (activation == RELU)
        ad_nn_relu(flow->other, flow->shape, flow->other);
    else if (activation == GELU)
        ad_nn_gelu(flow->other, flow->shape, flow->other);
    else if (activation == TANH)
        ad_nn_tanh(flow->other, flow->shape, flow->other);
}

static inline ptrdiff_t with_bias(ptrdiff_t inputs, ptrdiff_t outputs) {
    return (inputs + 1) * outputs;
}
static inline ptrdiff_t larger(ptrdiff_t a, ptrdiff_t b) { return a > b ? a : b; }

static inline Needs dense_needs(Options o) {
    return (Needs){AD_SHAPE(o.batch, o.width), with_bias(o.width, o.width), 1, o.batch * o.width};
}

static inline void dense_network(Flow *flow, Options o) {
    dense(flow, o.width);
    activate(flow, o.activation);
}

static inline Needs conv_needs(Options o) {
    ad_shape input = AD_SHAPE(o.batch, o.side, o.side, o.width);
    return (Needs){input, with_bias(9 * o.width, o.width), 1, ad_nn_count(input)};
}

static inline void conv_network(Flow *flow, Options o) {
    convolve(flow, o.width, 3, (ad_convolution){0});
    activate(flow, o.activation);
}

static inline Needs mlp_needs(Options o) {
    ptrdiff_t inputs = o.side * o.side;
    return (Needs){AD_SHAPE(o.batch, inputs), with_bias(inputs, o.width) + with_bias(o.width, 10),
                   2, o.batch * larger(o.width, 10)};
}

static inline void mlp_network(Flow *flow, Options o) {
    dense(flow, o.width);
    activate(flow, TANH);
    dense(flow, 10);
}

static inline Needs mlp_bn_needs(Options o) {
    ptrdiff_t parameters =
        (32 + (o.depth - 2) * o.width + 3 * (o.depth - 1)) * o.width + with_bias(o.width, 10);
    return (Needs){AD_SHAPE(o.batch, 32), parameters, 2, o.batch * larger(o.width, 10)};
}

static inline void mlp_bn_network(Flow *flow, Options o) {
    for (int layer = 1; layer < o.depth; layer++) {
        dense(flow, o.width);
        batch_norm(flow);
        activate(flow, o.activation);
    }
    dense(flow, 10);
}

static inline Needs lenet_needs(Options o) {
    ptrdiff_t parameters = with_bias(25, 6) + with_bias(150, 16) + with_bias(256, 120) +
                           with_bias(120, 84) + with_bias(84, 10);
    return (Needs){AD_SHAPE(o.batch, 28, 28, 1), parameters, 2, o.batch * 24 * 24 * 6};
}

static inline void lenet_network(Flow *flow, __attribute__((unused)) Options o) {
    for (int layer = 0; layer < 2; layer++) {
        convolve(flow, layer ? 16 : 6, 5, (ad_convolution){0});
        activate(flow, RELU);
        max_pool(flow);
    }
    flatten(flow);
    for (int layer = 0; layer < 2; layer++) {
        dense(flow, layer ? 84 : 120);
        activate(flow, RELU);
    }
    dense(flow, 10);
}

/* The depth is 11, 13, 16 or 19. The width is that of the first block, usually 64. */
static inline int vgg_repeats(Options o, int block) {
    return block < 2 ? 1 + (o.depth > 11) : (o.depth - 5) / 3;
}
static inline ptrdiff_t vgg_filters(Options o, int block) {
    return o.width << (block < 3 ? block : 3);
}

static inline Needs vgg_needs(Options o) {
    ptrdiff_t parameters = 0, inputs = 3, hidden = 64 * o.width;
    for (int block = 0; block < 5; block++)
        for (int i = 0; i < vgg_repeats(o, block); i++) {
            parameters += (9 * inputs + 3) * vgg_filters(o, block);
            inputs = vgg_filters(o, block);
        }
    parameters += with_bias(inputs, hidden) + with_bias(hidden, hidden) + with_bias(hidden, 10);
    return (Needs){AD_SHAPE(o.batch, 32, 32, 3), parameters, 2, o.batch * 32 * 32 * o.width};
}

static inline void vgg_layers(Flow *flow, Options o, Activation activation, void pool(Flow *)) {
    for (int block = 0; block < 5; block++) {
        for (int i = 0; i < vgg_repeats(o, block); i++) {
            convolve(flow, vgg_filters(o, block), 3, (ad_convolution){.padding = {1, 1}});
            batch_norm(flow);
            activate(flow, activation);
        }
        pool(flow);
    }
    flatten(flow);
    for (int layer = 0; layer < 2; layer++) {
        dense(flow, 64 * o.width);
        activate(flow, activation);
    }
    dense(flow, 10);
}

static inline void vgg_network(Flow *flow, Options o) { vgg_layers(flow, o, RELU, max_pool); }

/* VGG without kinks, for checking: no rounding can turn a choice. */
static inline Needs smooth_vgg_needs(Options o) { return vgg_needs(o); }
static inline void smooth_vgg_network(Flow *flow, Options o) {
    vgg_layers(flow, o, GELU, mean_pool);
}

/* The widths 192, 384 and 768 are called tiny, small and base. */
enum { PATCH = 16, HEAD = 64, CLASSES = 1000 };

static inline Needs vit_needs(Options o) {
    ptrdiff_t w = o.width, tokens = (o.side / PATCH) * (o.side / PATCH);
    ptrdiff_t block = 4 * w + 4 * with_bias(w, w) + with_bias(w, 4 * w) + with_bias(4 * w, w);
    ptrdiff_t ends = with_bias(3 * PATCH * PATCH, w) + (tokens + 2) * w + with_bias(w, CLASSES);
    ptrdiff_t sample = larger(tokens * larger(4 * w, w / HEAD * tokens), CLASSES);
    return (Needs){AD_SHAPE(o.batch, o.side, o.side, 3), o.depth * block + ends, 3,
                   o.batch * sample};
}

static inline void layer_norm(Flow *flow, ad_shape shape, const float *x) {
    const float *scale = parameter(flow, shape.size[2]), *shift = parameter(flow, shape.size[2]);
    advance(flow, ad_nn_layer_norm(flow->free, shape, x, scale, shift, EPSILON));
}

/* `qkv` has room for three tensors of the flow's shape. */
static inline void attend(Flow *flow, float *qkv) {
    ad_shape shape = flow->shape, swap = AD_SHAPE(0, 2, 1, 3), by_head;
    ptrdiff_t width = shape.size[2], count = ad_nn_count(shape);
    for (int i = 0; i < 3; i++) {
        dense_into(flow, flow->free, width);
        by_head = ad_nn_permute(qkv + i * count,
                                AD_SHAPE(shape.size[0], shape.size[1], width / HEAD, HEAD),
                                flow->free, swap);
    }
    ad_nn_scale(qkv, by_head, 1 / sqrtf(HEAD), qkv);
    advance(flow, ad_nn_matmul(flow->free, by_head, qkv, by_head, qkv + count, AD_TRANSPOSE_B));
    ad_nn_softmax(flow->other, flow->shape, flow->other);
    advance(flow, ad_nn_matmul(flow->free, flow->shape, flow->x, by_head, qkv + 2 * count, 0));
    ad_nn_permute(flow->free, by_head, flow->x, swap);
    advance(flow, shape);
    dense(flow, width);
}

/* The third buffer holds the residual stream and the attention's inputs. */
static inline void vit_network(Flow *flow, Options o) {
    float *stream = flow->other + (flow->other - flow->free);
    convolve(flow, o.width, PATCH, (ad_convolution){.stride = {PATCH, PATCH}});
    ptrdiff_t tokens = flow->shape.size[1] * flow->shape.size[2];
    ad_shape shape = AD_SHAPE(o.batch, tokens, o.width);
    ad_nn_add(stream, shape, flow->x, AD_SHAPE(tokens, o.width), parameter(flow, tokens * o.width));
    for (int block = 0; block < o.depth; block++) {
        layer_norm(flow, shape, stream);
        attend(flow, stream + ad_nn_count(shape));
        ad_nn_axpy(stream, shape, 1, flow->x);
        layer_norm(flow, shape, stream);
        dense(flow, 4 * o.width);
        activate(flow, GELU);
        dense(flow, o.width);
        ad_nn_axpy(stream, shape, 1, flow->x);
    }
    layer_norm(flow, shape, stream);
    advance(flow, ad_nn_mean(flow->free, shape, flow->x, 1));
    dense(flow, CLASSES);
}
