# tests/e2e/test_clients.py runs these against a server.
foreach(program check_libtopple print_frames)
  add_executable(${program} ${program}.c)
  set_target_properties(${program} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  target_link_libraries(${program} PRIVATE libtopple PkgConfig::CMOCKA m)
endforeach()
target_link_libraries(check_libtopple PRIVATE crypto)
