#pragma once

#if !defined(__HIP__) && !defined(__CUDACC__)
#error "strata: the Hip back-end needs a HIP compiler, or nvcc with HIP's NVIDIA platform."
#endif

#include <hip/hip_runtime.h>

#include <strata/backend/gpu/backend.hpp>
#if !defined(__HIP__)
#include <strata/backend/gpu/nvidia.hpp>
#endif

namespace strata {
namespace gpu {

#if defined(__HIP__)
struct HipPlatformCalls {
    static bool push_device(int device) noexcept { return hipSetDevice(device) == hipSuccess; }
    static void pop_device(int previous) noexcept { push_device(previous); }
    static bool can_prefetch(int /*device*/) { return true; }

    using CaptureMode = hipStreamCaptureMode;
    static constexpr CaptureMode relaxed_capture = hipStreamCaptureModeRelaxed;

    static void exchange_capture_mode(CaptureMode& mode) noexcept {
        if (hipThreadExchangeStreamCaptureMode(&mode) != hipSuccess) static_cast<void>(hipGetLastError());
    }

    static bool is_captured(hipStream_t stream) noexcept {
        hipStreamCaptureStatus status = hipStreamCaptureStatusNone;
        if (hipStreamIsCapturing(stream, &status) != hipSuccess) static_cast<void>(hipGetLastError());
        return status != hipStreamCaptureStatusNone;
    }

    static bool is_per_thread(hipStream_t stream) { return stream == hipStreamPerThread; }

    // HIP gives no sign of a reset.
    static Index get_context_id(int /*device*/) noexcept { return 0; }
    static Index activate_context(int /*device*/) noexcept { return 0; }

    static Residence residence(const void* address, int device) {
        hipPointerAttribute_t found{};
        if (hipPointerGetAttributes(&found, address) != hipSuccess) {
            static_cast<void>(hipGetLastError());
            return Residence::elsewhere;
        }
#if HIP_VERSION_MAJOR >= 6
        const auto type = found.type;
#else
        const auto type = found.memoryType;
#endif
        if (type == hipMemoryTypeHost) return Residence::pinned;
        const bool is_own = (type == hipMemoryTypeDevice || found.isManaged != 0) && found.device == device;
        return is_own ? Residence::device : Residence::elsewhere;
    }
};
#else
using HipPlatformCalls = NvidiaCalls;
#endif

struct HipApi : HipPlatformCalls {
    static constexpr const char* name = "hip";
    static constexpr const char* pinned_name = "hip pinned";
    static constexpr const char* managed_name = "hip managed";

    using Status = hipError_t;
    using Stream = hipStream_t;
    using Event = hipEvent_t;
    using Graph = hipGraph_t;
    using Executable = hipGraphExec_t;
    using Properties = hipDeviceProp_t;
    using KernelAttributes = hipFuncAttributes;

    static constexpr Status success = hipSuccess;
    static constexpr Status not_ready = hipErrorNotReady;
    static constexpr Status out_of_memory = hipErrorOutOfMemory;

    static constexpr auto error_name = hipGetErrorName;
    static constexpr auto error_text = hipGetErrorString;
    static constexpr auto count_devices = hipGetDeviceCount;
    static constexpr auto get_device = hipGetDevice;
    static constexpr auto properties = hipGetDeviceProperties;
    static constexpr auto memory_info = hipMemGetInfo;
    static constexpr auto free = hipFree;
    static constexpr auto free_pinned = hipHostFree;
    static constexpr auto destroy_stream = hipStreamDestroy;
    static constexpr auto query_stream = hipStreamQuery;
    static constexpr auto wait_for_stream = hipStreamSynchronize;
    static constexpr auto record_event = hipEventRecord;
    static constexpr auto query_event = hipEventQuery;
    static constexpr auto wait_for_event = hipEventSynchronize;
    static constexpr auto elapsed = hipEventElapsedTime;
    static constexpr auto last_error = hipGetLastError;
    static constexpr auto bus_id = hipDeviceGetPCIBusId;
    static constexpr auto unmap = hipHostUnregister;
    static constexpr auto end_capture = hipStreamEndCapture;
    static constexpr auto launch_graph = hipGraphLaunch;
    static constexpr auto destroy_graph = hipGraphDestroy;
    static constexpr auto destroy_executable = hipGraphExecDestroy;

    static void clear_error() { static_cast<void>(hipGetLastError()); }

    static bool is_capture_error(Status status) {
        return status >= hipErrorStreamCaptureUnsupported && status <= hipErrorStreamCaptureWrongThread;
    }

    static bool is_fatal(Status status) {
        return status == hipErrorIllegalAddress || status == hipErrorLaunchTimeOut || status == hipErrorAssert ||
               status == hipErrorLaunchFailure;
    }

    static Status attribute(int* value, Attribute which, int device) {
#if !defined(__HIP__)
        // HIP's NVIDIA platform does not forward this attribute.
        if (which == Attribute::shared_bytes)
            return hipCUDAErrorTohipError(
                cudaDeviceGetAttribute(value, cudaDevAttrMaxSharedMemoryPerBlockOptin, device));
#endif
        constexpr hipDeviceAttribute_t native[] = {
            hipDeviceAttributeMultiprocessorCount, hipDeviceAttributeMaxThreadsPerMultiProcessor,
            hipDeviceAttributeMaxSharedMemoryPerBlock, hipDeviceAttributeWarpSize};
        return hipDeviceGetAttribute(value, native[static_cast<int>(which)], device);
    }

