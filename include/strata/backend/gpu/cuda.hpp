#pragma once

#if !defined(__CUDACC__)
#error "strata: the Cuda back-end needs nvcc."
#endif
#if defined(__NVCC__) && !defined(__CUDACC_RELAXED_CONSTEXPR__)
#error "strata: pass --expt-relaxed-constexpr --extended-lambda --Werror cross-execution-space-call to nvcc."
#endif

#include <strata/backend/gpu/backend.hpp>
#include <strata/backend/gpu/nvidia.hpp>

#include <cuda_runtime.h>

namespace strata {
namespace gpu {

struct CudaApi : NvidiaCalls {
    static constexpr const char* name = "cuda";
    static constexpr const char* pinned_name = "cuda pinned";
    static constexpr const char* managed_name = "cuda managed";

    using Status = cudaError_t;
    using Stream = cudaStream_t;
    using Event = cudaEvent_t;
    using Graph = cudaGraph_t;
    using Executable = cudaGraphExec_t;
    using Properties = cudaDeviceProp;
    using KernelAttributes = cudaFuncAttributes;

    static constexpr Status success = cudaSuccess;
    static constexpr Status not_ready = cudaErrorNotReady;
    static constexpr Status out_of_memory = cudaErrorMemoryAllocation;

    static constexpr auto error_name = cudaGetErrorName;
    static constexpr auto error_text = cudaGetErrorString;
    static constexpr auto count_devices = cudaGetDeviceCount;
    static constexpr auto get_device = cudaGetDevice;

    static constexpr auto properties = cudaGetDeviceProperties;
    static constexpr auto memory_info = cudaMemGetInfo;
    static constexpr auto free = cudaFree;
    static constexpr auto free_pinned = cudaFreeHost;
    static constexpr auto destroy_stream = cudaStreamDestroy;
    static constexpr auto query_stream = cudaStreamQuery;
    static constexpr auto wait_for_stream = cudaStreamSynchronize;
    static constexpr auto record_event = cudaEventRecord;
    static constexpr auto query_event = cudaEventQuery;
    static constexpr auto wait_for_event = cudaEventSynchronize;
    static constexpr auto elapsed = cudaEventElapsedTime;
    static constexpr auto last_error = cudaGetLastError;
    static constexpr auto bus_id = cudaDeviceGetPCIBusId;
    static constexpr auto unmap = cudaHostUnregister;
    static constexpr auto end_capture = cudaStreamEndCapture;
    static constexpr auto launch_graph = cudaGraphLaunch;
    static constexpr auto destroy_graph = cudaGraphDestroy;
    static constexpr auto destroy_executable = cudaGraphExecDestroy;

    static void clear_error() { static_cast<void>(cudaGetLastError()); }

    /// The errors of calls that are not permitted during a capture.
    static bool is_capture_error(Status status) {
        return status >= cudaErrorStreamCaptureUnsupported && status <= cudaErrorStreamCaptureWrongThread;
    }

    /// Errors that poison the context.
    static bool is_fatal(Status status) {
        return status == cudaErrorIllegalAddress || status == cudaErrorLaunchTimeout || status == cudaErrorAssert ||
               status == cudaErrorECCUncorrectable || status == cudaErrorMpsClientTerminated ||
               status == cudaErrorExternalDevice ||
               (status >= cudaErrorHardwareStackError && status <= cudaErrorLaunchFailure);
    }

    static Status attribute(int* value, Attribute which, int device) {
        constexpr cudaDeviceAttr native[] = {cudaDevAttrMultiProcessorCount, cudaDevAttrMaxThreadsPerMultiProcessor,
                                             cudaDevAttrMaxSharedMemoryPerBlockOptin, cudaDevAttrWarpSize};
        return cudaDeviceGetAttribute(value, native[static_cast<int>(which)], device);
    }

    static Status allocate(void** block, std::size_t bytes) { return cudaMalloc(block, bytes); }

