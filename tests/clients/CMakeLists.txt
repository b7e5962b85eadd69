# tests/e2e/test_clients.py runs this against a daemon.
add_executable(check_libtopple check_libtopple.c)
set_target_properties(check_libtopple PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
target_link_libraries(check_libtopple PRIVATE libtopple PkgConfig::CMOCKA m)
