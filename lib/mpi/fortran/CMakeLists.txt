# libmpifort.so.12 and mpif.h, which need only C, and the module mpi if there is a Fortran compiler.
set(include ${PROJECT_BINARY_DIR}/include)
set(here ${CMAKE_CURRENT_SOURCE_DIR})
file(MAKE_DIRECTORY ${include})
file(GLOB prototypes CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/lib/include/mpi/*.h)
list(APPEND prototypes ${here}/adapters.h)
set(constants ${PROJECT_SOURCE_DIR}/lib/include/mpi.h
              ${PROJECT_SOURCE_DIR}/lib/include/mpi/mpi_constants.h)

# derive(OUTPUT SCRIPT LANGUAGE INPUT...)
function(derive output script language)
  add_custom_command(OUTPUT ${output} DEPENDS ${script} ${ARGN} VERBATIM
                     COMMAND awk -v output=${language} -f ${here}/${script} ${ARGN} > ${output})
endfunction()

derive(entry_points.c bindings.awk c ${prototypes})
derive(interfaces.inc bindings.awk fortran ${prototypes})
derive(constants.inc constants.awk fortran ${constants})

add_library(mpifort SHARED adapters.c arguments.c attributes.c entry_points.c)
target_include_directories(mpifort PRIVATE . ..
                           $<TARGET_PROPERTY:adverb_core,INTERFACE_INCLUDE_DIRECTORIES>)
target_compile_options(mpifort PRIVATE -fno-plt)
target_link_libraries(mpifort PUBLIC mpi)
target_link_options(mpifort PRIVATE LINKER:--disable-new-dtags)
set_target_properties(mpifort PROPERTIES SOVERSION 12 INSTALL_RPATH $ORIGIN
                      BUILD_WITH_INSTALL_RPATH ON)
install(TARGETS mpifort LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
adverb_shim(mpichfort 12 mpifort) # Debian's MPICH

set(headers ${include}/mpif.h)
add_custom_command(OUTPUT ${include}/mpif.h DEPENDS constants.inc variables.inc functions.inc VERBATIM
                   COMMAND ${CMAKE_COMMAND} -E cat constants.inc ${here}/variables.inc
                           ${here}/functions.inc > ${include}/mpif.h)

find_program(CMAKE_Fortran_COMPILER NAMES $ENV{FC} gfortran)
set(compiler gfortran)
if(CMAKE_Fortran_COMPILER)
  set(compiler ${CMAKE_Fortran_COMPILER})
  list(APPEND headers ${include}/mpi.mod)
  add_custom_command(OUTPUT ${include}/mpi.mod VERBATIM
                     DEPENDS mpi.f90 constants.inc variables.inc interfaces.inc
                     COMMAND ${compiler} -I. -c ${here}/mpi.f90
                     COMMAND ${CMAKE_COMMAND} -E rename mpi.mod ${include}/mpi.mod)
else()
  message(STATUS "No Fortran compiler: building mpif.h and libmpifort, but not the module mpi")
endif()
add_custom_target(fortran_headers DEPENDS ${headers})
add_dependencies(mpifort fortran_headers)
install(FILES ${headers} TYPE INCLUDE)

# For mpifort. With mpif.h, one subroutine gets buffers of several types, which gfortran refuses.
set_target_properties(mpifort PROPERTIES USER_COMPILER ${compiler} USER_FLAGS "")
if(compiler MATCHES gfortran)
  set_target_properties(mpifort PROPERTIES USER_FLAGS -fallow-argument-mismatch)
endif()
