// Included before every source that is built for HIP's NVIDIA platform. It lets the headers of HIP 5, which Debian
// ships, compile with CUDA 13, which removed or changed much of what they forward to.
#pragma once
#pragma GCC system_header

#include <cuda_runtime.h>
#include <hip/hip_version.h>

#if HIP_VERSION_MAJOR < 6

#include <cuda.h>
#include <cuda_fp16.h>
#include <cuda_profiler_api.h>

namespace strata::hip_bridge {

struct Properties : cudaDeviceProp {
    int clockRate, memoryClockRate, computeMode, kernelExecTimeoutEnabled, cooperativeMultiDeviceLaunch;
};

inline cudaError_t get_properties(Properties* properties, int device) {
    *properties = {};
    cudaDeviceGetAttribute(&properties->clockRate, cudaDevAttrClockRate, device);
    cudaDeviceGetAttribute(&properties->memoryClockRate, cudaDevAttrMemoryClockRate, device);
    cudaDeviceGetAttribute(&properties->computeMode, cudaDevAttrComputeMode, device);
    cudaDeviceGetAttribute(&properties->kernelExecTimeoutEnabled, cudaDevAttrKernelExecTimeout, device);
    return cudaGetDeviceProperties(properties, device);
}

inline cudaMemLocation location(int device) {
    if (device == cudaCpuDeviceId) return {cudaMemLocationTypeHost, 0};
    return {cudaMemLocationTypeDevice, device};
}

} // namespace strata::hip_bridge

template <class T, int Rank, cudaTextureReadMode Mode>
struct texture;

#pragma push_macro("cuCtxCreate")
#undef cuCtxCreate
#define cuCtxCreate(context, flags, device) cuCtxCreate_v4(context, nullptr, flags, device)
#define cudaDeviceProp strata::hip_bridge::Properties
#define cudaGetDeviceProperties strata::hip_bridge::get_properties
#define cudaDevAttrCooperativeMultiDeviceLaunch cudaDevAttrReserved96
#define cudaMemAdvise(p, n, advice, d) cudaMemAdvise(p, n, advice, strata::hip_bridge::location(d))
#define cudaMemPrefetchAsync(p, n, d, s) cudaMemPrefetchAsync(p, n, strata::hip_bridge::location(d), 0, s)
#define cudaGraphAddDependencies(g, from, to, n) cudaGraphAddDependencies(g, from, to, nullptr, n)
#define cudaGraphRemoveDependencies(g, from, to, n) cudaGraphRemoveDependencies(g, from, to, nullptr, n)
#define cudaGraphGetEdges(g, from, to, n) cudaGraphGetEdges(g, from, to, nullptr, n)
#define cudaGraphNodeGetDependencies(g, nodes, n) cudaGraphNodeGetDependencies(g, nodes, nullptr, n)
#define cudaGraphNodeGetDependentNodes(g, nodes, n) cudaGraphNodeGetDependentNodes(g, nodes, nullptr, n)
#define cudaStreamGetCaptureInfo_v2(s, c, id, g, nodes, n) cudaStreamGetCaptureInfo(s, c, id, g, nodes, nullptr, n)
#define cudaStreamUpdateCaptureDependencies(s, nodes, n, f) cudaStreamUpdateCaptureDependencies(s, nodes, nullptr, n, f)
#define cudaBindTexture(...) cudaErrorNotSupported
#define cudaBindTexture2D(...) cudaErrorNotSupported
#define cudaBindTextureToArray(...) cudaErrorNotSupported
#define cudaUnbindTexture(...) cudaErrorNotSupported
#define cudaGetTextureAlignmentOffset(...) cudaErrorNotSupported
#define cudaLaunchCooperativeKernelMultiDevice(...) cudaErrorNotSupported

#include <hip/hip_runtime.h>

#pragma pop_macro("cuCtxCreate")
#undef cudaDeviceProp
#undef cudaGetDeviceProperties
#undef cudaMemAdvise
#undef cudaMemPrefetchAsync
#undef cudaGraphAddDependencies
#undef cudaGraphRemoveDependencies
#undef cudaGraphGetEdges
#undef cudaGraphNodeGetDependencies
#undef cudaGraphNodeGetDependentNodes
#undef cudaStreamUpdateCaptureDependencies

#endif
