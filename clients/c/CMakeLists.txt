# topple_client is linked into our own programs; libtopple is the same code as the shared library that is installed.
pkg_check_modules(SSL REQUIRED IMPORTED_TARGET libssl)

file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(topple_client OBJECT ${sources})
set_target_properties(topple_client PROPERTIES POSITION_INDEPENDENT_CODE ON C_VISIBILITY_PRESET hidden)
target_compile_definitions(topple_client PRIVATE TP_VERSION="${PROJECT_VERSION}")
target_link_libraries(topple_client PUBLIC topple_protocol PkgConfig::SSL)

add_library(libtopple SHARED)
target_link_libraries(libtopple PRIVATE topple_client)
set_target_properties(libtopple PROPERTIES OUTPUT_NAME topple EXPORT_NAME topple VERSION ${PROJECT_VERSION} SOVERSION 0
                      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
