# A library that uses strata, with the settings and sources of an ordinary project.
cmake_minimum_required(VERSION 4.4)
project(scaling LANGUAGES CXX)
find_package(strata REQUIRED)
set(CMAKE_CXX_STANDARD 23)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
string(APPEND CMAKE_CXX_FLAGS [[ -DFROM_FLAGS="\"a, b\"" -funsigned-char]])

add_subdirectory(core)
target_sources(core PRIVATE $<$<BOOL:ON>:${PROJECT_SOURCE_DIR}/kernels.cpp> host_only.cpp)
target_compile_definitions(core PRIVATE $<$<COMPILE_LANGUAGE:CXX>:FROM_CXX_TARGET=2>)

install(TARGETS core EXPORT scalingTargets)
install(FILES scaling.hpp TYPE INCLUDE)
install(EXPORT scalingTargets NAMESPACE scaling:: DESTINATION lib/cmake/scaling)
install(FILES scalingConfig.cmake DESTINATION lib/cmake/scaling)
