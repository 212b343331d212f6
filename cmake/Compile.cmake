# How Adverb's own code is compiled.
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_C_FLAGS_RELEASE "-O2")
set(CMAKE_C_FLAGS_DEBUG "-Og -g")
if(NOT CMAKE_BUILD_TYPE) # Inside a project that chose none.
  add_compile_options(-O2)
endif()

# The build tree has the shape of an installation, so the commands find the libraries in both.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

add_compile_definitions(_GNU_SOURCE ADVERB_VERSION="${PROJECT_VERSION}")
set(warnings -Wall -Wextra -Wshadow -Wconversion -Wstrict-prototypes -Wmissing-prototypes
    -Wcast-qual -Wwrite-strings -Wformat=2 -Wundef -Wvla -Wpointer-arith)
if(ADVERB_WERROR)
  list(APPEND warnings -Werror)
  add_link_options(-Werror) # Link-time optimisation warns too.
endif()
add_compile_options("$<$<COMPILE_LANGUAGE:C>:${warnings}>")

if(ADVERB_SANITIZE)
  add_compile_options(-fsanitize=${ADVERB_SANITIZE} -fno-sanitize-recover=all
                      -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${ADVERB_SANITIZE})
  if(ADVERB_SANITIZE MATCHES thread AND CMAKE_C_COMPILER_ID STREQUAL GNU)
    add_compile_options(-Wno-tsan) # It cannot follow fences; ours order memory between processes.
  endif()
endif()

# Link-time optimisation flattens the path from a public call to the transport. Only the shared
# libraries pay for it: with gcc the objects hold machine code too, and programs link that.
add_compile_options("$<$<COMPILE_LANGUAGE:C>:-fno-semantic-interposition;-fno-plt>")
if(CMAKE_BUILD_TYPE MATCHES "^(Rel|$)" AND NOT ADVERB_SANITIZE)
  if(CMAKE_C_COMPILER_ID STREQUAL GNU)
    # gcc would move a packet's two-word header through a vector register and the stack.
    add_compile_options("$<$<COMPILE_LANGUAGE:C>:-flto;-ffat-lto-objects;-fno-tree-slp-vectorize>")
    add_link_options($<IF:$<STREQUAL:$<TARGET_PROPERTY:TYPE>,EXECUTABLE>,-fno-lto,-flto=auto>)
    set(ADVERB_PARTIAL_LINK_OPTIONS -flto=auto -flinker-output=nolto-rel)
  else()
    include(CheckIPOSupported)
    check_ipo_supported(RESULT CMAKE_INTERPROCEDURAL_OPTIMIZATION LANGUAGES C)
    if(CMAKE_INTERPROCEDURAL_OPTIMIZATION)
      set(ADVERB_PARTIAL_LINK_OPTIONS ${CMAKE_C_COMPILE_OPTIONS_IPO})
    endif()
  endif()
endif()

# adverb_layer(NAME DIRECTORY LIBRARY...): the directory's sources, as the target adverb_NAME.
function(adverb_layer name directory)
  file(GLOB sources CONFIGURE_DEPENDS ${directory}/*.c ${directory}/*.h)
  add_library(adverb_${name} OBJECT ${sources})
  set_target_properties(adverb_${name} PROPERTIES LINKER_LANGUAGE C)
  target_include_directories(adverb_${name} PUBLIC ${directory} lib/include)
  target_link_libraries(adverb_${name} PUBLIC ${ARGN})
  set(ADVERB_LAYERS ${ADVERB_LAYERS} adverb_${name} PARENT_SCOPE)
endfunction()
