# A user's project.
cmake_minimum_required(VERSION 4.4)
project(consumer LANGUAGES CXX)
enable_testing()

if(STRATA_URL)
    include(FetchContent)
    FetchContent_Declare(strata GIT_REPOSITORY ${STRATA_URL} GIT_TAG main)
    FetchContent_MakeAvailable(strata)

    # No BACKEND: editing the alias is all that it takes.
    add_executable(elements 01_elements.cpp)
    strata_target(elements)
    add_test(NAME elements COMMAND elements)
else()
    find_package(strata 0.1 REQUIRED)

    foreach(program 02_blocks 03_threads)
        add_executable(${program} ${program}.cpp)
        strata_target(${program} BACKEND ${BACKEND})
        add_test(NAME ${program} COMMAND ${program})
    endforeach()

    add_executable(race race.cpp)
    strata_target(race BACKEND checked)
    add_test(NAME race COMMAND race)
    set_tests_properties(race PROPERTIES PASS_REGULAR_EXPRESSION "race: .*my project/race.cpp")

    add_subdirectory(libraries)
    add_executable(together together.cpp)
    target_link_libraries(together strata::strata first second)
    add_test(NAME together COMMAND together)
endif()
