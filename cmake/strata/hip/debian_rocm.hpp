// Included before every HIP source that is built against Debian's ROCm 5, whose headers rely on declarations that
// clang 22 no longer supplies.
#pragma once
#pragma clang system_header

#if defined(__GFX10__) || defined(__GFX11__) || defined(__GFX12__)
#define __AMDGCN_WAVEFRONT_SIZE 32
#else
#define __AMDGCN_WAVEFRONT_SIZE 64
#endif

namespace strata::hip_bridge {
using Half2 = _Float16 __attribute__((ext_vector_type(2)));
} // namespace strata::hip_bridge

__attribute__((device)) inline _Float16 __llvm_amdgcn_rcp_f16(_Float16 x) { return __builtin_amdgcn_rcph(x); }

__attribute__((device)) inline strata::hip_bridge::Half2 __llvm_amdgcn_rcp_2f16(strata::hip_bridge::Half2 x) {
    return {__builtin_amdgcn_rcph(x.x), __builtin_amdgcn_rcph(x.y)};
}

// ROCm 5 has this function in hip.bc, which clang 22 does not link.
namespace strata::hip_bridge {

__attribute__((device, used)) inline void insert_fence(unsigned flags, int order,
                                                       int scope) __asm__("__atomic_work_item_fence");

__attribute__((device, used)) inline void insert_fence(unsigned /*flags*/, int /*order*/, int scope) {
    if (scope == __OPENCL_MEMORY_SCOPE_ALL_SVM_DEVICES) __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "");
    else if (scope == __OPENCL_MEMORY_SCOPE_DEVICE) __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "agent");
    else __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "workgroup");
}

} // namespace strata::hip_bridge

// The same holds for this setting of the math library: denormals are not flushed to zero.
#if defined(__HIP_DEVICE_COMPILE__)
extern "C" __attribute__((weak, constant)) const bool __oclc_daz_opt = false; // NOLINT(readability-identifier-naming)
#endif
