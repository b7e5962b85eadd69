# What `cmake --install` installs, and the Debian package that `cpack` makes of it.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)
set(cmake_folder ${CMAKE_INSTALL_LIBDIR}/cmake/topple)

install(TARGETS toppled topple)
install(TARGETS libtopple EXPORT topple INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(FILES ${PROJECT_SOURCE_DIR}/clients/c/topple.h TYPE INCLUDE)
# The arena is built as it starts, so it runs only in a checkout.
install(DIRECTORY ${PROJECT_SOURCE_DIR}/examples DESTINATION ${CMAKE_INSTALL_DATADIR}/topple PATTERN arena EXCLUDE)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs/ TYPE DOC)
install(FILES ${PROJECT_SOURCE_DIR}/LICENSE TYPE DOC RENAME copyright)
install(FILES toppled.service DESTINATION lib/systemd/system)

write_basic_package_version_file(topple-config-version.cmake COMPATIBILITY SameMajorVersion)
install(EXPORT topple NAMESPACE topple:: FILE topple-config.cmake DESTINATION ${cmake_folder})
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/topple-config-version.cmake DESTINATION ${cmake_folder})

# The paths are relative to the .pc file, so that the prefix can still be chosen when installing.
file(RELATIVE_PATH headers_from_pc ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(topple.pc.in topple.pc @ONLY)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/topple.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The Topple authors")
set(CPACK_PACKAGE_DESCRIPTION "The daemon with its viewer, the command-line client, and the C client library.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
include(CPack)
