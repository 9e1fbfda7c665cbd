file(GLOB programs CONFIGURE_DEPENDS [0-9][0-9]_*.cpp)
foreach(source IN LISTS programs)
    cmake_path(GET source STEM program)
    add_executable(${program} ${source})
    strata_target(${program} BACKEND ${strata_main_backend})
    strata_add_test(example.${program} ${strata_main_backend} $<TARGET_FILE:${program}>)
    if(checked IN_LIST strata_backends AND NOT program STREQUAL 06_own_backend)
        add_executable(${program}-checked ${source})
        strata_target(${program}-checked BACKEND checked)
        strata_add_test(checked.${program} checked $<TARGET_FILE:${program}-checked>)
        set_tests_properties(checked.${program} PROPERTIES FAIL_REGULAR_EXPRESSION "no wait had seen")
    endif()
endforeach()

if(checked IN_LIST strata_backends)
    # [checked]
    add_executable(race race.cpp)
    strata_target(race BACKEND checked)
    # [checked]
    strata_add_test(checked.race checked $<TARGET_FILE:race>)
    set_tests_properties(checked.race PROPERTIES PASS_REGULAR_EXPRESSION "race: .*race.cpp.*with the barrier: 2016")
endif()

add_subdirectory(mpi)

find_library(STRATA_FFTW_LIBRARY fftw3)
foreach(backend IN LISTS strata_backends)
    if(backend STREQUAL cuda)
        set(fft -lcufft)
    elseif(backend STREQUAL strata_main_backend AND NOT backend STREQUAL hip AND STRATA_FFTW_LIBRARY)
        set(fft ${STRATA_FFTW_LIBRARY})
    else()
        continue()
    endif()
    add_executable(fft-${backend} fft/main.cpp)
    strata_target(fft-${backend} BACKEND ${backend})
    target_link_libraries(fft-${backend} PRIVATE ${fft})
    strata_add_test(${backend}.fft ${backend} $<TARGET_FILE:fft-${backend}>)
endforeach()

find_package(CLI11 QUIET)
find_library(STRATA_STB_LIBRARY stb)
if(NOT CLI11_FOUND OR NOT STRATA_STB_LIBRARY)
    message(STATUS "strata: the heat solver and strata-pic are left out; they need CLI11 and stb")
    return()
endif()

# [variants]
add_executable(heat heat/main.cpp)
strata_variants(heat SOURCES heat/solver.cpp BACKENDS ${strata_backends})
# [variants]
target_link_libraries(heat PRIVATE CLI11::CLI11 ${STRATA_STB_LIBRARY})
strata_add_test(example.heat ${strata_main_backend} $<TARGET_FILE:heat> --points 200 --steps 300)

if(checked IN_LIST strata_backends)
    strata_add_test(checked.heat checked $<TARGET_FILE:heat> --backend checked --points 128 --steps 100 --picture checked.png)
endif()

add_subdirectory(pic)
