// What differs between compilers, as a handful of macros. STRATA_FN is the only one that users need.
#pragma once

#if __cplusplus < 202002L
#error "strata needs C++23, or C++20 under nvcc: compile with -std=c++23."
#elif defined(__NVCC__) && __CUDACC_VER_MAJOR__ < 13
#error "strata needs nvcc 13.0 or later."
#elif defined(__clang__) && !defined(__NVCC__) && __clang_major__ < 22
#error "strata needs clang 22 or later."
#elif !defined(__clang__) && !defined(__NVCC__) && __GNUC__ < 13
#error "strata needs GCC 16, or at least GCC 13 on a GPU host."
#endif

#if defined(__HIP__)
#include <hip/hip_runtime.h>
#endif

#if defined(__CUDACC__) || defined(__HIP__)
/// Marks a kernel's call operator and every function that it calls.
#define STRATA_FN __host__ __device__
#else
#define STRATA_FN
#endif

#if defined(__CUDA_ARCH__) || defined(__HIP_DEVICE_COMPILE__)
#define STRATA_DEVICE_PASS 1
#define STRATA_ON_HOST(...)
#else
#define STRATA_DEVICE_PASS 0
/// Statements that a STRATA_FN function runs on a CPU only.
#define STRATA_ON_HOST(...) __VA_ARGS__
#endif

#define STRATA_INLINE STRATA_FN __attribute__((always_inline)) inline
#define STRATA_HOST_INLINE __attribute__((always_inline)) inline
// Outlined code runs once for a launch, and cold code on set-up and error paths. g++ compiles them in half the time at
// these levels.
#if defined(__clang__) || !defined(__OPTIMIZE__)
#define STRATA_OUTLINED __attribute__((noinline))
#define STRATA_COLD __attribute__((noinline, cold))
#else
#define STRATA_OUTLINED __attribute__((noipa, flatten, optimize("O1")))
#define STRATA_COLD __attribute__((noipa, flatten, cold, optimize("Og")))
#endif
/// Inlines everything that the function calls, so that the vectoriser sees a kernel's whole body.
#define STRATA_FLATTEN __attribute__((flatten))
/// Keeps a function's parameters as they are declared. GCC drops __restrict when it clones a function.
#if defined(__clang__)
#define STRATA_NO_IPA __attribute__((noinline))
/// clang flattens only one level of calls, so each lambda between a loop and its kernel must be inlined itself.
#define STRATA_INLINE_LAMBDA __attribute__((flatten, always_inline))
#else
#define STRATA_NO_IPA __attribute__((noipa))
#define STRATA_INLINE_LAMBDA STRATA_FLATTEN
#endif
/// Leaves a short loop of constant length to the loop vectorizer, which GCC runs after it has unrolled such loops.
#if defined(__clang__) || STRATA_DEVICE_PASS
#define STRATA_KEEP_LOOP
#elif defined(__NVCC__)
#define STRATA_KEEP_LOOP _Pragma("nv_diag_suppress 1675") _Pragma("GCC unroll 1") _Pragma("nv_diag_default 1675")
#else
#define STRATA_KEEP_LOOP _Pragma("GCC unroll 1")
#endif
/// The exception type and the checker's interface, which cross libraries built with hidden visibility.
#define STRATA_EXPORT __attribute__((visibility("default")))
/// Functions and variables of which each shared library must use its own copy.
#define STRATA_MODULE_LOCAL __attribute__((visibility("hidden")))
#if defined(__PIC__) && !defined(__PIE__)
#define STRATA_MAY_BE_SHARED_LIBRARY true
#else
#define STRATA_MAY_BE_SHARED_LIBRARY false
#endif

#if defined(__clang__) || STRATA_DEVICE_PASS
#define STRATA_WITH_GCC(...)
#else
/// Statements that only serve GCC's optimizer.
#define STRATA_WITH_GCC(...) __VA_ARGS__
#endif
#define STRATA_UNSANITIZED __attribute__((no_sanitize("undefined")))

// nvcc's device pass claims the host compiler's built-ins.
#define STRATA_HAS_BUILTIN(name) (!STRATA_DEVICE_PASS && __has_builtin(name))

#if defined(__has_feature)
#define STRATA_HAS_FEATURE(name) __has_feature(name)
#else
#define STRATA_HAS_FEATURE(name) 0
#endif

#if defined(__SANITIZE_ADDRESS__) || STRATA_HAS_FEATURE(address_sanitizer)
#include <sanitizer/asan_interface.h>
#define STRATA_WITH_ASAN(...) __VA_ARGS__
#else
#define STRATA_WITH_ASAN(...)
#endif

// The Checked back-end has the instrumentation of ThreadSanitizer, but not its runtime.
#if (defined(__SANITIZE_THREAD__) || STRATA_HAS_FEATURE(thread_sanitizer)) && !defined(STRATA_ENABLE_CHECKED)
#include <sanitizer/tsan_interface.h>
#define STRATA_WITH_TSAN(...) __VA_ARGS__
#else
#define STRATA_WITH_TSAN(...)
#endif

#if defined(STRATA_ENABLE_CHECKED)
#define STRATA_WITH_CHECKED(...) __VA_ARGS__
/// Its own accesses call no instrumentation.
#define STRATA_UNWATCHED __attribute__((noinline, no_sanitize("thread")))
#else
#define STRATA_WITH_CHECKED(...)
#define STRATA_UNWATCHED
#endif

namespace strata::detail {

/// nvcc wraps a STRATA_FN lambda in an object that is not trivially copyable and, on the host, calls it indirectly.
template <class T>
inline constexpr bool is_wrapped_lambda =
#if defined(__CUDACC_EXTENDED_LAMBDA__)
    __nv_is_extended_host_device_lambda_closure_type(T);
#else
    false;
#endif

/// Whether the compiler keeps the order of floating-point operations.
template <class>
inline constexpr bool keeps_rounding =
#if defined(__FAST_MATH__) || defined(__ASSOCIATIVE_MATH__)
    false;
#else
    true;
#endif

template <class...>
inline constexpr bool never = false;

} // namespace strata::detail
