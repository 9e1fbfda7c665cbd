// What the twins in CUDA share.
#pragma once

#include "twins.hpp"

#include <cuda_runtime.h>

#include <stdexcept>

namespace bench::twin {

inline void require(cudaError_t status) {
    if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

inline cudaStream_t stream() {
    static const cudaStream_t made = [] {
        cudaStream_t stream = nullptr;
        require(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
        return stream;
    }();
    return made;
}

/// It is never freed.
template <class T>
T* allocate(std::size_t count) {
    T* block = nullptr;
    require(cudaMalloc(&block, count * sizeof(T)));
    return block;
}

inline unsigned blocks_for(Index count, Index each) { return static_cast<unsigned>((count + each - 1) / each); }

__device__ inline unsigned own_index() { return blockIdx.x * blockDim.x + threadIdx.x; }

} // namespace bench::twin
