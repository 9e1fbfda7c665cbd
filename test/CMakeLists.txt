find_package(Catch2 REQUIRED)
if(Catch2_VERSION VERSION_LESS 2.13.4)
    message(FATAL_ERROR "strata's tests need Catch2 2.13.4 or later.")
endif()

# Catch2's macros use __COUNTER__.
add_compile_options($<$<OR:$<COMPILE_LANG_AND_ID:CXX,Clang>,$<COMPILE_LANG_AND_ID:HIP,Clang>>:-Wno-c2y-extensions>)

# By default, Catch2 passes when a tag matches no test.
set(require_match -w UnmatchedTestSpec)
if(Catch2_VERSION VERSION_LESS 3)
    set(require_match -w NoTests)
endif()

# strata_test_program(<target> <back-ends> <source>...)
function(strata_test_program target backends)
    add_executable(${target} ${ARGN})
    strata_target(${target} BACKEND ${backends})
    target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/test)
    target_link_libraries(${target} PRIVATE Catch2::Catch2WithMain)
endfunction()

# strata_add_tagged_test(<name> <back-end> <command>... <tags>): runs a Catch2 program, and fails if one of the tags
# matches no test.
function(strata_add_tagged_test name backend)
    strata_add_test(${name} ${backend} ${ARGN} ${require_match})
endfunction()

# strata_test_groups(<program> <back-end> <group>...): one test for each tag.
function(strata_test_groups program backend)
    set(without "")
    if(backend STREQUAL checked)
        # It never reuses memory, allocates for each launch, and is too slow for billions of elements.
        list(REMOVE_ITEM ARGN own heap large pool)
        set(without ~[reuse])
    endif()
    foreach(group IN LISTS ARGN)
        strata_add_tagged_test(${backend}.${group} ${backend} $<TARGET_FILE:${program}-${backend}> [${group}]${without})
    endforeach()
endfunction()

function(strata_skip_test name missing)
    strata_add_test(${name} serial sh -c "echo skipped: it needs '${missing}' && exit 77")
endfunction()

# Sets `out` to one source that includes all the others, so that Catch2 is compiled once for them.
function(strata_test_bundle out name)
    list(TRANSFORM ARGN REPLACE ".+" "#include \"\\0\" // NOLINT(bugprone-suspicious-include)\n")
    list(JOIN ARGN "" content)
    file(CONFIGURE OUTPUT ${name}.cpp CONTENT "${content}")
    set(${out} ${CMAKE_CURRENT_BINARY_DIR}/${name}.cpp PARENT_SCOPE)
endfunction()

# The conformance suite. Its groups stand in the order in which a new back-end should pass them.
set(groups device memory elements aliasing reduce blocks threads atomic check queue lifetime own heap large warp collective
           helpers records)
strata_test_bundle(host_tests host_tests host/device_test.cpp host/memory_test.cpp host/queue_test.cpp
                   host/lifetime_test.cpp host/heap_test.cpp algorithm/reduce_test.cpp backend/own_test.cpp)
strata_test_bundle(kernel_tests kernel_tests kernel/elements_test.cpp kernel/blocks_test.cpp kernel/threads_test.cpp
                   kernel/atomic_test.cpp kernel/check_test.cpp kernel/warp_test.cpp kernel/collective_test.cpp
                   kernel/aliasing_test.cpp kernel/helpers_test.cpp kernel/records_test.cpp)

string(REPLACE , _ sanitizers "${STRATA_SANITIZE}")
add_library(heap-calls OBJECT support/heap_calls.cpp)
target_compile_definitions(heap-calls PRIVATE $<$<BOOL:${sanitizers}>:STRATA_SANITIZE>)
target_compile_features(heap-calls PRIVATE cxx_std_23)

foreach(backend IN LISTS strata_backends)
    strata_test_program(conformance-${backend} ${backend} ${host_tests} ${kernel_tests})
    target_link_libraries(conformance-${backend} PRIVATE heap-calls)
    strata_test_groups(conformance ${backend} ${groups})
    strata_add_tagged_test(${backend}.print ${backend} $<TARGET_FILE:conformance-${backend}> [print])
    set_tests_properties(${backend}.print PROPERTIES PASS_REGULAR_EXPRESSION "element 1 has 1.5, text and 100%")
endforeach()

strata_test_bundle(algorithm_tests algorithm_tests algorithm/transform_test.cpp algorithm/sums_test.cpp
                   algorithm/scan_test.cpp algorithm/sort_test.cpp algorithm/value_types_test.cpp algorithm/huge_test.cpp)
