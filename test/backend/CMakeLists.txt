# Tests that need a program or a setting of their own.

foreach(backend IN LISTS strata_backends)
    if(NOT backend MATCHES "^(cuda|hip)$")
        continue()
    endif()
    set(suite $<TARGET_FILE:conformance-${backend}>)
    foreach(group exhaustion fatal exit two-devices)
        strata_add_tagged_test(${backend}.${group} ${backend} ${suite} [${group}])
    endforeach()
    set_tests_properties(${backend}.exhaustion PROPERTIES RUN_SERIAL ON)
    set_tests_properties(${backend}.exit PROPERTIES FAIL_REGULAR_EXPRESSION "strata:")
    add_test(NAME ${backend}.absent COMMAND ${suite} [absent] ${require_match})
    set_tests_properties(${backend}.absent PROPERTIES ENVIRONMENT "CUDA_VISIBLE_DEVICES=-1;HIP_VISIBLE_DEVICES=-1")
endforeach()

if(cuda IN_LIST strata_backends)
    add_executable(wrong-architecture wrong_architecture.cpp)
    set_target_properties(wrong-architecture PROPERTIES CUDA_ARCHITECTURES 75-real)
    strata_target(wrong-architecture BACKEND cuda)
    strata_add_test(cuda.wrong_architecture cuda $<TARGET_FILE:wrong-architecture>)

    strata_test_program(interop-cuda cuda cuda_interop_test.cpp)
    strata_test_groups(interop cuda handled_error lazy_loading mappings device_reset per_thread_stream user_capture
                       native_indices)
endif()

if(hip IN_LIST strata_backends AND STRATA_HIP_PLATFORM STREQUAL "amd")
    separate_arguments(hip_flags UNIX_COMMAND "${CMAKE_HIP_FLAGS}")
    # The kernels call no device library, and Debian's ROCm has none for gfx942.
    list(FILTER hip_flags EXCLUDE REGEX "^--rocm-device-lib-path")
    foreach(architecture gfx90a gfx942)
        add_test(NAME hip.${architecture}_code COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/amd-code ${architecture}
                 ${CMAKE_HIP_COMPILER} ${hip_flags} -nogpulib -I${PROJECT_SOURCE_DIR}/include)
    endforeach()
endif()

if(openmp IN_LIST strata_backends)
    strata_add_tagged_test(openmp.fewer_threads_than_asked openmp $<TARGET_FILE:conformance-openmp> [elements],[reduce],[threads])
    set_tests_properties(openmp.fewer_threads_than_asked PROPERTIES ENVIRONMENT "OMP_NUM_THREADS=8;OMP_THREAD_LIMIT=3")
endif()

_strata_find_hwloc(hwloc)
if(openmp IN_LIST strata_backends AND NOT hwloc_MISSING)
    strata_test_program(topology-tests "openmp;WITH;topology" topology_test.cpp)
    set(suite $<TARGET_FILE:topology-tests>)
    strata_add_tagged_test(topology.two_sockets openmp ${CMAKE_CURRENT_SOURCE_DIR}/simulate-machine two_sockets ${suite} [two_sockets])
    strata_add_tagged_test(topology.machine openmp env OMP_PROC_BIND=true ${suite} [machine])
    strata_add_test(topology.taskset openmp sh -c "taskset -c $(awk -F'[\t,-]' '/^Cpus_allowed_list/ { print $NF }' /proc/self/status) $0 [taskset] $1 $2" ${suite} ${require_match})
endif()

if(xeonphi IN_LIST strata_backends)
    strata_test_program(xeon-phi-placement xeonphi xeon_phi_test.cpp)
    foreach(mode flat cache)
        strata_add_tagged_test(xeonphi.${mode}_mode xeonphi ${CMAKE_CURRENT_SOURCE_DIR}/simulate-machine ${mode}
                        $<TARGET_FILE:xeon-phi-placement> [${mode}])
    endforeach()
    set(linked $<TARGET_FILE:conformance-xeonphi> $<TARGET_FILE:simd-xeonphi>
               $<TARGET_FILE:algorithms-xeonphi>)
    if(TARGET heat-xeonphi)
        list(APPEND linked $<TARGET_FILE:heat-xeonphi>)
    endif()
    add_test(NAME xeonphi.instructions COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/knl-instructions ${linked})
endif()
