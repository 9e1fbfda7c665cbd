# Reads the settings that GpuSources.cmake has written to `directory`, for the configuration `config`.
include("${directory}/settings.cmake")
include("${directory}/CXX-${config}.cmake")
include("${directory}/${language}-${config}.cmake")
string(TOUPPER "${config}" upper_config)

# Sets `out` to the options that the properties <prefix>_COMPILE_OPTIONS and so on stand for. An option and its separate
# argument become one item.
function(get_options prefix out)
    separate_arguments(words UNIX_COMMAND
                       "${CMAKE_${prefix}_FLAGS} ${CMAKE_${prefix}_FLAGS_${upper_config}} ${${prefix}_COMPILE_FLAGS}")
    foreach(option IN LISTS ${prefix}_COMPILE_OPTIONS)
        if(option MATCHES "^SHELL:(.*)")
            separate_arguments(option UNIX_COMMAND "${CMAKE_MATCH_1}")
        endif()
        list(APPEND words ${option})
    endforeach()
    list(TRANSFORM ${prefix}_COMPILE_DEFINITIONS REPLACE "^(.+)" "-D\\1" OUTPUT_VARIABLE definitions)
    list(TRANSFORM ${prefix}_INCLUDE_DIRECTORIES REPLACE "^(.+)" "-I\\1" OUTPUT_VARIABLE directories)
    string(REGEX REPLACE ";(-[DUI]|-isystem|-iquote|-idirafter|-include|-imacros);" ";\\1" words ";${words}")
    string(REPLACE ";--param;" ";--param=" words "${words}")
    set(${out} ${definitions} ${directories} ${words} PARENT_SCOPE)
endfunction()
