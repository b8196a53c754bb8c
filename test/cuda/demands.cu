// A rerun's copies hold all that the kernel touches, however it computes its indices. Each kernel works on
// parts of one allocation, which the next one overwrites. Cooperative groups reduce over warps.
// RUN: %check_cuda
#include "device.h"
#include "emulator_counts.h"

#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>

enum { N = 24, BLOCKS = 2, THREADS = 5, PART = 200, ALL = 1 << 12 };

struct View {
    const double *at;
    int rows, lead;
};

/* Thread `t` of `all` adds to y[t] alone. */
template <int Way>
static __host__ __device__ void gather(int t, int all, int n, View x, double *y) {
    double sum = 0;
    for (int i = t; Way == 0 && i < n; i += (unsigned)all)
        sum += x.at[i] * x.at[-i / 2];
    for (int i = n - 1 - t; Way == 1 && i >= -3; i -= 2)
        sum = sin(sum) + x.at[i < 0 ? 0 : i] * x.at[(i + 40) & 31];
    for (int row = 0; Way == 2 && row < x.rows; row++)
        for (size_t column = row; column <= (size_t)t; column++)
            sum += x.at[row * x.lead + column] * x.at[(column << 1) % 7];
    for (unsigned half = n; Way == 3 && half > 0; half /= 2)
        sum = cos(sum) * x.at[half + (t ^ 5)];
    const double *walker = x.at + t;
    for (int i = 0; Way == 4 && i < n && sum < 9; i++, walker += 3)
        sum += *walker * *walker;
    if (Way == 5 && (unsigned)(t - 2) < (unsigned)n && t != 4)
        sum = x.at[(unsigned char)(t * 37) / 4] * x.at[t - 2];
    if (Way == 6) /* only the allocation bounds this */
        sum = x.at[(int)(40 * x.at[t])] * x.at[t];
    for (unsigned i = 0; Way == 7;) { /* neither `!=` bounds its counter */
        sum += x.at[i] * x.at[0];
        if (++i == (unsigned)(n - N) || sum > 9)
            break;
    }
    for (long i = t, never = n - 2 * N; Way == 8 && i != never && i < n; i += 2)
        sum += x.at[i] * x.at[t];
    y[t] += sum;
}

template <int Way> static __global__ void kernel(int n, View x, double *y) {
    gather<Way>((int)(blockIdx.x * blockDim.x + threadIdx.x), (int)(gridDim.x * blockDim.x), n, x,
                y);
}

template <int Way, bool IsOnDevice> static void there_and_back(double *x) {
    for (int k = 0; k < 2; k++) {
        View from = {x + PART * (1 + 9 * k), opaque_int(3), opaque_int(11)};
        double *to = x + PART * (10 - 9 * k);
        if constexpr (IsOnDevice)
            kernel<Way><<<BLOCKS, THREADS>>>(opaque_int(N), from, to);
        for (int t = 0; !IsOnDevice && t < BLOCKS * THREADS; t++)
            gather<Way>(t, BLOCKS * THREADS, N, from, to);
    }
}

template <int Way> static void check_way() {
    size_t before = &emulator_counts ? emulator_counts.copied_bytes : 0;
    check_mode<double>(
        "ways", "adjoint", ALL,
        [](double *x, double *dx) { __ad_autodiff(there_and_back<Way, true>, x, dx); },
        [](double *x, double *dx) { __ad_autodiff(there_and_back<Way, false>, x, dx); });
    if (Way != 6 && Way != 7 && &emulator_counts &&
        emulator_counts.copied_bytes - before > 2 * PART * sizeof(double))
        printf("way %d copies %zu bytes\n", Way, emulator_counts.copied_bytes - before),
            check_failures++;
}

namespace cg = cooperative_groups;

template <class Real> static __global__ void normalise(Real *x) {
    auto block = cg::this_thread_block();
    auto half = cg::tiled_partition<16>(block);
    Real own = x[block.thread_rank()];
    Real sum = cg::reduce(cg::tiled_partition<32>(block), own * own, cg::plus<Real>());
    x[block.thread_rank()] =
        cg::reduce(half, own, cg::greater<Real>()) * half.shfl_xor(own, 1) / sum;
}

template <class Real> static void normalised(Real *x) { normalise<<<1, 32>>>(x); }

template <class Real> static void normalised_on_host(Real *x) {
    Real old[32], sum = 0, most[2] = {0, 0};
    for (int i = 0; i < 32; i++)
        old[i] = x[i], sum += x[i] * x[i], most[i / 16] = fmax(most[i / 16], x[i]);
    for (int i = 0; i < 32; i++)
        x[i] = most[i / 16] * old[i ^ 1] / sum;
}

int main() {
    check_way<0>(), check_way<1>(), check_way<2>(), check_way<3>();
    check_way<4>(), check_way<5>(), check_way<6>(), check_way<7>(), check_way<8>();
    CHECK_LAUNCHES(float, normalised<float>, normalised_on_host<float>, 32);
    CHECK_LAUNCHES(double, normalised<double>, normalised_on_host<double>, 32);
    return check_status();
}
