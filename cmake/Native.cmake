# libadverb, shared and static.
add_library(adverb SHARED)
target_link_libraries(adverb PRIVATE ${ADVERB_LAYERS})
set_target_properties(adverb PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0)

# For the archive, the layers are first linked into one object. In that the internal names can be
# made local, so that they cannot clash with a program's own.
list(TRANSFORM ADVERB_LAYERS REPLACE "(.+)" "$<TARGET_OBJECTS:\\1>" OUTPUT_VARIABLE objects)
set(merged ${PROJECT_BINARY_DIR}/adverb.o)
add_custom_command(
  OUTPUT ${merged}
  COMMAND ${CMAKE_C_COMPILER} -r -nostdlib ${ADVERB_PARTIAL_LINK_OPTIONS} -o ${merged} ${objects}
  COMMAND ${CMAKE_OBJCOPY} --localize-hidden ${merged}
  DEPENDS ${ADVERB_LAYERS} ${objects}
  COMMAND_EXPAND_LISTS VERBATIM)
add_library(adverb_static STATIC ${merged})
target_link_libraries(adverb_static INTERFACE ibverbs rdmacm hwloc pthread m ${CMAKE_DL_LIBS})
set_target_properties(adverb_static PROPERTIES OUTPUT_NAME adverb LINKER_LANGUAGE C)

# A program may use the native API beside another MPI, and then must not find our mpi.h or libmpi on
# its search paths. So these libraries and their headers have lib/adverb to themselves.
set(native ${PROJECT_BINARY_DIR}/lib/adverb)
file(MAKE_DIRECTORY ${native}/include)
foreach(name adverb.h adverb)
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/lib/include/${name} ${native}/include/${name} SYMBOLIC)
endforeach()
foreach(library adverb adverb_static)
  target_include_directories(${library} INTERFACE $<BUILD_INTERFACE:${native}/include>)
  set_target_properties(${library} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${native}
                        ARCHIVE_OUTPUT_DIRECTORY ${native})
endforeach()
foreach(name libadverb.so libadverb.so.0 libadverb.a)
  file(CREATE_LINK adverb/${name} ${PROJECT_BINARY_DIR}/lib/${name} SYMBOLIC)
  list(APPEND native_links ${PROJECT_BINARY_DIR}/lib/${name})
endforeach()
