find_package(GTest REQUIRED)
include(GoogleTest)

# One test program a layer, from the folder of the same name.
foreach(layer base model cluster job sim runs plan reports cli api)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${layer}/*.cpp)
  if(NOT sources)
    continue()
  endif()
  add_executable(${layer}_tests ${sources})
  target_include_directories(${layer}_tests PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
  target_compile_definitions(${layer}_tests PRIVATE RANKCAST_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  # The time goes in the library under test; optimising the assertions only slows the build.
  target_compile_options(${layer}_tests PRIVATE -O0)
  target_link_libraries(${layer}_tests PRIVATE rankcast_${layer} rankcast_warnings GTest::gmock GTest::gtest_main)
  gtest_discover_tests(${layer}_tests DISCOVERY_MODE PRE_TEST)
endforeach()

# support/process.h runs the program as a user would.
add_dependencies(cli_tests rankcast)
target_compile_definitions(cli_tests PRIVATE RANKCAST_PROGRAM="$<TARGET_FILE:rankcast>")
