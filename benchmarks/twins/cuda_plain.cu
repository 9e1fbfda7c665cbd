// The straightforward twins in CUDA, and the vendor's matrix product.
#include "cuda_support.hpp"

#include <cublas_v2.h>

namespace bench::twin {
namespace {

template <class Body>
__global__ void each_index(Index count, Body body) {
    if (own_index() < count) body(own_index());
}

template <class Body>
__global__ void each_pair(Index rows, Index columns, Body body) {
    const unsigned row = blockIdx.y * blockDim.y + threadIdx.y;
    if (row < rows && own_index() < columns) body(row, own_index());
}

template <class Body>
void for_each(Index count, Body body) {
    each_index<<<blocks_for(count, 256), 256, 0, stream()>>>(count, body);
}

template <class Body>
void for_each(Index rows, Index columns, Body body) {
    each_pair<<<dim3(blocks_for(columns, 32), blocks_for(rows, 8)), dim3(32, 8), 0, stream()>>>(rows, columns, body);
}

class Flag {
public:
    Index* reset() {
        require(cudaMemsetAsync(value_, 0xff, sizeof(Index), stream()));
        return value_;
    }

    Index read() const {
        Index value = 0;
        require(cudaMemcpyAsync(&value, value_, sizeof value, cudaMemcpyDeviceToHost, stream()));
        return wait(), value;
    }

private:
    Index* value_ = allocate<Index>(1);
};

__global__ void radix_two(float2* out, const float2* in, const float2* roots) {
    __shared__ float2 x[512];
    for (unsigned i = threadIdx.x; i < 512; i += 256) x[__brev(i) >> 23] = in[512 * blockIdx.x + i];
    for (unsigned half = 1; half < 512; half *= 2) {
        __syncthreads();
        const unsigned k = threadIdx.x & (half - 1);
        const unsigned i = 2 * threadIdx.x - k;
        const float2 root = roots[k * 256 / half], even = x[i], odd = x[i + half];
        const float2 turned{odd.x * root.x - odd.y * root.y, odd.x * root.y + odd.y * root.x};
        x[i] = {even.x + turned.x, even.y + turned.y};
        x[i + half] = {even.x - turned.x, even.y - turned.y};
    }
    __syncthreads();
    for (unsigned i = threadIdx.x; i < 512; i += 256) out[512 * blockIdx.x + i] = x[i];
}

} // namespace

void fft(float* out, const float* in, const float* roots, Index transforms) {
    radix_two<<<blocks_for(transforms, 1), 256, 0, stream()>>>(
        reinterpret_cast<float2*>(out), reinterpret_cast<const float2*>(in), reinterpret_cast<const float2*>(roots));
}

// In its default mode, cuBLAS uses no tensor cores for floats.
void gemm(float* c, const float* a, const float* b, Index side) {
    static const cublasHandle_t handle = [] {
        cublasHandle_t made = nullptr;
        cublasCreate(&made);
        cublasSetStream(made, stream());
        return made;
    }();
    const auto n = static_cast<int>(side);
    const float one = 1, zero = 0;
    if (cublasSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, n, n, n, &one, b, n, a, n, &zero, c, n) != CUBLAS_STATUS_SUCCESS)
        throw std::runtime_error("cuBLAS failed");
}

} // namespace bench::twin

#include "plain.hpp"
