// Loads all kernels before a host task is queued. CUDA otherwise loads each at its first launch, and waits for pending
// host tasks to do so: a deadlock, if one of them waits for the launching thread.
#pragma once

#include <strata/core/process_state.hpp>

#include <vector>

namespace strata::gpu {

/// Has one entry for each translation unit, whose kernels form one module of device code.
class KernelLoaders {
public:
    using Loader = void (*)() noexcept;

    static KernelLoaders& get_instance() {
        static auto& loaders = detail::get_singleton<KernelLoaders>("kernel loaders");
        return loaders;
    }

    bool add(Loader loader) {
        const detail::Lock lock(mutex_);
        loaders_.push_back(loader);
        return true;
    }

    /// Calls the loaders from `loaded_count` on, for the selected device, and updates that count.
    STRATA_COLD void load_remaining(std::size_t& loaded_count) {
        const detail::Lock lock(mutex_);
        for (; loaded_count < loaders_.size(); ++loaded_count) loaders_[loaded_count]();
    }

private:
    detail::Mutex mutex_;
    std::vector<Loader> loaders_;
};

} // namespace strata::gpu
