# One state for all modules of a process, and fork.

# Serial, because clang's and GCC's OpenMP runtimes cannot share a process.
add_library(module-linked SHARED module.cpp)
add_library(module-loaded MODULE module.cpp)
foreach(module module-linked module-loaded)
    strata_target(${module} BACKEND serial)
    set_target_properties(${module} PROPERTIES CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
endforeach()
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
    set_target_properties(module-loaded PROPERTIES INTERPROCEDURAL_OPTIMIZATION ON)
endif()

strata_test_bundle(process_tests process_tests process/modules_test.cpp process/fork_test.cpp)
strata_test_program(process-tests ${strata_cpu_backend} ${process_tests})
target_link_libraries(process-tests PRIVATE module-linked)
add_dependencies(process-tests module-loaded)
set(suite $<TARGET_FILE:process-tests>)
strata_add_tagged_test(process.linked serial ${suite} [linked])
strata_add_tagged_test(process.loaded serial env TEST_MODULE=$<TARGET_FILE:module-loaded> ${suite} [loaded])
strata_add_tagged_test(process.fork ${strata_cpu_backend} ${suite} [fork])
if(STRATA_SANITIZE)
    return()
endif()

find_program(STRATA_CLANG clang++-22)
if(STRATA_CLANG)
    string(JOIN " " build "\"${STRATA_CLANG}\" -std=c++23 -shared -fPIC -fvisibility=hidden -I\"$1\" \"$2\" -o module-clang.so"
                          "&& shift 2 && TEST_MODULE=./module-clang.so \"$@\"")
    strata_add_tagged_test(process.loaded_clang serial sh -c "${build}" sh ${PROJECT_SOURCE_DIR}/include
                           ${CMAKE_CURRENT_SOURCE_DIR}/module.cpp ${suite} [loaded])
else()
    strata_skip_test(process.loaded_clang clang++-22)
endif()

find_program(STRATA_PYTHON python3)
if(STRATA_PYTHON)
    strata_add_test(process.python serial ${STRATA_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/two_modules.py
                    $<TARGET_FILE:module-linked> $<TARGET_FILE:module-loaded>)
else()
    strata_skip_test(process.python python3)
endif()
