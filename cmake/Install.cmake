# What an installation holds besides the commands. No file names the prefix, so it can be moved.
include(CMakePackageConfigHelpers)

set(libraries adverb adverb_static mpi)
foreach(library IN LISTS libraries)
  add_library(Adverb::${library} ALIAS ${library})
endforeach()
install(TARGETS ${libraries} EXPORT Adverb INCLUDES DESTINATION include)
install(DIRECTORY lib/include/ DESTINATION include)

install(EXPORT Adverb NAMESPACE Adverb:: FILE AdverbConfig.cmake DESTINATION lib/cmake/Adverb)
write_basic_package_version_file(AdverbConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/AdverbConfigVersion.cmake DESTINATION lib/cmake/Adverb)

function(install_pkg_config name library description)
  configure_file(cmake/adverb.pc.in ${name}.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/${name}.pc DESTINATION lib/pkgconfig)
endfunction()
install_pkg_config(adverb adverb "RDMA and shared-memory messaging")
install_pkg_config(adverb-mpi mpi "Adverb's MPI interface")

install(FILES cmake/modulefile DESTINATION share/modulefiles/adverb RENAME ${PROJECT_VERSION})
install(DIRECTORY docs/man/ DESTINATION share/man/man1)
install(DIRECTORY docs/ DESTINATION share/doc/adverb PATTERN man EXCLUDE)
