# librankcast: every layer in one shared library, of which only include/rankcast/rankcast.h shows.
add_library(rankcast_library SHARED rankcast.cpp)
add_library(rankcast::rankcast ALIAS rankcast_library)
target_compile_features(rankcast_library PUBLIC cxx_std_20)
target_include_directories(rankcast_library PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_link_libraries(rankcast_library PRIVATE rankcast_api rankcast_warnings)
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
target_link_options(rankcast_library PRIVATE LINKER:--version-script=${exports})
set_target_properties(rankcast_library PROPERTIES OUTPUT_NAME rankcast EXPORT_NAME rankcast LINK_DEPENDS ${exports})

# A wheel cannot hold the links that go with a version.
if(NOT SKBUILD)
  set_target_properties(rankcast_library PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
endif()
