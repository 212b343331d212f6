# What an installation holds besides the commands. No file names the prefix, so it can be moved.
include(CMakePackageConfigHelpers)

foreach(library adverb adverb_static mpi)
  add_library(Adverb::${library} ALIAS ${library})
endforeach()
install(TARGETS mpi EXPORT Adverb INCLUDES DESTINATION include)
install(DIRECTORY lib/include/ DESTINATION include)

# The native API once more, apart from MPI: see Native.cmake.
install(TARGETS adverb adverb_static EXPORT Adverb DESTINATION lib/adverb
        INCLUDES DESTINATION lib/adverb/include)
install(DIRECTORY lib/include/ DESTINATION lib/adverb/include PATTERN mpi* EXCLUDE)
install(FILES ${native_links} DESTINATION lib)

install(EXPORT Adverb NAMESPACE Adverb:: FILE AdverbConfig.cmake DESTINATION lib/cmake/Adverb)
write_basic_package_version_file(AdverbConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/AdverbConfigVersion.cmake DESTINATION lib/cmake/Adverb)

function(install_pkg_config name library libdir includedir description)
  configure_file(cmake/adverb.pc.in ${name}.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/${name}.pc DESTINATION lib/pkgconfig)
endfunction()
install_pkg_config(adverb adverb lib/adverb lib/adverb/include "RDMA and shared-memory messaging")
install_pkg_config(adverb-mpi mpi lib include "Adverb's MPI interface")

install(FILES cmake/modulefile DESTINATION share/modulefiles/adverb RENAME ${PROJECT_VERSION})
install(DIRECTORY docs/man/ DESTINATION share/man/man1)
function(install_man_aliases page)
  foreach(alias IN LISTS ARGN)
    file(CONFIGURE OUTPUT man/${alias}.1 CONTENT ".so man1/${page}.1\n")
    install(FILES ${PROJECT_BINARY_DIR}/man/${alias}.1 DESTINATION share/man/man1)
  endforeach()
endfunction()
install_man_aliases(adverb-run mpiexec mpirun)
install_man_aliases(mpicc mpicxx mpic++ mpifort mpif77 mpif90)
install(DIRECTORY docs/ DESTINATION share/doc/adverb PATTERN man EXCLUDE)
