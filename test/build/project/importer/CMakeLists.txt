# A project that knows only the library.
cmake_minimum_required(VERSION 4.4)
project(importer LANGUAGES CXX)
find_package(scaling REQUIRED)
add_executable(importer main.cpp)
target_link_libraries(importer PRIVATE scaling::core)
