# Tests of what compiles, what does not, and the package.

add_test(NAME build.layers COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/layers ${PROJECT_SOURCE_DIR}/include)
add_test(NAME build.docs COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/docs ${PROJECT_SOURCE_DIR})

set(plain_compiler ${CMAKE_CXX_COMPILER} -std=c++23 -I${PROJECT_SOURCE_DIR}/include)
add_test(NAME build.without_cmake
         COMMAND sh -c "\"$@\" -o without_cmake && ./without_cmake" sh ${plain_compiler}
                 ${PROJECT_SOURCE_DIR}/example/02_blocks.cpp)

# GPU headers and those of back-ends with a runtime are compiled by the conformance suite.
file(GLOB_RECURSE headers CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/include/*.hpp)
list(FILTER headers EXCLUDE REGEX "/(gpu/.*|checked/.*|vendor/.*|openmp.hpp|tbb.hpp|xeon_phi.hpp|topology.hpp|numa.hpp|blas.hpp|particle.*|record[a-z_]*.hpp)$")
add_test(NAME build.headers_alone COMMAND ${plain_compiler} -fsyntax-only -w -x c++ ${headers})

set(misuse ${CMAKE_CURRENT_SOURCE_DIR}/misuse.cpp)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${misuse})
file(STRINGS ${misuse} cases REGEX "defined\\(CASE_")
add_test(NAME misuse.none COMMAND ${plain_compiler} -fsyntax-only ${misuse})
foreach(case IN LISTS cases)
    string(REGEX MATCH "CASE_([a-z_]+)\\) +// (GPU: )?(.*)" match "${case}")
    set(compiler ${plain_compiler} -fsyntax-only)
    if(CMAKE_MATCH_2 AND cuda IN_LIST strata_backends)
        set(compiler ${CMAKE_CUDA_COMPILER} -x cu -std=c++20 -I${PROJECT_SOURCE_DIR}/include -c -o /dev/null
                     --expt-relaxed-constexpr --Werror cross-execution-space-call -DSTRATA_ENABLE_CUDA
                     -DSTRATA_DEFAULT_BACKEND=Cuda)
    elseif(CMAKE_MATCH_2)
        continue()
    endif()
    add_test(NAME misuse.${CMAKE_MATCH_1}
             COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/expect-error "${CMAKE_MATCH_3}" ${compiler} -DCASE_${CMAKE_MATCH_1} ${misuse})
endforeach()

# Debian 12's own compiler and CMake are too old.
foreach(tool g++-12 cmake)
    add_test(NAME build.old_${tool} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/old-tool /usr/bin/${tool} ${PROJECT_SOURCE_DIR})
    set_tests_properties(build.old_${tool} PROPERTIES SKIP_RETURN_CODE 77)
endforeach()

set(gpu ${strata_backends})
list(FILTER gpu INCLUDE REGEX "^(cuda|hip)$")
list(POP_FRONT gpu first_gpu)
foreach(route find_package fetch_content)
    strata_add_test(package.${route} ${strata_main_backend} ${CMAKE_CURRENT_SOURCE_DIR}/package ${route}
                    ${PROJECT_SOURCE_DIR} -G ${CMAKE_GENERATOR} -DCMAKE_CXX_COMPILER=${CMAKE_CXX_COMPILER}
                    -DBACKEND=${strata_main_backend} -DGPU=${first_gpu} -DSTRATA_GPU=${STRATA_GPU})
endforeach()

# Each case is a back-end and the settings of the library.
set(export_openmp -DLIBRARY_TYPE=STATIC -DSCOPE=PUBLIC)
set(export_checked -DLIBRARY_TYPE=SHARED)
set(export_cuda -DLIBRARY_TYPE=STATIC)
set(export_hip -DLIBRARY_TYPE=STATIC)
foreach(backend IN LISTS strata_backends)
    if(export_${backend})
        add_test(NAME package.export_${backend}
                 COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/export ${PROJECT_SOURCE_DIR} -DBACKEND=${backend} ${export_${backend}}
                         -DCMAKE_CXX_COMPILER=${CMAKE_CXX_COMPILER} -DSTRATA_HIP_PLATFORM=${STRATA_HIP_PLATFORM})
    endif()
endforeach()

add_test(NAME build.complex_h COMMAND ${plain_compiler} -std=gnu++23 -fsyntax-only -include complex.h -x c++
         ${PROJECT_SOURCE_DIR}/example/10_algorithms.cpp)

if(cuda IN_LIST strata_backends AND STRATA_CLANG)
    add_test(NAME package.export_clang_cuda
             COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/export ${PROJECT_SOURCE_DIR} -DBACKEND=cuda ${export_cuda}
                     -DCMAKE_CXX_COMPILER=${CMAKE_CXX_COMPILER} -DCMAKE_CUDA_COMPILER=${STRATA_CLANG})
endif()
