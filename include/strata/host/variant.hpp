// One program with a variant of some sources for each back-end, chosen at run time. CMake's strata_variants builds
// them.
#pragma once

#include <strata/backend/cpu/affinity.hpp>
#include <strata/core/error.hpp>

#include <dlfcn.h>
#include <sched.h>

#include <filesystem>
#include <string>
#include <typeinfo>
#include <vector>

namespace strata {
namespace detail {

struct VariantFile {
    std::string backend;
    /// Beside the executable.
    std::string file;
    bool processor_has_its_instructions;
};

/// strata_variants generates the definition.
std::vector<VariantFile> variant_files();

struct VariantEntry {
    void (*function)();
    const std::type_info* signature;
    std::string (*why_unavailable)();
};

/// The caller's cores before the first variant. Under OMP_PROC_BIND, loading OpenMP binds it to one.
inline const cpu_set_t& cores_before_variants() {
    static const cpu_set_t cores = cpu::allowed_cores();
    return cores;
}

/// A variant is never unloaded: its threads and pools live on.
inline void* open_variant(const std::filesystem::path& path, const std::string& backend) {
    const cpu_set_t& given = cores_before_variants();
    void* const module = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
    // TBB would take that one core for the machine.
    if (backend == "tbb") sched_setaffinity(0, sizeof given, &given);
    return module;
}

} // namespace detail

/// Names the one function that a variant's sources offer the program. It stands at global scope.
#define STRATA_VARIANT(function)                                                                                       \
    extern "C" STRATA_EXPORT void strata_variant_entry(strata::detail::VariantEntry* entry) {                          \
        *entry = {reinterpret_cast<void (*)()>(&(function)), &typeid(&(function)),                                     \
                  strata::Device<strata::Default>::why_unavailable};                                                   \
    }

/// The back-ends that the program was built for, whether or not this machine can run them.
inline std::vector<std::string> variant_names() {
    std::vector<std::string> names;
    for (const detail::VariantFile& variant : detail::variant_files()) names.push_back(variant.backend);
    return names;
}

/// Loads a variant and returns its function. Throws, with the reason, if this machine cannot run it.
template <class Signature>
    requires std::is_function_v<Signature>
Signature* load_variant(const std::string& backend) {
    const auto refusal = [&](const std::string& reason) {
        return Error("strata: the " + backend + " back-end cannot run: " + reason);
    };
    std::string built;
    for (const detail::VariantFile& variant : detail::variant_files()) {
        built += (built.empty() ? "" : ", ") + variant.backend;
        if (variant.backend != backend) continue;
        if (!variant.processor_has_its_instructions) throw refusal("this processor lacks its instructions");
        const auto path = std::filesystem::read_symlink("/proc/self/exe").replace_filename(variant.file);
        void* const module = detail::open_variant(path, backend);
        if (module == nullptr) throw refusal(dlerror()); // NOLINT(concurrency-mt-unsafe): per thread in glibc
        void* const describe = dlsym(module, "strata_variant_entry");
        if (describe == nullptr) throw refusal("its sources have no STRATA_VARIANT");
        detail::VariantEntry entry{};
        reinterpret_cast<void (*)(detail::VariantEntry*)>(describe)(&entry);
        if (*entry.signature != typeid(Signature*))
            throw refusal("its function has another type than the one asked for");
        if (const std::string reason = entry.why_unavailable(); !reason.empty()) throw refusal(reason);
        return reinterpret_cast<Signature*>(entry.function);
    }
    throw refusal("this program was built for " + built);
}

/// The back-end to take if the user names none: a GPU that this machine can run, or else openmp, or else the first.
template <class Signature>
std::string best_variant() {
    for (const char* backend : {"cuda", "hip", "openmp"}) {
        try {
            load_variant<Signature>(backend);
            return backend;
        } catch (const Error&) { // NOLINT(bugprone-empty-catch): the next may run
        }
    }
    return variant_names().front();
}

} // namespace strata
