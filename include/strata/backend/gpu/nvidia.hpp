// What both runtimes need of an NVIDIA GPU, where HIP passes its calls on to CUDA.
#pragma once

#include <strata/backend/gpu/runtime.hpp>

#include <cuda_runtime.h>
#include <dlfcn.h>

namespace strata::gpu {

struct NvidiaCalls {
    // These two go to the driver. cudaSetDevice creates a context, so restoring a thread's device with
    // it would take memory on GPU 0 in every process.

    STRATA_COLD static bool push_device(int device) noexcept {
        static const auto push = driver_function<void*>("cuCtxPushCurrent_v2");
        void* const context = primary_context(device);
        return context != nullptr && push(context) == 0;
    }

    STRATA_COLD static void pop_device(int /*previous*/) noexcept {
        static const auto pop = driver_function<void**>("cuCtxPopCurrent_v2");
        void* context = nullptr;
        pop(&context);
    }

    using CaptureMode = cudaStreamCaptureMode;
    static constexpr CaptureMode relaxed_capture = cudaStreamCaptureModeRelaxed;

    static void exchange_capture_mode(CaptureMode& mode) noexcept {
        if (cudaThreadExchangeStreamCaptureMode(&mode) != cudaSuccess) static_cast<void>(cudaGetLastError());
    }

    static bool is_captured(cudaStream_t stream) noexcept {
        cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
        if (cudaStreamIsCapturing(stream, &status) != cudaSuccess) static_cast<void>(cudaGetLastError());
        return status != cudaStreamCaptureStatusNone;
    }

    static bool is_per_thread(cudaStream_t stream) { return stream == cudaStreamPerThread; }

    /// It changes when the device is reset, and is zero until the device is used again.
    static Index get_context_id(int device) noexcept {
        static const auto get_id = driver_function<void*, unsigned long long*>("cuCtxGetId");
        void* const context = primary_context(device);
        unsigned long long id = 0;
        return context != nullptr && get_id(context, &id) == 0 ? static_cast<Index>(id) + 1 : 0;
    }

    /// Starts the device's context if a reset has destroyed it, and returns its identifier.
    STRATA_COLD static Index activate_context(int device) noexcept {
        if (get_context_id(device) == 0) retain_primary_context(device);
        return get_context_id(device);
    }

    /// Loads all kernels of the translation unit that defines `kernel`. If that fails, they are loaded at their launch.
    STRATA_MODULE_LOCAL STRATA_COLD static void load_module_of(const void* kernel) noexcept {
        cudaFunction_t function = nullptr;
        if (cudaGetFuncBySymbol(&function, kernel) != cudaSuccess) return static_cast<void>(cudaGetLastError());
        void* module = nullptr;
        unsigned count = 0;
        if (driver_function<void**, void*>("cuFuncGetModule")(&module, function) != 0 ||
            driver_function<unsigned*, void*>("cuModuleGetFunctionCount")(&count, module) != 0)
            return;
        std::vector<void*> functions(count);
        if (driver_function<void**, unsigned, void*>("cuModuleEnumerateFunctions")(functions.data(), count, module) !=
            0)
            return;
        const auto load = driver_function<void*>("cuFuncLoad");
        for (void* const each : functions) load(each);
    }

    static Residence residence(const void* address, int device) {
        cudaPointerAttributes found{};
        if (cudaPointerGetAttributes(&found, address) != cudaSuccess) {
            static_cast<void>(cudaGetLastError());
            return Residence::elsewhere;
        }
        if (found.type == cudaMemoryTypeHost) return Residence::pinned;
        return found.type != cudaMemoryTypeUnregistered && found.device == device ? Residence::device
                                                                                  : Residence::elsewhere;
    }

    /// Under WSL and on some Tegra devices, a prefetch is an error.
    static bool can_prefetch(int device) {
        int is_concurrent = 0;
        return cudaDeviceGetAttribute(&is_concurrent, cudaDevAttrConcurrentManagedAccess, device) == cudaSuccess &&
               is_concurrent != 0;
    }

private:
    template <class... Params>
    using DriverFunction = int (*)(Params...);

    /// The runtime has loaded the driver. Linking it would keep a program from starting on a machine without one.
    template <class... Params>
    static DriverFunction<Params...> driver_function(const char* name) {
        return reinterpret_cast<DriverFunction<Params...>>(dlsym(dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD), name));
    }

    static void* retain_primary_context(int device) noexcept {
        int handle = 0;
        void* context = nullptr;
        if (driver_function<int*, int>("cuDeviceGet")(&handle, device) != 0) return nullptr;
        return driver_function<void**, int>("cuDevicePrimaryCtxRetain")(&context, handle) == 0 ? context : nullptr;
    }

    /// The one that the runtime uses; null if the device refuses it. The handle stays the same across a reset.
    static void* primary_context(int device) noexcept {
        constexpr int max_device_count = 256;
        static std::atomic<void*> contexts[max_device_count];
        if (device >= max_device_count) return nullptr;
        if (contexts[device].load(std::memory_order_acquire) == nullptr)
            contexts[device] = retain_primary_context(device);
        return contexts[device].load(std::memory_order_acquire);
    }
};

// An unnamed namespace here would hide the user's own in nvcc's generated code.
static __global__ void module_anchor() {}

[[maybe_unused]] static const bool has_kernel_loader = KernelLoaders::get_instance().add(
    []() noexcept { NvidiaCalls::load_module_of(reinterpret_cast<const void*>(&module_anchor)); });

} // namespace strata::gpu
