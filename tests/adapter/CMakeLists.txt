# The strict software adapter: see docs/testing.md. It stands for hardware and its driver, and is
# preloaded into shells too, so it is built without sanitizers and always optimised.
pkg_check_modules(URING IMPORTED_TARGET liburing)
if(NOT URING_FOUND)
  return()
endif()
add_compile_options(-O2 -fno-sanitize=all)
add_link_options(-fno-sanitize=all)
include_directories(. ../support ${PROJECT_SOURCE_DIR}/lib/base ${RDMA_INCLUDE_DIRS})
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})

file(GLOB sources CONFIGURE_DEPENDS library/*.c)
add_library(strict-verbs MODULE ${sources} adapter_wire.c)
set_target_properties(strict-verbs PROPERTIES C_VISIBILITY_PRESET default)
target_link_libraries(strict-verbs PRIVATE Threads::Threads)

file(GLOB sources CONFIGURE_DEPENDS device/*.c)
add_executable(strict-adapter ${sources} adapter_wire.c ../support/check.c)
target_link_libraries(strict-adapter PRIVATE PkgConfig::URING)
add_dependencies(strict-adapter strict-verbs)

add_executable(adapter_rules rules.c ../support/check.c)
target_link_libraries(adapter_rules PRIVATE PkgConfig::RDMA)
