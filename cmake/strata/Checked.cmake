# The Checked back-end: the compiler instruments every access, and the checker answers in place of ThreadSanitizer.
include_guard(GLOBAL)

function(_strata_find_checked out)
    find_package(Boost QUIET CONFIG COMPONENTS context)
    set(${out} "" PARENT_SCOPE)
    if(NOT TARGET Boost::context)
        set(${out}_MISSING "Boost.Context (libboost-context-dev)" PARENT_SCOPE)
    endif()
endfunction()

# A shared library, so that a process has one checker and none of its inline functions is an instrumented copy.
function(_strata_add_checker)
    if(TARGET strata-checker)
        return()
    endif()
    get_property(directory GLOBAL PROPERTY strata_checker_sources)
    file(GLOB sources "${directory}/*.cpp")
    find_package(Boost REQUIRED CONFIG COMPONENTS context)
    add_library(strata-checker SHARED EXCLUDE_FROM_ALL ${sources})
    _strata_add_imported_name(checker)
    target_link_libraries(strata-checker PRIVATE strata::strata Boost::context atomic)
    target_compile_options(strata-checker PRIVATE -O2 -fno-sanitize=all -fno-plt -U_FORTIFY_SOURCE
                                                  $<$<CXX_COMPILER_ID:Clang>:-Wno-atomic-alignment>)
    # The mangled names are those of operator new and operator delete.
    set(wrapped memcpy memmove memset malloc free _Znwm _Znam _ZdlPv _ZdaPv _ZdlPvm _ZdaPvm)
    list(JOIN wrapped ,--wrap= wrapped)
    target_link_options(strata-checker PRIVATE -fno-sanitize=all LINKER:-Bsymbolic-functions
                                       INTERFACE LINKER:--no-as-needed,--wrap=${wrapped})
    set_target_properties(strata-checker PROPERTIES UNITY_BUILD ON CXX_VISIBILITY_PRESET hidden CXX_SCAN_FOR_MODULES OFF
                                                    INTERPROCEDURAL_OPTIMIZATION OFF)
endfunction()

# Links the checker, and sets `out` to the compiler's options.
function(_strata_use_checker target out)
    _strata_link(${target} strata::checker)
    # A program that imports a shared library must build the checker that the library loads.
    _strata_link_importers(${target} strata::checker)
    # Only the compiler gets -fsanitize, so no sanitizer's runtime is linked.
    set(options -fsanitize=thread -fno-math-errno -fno-plt -U_FORTIFY_SOURCE -fno-optimize-sibling-calls)
    if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
        # The specs file holds the options that clangd would reject in compile_commands.json.
        list(APPEND options "-specs=${CMAKE_CURRENT_FUNCTION_LIST_DIR}/checked.specs" -Wno-tsan
             --param=tsan-instrument-func-entry-exit=0 --param=tsan-distinguish-volatile=1)
    else()
        list(APPEND options -fsanitize=array-bounds -fno-sanitize-thread-func-entry-exit -fno-sanitize-thread-atomics
             "SHELL:-mllvm -tsan-instrument-read-before-write -mllvm -tsan-distinguish-volatile" -fno-vectorize -fno-slp-vectorize
             -fdebug-default-version=4) # addr2line misses inlined calls in its DWARF 5.
    endif()
    # With LTO, g++ instruments at link time, where it has no -fsanitize. This comes after the project's -flto.
    target_compile_options(${target} PRIVATE -fno-lto)
    # Line tables, for the messages. A build type that has all debugging information keeps it.
    target_compile_options(${target} PRIVATE $<$<NOT:$<CONFIG:Debug,RelWithDebInfo>>:-g1>
                                             $<$<CONFIG:,Release,MinSizeRel>:-O1>)
    set(${out} ${options} PARENT_SCOPE)
endfunction()
