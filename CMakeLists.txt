cmake_minimum_required(VERSION 3.25)
project(strata VERSION 0.1.0 LANGUAGES CXX
        DESCRIPTION "One kernel source for CUDA, HIP, OpenMP, TBB and Xeon Phi")

option(STRATA_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(STRATA_BUILD_EXAMPLES "Build the examples" ${PROJECT_IS_TOP_LEVEL})
option(STRATA_BUILD_BENCHMARKS "Build strata-bench" ${PROJECT_IS_TOP_LEVEL})
option(STRATA_INSTALL "Generate the install rules" ${PROJECT_IS_TOP_LEVEL})

include(GNUInstallDirs)

add_library(strata INTERFACE)
add_library(strata::strata ALIAS strata)
target_compile_features(strata INTERFACE cxx_std_20)
target_include_directories(strata INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                            $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)

include(cmake/strata/Target.cmake)

if(STRATA_INSTALL)
    include(CMakePackageConfigHelpers)
    set(package_dir ${CMAKE_INSTALL_DATADIR}/cmake/strata)
    write_basic_package_version_file(strataConfigVersion.cmake COMPATIBILITY SameMinorVersion ARCH_INDEPENDENT)
    install(TARGETS strata EXPORT strataTargets)
    install(EXPORT strataTargets NAMESPACE strata:: DESTINATION ${package_dir})
    install(DIRECTORY include/strata TYPE INCLUDE)
    install(DIRECTORY cmake/strata/ DESTINATION ${package_dir})
    install(FILES cmake/strataConfig.cmake ${PROJECT_BINARY_DIR}/strataConfigVersion.cmake DESTINATION ${package_dir})
    install(FILES LICENSE TYPE DOC)
endif()

if(STRATA_BUILD_TESTS OR STRATA_BUILD_EXAMPLES OR STRATA_BUILD_BENCHMARKS)
    include(cmake/Development.cmake)
    enable_testing()
endif()
if(STRATA_BUILD_EXAMPLES)
    add_subdirectory(example)
endif()
if(STRATA_BUILD_BENCHMARKS)
    add_subdirectory(benchmarks)
endif()
if(STRATA_BUILD_TESTS)
    add_subdirectory(test)
endif()
