# Tests are found by their place and name:
#   unit/NAME_test.c   cmocka, one process, with the library's internal names
#   ranks/NAME_test.c  a native program, run at each count on its "// ranks: 2 3" line
#   mpi/NAME_test.c    an MPI program, likewise
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

file(GLOB support CONFIGURE_DEPENDS support/*.c)
add_library(test_support STATIC ${support})
target_include_directories(test_support PUBLIC support ../lib/include)

function(add_tests kind)
  file(GLOB sources CONFIGURE_DEPENDS ${kind}/*_test.c)
  foreach(source IN LISTS sources)
    get_filename_component(name ${source} NAME_WE)
    string(REGEX REPLACE "_test$" "" name ${kind}_${name})
    add_executable(${name} ${source})
    target_link_libraries(${name} PRIVATE test_support Threads::Threads m ${ARGN})
    file(STRINGS ${source} line REGEX "^// ranks:")
    string(REGEX MATCHALL "[0-9]+" counts "${line}")
    foreach(count IN LISTS counts)
      add_test(NAME ${name}_${count}
               COMMAND ${PROJECT_BINARY_DIR}/bin/adverb-run -n ${count} $<TARGET_FILE:${name}>)
      set_tests_properties(${name}_${count} PROPERTIES TIMEOUT 120)
    endforeach()
    if(kind STREQUAL unit)
      add_test(NAME ${name} COMMAND ${name})
      set_tests_properties(${name} PROPERTIES TIMEOUT 120)
    endif()
  endforeach()
endfunction()

add_tests(unit adverb_internal PkgConfig::CMOCKA)
add_tests(ranks adverb)
add_tests(mpi mpi)
