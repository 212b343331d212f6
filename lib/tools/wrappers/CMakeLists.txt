# mpicc, mpicxx and mpifort: one script, filled in for each language.

# Like an installation, the build tree has the headers in include/.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/include)
foreach(header mpi.h mpi adverb.h adverb)
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/lib/include/${header}
       ${PROJECT_BINARY_DIR}/include/${header} SYMBOLIC)
endforeach()

# add_wrapper(NAME LANGUAGE COMPILER VARIABLE OPTION FLAGS LIBRARIES ALIAS...)
function(add_wrapper name language compiler variable option flags libraries)
  if(ADVERB_SANITIZE)
    string(APPEND flags " -fsanitize=${ADVERB_SANITIZE}")
  endif()
  set(include_directory ../include)
  set(library_directory ../lib)
  set(permissions OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ
      WORLD_EXECUTE)
  configure_file(wrapper.sh ${PROJECT_BINARY_DIR}/bin/${name} @ONLY FILE_PERMISSIONS ${permissions})

  set(bin ${CMAKE_INSTALL_FULL_BINDIR})
  file(RELATIVE_PATH include_directory ${bin} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
  file(RELATIVE_PATH library_directory ${bin} ${CMAKE_INSTALL_FULL_LIBDIR})
  configure_file(wrapper.sh ${name} @ONLY)
  install(PROGRAMS ${CMAKE_CURRENT_BINARY_DIR}/${name} TYPE BIN)

  foreach(alias IN LISTS ARGN)
    file(CREATE_LINK ${name} ${PROJECT_BINARY_DIR}/bin/${alias} SYMBOLIC)
    install(FILES ${PROJECT_BINARY_DIR}/bin/${alias} TYPE BIN)
  endforeach()
endfunction()

# The variables and options are MPICH's, which package managers and build scripts already set.
add_wrapper(mpicc C ${CMAKE_C_COMPILER} MPICH_CC -cc "" -lmpi)
add_wrapper(mpicxx C++ c++ MPICH_CXX -cxx "" -lmpi mpic++)
if(TARGET mpifort)
  get_target_property(compiler mpifort USER_COMPILER)
  get_target_property(flags mpifort USER_FLAGS)
  add_wrapper(mpifort Fortran ${compiler} MPICH_FC -fc "${flags}" "-lmpifort -lmpi" mpif77 mpif90)
endif()
