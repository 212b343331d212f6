# Test programs are found by their place and name, and tests/run runs them:
#   unit/NAME_test.c     unit_NAME: cmocka, one process, with the library's internal names
#   ranks/NAME_test.c    ranks_NAME: a native program, run at each count on its "// ranks: 2 3" line
#   mpi/NAME_test.c      mpi_NAME: an MPI program, likewise
#   programs/NAME.c      NAME: a native program that a script in scripts/ runs
#   programs/mpi_NAME.c  mpi_NAME: an MPI program, likewise
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

file(GLOB support CONFIGURE_DEPENDS support/*.c)
add_library(test_support STATIC ${support})
target_include_directories(test_support PUBLIC support ../lib/include)
target_compile_definitions(test_support PUBLIC TEST_ROOT="${PROJECT_SOURCE_DIR}")

function(add_program name source)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE test_support Threads::Threads m ${CMAKE_DL_LIBS} ${ARGN})
endfunction()

function(add_tests kind)
  file(GLOB sources CONFIGURE_DEPENDS ${kind}/*_test.c)
  foreach(source IN LISTS sources)
    get_filename_component(name ${source} NAME_WE)
    string(REGEX REPLACE "_test$" "" name ${kind}_${name})
    add_program(${name} ${source} ${ARGN})
  endforeach()
endfunction()

add_tests(unit adverb_internal PkgConfig::CMOCKA)
add_tests(ranks adverb)
add_tests(mpi mpi)

file(GLOB programs CONFIGURE_DEPENDS programs/*.c)
foreach(source IN LISTS programs)
  get_filename_component(name ${source} NAME_WE)
  if(name MATCHES "^mpi_")
    add_program(${name} ${source} mpi)
  else()
    add_program(${name} ${source} adverb)
  endif()
endforeach()

add_subdirectory(adapter)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/examples)
add_subdirectory(../docs/examples examples)

get_directory_property(here BUILDSYSTEM_TARGETS)
get_directory_property(adapter DIRECTORY adapter BUILDSYSTEM_TARGETS)
get_directory_property(examples DIRECTORY ../docs/examples BUILDSYSTEM_TARGETS)
add_custom_target(test_programs)
add_dependencies(test_programs ${here} ${adapter} ${examples})