    static Status allocate(void** block, std::size_t bytes) { return hipMalloc(block, bytes); }

    /// Coherent, so that the host sees a kernel's answers while it still runs.
    static Status allocate_pinned(void** block, std::size_t bytes) {
        return hipHostMalloc(block, bytes, hipHostMallocPortable | hipHostMallocMapped | hipHostMallocCoherent);
    }

    static Status allocate_managed(void** block, std::size_t bytes) {
        return hipMallocManaged(block, bytes, hipMemAttachGlobal);
    }

    static Status map(void* block, std::size_t bytes, bool is_read_only) {
#if defined(__HIP__)
        // HIP 5 has no name for this flag, which has the same value in CUDA.
        return hipHostRegister(block, bytes,
                               hipHostRegisterPortable | hipHostRegisterMapped | (is_read_only ? 8U : 0U));
#else
        const unsigned flags =
            cudaHostRegisterPortable | cudaHostRegisterMapped | (is_read_only ? cudaHostRegisterReadOnly : 0);
        return hipCUDAErrorTohipError(cudaHostRegister(block, bytes, flags));
#endif
    }
    static Status mapped_address(void** mapped, void* block) { return hipHostGetDevicePointer(mapped, block, 0); }

    static Status prefetch(const void* block, std::size_t bytes, int device, Stream stream) {
        return hipMemPrefetchAsync(block, bytes, device, stream);
    }

    static Status copy(void* to, const void* from, std::size_t bytes, Stream stream) {
        return hipMemcpyAsync(to, from, bytes, hipMemcpyDefault, stream);
    }

    static Status copy_2d(void* to, std::size_t to_pitch, const void* from, std::size_t from_pitch, std::size_t width,
                          std::size_t rows, Stream stream) {
        return hipMemcpy2DAsync(to, to_pitch, from, from_pitch, width, rows, hipMemcpyDefault, stream);
    }

    static Status create_stream(Stream* stream) { return hipStreamCreateWithFlags(stream, hipStreamNonBlocking); }
    static Status stream_wait_event(Stream stream, Event event) { return hipStreamWaitEvent(stream, event, 0); }

    static Status add_callback(Stream stream, hipStreamCallback_t callback, void* data) {
        return hipStreamAddCallback(stream, callback, data, 0);
    }

    static Status create_event(Event* event, EventUse use) {
        constexpr unsigned flags[] = {hipEventDisableTiming, hipEventDefault,
                                      hipEventDisableTiming | hipEventBlockingSync};
        return hipEventCreateWithFlags(event, flags[static_cast<int>(use)]);
    }

    /// Relaxed, so that the pool may allocate and poll its events meanwhile. The queue refuses what must not be
    /// captured.
    static Status begin_capture(Stream stream) { return hipStreamBeginCapture(stream, hipStreamCaptureModeRelaxed); }

    static Status instantiate(Executable* ready, Graph graph) {
        return hipGraphInstantiate(ready, graph, nullptr, nullptr, 0);
    }

    static Status update_executable([[maybe_unused]] Executable ready, [[maybe_unused]] Graph graph) {
#if defined(__HIP__)
        // On AMD GPUs, hipGraphExecUpdate never frees the old arguments, so the graph is instantiated again.
        return hipErrorNotSupported;
#else
        hipGraphNode_t culprit = nullptr;
        hipGraphExecUpdateResult result{};
        return hipGraphExecUpdate(ready, graph, &culprit, &result);
#endif
    }

    STRATA_MODULE_LOCAL static Status kernel_attributes(KernelAttributes* attributes, const void* kernel) {
        return hipFuncGetAttributes(attributes, kernel);
    }

    /// AMD GPUs need no permission for large blocks.
    STRATA_MODULE_LOCAL static Status allow_shared([[maybe_unused]] const void* kernel, [[maybe_unused]] int bytes) {
#if defined(__HIP__)
        return hipSuccess;
#else
        return hipFuncSetAttribute(kernel, hipFuncAttributeMaxDynamicSharedMemorySize, bytes);
#endif
    }

    /// HIP counts a grid's threads in 32 bits.
    static Index max_blocks(Index threads) { return detail::lesser(INT32_MAX, UINT32_MAX / threads); }

    static bool can_start_early(const KernelAttributes& /*attributes*/) { return false; }

    STRATA_MODULE_LOCAL static Status launch(const void* kernel, dim3 grid, dim3 block, void** params,
                                             std::size_t shared, bool /*early*/, Stream stream) {
        return hipLaunchKernel(kernel, grid, block, params, shared, stream);
    }
};

} // namespace gpu

/// AMD GPUs through the HIP runtime, and NVIDIA GPUs through HIP's NVIDIA platform.
struct Hip : gpu::BackendBase<gpu::HipApi> {
#if defined(__HIP__)
    /// A compute unit has 64 KiB.
    using has_small_shared_memory = void;
#endif
};

} // namespace strata
