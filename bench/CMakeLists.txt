# It runs on the shared library, as applications do, and takes the cost model from the archive.
file(GLOB sources CONFIGURE_DEPENDS command/*.c)
add_executable(adverb-bench ${sources})
target_link_libraries(adverb-bench PRIVATE adverb adverb_internal)
set_target_properties(adverb-bench PROPERTIES INSTALL_RPATH $ORIGIN/../lib/adverb)
install(TARGETS adverb-bench)

# bench/compare builds these against every library. Here they only meet the warnings and the linter.
file(GLOB compared CONFIGURE_DEPENDS matrix/*.c probes/*.c)
add_library(compared_programs OBJECT EXCLUDE_FROM_ALL ${compared})
target_include_directories(compared_programs PRIVATE ${PROJECT_SOURCE_DIR}/lib/include)
target_compile_definitions(compared_programs PRIVATE WITH_NATIVE WITH_FORTRAN)
