# rankcast_embed(TARGET GLOB...)
#
# Compiles data files into TARGET, where base/embedded.h finds them by their path in the source tree.
# This file is also the script that writes the source file.
if(CMAKE_SCRIPT_MODE_FILE)
  file(STRINGS ${LIST} paths)
  set(entries "")
  foreach(path IN LISTS paths)
    file(READ ${ROOT}/${path} hex HEX)
    string(REGEX REPLACE "(..)" "\\\\x\\1" text "${hex}")
    string(APPEND entries "    {\"${path}\"sv, \"${text}\"sv},\n")
  endforeach()
  file(WRITE ${OUTPUT}
    "#include \"base/embedded.h\"\n"
    "#pragma GCC diagnostic ignored \"-Woverlength-strings\"\n"
    "using namespace std::string_view_literals;\n"
    "std::span<const rankcast::EmbeddedFile> rankcast::embedded_files() {\n"
    "  static constexpr EmbeddedFile kFiles[] = {\n${entries}  };\n  return kFiles;\n}\n")
  return()
endif()

function(rankcast_embed target)
  file(GLOB_RECURSE paths CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} ${ARGN})
  list(SORT paths)
  list(JOIN paths "\n" lines)
  set(list ${PROJECT_BINARY_DIR}/embedded.txt)
  set(output ${PROJECT_BINARY_DIR}/embedded_files.cpp)
  file(CONFIGURE OUTPUT ${list} CONTENT "${lines}\n")
  list(TRANSFORM paths PREPEND ${PROJECT_SOURCE_DIR}/)
  add_custom_command(OUTPUT ${output}
    COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} -DLIST=${list} -DOUTPUT=${output}
            -P ${CMAKE_CURRENT_FUNCTION_LIST_FILE}
    DEPENDS ${paths} ${list} ${CMAKE_CURRENT_FUNCTION_LIST_FILE}
    COMMENT "Embedding data files")
  target_sources(${target} PRIVATE ${output})
endfunction()
