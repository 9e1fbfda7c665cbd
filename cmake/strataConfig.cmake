if(CMAKE_VERSION VERSION_LESS 4.4)
    message(FATAL_ERROR "strata needs CMake 4.4 or later, but this is CMake ${CMAKE_VERSION}.")
endif()

include("${CMAKE_CURRENT_LIST_DIR}/strataTargets.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/Target.cmake")
set_property(GLOBAL PROPERTY strata_checker_sources "${CMAKE_CURRENT_LIST_DIR}/checker")

# A library that uses strata finds this package before it imports its own targets.
cmake_language(DEFER CALL _strata_resolve_imports)
