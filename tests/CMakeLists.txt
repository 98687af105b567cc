find_package(GTest REQUIRED)
include(GoogleTest)

add_library(test_framework INTERFACE)
target_link_libraries(test_framework INTERFACE rankcast_base rankcast_warnings GTest::gmock GTest::gtest_main)
# The time goes in the library under test; optimising the assertions only slows the build.
target_compile_options(test_framework INTERFACE -O0 $<$<BOOL:${RANKCAST_FUZZ}>:-fno-sanitize=fuzzer-no-link>)

# A program without tests, whose precompiled header all the others share. It is built with the same flags as they are.
if(RANKCAST_UNITY)
  file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/empty.cpp CONTENT "")
  add_executable(test_headers ${PROJECT_BINARY_DIR}/empty.cpp)
  target_link_libraries(test_headers PRIVATE test_framework)
  target_precompile_headers(test_headers PRIVATE <gmock/gmock.h> <gtest/gtest.h> <fmt/core.h> <filesystem> <fstream>
                            <random> <ranges> <span> <boost/container/small_vector.hpp>)
endif()

# rankcast_tests(NAME SOURCES file... LIBRARIES target...) makes the program NAME_tests.
function(rankcast_tests name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  add_executable(${name}_tests ${arg_SOURCES})
  target_include_directories(${name}_tests PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_compile_definitions(${name}_tests PRIVATE RANKCAST_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  target_link_libraries(${name}_tests PRIVATE ${arg_LIBRARIES} test_framework)
  if(RANKCAST_UNITY)
    target_precompile_headers(${name}_tests REUSE_FROM test_headers)
  endif()
  gtest_discover_tests(${name}_tests DISCOVERY_MODE PRE_TEST PROPERTIES LABELS ${name} ENVIRONMENT HF_HUB_OFFLINE=1)
endfunction()

# One test program a layer, from the folder of the same name.
foreach(layer base graph model cluster job sim launch runs plan calibrate reports cli api)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${layer}/*.cpp)
  rankcast_tests(${layer} SOURCES ${sources} LIBRARIES rankcast_${layer})
endforeach()

target_link_libraries(sim_tests PRIVATE rankcast_job)  # most of them state their input as a job
target_link_libraries(plan_tests PRIVATE rankcast_launch)  # every plan must be one that can be launched
target_link_libraries(api_tests PRIVATE rankcast::rankcast)

rankcast_tests(docs SOURCES docs/commands_test.cpp docs/page.cpp docs/samples.cpp LIBRARIES rankcast_runs)
rankcast_tests(stored SOURCES stored/formats_test.cpp LIBRARIES rankcast_job)

# These run the program as a user would, through support/process.h.
foreach(name cli docs stored)
  add_dependencies(${name}_tests rankcast)
  target_compile_definitions(${name}_tests PRIVATE RANKCAST_PROGRAM="$<TARGET_FILE:rankcast>")
endforeach()

add_subdirectory(fuzz)
