strata_test_bundle(multi_tests multi_tests multi/group_test.cpp multi/ranks_test.cpp)
foreach(backend IN LISTS strata_application_backends)
    strata_test_program(multi-${backend} "${backend};WITH;mpi" ${multi_tests})
    strata_test_groups(multi ${backend} group balance ranks)
    set(counts 1 2 3 4 8)
    if(NOT backend STREQUAL strata_main_backend)
        set(counts 2)
    endif()
    foreach(count IN LISTS counts)
        strata_add_mpi_test(${backend}.${count}_ranks ${backend} ${on_ranks} ${count} $<TARGET_FILE:multi-${backend}> [ranks]
                            ${require_match})
    endforeach()
endforeach()

if(strata_mpi)
    add_executable(failing failing.cpp)
    strata_target(failing BACKEND serial WITH mpi)
    strata_add_mpi_test(mpi.failures serial ${CMAKE_CURRENT_SOURCE_DIR}/failures $<TARGET_FILE:failing>)
endif()

# As on a machine without MPI.
if(NOT STRATA_SANITIZE)
    add_executable(heat-without-mpi ${PROJECT_SOURCE_DIR}/example/mpi/heat.cpp)
    strata_target(heat-without-mpi BACKEND serial)
    add_test(NAME mpi.absent COMMAND heat-without-mpi 131 200)
    add_test(NAME mpi.absent_under_launcher COMMAND env OMPI_COMM_WORLD_SIZE=2 OMPI_COMM_WORLD_RANK=0
                                                    sh -c "$0 131 200 2>&1 | grep 'without MPI'" $<TARGET_FILE:heat-without-mpi>)
endif()
