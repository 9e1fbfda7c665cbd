# CPack runs this. It adds the files at the top of the checkout to the source package.
if(CPACK_SOURCE_INSTALLED_DIRECTORIES STREQUAL CPACK_INSTALLED_DIRECTORIES)
    foreach(name CHANGELOG.md CMakeLists.txt CMakePresets.json CONTRIBUTING.md LICENSE README.md)
        file(COPY "${CMAKE_CURRENT_LIST_DIR}/../${name}" DESTINATION "${CMAKE_CURRENT_BINARY_DIR}")
    endforeach()
endif()
