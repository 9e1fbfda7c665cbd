# Settings for strata's own tests, examples and benchmarks. Users' targets see none of them.

option(STRATA_WARNINGS_AS_ERRORS "Fail strata's own targets on any warning" OFF)
set(STRATA_BACKENDS "" CACHE STRING "The back-ends of strata's own targets; empty for all that are found")

set(STRATA_SANITIZE "" CACHE STRING "Sanitizers for strata's own CPU targets, as -fsanitize names them")

if(STRATA_BACKENDS)
    set(strata_backends ${STRATA_BACKENDS})
else()
    strata_available_backends(strata_backends)
endif()
_strata_find(checked checker)
if(NOT STRATA_BACKENDS AND NOT STRATA_SANITIZE AND NOT checker_MISSING)
    list(APPEND strata_backends checked)
endif()
message(STATUS "strata back-ends: ${strata_backends}")

# Targets that need only one back-end take this one.
list(GET strata_backends 0 strata_main_backend)
if(openmp IN_LIST strata_backends)
    set(strata_main_backend openmp)
endif()

# Tests of the CPU's loops take this one.
set(strata_cpu_backend ${strata_main_backend})
if(strata_cpu_backend MATCHES "^(cuda|hip|checked)$")
    set(strata_cpu_backend serial)
endif()

# The particle layer and strata-pic take long to compile, and their CPU code is the same for every scheduler.
set(STRATA_APPLICATION_BACKENDS "" CACHE STRING "The back-ends of strata-pic; empty for one CPU back-end and the GPUs")
set(strata_application_backends ${STRATA_APPLICATION_BACKENDS})
if(NOT strata_application_backends)
    set(strata_application_backends ${strata_backends})
    list(FILTER strata_application_backends INCLUDE REGEX "^(${strata_main_backend}|cuda|hip|checked)$")
endif()
set(strata_real_backends ${strata_backends})
list(REMOVE_ITEM strata_real_backends checked)
set(STRATA_UNTIMED_BACKENDS "" CACHE STRING "Back-ends that strata-bench leaves out")
set(strata_timed_backends ${strata_real_backends})
list(REMOVE_ITEM strata_timed_backends ${STRATA_UNTIMED_BACKENDS} "")

set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(strata_warnings -Wall -Wextra -Wshadow -Wconversion -Wnon-virtual-dtor)
# nvcc's intermediate source breaks the rest.
set(strata_cxx_warnings -Wpedantic -Wsign-conversion -Wdouble-promotion -Wold-style-cast)
add_compile_options("$<$<COMPILE_LANGUAGE:CXX,HIP>:${strata_warnings};${strata_cxx_warnings}>"
                    "$<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=-Wall,-Wextra>")
if(STRATA_SANITIZE)
    add_compile_options(-fsanitize=${STRATA_SANITIZE} -fno-sanitize-recover=all)
    add_link_options(-fsanitize=${STRATA_SANITIZE})
    # g++ warns that ThreadSanitizer ignores atomic_fence.
    add_compile_options($<$<CXX_COMPILER_ID:GNU>:-Wno-tsan>)
endif()
if(STRATA_WARNINGS_AS_ERRORS)
    set(CMAKE_COMPILE_WARNING_AS_ERROR ON)
endif()

# The program and its variants go to a folder of their own, with a link to it among the commands.
function(strata_install_program target)
    if(NOT STRATA_INSTALL)
        return()
    endif()
    get_target_property(modules ${target} STRATA_VARIANT_TARGETS)
    if(${target}-checked IN_LIST modules)
        set_target_properties(${target}-checked PROPERTIES INSTALL_RPATH $ORIGIN)
        list(APPEND modules strata-checker)
    endif()
    set(folder ${CMAKE_INSTALL_LIBEXECDIR}/strata)
    install(TARGETS ${target} ${modules} DESTINATION ${folder} OPTIONAL)
    file(RELATIVE_PATH from_commands ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBEXECDIR}/strata/${target})
    file(CREATE_LINK ${from_commands} ${CMAKE_CURRENT_BINARY_DIR}/${target}.link SYMBOLIC)
    install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${target}.link TYPE BIN RENAME ${target})
endfunction()

_strata_find_mpi(strata_mpi)

# strata_add_mpi_test(<name> <back-end> <command>...): the command starts its ranks with script/on-ranks.
function(strata_add_mpi_test name backend)
    if(strata_mpi)
        strata_add_test(${name} ${backend} ${ARGN})
    else()
        strata_add_test(${name} serial sh -c "echo skipped: it needs MPI && exit 77")
    endif()
    set_property(TEST ${name} APPEND PROPERTY LABELS mpi)
    set_tests_properties(${name} PROPERTIES RUN_SERIAL ON)
    # Open MPI leaks from modules that it has unloaded, which no suppression can name.
    set_property(TEST ${name} APPEND PROPERTY ENVIRONMENT ASAN_OPTIONS=detect_leaks=0)
endfunction()
set(on_ranks ${PROJECT_SOURCE_DIR}/script/on-ranks)

# strata_add_test(<name> <back-end> <command>...): a test that exits with 77 where its back-end cannot run.
function(strata_add_test name backend)
    set(command ${ARGN})
    if(NOT backend MATCHES "^(serial|openmp|tbb|checked)$")
        list(PREPEND command ${PROJECT_SOURCE_DIR}/script/if-runnable ${backend})
    endif()
    add_test(NAME ${name} COMMAND ${command})
    set(labels ${backend})
    if(backend MATCHES "^(cuda|hip)$")
        list(APPEND labels gpu)
    endif()
    set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77 LABELS "${labels}" TIMEOUT 600
                                            ENVIRONMENT "HIP_PLATFORM=${STRATA_HIP_PLATFORM};STRATA_TUNING=")
    # An OpenMP team spins while it waits, and crawls if another test takes one of its cores.
    if(backend MATCHES "^(openmp|xeonphi)$")
        set_tests_properties(${name} PROPERTIES RUN_SERIAL ON)
    endif()
endfunction()
