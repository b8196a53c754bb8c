/* The kernels of kernels.h. Each thread computes one result, or its share of one long sum. Transposed maps and
 * shared sums add atomically. */
#include "runtime/nn/cuda/kernels.h"

namespace {

constexpr unsigned THREADS = 256;
constexpr double GELU_LINEAR = 1.5957691216057308, GELU_CUBIC = 0.044715 * GELU_LINEAR;

__device__ unsigned thread_index() { return blockIdx.x * THREADS + threadIdx.x; }

template <class T> __device__ T read(const void *from, unsigned i) {
    return from ? static_cast<const T *>(from)[i] : 1;
}

template <class T> __device__ void write(Operands o, unsigned i, T value) {
    T *y = static_cast<T *>(o.y) + i;
    *y = o.adds ? *y + value : value;
}

template <class T> __device__ void add(Operands o, unsigned i, T value) {
    atomicAdd(static_cast<T *>(o.y) + i, value);
}

template <class T> __device__ T sigmoid(T x) { return 1 / (1 + exp(-x)); }

template <class T> __device__ T sigmoid_slope(T x) {
    T e = exp(-fabs(x));
    return e / ((1 + e) * (1 + e));
}

template <class T> __device__ T smooth(Map map, T x, bool is_slope) {
    T linear = GELU_LINEAR, cubic = T(GELU_CUBIC) * x * x, inner = x * (linear + cubic);
    switch (map) {
    case MAP_GELU:
        return is_slope ? sigmoid(inner) + x * sigmoid_slope(inner) * (linear + 3 * cubic)
                        : x * sigmoid(inner);
    case MAP_TANH:
        return is_slope ? 4 * sigmoid_slope(2 * x) : tanh(x);
    case MAP_SIGMOID:
        return is_slope ? sigmoid_slope(x) : sigmoid(x);
    case MAP_EXP:
        return exp(x);
    default:
        return (is_slope ? -1 / (2 * x) : 1) / sqrt(x);
    }
}

template <class T>
__global__ void map_each(Operands o, Map map, unsigned count, double factor,
                         unsigned char *passes) {
    unsigned i = thread_index();
    if (i >= count)
        return;
    T x = read<T>(o.a, i);
    if (map == MAP_RELU && passes)
        passes[i] = !(x <= 0);
    write<T>(o, i,
             map == MAP_SCALE  ? T(factor) * x
             : map == MAP_RELU ? (x <= 0 ? 0 : x)
             : map == MAP_MASK ? (passes[i] ? x : 0)
                               : smooth(map, x, o.b) * read<T>(o.b, i));
}

struct Offsets {
    unsigned a, b, y;
};

/* The innermost loop is the first. */
__device__ Offsets moved(Offsets at, const Nest &nest, unsigned index) {
#pragma unroll
    for (unsigned level = 0; level < MOST_LOOPS; level++)
        if (level < nest.depth) {
            unsigned own = level + 1 == nest.depth ? index : index % nest.size[level];
            at = {at.a + own * nest.a[level], at.b + own * nest.b[level],
                  at.y + own * nest.y[level]};
            index /= nest.size[level];
        }
    return at;
}

template <class T>
__global__ void sum_each(Operands o, Nest kept, Nest summed, unsigned sharers, double factor) {
    unsigned sharer = thread_index() / kept.count;
    if (sharer >= sharers)
        return;
    Offsets start = moved({}, kept, thread_index() % kept.count);
    T sum = 0;
    for (unsigned i = sharer; i < summed.count; i += sharers) {
        Offsets at = moved(start, summed, i);
        sum += read<T>(o.a, at.a) * read<T>(o.b, at.b);
    }
    if (sharers > 1)
        add(o, start.y, T(factor) * sum);
    else
        write(o, start.y, T(factor) * sum);
}

template <class T>
__global__ void gather_each(Operands o, bool is_transposed, const int *indices, unsigned outer,
                            unsigned from, unsigned to, unsigned inner) {
    unsigned i = thread_index();
    if (i >= outer * to * inner)
        return;
    unsigned source = (i / inner / to * from + indices[i / inner % to]) * inner + i % inner;
    if (is_transposed)
        add(o, source, read<T>(o.a, i));
    else
        write(o, i, read<T>(o.a, source));
}

__host__ __device__ int volume(const int size[WINDOW_AXES]) { return size[0] * size[1] * size[2]; }

/* The index of the input under one tap of the window of output i, or -1 in the padding. */
__device__ int input_under(const Windows &w, int i, int tap) {
    int at = i % w.channels, step = w.channels, window = i / w.channels;
#pragma unroll
    for (int axis = WINDOW_AXES - 1; axis >= 0; axis--) {
        int own = window % w.output[axis] * w.stride[axis] + tap % w.size[axis] - w.padding[axis];
        if (own < 0 || own >= w.input[axis])
            return -1;
        at += own * step;
        step *= w.input[axis];
        window /= w.output[axis];
        tap /= w.size[axis];
    }
    return at + window * step;
}

/* The first of equal numbers wins, and NaN beats all. Padding counts as zeros in a mean. */
template <class T> __global__ void pool_each(Operands o, Pool pool, Windows w, int *where) {
    unsigned i = thread_index();
    if (i >= unsigned(w.batch * volume(w.output) * w.channels))
        return;
    int taps = volume(w.size), best = -1;
    T result = 0;
    for (int tap = 0; tap < taps; tap++) {
        int at = input_under(w, i, tap);
        if (at < 0)
            continue;
        T x = read<T>(o.a, pool == POOL_MEAN_TRANSPOSED ? i : at);
        if (pool == POOL_MEAN_TRANSPOSED)
            add(o, at, x / taps);
        else if (pool == POOL_MEAN)
            result += x / taps;
        else if (best < 0 || x > result || x != x)
            result = x, best = at;
    }
    if (pool != POOL_MEAN_TRANSPOSED)
        write(o, i, result);
    if (where)
        where[i] = best;
}

} // namespace

#define LAUNCH(kernel, count, ...)                                                                 \
    unsigned blocks = ((count) + THREADS - 1) / THREADS;                                           \
    if (o.is_double)                                                                               \
        kernel<double><<<blocks, THREADS>>>(o, __VA_ARGS__);                                       \
    else                                                                                           \
        kernel<float><<<blocks, THREADS>>>(o, __VA_ARGS__)

void launch_map(Operands o, Map map, unsigned count, double factor, unsigned char *passes) {
    LAUNCH(map_each, count, map, count, factor, passes);
}

void launch_sums(Operands o, Nest kept, Nest summed, unsigned sharers, double factor) {
    LAUNCH(sum_each, kept.count * sharers, kept, summed, sharers, factor);
}

void launch_gather(Operands o, bool is_transposed, const int *indices, unsigned outer,
                   unsigned from, unsigned to, unsigned inner) {
    LAUNCH(gather_each, outer * to * inner, is_transposed, indices, outer, from, to, inner);
}

void launch_pool(Operands o, Pool pool, Windows w, int *where) {
    LAUNCH(pool_each, w.batch * volume(w.output) * w.channels, pool, w, where);
}
