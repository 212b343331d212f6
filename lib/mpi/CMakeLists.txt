# libmpi.so.12, which holds its own hidden copy of the core.
file(GLOB sources CONFIGURE_DEPENDS *.c *.h)
add_library(mpi SHARED ${sources})
target_link_libraries(mpi PRIVATE ${ADVERB_LAYERS})
target_include_directories(mpi INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/lib/include>)
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
target_link_options(mpi PRIVATE LINKER:--version-script=${exports} LINKER:-Bsymbolic-functions)
set_target_properties(mpi PROPERTIES SOVERSION 12 LINK_DEPENDS ${exports})

# adverb_shim(NAME VERSION TARGET): an empty libNAME.so.VERSION that loads the target's library from
# its own directory, for programs that were linked against another MPI of the same interface.
function(adverb_shim name version target)
  set(shim shim_${name}_${version})
  set(source ${PROJECT_BINARY_DIR}/shim.c)
  file(CONFIGURE OUTPUT ${source} CONTENT "typedef int nothing;\n")
  add_library(${shim} SHARED ${source})
  target_link_options(${shim} PRIVATE LINKER:--no-as-needed LINKER:--disable-new-dtags)
  target_link_libraries(${shim} PRIVATE ${target})
  set_target_properties(${shim} PROPERTIES OUTPUT_NAME ${name} SUFFIX .so.${version}
                        INSTALL_RPATH $ORIGIN BUILD_WITH_INSTALL_RPATH ON)
  install(TARGETS ${shim} LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
  set_property(GLOBAL APPEND PROPERTY ADVERB_SHIMS ${shim})
endfunction()

adverb_shim(mpich 12 mpi)    # Debian's MPICH
adverb_shim(mpi 0 mpi)       # MVAPICH
adverb_shim(mpicxx 12 mpi)   # MPICH's mpicxx links these, whether or not they are used.
adverb_shim(mpichcxx 12 mpi)

add_subdirectory(fortran)

get_property(shims GLOBAL PROPERTY ADVERB_SHIMS)
add_custom_target(shims DEPENDS ${shims})
