find_package(CLI11 QUIET)
_strata_find_hwloc(hwloc)
if(NOT CLI11_FOUND OR hwloc_MISSING)
    message(STATUS "strata: strata-info is left out; it needs CLI11 and hwloc")
    return()
endif()

get_property(known GLOBAL PROPERTY strata_backends)
list(REMOVE_ITEM known ${strata_backends})
set(missing "")
foreach(backend IN LISTS known)
    _strata_find(${backend} found)
    set(reason "STRATA_BACKENDS does not name it, and without that list one GPU vendor is chosen")
    if(found_MISSING)
        set(reason "it needs ${found_MISSING}")
    endif()
    string(APPEND missing "${backend}\\n  not built: ${reason}\\n")
endforeach()

add_executable(strata-info info/main.cpp)
strata_variants(strata-info SOURCES info/devices.cpp BACKENDS ${strata_backends})
set_property(SOURCE info/main.cpp PROPERTY COMPILE_DEFINITIONS "STRATA_VERSION=\"${PROJECT_VERSION}\""
             "STRATA_MISSING_BACKENDS=\"${missing}\"")
target_link_libraries(strata-info PRIVATE CLI11::CLI11 ${hwloc})
strata_install_program(strata-info)

add_test(NAME tools.info COMMAND ${PROJECT_SOURCE_DIR}/test/backend/simulate-machine two_sockets $<TARGET_FILE:strata-info>)
set_tests_properties(tools.info PROPERTIES SKIP_RETURN_CODE 77 ENVIRONMENT "CUDA_VISIBLE_DEVICES=-1;HIP_VISIBLE_DEVICES=-1"
                     PASS_REGULAR_EXPRESSION "cuda\n  (unavailable|not built): [a-zA-Z].*NUMA node 3: 7.5 GiB, cores 9-11")
