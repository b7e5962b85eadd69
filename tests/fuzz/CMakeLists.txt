# Each fuzz_NAME.c is a libFuzzer target. scripts/fuzz builds and runs them.
file(GLOB targets CONFIGURE_DEPENDS fuzz_*.c)
foreach(target ${targets})
  get_filename_component(name ${target} NAME_WE)
  add_executable(${name} ${target})
  target_link_libraries(${name} PRIVATE topple_server -fsanitize=fuzzer)
endforeach()
