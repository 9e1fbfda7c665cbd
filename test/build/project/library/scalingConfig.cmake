include(CMakeFindDependencyMacro)
find_dependency(strata)
include("${CMAKE_CURRENT_LIST_DIR}/scalingTargets.cmake")
