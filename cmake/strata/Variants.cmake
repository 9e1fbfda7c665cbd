# strata_variants, which docs/cmake.md describes.
include_guard(GLOBAL)

function(strata_variants target)
    cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;BACKENDS;WITH;LIBRARIES")
    if(arg_UNPARSED_ARGUMENTS OR NOT arg_SOURCES)
        message(FATAL_ERROR "strata: the call is "
                            "strata_variants(<executable> SOURCES <file>... [BACKENDS <name>...] [WITH <feature>...] "
                "[LIBRARIES <target>...]).")
    endif()
    if(NOT arg_BACKENDS)
        strata_available_backends(arg_BACKENDS)
    endif()

    # Each variant is a module that exports only its entry. Linked together,
    # variants would merge their inline functions, and one would run instructions meant for another processor.
    set(exports ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/variant.map)
    set(modules "")
    set(features "")
    if(arg_WITH)
        set(features WITH ${arg_WITH})
    endif()
    set(rows "")
    foreach(backend IN LISTS arg_BACKENDS)
        set(module ${target}-${backend})
        add_library(${module} MODULE ${arg_SOURCES})
        strata_target(${module} BACKEND ${backend} ${features})
        set_target_properties(${module} PROPERTIES PREFIX "" LINK_DEPENDS "${exports}"
                              LIBRARY_OUTPUT_DIRECTORY "$<TARGET_FILE_DIR:${target}>")
        if(NOT DEFINED CMAKE_CXX_SCAN_FOR_MODULES)
            set_property(TARGET ${module} PROPERTY CXX_SCAN_FOR_MODULES OFF)
        endif()
        target_include_directories(${module} PRIVATE "$<TARGET_PROPERTY:${target},INCLUDE_DIRECTORIES>")
        target_compile_definitions(${module} PRIVATE "$<TARGET_PROPERTY:${target},COMPILE_DEFINITIONS>")
        target_link_options(${module} PRIVATE "LINKER:--version-script=${exports}")
        _strata_link(${module} ${arg_LIBRARIES})
        list(APPEND modules ${module})

        set(runs true)
        if(backend STREQUAL "xeonphi")
            set(runs "__builtin_cpu_supports(\"avx512cd\") != 0")
        endif()
        string(APPEND rows "        {\"${backend}\", \"${module}${CMAKE_SHARED_MODULE_SUFFIX}\", ${runs}},\n")
    endforeach()

    set(table "${CMAKE_CURRENT_BINARY_DIR}/strata/${target}/variants.cxx")
    configure_file(${CMAKE_CURRENT_FUNCTION_LIST_DIR}/variants.cxx.in "${table}" @ONLY)
    target_sources(${target} PRIVATE "${table}")
    _strata_link(${target} strata::strata)
    add_dependencies(${target} ${modules})
    set_property(TARGET ${target} PROPERTY STRATA_VARIANT_TARGETS ${modules})
endfunction()
