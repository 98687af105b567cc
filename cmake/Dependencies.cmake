find_package(Boost 1.74 REQUIRED CONFIG)
find_package(CLI11 REQUIRED)
find_package(Eigen3 REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(TBB REQUIRED)
find_package(Threads REQUIRED)
find_package(yaml-cpp REQUIRED)
# Used as headers: its CMake target would add a shared library to every start.
find_path(TOMLPLUSPLUS_INCLUDE_DIR toml++/toml.h REQUIRED)

# yaml-cpp gained its namespace in 0.8.
add_library(rankcast::yaml INTERFACE IMPORTED)
target_link_libraries(rankcast::yaml INTERFACE $<IF:$<TARGET_EXISTS:yaml-cpp::yaml-cpp>,yaml-cpp::yaml-cpp,yaml-cpp>)

# protozero is headers only and ships no CMake package. conda-forge lacks it, so there it is cloned.
find_path(PROTOZERO_INCLUDE_DIR protozero/pbf_reader.hpp)
if(NOT PROTOZERO_INCLUDE_DIR)
  include(FetchContent)
  FetchContent_Declare(protozero GIT_REPOSITORY https://github.com/mapbox/protozero.git
    GIT_TAG 89a55ad2962cca3adbe8383a4b6d9a8411352ef2  # 1.8.1
    SOURCE_SUBDIR include)
  FetchContent_MakeAvailable(protozero)
  set(PROTOZERO_INCLUDE_DIR ${protozero_SOURCE_DIR}/include)
endif()
add_library(rankcast::protozero INTERFACE IMPORTED)
target_include_directories(rankcast::protozero INTERFACE ${PROTOZERO_INCLUDE_DIR})
