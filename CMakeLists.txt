cmake_minimum_required(VERSION 3.22)
project(rankcast VERSION 0.1.0 DESCRIPTION "A simulator of distributed training" LANGUAGES CXX)

option(RANKCAST_TESTS "Build the tests" ON)
option(RANKCAST_BENCH "Build the benchmarks" OFF)
option(RANKCAST_PYTHON "Build the Python package" OFF)
option(RANKCAST_WERROR "Treat warnings as errors" OFF)
set(RANKCAST_SANITIZE "" CACHE STRING "Build with sanitizers: address (and undefined) or thread")

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()

string(COMPARE EQUAL "${CMAKE_BUILD_TYPE}" Release is_release)
option(RANKCAST_UNITY "Compile each layer as one file, and precompile the tests' headers" ${is_release})

string(REPLACE "-O3" "-O2" CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")  # a shorter build

include(cmake/Dependencies.cmake)
include(cmake/Sanitizers.cmake)
include(cmake/Layers.cmake)
include(cmake/Embed.cmake)

rankcast_layer(base LIBRARIES rankcast::json rankcast::toml rankcast::yaml)
rankcast_layer(graph INCLUDES base)
rankcast_layer(model INCLUDES graph)
rankcast_layer(cluster INCLUDES base)
rankcast_layer(sim INCLUDES graph cluster)
rankcast_layer(job INCLUDES model sim LIBRARIES Threads::Threads)
rankcast_layer(runs INCLUDES base LIBRARIES rankcast::isal rankcast::json Threads::Threads)
rankcast_layer(launch INCLUDES job)
rankcast_layer(plan INCLUDES job)
rankcast_layer(calibrate INCLUDES job runs LIBRARIES Eigen3::Eigen)
rankcast_layer(reports INCLUDES plan calibrate launch LIBRARIES rankcast::utf8proc)
rankcast_layer(api INCLUDES reports)
rankcast_layer(cli INCLUDES api LIBRARIES CLI11::CLI11)

target_link_libraries(rankcast_base PUBLIC fmt::fmt Boost::headers)
rankcast_embed(configs/* data/* reports/page/*.html reports/page/*.css reports/page/*.js)

target_compile_definitions(rankcast_api PUBLIC RANKCAST_VERSION="${PROJECT_VERSION}")

rankcast_unity(base graph model cluster sim job runs launch plan calibrate reports api cli)
rankcast_optimise_less(-O1 reports)
rankcast_optimise_less(-Og launch calibrate api cli)
# When it optimises, GCC 12 takes the move of a small_vector on the heap for a read past its inline storage.
target_compile_options(rankcast_cluster PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-stringop-overread>)
# toml++ is configured by macros, which must not reach other files, and is the slowest library to optimise.
set_source_files_properties(base/syntax/toml.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON COMPILE_OPTIONS $<${optimised}:-O1>)

add_executable(rankcast cli/main.cpp)
target_link_libraries(rankcast PRIVATE rankcast_cli rankcast_warnings)
rankcast_static_runtime(rankcast)

add_subdirectory(api/library)
if(RANKCAST_PYTHON)
  add_subdirectory(python)
endif()
if(NOT SKBUILD)
  include(cmake/Install.cmake)
endif()

if(RANKCAST_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()

if(RANKCAST_BENCH)
  add_subdirectory(bench)
endif()