    static Status allocate_pinned(void** block, std::size_t bytes) {
        return cudaHostAlloc(block, bytes, cudaHostAllocPortable | cudaHostAllocMapped);
    }

    static Status allocate_managed(void** block, std::size_t bytes) {
        return cudaMallocManaged(block, bytes, cudaMemAttachGlobal);
    }

    static Status map(void* block, std::size_t bytes, bool is_read_only) {
        return cudaHostRegister(block, bytes,
                                cudaHostRegisterPortable | cudaHostRegisterMapped |
                                    (is_read_only ? cudaHostRegisterReadOnly : 0));
    }
    static Status mapped_address(void** mapped, void* block) { return cudaHostGetDevicePointer(mapped, block, 0); }

    static Status prefetch(const void* block, std::size_t bytes, int device, Stream stream) {
        return cudaMemPrefetchAsync(block, bytes, cudaMemLocation{cudaMemLocationTypeDevice, device}, 0, stream);
    }

    static Status copy(void* to, const void* from, std::size_t bytes, Stream stream) {
        return cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream);
    }

    static Status copy_2d(void* to, std::size_t to_pitch, const void* from, std::size_t from_pitch, std::size_t width,
                          std::size_t rows, Stream stream) {
        return cudaMemcpy2DAsync(to, to_pitch, from, from_pitch, width, rows, cudaMemcpyDefault, stream);
    }

    static Status create_stream(Stream* stream) { return cudaStreamCreateWithFlags(stream, cudaStreamNonBlocking); }
    static Status stream_wait_event(Stream stream, Event event) { return cudaStreamWaitEvent(stream, event, 0); }

    static Status add_callback(Stream stream, cudaStreamCallback_t callback, void* data) {
        return cudaStreamAddCallback(stream, callback, data, 0);
    }

    static Status create_event(Event* event, EventUse use) {
        constexpr unsigned flags[] = {cudaEventDisableTiming, cudaEventDefault,
                                      cudaEventDisableTiming | cudaEventBlockingSync};
        return cudaEventCreateWithFlags(event, flags[static_cast<int>(use)]);
    }

    /// Relaxed, so that the pool may allocate and poll its events meanwhile. The queue refuses what must not be
    /// captured.
    static Status begin_capture(Stream stream) { return cudaStreamBeginCapture(stream, cudaStreamCaptureModeRelaxed); }

    static Status instantiate(Executable* ready, Graph graph) { return cudaGraphInstantiateWithFlags(ready, graph, 0); }

    static Status update_executable(Executable ready, Graph graph) {
        cudaGraphExecUpdateResultInfo result{};
        return cudaGraphExecUpdate(ready, graph, &result);
    }

    STRATA_MODULE_LOCAL static Status kernel_attributes(KernelAttributes* attributes, const void* kernel) {
        return cudaFuncGetAttributes(attributes, kernel);
    }

    STRATA_MODULE_LOCAL static Status allow_shared(const void* kernel, int bytes) {
        return cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes);
    }

    static Index max_blocks(Index /*threads*/) { return INT32_MAX; }

    static bool can_start_early(const KernelAttributes& attributes) { return attributes.ptxVersion >= 90; }

    STRATA_MODULE_LOCAL static Status launch(const void* kernel, dim3 grid, dim3 block, void** params,
                                             std::size_t shared, bool early, Stream stream) {
        cudaLaunchAttribute overlap{};
        overlap.id = cudaLaunchAttributeProgrammaticStreamSerialization;
        overlap.val.programmaticStreamSerializationAllowed = 1;
        const cudaLaunchConfig_t config{grid, block, shared, stream, &overlap, early ? 1U : 0U};
        return cudaLaunchKernelExC(&config, kernel, params);
    }
};

} // namespace gpu

/// NVIDIA GPUs through the CUDA runtime.
struct Cuda : gpu::BackendBase<gpu::CudaApi> {};

} // namespace strata
