cmake_minimum_required(VERSION 3.20)
project(Adverb VERSION 0.1.0 LANGUAGES C
        DESCRIPTION "RDMA and shared-memory messaging for HPC clusters, with an MPI interface")

string(COMPARE EQUAL ${CMAKE_SOURCE_DIR} ${PROJECT_SOURCE_DIR} is_top_level)
if(is_top_level AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
option(ADVERB_WERROR "Treat warnings as errors" OFF)
set(ADVERB_SANITIZE "" CACHE STRING "Sanitizers, such as address,undefined")

set(CMAKE_INSTALL_LIBDIR lib) # The commands look for the libraries in ../lib.
set(CMAKE_INSTALL_INCLUDEDIR include) # And the compiler wrappers for the headers in ../include.
include(GNUInstallDirs)
include(cmake/Compile.cmake)

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
pkg_check_modules(RDMA REQUIRED IMPORTED_TARGET libibverbs librdmacm)
pkg_check_modules(HWLOC REQUIRED IMPORTED_TARGET hwloc)

# A layer sees only the headers of the layers that it names.
adverb_layer(base lib/base Threads::Threads m)
adverb_layer(shm shm adverb_base)
adverb_layer(verbs verbs adverb_base PkgConfig::RDMA)
adverb_layer(bootstrap bootstrap adverb_base PkgConfig::HWLOC ${CMAKE_DL_LIBS})
adverb_layer(layout lib/layout adverb_base)
adverb_layer(message lib/message adverb_shm adverb_verbs adverb_bootstrap adverb_layout)
adverb_layer(collective lib/collective adverb_message)
adverb_layer(window lib/window adverb_collective)
adverb_layer(core lib/core adverb_window)

# The exit handler that names a rank which has not finalized must outlive dlclose().
target_link_options(adverb_bootstrap INTERFACE LINKER:-z,nodelete)

include(cmake/Native.cmake)

# Every layer in one archive, internal names included: for the tools and the unit tests.
add_library(adverb_internal STATIC)
target_link_libraries(adverb_internal PUBLIC ${ADVERB_LAYERS})

add_subdirectory(bootstrap/run)
add_subdirectory(lib/mpi)
add_subdirectory(lib/tools)
add_subdirectory(bench)
include(cmake/Install.cmake)

if(is_top_level)
  include(cmake/Package.cmake)
  pkg_check_modules(CMOCKA IMPORTED_TARGET cmocka)
  if(CMOCKA_FOUND)
    add_subdirectory(tests EXCLUDE_FROM_ALL) # The target test_programs builds them.
  endif()
endif()
