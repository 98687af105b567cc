# What cmake --install puts in place, and the .deb and the tarball that cpack makes of it.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

install(TARGETS rankcast COMPONENT rankcast)
install(TARGETS rankcast_library EXPORT rankcast RUNTIME_DEPENDENCY_SET needed COMPONENT rankcast
        INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/ TYPE INCLUDE COMPONENT rankcast)
install(DIRECTORY docs examples TYPE DOC COMPONENT rankcast)
install(FILES LICENSE TYPE DOC RENAME copyright COMPONENT rankcast)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/rankcast)
write_basic_package_version_file(rankcastConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(EXPORT rankcast NAMESPACE rankcast:: FILE rankcastConfig.cmake DESTINATION ${package_folder} COMPONENT rankcast)
install(FILES ${PROJECT_BINARY_DIR}/rankcastConfigVersion.cmake DESTINATION ${package_folder} COMPONENT rankcast)

# install_printed(PATH WORD...): installs what `rankcast WORD...` prints as PATH, below share/.
function(install_printed path)
  set(file ${PROJECT_BINARY_DIR}/share/${path})
  cmake_path(GET path PARENT_PATH folder)
  list(JOIN ARGN " " words)
  file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/${folder})
  install(CODE "execute_process(COMMAND \"$<TARGET_FILE:rankcast>\" ${words} OUTPUT_FILE \"${file}\"
                                COMMAND_ERROR_IS_FATAL ANY)" COMPONENT rankcast)
  install(FILES ${file} DESTINATION ${CMAKE_INSTALL_DATAROOTDIR}/${folder} COMPONENT rankcast)
endfunction()

install_printed(man/man1/rankcast.1 manual)
install_printed(bash-completion/completions/rankcast completion bash)
install_printed(zsh/vendor-completions/_rankcast completion zsh)
install_printed(fish/vendor_completions.d/rankcast.fish completion fish)
install_printed(rankcast/job.schema.json schema)

# The tarball brings the libraries that a bare machine lacks, with their licences. The .deb depends on them.
set(bundle_folder ${CMAKE_INSTALL_LIBDIR}/rankcast)
set(bundled fmt isal utf8proc yaml-cpp)
list(JOIN bundled | any_bundled)
install(RUNTIME_DEPENDENCY_SET needed PRE_INCLUDE_REGEXES "^lib(${any_bundled})[.]so" PRE_EXCLUDE_REGEXES .
        LIBRARY DESTINATION ${bundle_folder} COMPONENT bundle EXCLUDE_FROM_ALL)
foreach(library IN LISTS bundled)
  install(FILES /usr/share/doc/lib${library}-dev/copyright DESTINATION ${bundle_folder} RENAME ${library}.copyright
          OPTIONAL COMPONENT bundle EXCLUDE_FROM_ALL)
endforeach()

file(RELATIVE_PATH bundle_from_program ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR}/rankcast)
set_target_properties(rankcast PROPERTIES INSTALL_RPATH $ORIGIN/${bundle_from_program})
set_target_properties(rankcast_library PROPERTIES INSTALL_RPATH $ORIGIN/rankcast)
# Libraries from outside the system's folders, as in a conda environment, are found where they were built against.
set_target_properties(rankcast rankcast_library PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)

# Or CMake would pad the built program's search path with empty entries, which stand for the working folder.
set_target_properties(rankcast PROPERTIES BUILD_WITH_INSTALL_RPATH ON)

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_CONTACT "The rankcast authors")
set(CPACK_PACKAGE_DESCRIPTION "Predicts whether a training job fits, how long a step takes and which layout is best.")
set(CPACK_PACKAGE_FILE_NAME rankcast-${PROJECT_VERSION}-${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_SOURCE_DIR}/dist)
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS curl)
set(CPACK_PROJECT_CONFIG_FILE ${CMAKE_CURRENT_LIST_DIR}/Package.cmake)
include(CPack)
