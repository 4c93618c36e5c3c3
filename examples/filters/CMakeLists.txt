cmake_minimum_required(VERSION 3.24)
project(filters LANGUAGES CXX CUDA)

add_library(filters STATIC filters.cu)

add_executable(app app.cu)
target_link_libraries(app PRIVATE filters)
# This looks as if it covered the whole program. It does not reach the library.
target_compile_options(app PUBLIC -lineinfo)
