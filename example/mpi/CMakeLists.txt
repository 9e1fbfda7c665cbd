# [target]
add_executable(heat-on-ranks heat.cpp)
strata_target(heat-on-ranks BACKEND ${strata_main_backend} WITH mpi)
# [target]
strata_add_mpi_test(example.heat_on_ranks ${strata_main_backend} ${on_ranks} 3 $<TARGET_FILE:heat-on-ranks> 131 200)

add_executable(projection projection.cpp)
strata_target(projection BACKEND serial)
add_test(NAME example.projection COMMAND projection ${CMAKE_CURRENT_SOURCE_DIR}/h100.machine)

find_path(STRATA_LAPACKE_INCLUDE_DIR lapacke.h)
find_library(STRATA_LAPACKE_LIBRARY lapacke)
if(NOT STRATA_LAPACKE_INCLUDE_DIR OR NOT STRATA_LAPACKE_LIBRARY)
    message(STATUS "strata: the Lanczos example is left out; it needs LAPACKE")
    return()
endif()
add_executable(lanczos lanczos.cpp)
strata_target(lanczos BACKEND ${strata_main_backend} WITH mpi)
target_include_directories(lanczos SYSTEM PRIVATE ${STRATA_LAPACKE_INCLUDE_DIR})
target_link_libraries(lanczos PRIVATE ${STRATA_LAPACKE_LIBRARY})
strata_add_test(example.lanczos ${strata_main_backend} $<TARGET_FILE:lanczos>)
strata_add_mpi_test(example.lanczos_on_ranks ${strata_main_backend} ${on_ranks} 4 $<TARGET_FILE:lanczos>)
