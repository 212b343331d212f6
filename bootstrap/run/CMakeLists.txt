# The loader's hook goes into programs that we did not build, so it is never instrumented.
add_library(adverb-dropin SHARED hook/drop_in.c)
target_include_directories(adverb-dropin PRIVATE . ${PROJECT_SOURCE_DIR}/lib/base)
target_link_libraries(adverb-dropin PRIVATE ${CMAKE_DL_LIBS})
target_compile_options(adverb-dropin PRIVATE -fno-sanitize=all)
target_link_options(adverb-dropin PRIVATE -fno-sanitize=all)

file(GLOB sources CONFIGURE_DEPENDS *.c)
file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
add_executable(adverb-run ${sources} ../identity.c ../pmi_line.c ../hardware.c)
target_include_directories(adverb-run PRIVATE ..)
target_compile_definitions(adverb-run PRIVATE BIN_TO_LIB="${bin_to_lib}"
                           DROP_IN_FILE="$<TARGET_FILE_NAME:adverb-dropin>")
target_link_libraries(adverb-run PRIVATE adverb_base PkgConfig::HWLOC)
add_dependencies(adverb-run adverb-dropin)

foreach(name mpiexec mpirun)
  add_custom_command(TARGET adverb-run POST_BUILD
    COMMAND ${CMAKE_COMMAND} -E create_symlink adverb-run $<TARGET_FILE_DIR:adverb-run>/${name})
  install(FILES ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/${name} TYPE BIN)
endforeach()
install(TARGETS adverb-run adverb-dropin)
