# What the compiler makes of kernels, and of the other code in a user's target.
if(STRATA_SANITIZE OR NOT CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
    return()
endif()

set(kernels ElementTriad ElementStencil ElementExp ElementPow ElementErf ElementNormal ElementGather ElementLimiter
            ElementWithStruct AliasedTriad CapturedTriad GenerateCapturedGather ReduceDot ReduceAndStore BlockPhase
            BlockRange ThreadTriad)
set(unrolled_kernels "")
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
    # clang has no outer-loop vectorizer, and unrolls less. GCC 13 cannot prove that a struct holds no pointer.
    if(CMAKE_CXX_COMPILER_VERSION VERSION_LESS 16)
        list(REMOVE_ITEM kernels ElementWithStruct)
    endif()
    list(APPEND kernels ElementSin ThreadStencil StencilLimiter LoopToIndex LoopToInt LoopToViewSize LoopOverRadius
                        LoopWithBranch LoopWithRowStores LoopInBlock LoopInThread LoopInReduce LoopInGenerate)
    list(APPEND unrolled_kernels ElementSmallLoops ElementLanes)
endif()
# Only compiled, so they need no AVX-512 machine.
foreach(level O2 O3)
    add_library(vectorized-${level} OBJECT kernels.cpp)
    strata_target(vectorized-${level} BACKEND serial)
    target_compile_options(vectorized-${level} PRIVATE -${level} -march=x86-64-v4)
    add_test(NAME vectorization.${level}
             COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check-vectorized $<TARGET_OBJECTS:vectorized-${level}> ${kernels}
                     "$<$<STREQUAL:${level},O3>:${unrolled_kernels}>" COMMAND_EXPAND_LISTS)
endforeach()

foreach(target other-code-with-strata other-code-alone)
    add_library(${target} OBJECT other_code.cpp)
    target_compile_options(${target} PRIVATE -O3 -march=x86-64-v3 -mtune=generic -mprefer-vector-width=512)
endforeach()
strata_target(other-code-with-strata BACKEND serial)
add_test(NAME vectorization.other_code COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/compare-code
                                               $<TARGET_OBJECTS:other-code-with-strata> $<TARGET_OBJECTS:other-code-alone>)

add_subdirectory(traps)
