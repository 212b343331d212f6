# A project of its own, as yours would be:
#   cmake -S docs/examples -B build-examples -DCMAKE_PREFIX_PATH=PREFIX && cmake --build build-examples
cmake_minimum_required(VERSION 3.20)
project(Examples LANGUAGES C)
if(NOT TARGET Adverb::adverb)
  find_package(Adverb 0.1 REQUIRED)
endif()

foreach(name hello ping_pong jacobi bucket_sort matrix_vector master_workers)
  add_executable(${name} ${name}.c)
  target_link_libraries(${name} PRIVATE Adverb::adverb m)
endforeach()

foreach(name mpi_trapezoid mpi_coupled)
  add_executable(${name} ${name}.c)
  target_link_libraries(${name} PRIVATE Adverb::mpi m)
endforeach()
