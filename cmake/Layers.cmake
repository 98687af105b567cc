add_library(rankcast_warnings INTERFACE)
target_compile_options(rankcast_warnings INTERFACE
  -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-sign-conversion -Wno-missing-field-initializers
  $<$<BOOL:${RANKCAST_WERROR}>:-Werror>)
# When it optimises, GCC 12 sees an overlap in "text" + std::string (GCC bug 105329).
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  target_compile_options(rankcast_warnings INTERFACE $<$<CONFIG:Release,RelWithDebInfo,MinSizeRel>:-Wno-restrict>)
endif()

# GCC collects its own garbage from 128 MB on, which is an eighth of a layer's compile time.
add_compile_options($<$<CXX_COMPILER_ID:GNU>:--param=ggc-min-heapsize=786432>)

add_compile_options($<$<PLATFORM_ID:Linux>:-fno-plt>)  # a call into libc takes one jump less
# On x86 GCC clears a struct with `rep stos`, whose start takes longer than the clearing: a twentieth of an estimate.
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  add_compile_options(-mmemset-strategy=vector_loop:512:noalign,libcall:-1:noalign)
endif()

# rankcast_layer(FOLDER [INCLUDES layer...] [LIBRARIES target...])
#
# One library a folder. Its include path holds a link to the folder and nothing else, so a source file can
# include only its own layer and those named in INCLUDES.
function(rankcast_layer folder)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "INCLUDES;LIBRARIES")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${folder}/*.cpp)
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$|/api/library/[^/]*$")  # these have targets of their own
  if(NOT sources)
    file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/empty.cpp CONTENT "")
    set(sources ${PROJECT_BINARY_DIR}/empty.cpp)
  endif()
  add_library(rankcast_${folder} STATIC ${sources})

  set(root ${PROJECT_BINARY_DIR}/layers/${folder})
  file(MAKE_DIRECTORY ${root})
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/${folder} ${root}/${folder} SYMBOLIC)
  target_include_directories(rankcast_${folder} PUBLIC ${root})

  list(TRANSFORM arg_INCLUDES PREPEND rankcast_)
  target_link_libraries(rankcast_${folder} PUBLIC ${arg_INCLUDES} PRIVATE ${arg_LIBRARIES} rankcast_warnings)
endfunction()

# rankcast_unity(FOLDER...)
#
# Under RANKCAST_UNITY, compiles each of these layers as one file, so that its headers are parsed and its templates are
# instantiated once. Names that are private to a file must then differ within the layer.
function(rankcast_unity)
  list(TRANSFORM ARGN PREPEND rankcast_)
  set_target_properties(${ARGN} PROPERTIES UNITY_BUILD ${RANKCAST_UNITY} UNITY_BUILD_BATCH_SIZE 0)
endfunction()

# rankcast_optimise_less(LEVEL FOLDER...) is for layers whose code runs once in a command. Checked is CI's build type.
set(optimised $<CONFIG:Release,Checked>)
function(rankcast_optimise_less level)
  foreach(folder IN LISTS ARGN)
    target_compile_options(rankcast_${folder} PRIVATE $<${optimised}:${level}>)
  endforeach()
endfunction()
