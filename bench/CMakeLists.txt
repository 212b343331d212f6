# bench/compare builds these against every library. Here they only meet the warnings and the linter.
file(GLOB compared CONFIGURE_DEPENDS matrix/*.c probes/*.c)
add_library(compared_programs OBJECT EXCLUDE_FROM_ALL ${compared})
target_include_directories(compared_programs PRIVATE ${PROJECT_SOURCE_DIR}/lib/include)
target_compile_definitions(compared_programs PRIVATE WITH_NATIVE WITH_FORTRAN)
