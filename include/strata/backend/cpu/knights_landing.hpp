// Keeps GCC's output within the instruction set of Knights Landing, which has AVX-512F but neither DQ nor VL.
//
// GCC emits `vextract?64x2`, which needs DQ, and the 256-bit form of `vinsert?32x4`, which needs VL, even where those
// are disabled. These assembler macros replace each by an equivalent instruction. The suffix `.d32`, which only
// widens a displacement, keeps a macro from calling itself.
#pragma once

#include <strata/core/config.hpp>

#include <cstdio>
#include <cstdlib>

#if defined(__AVX512F__) && !defined(__AVX512DQ__) && !defined(__AVX512VL__) && !defined(__clang__) &&                 \
    !defined(__CUDACC__)
asm(R"(
.ifndef .Lstrata_has_ymm
.set .Lstrata_has_ymm, 0
.macro strata_move_128_bits stem, operands:vararg
.set .Lstrata_has_ymm, 0
.irp operand, \operands
.irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
.ifc \operand,%ymm\n
.set .Lstrata_has_ymm, 1
.endif
.endr
.endr
.if .Lstrata_has_ymm
\stem\()128 \operands
.else
\stem\()32x4.d32 \operands
.endif
.endm
.irp type, f, i
.macro vextract\type\()64x2 operands:vararg
strata_move_128_bits vextract\type, \operands
.endm
.macro vinsert\type\()32x4 operands:vararg
strata_move_128_bits vinsert\type, \operands
.endm
.endr
.endif
)");
#endif

#if defined(__AVX512F__) && !defined(__AVX512VL__) && !STRATA_DEVICE_PASS
/// Runs before the program's own initializers, any of which could end in SIGILL.
__attribute__((constructor(101), target("arch=x86-64"))) static void strata_require_avx512() {
    __builtin_cpu_init();
    if (__builtin_cpu_supports("avx512cd")) return;
    std::fputs("strata: this program was built for the xeonphi back-end, but the processor lacks AVX-512\n", stderr);
    std::_Exit(1);
}
#endif