foreach(backend IN LISTS strata_backends)
    strata_test_program(algorithms-${backend} ${backend} ${algorithm_tests})
    strata_test_groups(algorithms ${backend} transform sums scan sort)
endforeach()

# The runtime. Its tests of gemm need a BLAS.
set(runtime_tests host/pool_test.cpp host/graph_test.cpp host/zero_copy_test.cpp host/native_test.cpp
    host/stress_test.cpp host/limits_test.cpp multi/pipeline_test.cpp)
foreach(backend IN LISTS strata_backends)
    _strata_find_feature(blas ${backend} blas)
    if(blas_MISSING)
        strata_test_bundle(bundle runtime_tests ${runtime_tests})
        strata_test_program(runtime-${backend} ${backend} ${bundle})
        strata_skip_test(${backend}.blas ${blas_MISSING})
    else()
        strata_test_bundle(bundle runtime_and_blas_tests ${runtime_tests} algorithm/blas_test.cpp)
        strata_test_program(runtime-${backend} "${backend};WITH;blas" ${bundle})
        strata_add_tagged_test(${backend}.blas ${backend} $<TARGET_FILE:runtime-${backend}> [blas])
    endif()
    strata_test_groups(runtime ${backend} pool graph zero_copy native stress limits pipeline pieces)
    if(backend MATCHES "^(cuda|hip)$")
        set_tests_properties(${backend}.stress PROPERTIES RUN_SERIAL ON)
    endif()
endforeach()

strata_test_bundle(particle_tests particle_tests particle/species_test.cpp particle/sweep_test.cpp)
foreach(backend IN LISTS strata_application_backends)
    strata_test_program(particles-${backend} ${backend} ${particle_tests})
    strata_test_groups(particles ${backend} species sweep)
endforeach()
if(checked IN_LIST strata_backends)
    strata_test_bundle(planted_tests planted_tests checked/memory_bugs_test.cpp checked/race_bugs_test.cpp
                       checked/idioms_test.cpp)
    strata_test_program(planted-checked checked ${planted_tests})
    # A project's link-time optimization must not remove the instrumentation.
    target_compile_options(planted-checked PRIVATE -flto)
    strata_test_groups(planted checked bounds freed uninitialised border order races phases meetings settings idioms)
    strata_add_tagged_test(checked.wide_warps checked $<TARGET_FILE:conformance-checked> [warp],[collective],[threads])
    set_property(TEST checked.wide_warps APPEND PROPERTY ENVIRONMENT STRATA_CHECKED_WARP=64 STRATA_CHECKED_SEED=5)
endif()

if(TARGET strata-pic)
    add_subdirectory(pic)
endif()

# Packs and math depend on the instruction set and not on the scheduler, so each CPU back-end tests another set.
strata_test_bundle(simd_tests simd_tests kernel/pack_test.cpp kernel/scalar_parity_test.cpp kernel/math_test.cpp
                   kernel/numbers_test.cpp)
file(STRINGS /proc/cpuinfo has_avx2 REGEX " avx2 " LIMIT_COUNT 1)
if(has_avx2)
    set(instructions_serial -march=x86-64)
    set(instructions_tbb -march=x86-64-v3)
endif()
foreach(backend IN LISTS strata_real_backends)
    strata_test_program(simd-${backend} ${backend} ${simd_tests})
    target_compile_options(simd-${backend} PRIVATE ${instructions_${backend}})
    strata_test_groups(simd ${backend} pack math numbers random)
endforeach()

strata_test_bundle(core_tests core_tests core/vec_test.cpp core/view_test.cpp core/mdspan_test.cpp)
strata_test_program(core-tests serial ${core_tests})
find_path(STRATA_MDSPAN_INCLUDE_DIR cuda/std/mdspan PATHS /usr/local/cuda/include PATH_SUFFIXES cccl)
if(STRATA_MDSPAN_INCLUDE_DIR)
    target_include_directories(core-tests SYSTEM PRIVATE ${STRATA_MDSPAN_INCLUDE_DIR})
endif()
foreach(group core mdspan)
    strata_add_tagged_test(core.${group} serial $<TARGET_FILE:core-tests> [${group}])
endforeach()

strata_add_tagged_test(core.unmatched_tag serial $<TARGET_FILE:core-tests> [core],[no_such_tag])
set_tests_properties(core.unmatched_tag PROPERTIES WILL_FAIL ON)

add_subdirectory(backend)
add_subdirectory(differential)
add_subdirectory(vectorization)
add_subdirectory(multi)
add_subdirectory(process)
add_subdirectory(tools)
if(NOT STRATA_SANITIZE)
    add_subdirectory(build)
endif()
