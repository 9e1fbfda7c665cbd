# The supported compilers, and the options that strata_target gives them. docs/cmake.md explains each option.
include_guard(GLOBAL)

if(CMAKE_CROSSCOMPILING)
    set(STRATA_CPU_TARGET "" CACHE STRING "The CPU to generate code for, as -march names it; empty to pass none")
else()
    set(STRATA_CPU_TARGET native CACHE STRING "The CPU to generate code for, as -march names it; empty to pass none")
endif()
option(STRATA_FLOATING_POINT_TRAPS "Compile CPU code so that it raises no spurious floating-point exceptions" OFF)

# Stops with one message if the compiler of an enabled language is too old.
function(_strata_check_compiler language)
    set(id "${CMAKE_${language}_COMPILER_ID}")
    set(version "${CMAKE_${language}_COMPILER_VERSION}")
    if(id STREQUAL "GNU" AND version VERSION_LESS 13)
        set(required "GCC 16, or at least GCC 13 on a GPU host")
    elseif(id STREQUAL "Clang" AND version VERSION_LESS 22.1)
        set(required "clang 22.1 or later")
    elseif(id STREQUAL "NVIDIA" AND version VERSION_LESS 13)
        set(required "nvcc 13.0 or later")
    else()
        return()
    endif()
    message(FATAL_ERROR "strata needs ${required}, but ${CMAKE_${language}_COMPILER} is version ${version}. "
                        "Set CMAKE_${language}_COMPILER in a new build directory.")
endfunction()

# Sets `out` to the ID of the compiler that generates the CPU code of a language.
function(_strata_get_host_compiler_id language out)
    if(CMAKE_${language}_COMPILER_ID STREQUAL "NVIDIA")
        set(${out} "${CMAKE_${language}_HOST_COMPILER_ID}" PARENT_SCOPE)
    else()
        set(${out} "${CMAKE_${language}_COMPILER_ID}" PARENT_SCOPE)
    endif()
endfunction()

# The options apply to all code of a user's target, so none may change its stack use, initialization or inlining.
function(_strata_get_host_options default_backend compiler_id out)
    set(options -fno-math-errno)
    if(STRATA_FLOATING_POINT_TRAPS)
        list(APPEND options -ftrapping-math -DSTRATA_FLOATING_POINT_TRAPS)
    else()
        list(APPEND options -fno-trapping-math)
    endif()
    if(compiler_id STREQUAL "GNU")
        # Both are the default at -O3.
        list(APPEND options -fvect-cost-model=dynamic -funswitch-loops)
        list(APPEND options --param=vect-max-version-for-alias-checks=400 --param=max-tree-if-conversion-phi-args=64)
        # max-peel-branches keeps its default: a short loop with many branches vectorizes only if it stays a loop.
        list(APPEND options --param=max-completely-peeled-insns=2000 --param=max-completely-peel-times=27)
    endif()
    if(default_backend STREQUAL "xeonphi")
        # What Knights Landing shares with every later AVX-512 processor.
        list(APPEND options -march=broadwell -mavx512f -mavx512cd)
    elseif(STRATA_CPU_TARGET)
        list(APPEND options -march=${STRATA_CPU_TARGET})
    endif()
    if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64)$")
        list(APPEND options -mprefer-vector-width=512)
    endif()
    set(${out} ${options} PARENT_SCOPE)
endfunction()
