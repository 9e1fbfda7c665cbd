// The scoreboard in hand-tuned CUDA and CUB.
#include "../workloads/formulas.hpp"
#include "cuda_support.hpp"

#include <cub/block/block_reduce.cuh>
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_scan.cuh>

#include <map>

namespace bench::twin {
namespace {

unsigned processors() {
    static const int count = [] {
        int found = 0;
        require(cudaDeviceGetAttribute(&found, cudaDevAttrMultiProcessorCount, 0));
        return found;
    }();
    return static_cast<unsigned>(count);
}

template <class T>
struct alignas(16) Wide {
    static constexpr int count = 16 / sizeof(T);
    T at[count];
};

template <class Function, class T, class... In>
__global__ void map_wide(Function function, Wide<T>* __restrict__ out, const In* __restrict__... in) {
    const auto apply = [&](const In... loaded) {
        Wide<T> results;
        for (int k = 0; k < results.count; ++k) results.at[k] = function(loaded.at[k]...);
        out[own_index()] = results;
    };
    apply(in[own_index()]...);
}

template <class T, class Function, class... In>
void map(T* out, Index size, Function function, const In*... in) {
    map_wide<<<blocks_for(size, 256 * Wide<T>::count), 256, 0, stream()>>>(function, reinterpret_cast<Wide<T>*>(out),
                                                                           reinterpret_cast<const Wide<In>*>(in)...);
}

__device__ unsigned finished_blocks;

/// The last block to finish adds up the others' sums, and writes to the host.
template <class T>
__global__ void __launch_bounds__(1024) dot_blocks(const Wide<T>* __restrict__ a, const Wide<T>* __restrict__ b,
                                                   unsigned count, T* sums, volatile T* result) {
    using Reduce = cub::BlockReduce<T, 1024>;
    __shared__ typename Reduce::TempStorage room;
    T sum = 0;
#pragma unroll 4
    for (unsigned i = own_index(); i < count; i += gridDim.x * 1024) {
        const Wide<T> x = a[i], y = b[i];
        for (int k = 0; k < x.count; ++k) sum += x.at[k] * y.at[k];
    }
    sum = Reduce(room).Sum(sum);
    if (gridDim.x > 1) {
        bool is_last = false;
        if (threadIdx.x == 0) {
            sums[blockIdx.x] = sum;
            __threadfence();
            is_last = atomicInc(&finished_blocks, gridDim.x - 1) == gridDim.x - 1;
        }
        if (__syncthreads_or(is_last) == 0) return;
        sum = Reduce(room).Sum(threadIdx.x < gridDim.x ? __ldcg(sums + threadIdx.x) : 0);
    }
    if (threadIdx.x == 0) *result = sum;
}

template <class T>
T dot_of(const T* a, const T* b, Index size) {
    static T* const sums = allocate<T>(1024);
    static volatile T* const result = [] {
        T* pinned = nullptr;
        require(cudaMallocHost(&pinned, sizeof(T)));
        return pinned;
    }();
    *result = NAN;
    const unsigned blocks = size <= 1 << 14 ? 1 : size <= 1 << 22 ? processors() : 2 * processors();
    dot_blocks<<<blocks, 1024, 0, stream()>>>(reinterpret_cast<const Wide<T>*>(a), reinterpret_cast<const Wide<T>*>(b),
                                              blocks_for(size, Wide<T>::count), sums, result);
    require(cudaGetLastError());
    while (std::isnan(*result)) {
    }
    return *result;
}

/// `algorithm(scratch, bytes)` is one of CUB's. The scratch memory is kept.
template <class Algorithm>
void with_scratch(const Algorithm& algorithm) {
    static void* scratch = nullptr;
    static std::size_t capacity = 0;
    std::size_t bytes = 0;
    require(algorithm(nullptr, bytes));
    if (bytes > capacity) cudaFree(scratch), scratch = allocate<char>(capacity = bytes);
    require(algorithm(scratch, bytes));
}

/// Each lane has its own column of counters, and so its own bank.
__global__ void __launch_bounds__(1024)
    count_bytes(unsigned* bins, const Wide<unsigned>* __restrict__ values, unsigned count) {
    __shared__ unsigned counters[256 * 32];
    for (unsigned k = threadIdx.x; k < 256 * 32; k += 1024) counters[k] = 0;
    __syncthreads();
#pragma unroll 2
    for (unsigned i = own_index(); i < count; i += gridDim.x * 1024) {
        const Wide<unsigned> words = values[i];
        for (int k = 0; k < 16; ++k)
            atomicAdd(counters + 32 * (words.at[k / 4] >> k % 4 * 8 & 255) + threadIdx.x % 32, 1);
    }
    __syncthreads();
    if (threadIdx.x >= 256) return;
    unsigned sum = 0;
    for (unsigned k = 0; k < 32; ++k) sum += counters[32 * threadIdx.x + (threadIdx.x + k) % 32];
    atomicAdd(bins + threadIdx.x, sum);
}

/// A thread takes four columns through two planes.
__global__ void seven_point(Wide<float>* __restrict__ out, const Wide<float>* __restrict__ in, int side) {
    const int row = side / 4, plane = side * row;
    const auto inside = static_cast<int>(own_index()) + row;
    if (inside >= plane - row) return;
    const int first = (1 + 2 * static_cast<int>(blockIdx.y)) * plane + inside;
    const Wide<float> column[] = {in[first - plane], in[first], in[first + plane], in[first + 2 * plane]};
    for (int z = 0, i = first; z < 2; ++z, i += plane) {
        const Wide<float> centre = column[z + 1], north = in[i - row], south = in[i + row];
        const float line[] = {in[i - 1].at[3], centre.at[0], centre.at[1], centre.at[2], centre.at[3], in[i + 1].at[0]};
        Wide<float> results;
        for (int k = 0; k < 4; ++k)
            results.at[k] = 0.4F * line[k + 1] + 0.1F * (line[k] + line[k + 2] + north.at[k] + south.at[k] +
                                                         column[z].at[k] + column[z + 2].at[k]);
        out[i] = results;
    }
}

__global__ void __launch_bounds__(256)
    forces(float* __restrict__ out, const float* __restrict__ bodies, unsigned count) {
    constexpr int each = 2;
    __shared__ float4 tile[256];
    const auto body = [&](unsigned i) {
        return float4{bodies[i], bodies[count + i], bodies[2 * count + i], bodies[3 * count + i]};
    };
    const unsigned first = blockIdx.x * 256 * each + threadIdx.x;
    float4 own[each];
    float3 sums[each]{};
    for (int k = 0; k < each; ++k) own[k] = body(first + 256 * k);
    for (unsigned next = threadIdx.x; next < count; next += 256) {
        tile[threadIdx.x] = body(next);
        __syncthreads();
#pragma unroll 16
        for (const float4 other : tile) {
            for (int k = 0; k < each; ++k) {
                const float dx = other.x - own[k].x, dy = other.y - own[k].y, dz = other.z - own[k].z;
                float r = softening + dx * dx + dy * dy + dz * dz;
                asm("rsqrt.approx.ftz.f32 %0, %0;" : "+f"(r));
                const float pull = other.w * r * r * r;
                sums[k].x += dx * pull, sums[k].y += dy * pull, sums[k].z += dz * pull;
            }
        }
        __syncthreads();
    }
    for (unsigned k = 0, i = first; k < each; ++k, i += 256)
        out[i] = sums[k].x, out[count + i] = sums[k].y, out[2 * count + i] = sums[k].z;
}

__global__ void turn_tiles(float* __restrict__ out, const float* __restrict__ in, unsigned side) {
    __shared__ float tile[64][65];
    const unsigned top = 64 * blockIdx.x, left = 64 * blockIdx.y;
    for (unsigned k = 0, y = threadIdx.y; k < 8; ++k, y += 8)
        tile[y][threadIdx.x] = in[(top + y) * side + left + threadIdx.x];
    __syncthreads();
    for (unsigned k = 0, y = threadIdx.y; k < 8; ++k, y += 8)
        out[(left + y) * side + top + threadIdx.x] = tile[threadIdx.x][y];
}

__global__ void nothing() {}

__global__ void decay(float* x) {
#if __CUDA_ARCH__ >= 900
    cudaTriggerProgrammaticLaunchCompletion();
    cudaGridDependencySynchronize();
#endif
    x[own_index()] = x[own_index()] * 0.99F + 0.02F;
}

cudaGraphExec_t record_chain(float* x, Index size) {
    cudaFuncAttributes compiled{};
    require(cudaFuncGetAttributes(&compiled, decay));
    cudaLaunchAttribute overlap{};
    overlap.id = cudaLaunchAttributeProgrammaticStreamSerialization;
    overlap.val.programmaticStreamSerializationAllowed = compiled.ptxVersion >= 90 && size <= 1 << 15;
    const cudaLaunchConfig_t config{blocks_for(size, 256), 256, 0, stream(), &overlap, 1};
    cudaGraph_t graph = nullptr;
    cudaGraphExec_t ready = nullptr;
    require(cudaStreamBeginCapture(stream(), cudaStreamCaptureModeThreadLocal));
    for (int step = 0; step < 20; ++step) require(cudaLaunchKernelEx(&config, decay, x));
    require(cudaStreamEndCapture(stream(), &graph));
    require(cudaGraphInstantiateWithFlags(&ready, graph, 0));
    require(cudaGraphDestroy(graph));
    return ready;
}

} // namespace

void wait() {
    require(cudaGetLastError());
    require(cudaStreamSynchronize(stream()));
}

void triad(double* a, const double* b, const double* c, Index size) {
    map(a, size, [] __device__(double x, double y) { return x + 0.4 * y; }, b, c);
}

double dot(const double* a, const double* b, Index size) { return dot_of(a, b, size); }
float dot(const float* a, const float* b, Index size) { return dot_of(a, b, size); }

void scale_bytes(std::uint8_t* y, const std::uint8_t* x, Index size) {
    map(y, size, [] __device__(std::uint8_t value) { return static_cast<std::uint8_t>(3 * value + 7); }, x);
}

void scan(int* out, const int* in, Index size) {
    with_scratch([=](void* scratch, std::size_t& bytes) {
        return cub::DeviceScan::ExclusiveSum(scratch, bytes, in, out, static_cast<int>(size), stream());
    });
}

void histogram(unsigned* bins, const std::uint8_t* values, Index size) {
    require(cudaMemsetAsync(bins, 0, 256 * sizeof(unsigned), stream()));
    count_bytes<<<2 * processors(), 1024, 0, stream()>>>(bins, reinterpret_cast<const Wide<unsigned>*>(values),
                                                         blocks_for(size, 16));
}

void stencil(float* out, const float* in, Index side) {
    seven_point<<<dim3(blocks_for(side * side / 4, 256), blocks_for(side - 2, 2)), 256, 0, stream()>>>(
        reinterpret_cast<Wide<float>*>(out), reinterpret_cast<const Wide<float>*>(in), static_cast<int>(side));
}

void black_scholes(float* price, const float* spot, const float* strike, const float* years, Index size) {
    map(
        price, size, [] __device__(float s, float k, float t) { return call_price<StandardMath>(s, k, t); }, spot,
        strike, years);
}

void nbody(float* out, const float* bodies, Index count) {
    forces<<<blocks_for(count, 512), 256, 0, stream()>>>(out, bodies, static_cast<unsigned>(count));
}

void transpose(float* out, const float* in, Index side) {
    turn_tiles<<<dim3(blocks_for(side, 64), blocks_for(side, 64)), dim3(64, 8), 0, stream()>>>(
        out, in, static_cast<unsigned>(side));
}

void launch() { nothing<<<1, 32, 0, stream()>>>(); }

void chain(float* x, Index size) {
    static std::map<std::pair<float*, Index>, cudaGraphExec_t> graphs;
    cudaGraphExec_t& graph = graphs[{x, size}];
    if (graph == nullptr) graph = record_chain(x, size);
    require(cudaGraphLaunch(graph, stream()));
    wait();
}

float allocate_and_fill(Index size, bool read_back) {
    static const cudaMemPool_t pool = [] {
        cudaMemPool_t found = nullptr;
        std::uint64_t keep_all = UINT64_MAX;
        require(cudaDeviceGetDefaultMemPool(&found, 0));
        require(cudaMemPoolSetAttribute(found, cudaMemPoolAttrReleaseThreshold, &keep_all));
        return found;
    }();
    float* values = nullptr;
    float last = 0;
    require(cudaMallocFromPoolAsync(&values, sizeof(float) * static_cast<std::size_t>(size), pool, stream()));
    map(values, size, [] __device__() { return 1.0F; });
    if (read_back)
        require(cudaMemcpyAsync(&last, values + size - 1, sizeof last, cudaMemcpyDeviceToHost, stream())), wait();
    require(cudaFreeAsync(values, stream()));
    return last;
}

unsigned* sort(const unsigned* given, unsigned* keys, unsigned* spare, Index size) {
    require(cudaMemcpyAsync(keys, given, sizeof(unsigned) * static_cast<std::size_t>(size), cudaMemcpyDeviceToDevice,
                            stream()));
    cub::DoubleBuffer both(keys, spare);
    with_scratch([&](void* scratch, std::size_t& bytes) {
        return cub::DeviceRadixSort::SortKeys(scratch, bytes, both, static_cast<int>(size), 0, 32, stream());
    });
    return both.Current();
}

} // namespace bench::twin
