find_package(Boost 1.74 REQUIRED CONFIG)
find_package(CLI11 REQUIRED)
find_package(Eigen3 REQUIRED)
find_package(fmt REQUIRED)
find_package(Threads REQUIRED)

# rankcast_dependency(NAME HEADER [LIBRARY]) makes the target rankcast::NAME.
#
# Each shared library slows every start, so a program takes the static one where it stands beside the shared one.
# librankcast.so cannot: Debian's static libraries are not position-independent.
function(rankcast_dependency name header)
  add_library(rankcast::${name} INTERFACE IMPORTED)
  find_path(${name}_HEADERS ${header} REQUIRED)
  target_include_directories(rankcast::${name} INTERFACE ${${name}_HEADERS})
  if(ARGN)
    find_library(${name}_SHARED ${ARGN} REQUIRED)
    cmake_path(REPLACE_EXTENSION ${name}_SHARED .a OUTPUT_VARIABLE static)
    if(NOT EXISTS ${static})
      set(static ${${name}_SHARED})
    endif()
    set(is_program $<STREQUAL:$<TARGET_PROPERTY:TYPE>,EXECUTABLE>)
    target_link_libraries(rankcast::${name} INTERFACE $<IF:${is_program},${static},${${name}_SHARED}>)
  endif()
endfunction()

rankcast_dependency(isal isa-l/crc.h isal)
rankcast_dependency(json rapidjson/reader.h)
rankcast_dependency(toml toml++/toml.h)
rankcast_dependency(utf8proc utf8proc.h utf8proc)
rankcast_dependency(yaml yaml-cpp/parser.h yaml-cpp)

# rankcast_static_runtime(PROGRAM)
#
# Loading the shared C++ runtime takes a third of an estimate's process. A program can do without it where none of its
# libraries needs it: in a build by GCC against Debian's or Ubuntu's packages, but not against conda's.
function(rankcast_static_runtime program)
  cmake_path(REPLACE_EXTENSION yaml_SHARED .a OUTPUT_VARIABLE static_yaml)
  if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND EXISTS ${static_yaml} AND fmt_VERSION MATCHES "^(9|10)[.]"
     AND NOT RANKCAST_SANITIZE)
    target_sources(${program} PRIVATE ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/static_fmt.cpp)
    target_link_options(${program} PRIVATE -static-libstdc++ -static-libgcc LINKER:--as-needed)
  endif()
endfunction()
