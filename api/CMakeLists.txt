# librankcast: every layer in one shared library, of which only include/rankcast/rankcast.h shows.
add_library(rankcast_api SHARED arguments.cpp commands.cpp loss_monitor.cpp)
add_library(rankcast::rankcast ALIAS rankcast_api)
target_compile_features(rankcast_api PUBLIC cxx_std_20)
target_include_directories(rankcast_api
  PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
  PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(rankcast_api PRIVATE rankcast_cli rankcast_warnings)
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
target_link_options(rankcast_api PRIVATE LINKER:--version-script=${exports})
set_target_properties(rankcast_api PROPERTIES OUTPUT_NAME rankcast EXPORT_NAME rankcast LINK_DEPENDS ${exports})

# A wheel cannot hold the links that go with a version.
if(NOT SKBUILD)
  set_target_properties(rankcast_api PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
endif()
