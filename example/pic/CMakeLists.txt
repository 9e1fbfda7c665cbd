find_package(tomlplusplus QUIET)
find_package(ZLIB QUIET)
if(NOT tomlplusplus_FOUND OR NOT ZLIB_FOUND)
    message(STATUS "strata: strata-pic is left out; it needs toml++ and zlib")
    return()
endif()

add_library(pic-deck STATIC deck.cpp)
target_link_libraries(pic-deck PUBLIC strata::strata PRIVATE tomlplusplus::tomlplusplus)
target_include_directories(pic-deck INTERFACE ${CMAKE_CURRENT_SOURCE_DIR})

add_executable(strata-pic main.cpp checkpoint.cpp openpmd.cpp output.cpp)
target_link_libraries(strata-pic PRIVATE pic-deck CLI11::CLI11 ZLIB::ZLIB ${STRATA_STB_LIBRARY})
strata_variants(strata-pic SOURCES variant.cpp BACKENDS ${strata_application_backends})
strata_install_program(strata-pic)

# Libraries of their own, which the tests link too.
foreach(backend IN LISTS strata_application_backends)
    add_library(pic-engine-${backend} STATIC engine_float.cpp engine_double.cpp)
    strata_target(pic-engine-${backend} BACKEND ${backend} WITH mpi)
    set_target_properties(pic-engine-${backend} PROPERTIES POSITION_INDEPENDENT_CODE ON)
    target_link_libraries(strata-pic-${backend} PRIVATE pic-engine-${backend})
endforeach()

find_package(openPMD 0.15 QUIET)
if(openPMD_FOUND)
    target_link_libraries(strata-pic PRIVATE openPMD::openPMD)
    target_compile_definitions(strata-pic PRIVATE PIC_HAS_OPENPMD)
endif()
