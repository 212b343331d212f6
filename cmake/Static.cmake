# libadverb.a. The layers are first linked into one object, in which the internal names can be made
# local, so that they cannot clash with a program's own.
list(TRANSFORM ADVERB_LAYERS REPLACE "(.+)" "$<TARGET_OBJECTS:\\1>" OUTPUT_VARIABLE objects)
set(merged ${PROJECT_BINARY_DIR}/adverb.o)
add_custom_command(
  OUTPUT ${merged}
  COMMAND ${CMAKE_C_COMPILER} -r -nostdlib ${ADVERB_PARTIAL_LINK_OPTIONS} -o ${merged} ${objects}
  COMMAND ${CMAKE_OBJCOPY} --wildcard --keep-global-symbol=adv_* --localize-hidden ${merged}
  DEPENDS ${ADVERB_LAYERS} ${objects}
  COMMAND_EXPAND_LISTS VERBATIM)

add_library(adverb_static STATIC ${merged})
target_link_libraries(adverb_static INTERFACE ibverbs rdmacm hwloc pthread m ${CMAKE_DL_LIBS})
target_include_directories(adverb_static INTERFACE
                           $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/lib/include>)
set_target_properties(adverb_static PROPERTIES OUTPUT_NAME adverb LINKER_LANGUAGE C
                      ARCHIVE_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY})
