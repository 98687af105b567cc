# cpack reads this once for each kind of package. An archive also gets the bundled libraries.
if(NOT CPACK_GENERATOR STREQUAL DEB)
  list(GET CPACK_INSTALL_CMAKE_PROJECTS 0 build_folder)
  list(APPEND CPACK_INSTALL_CMAKE_PROJECTS ${build_folder} rankcast bundle /)
endif()
