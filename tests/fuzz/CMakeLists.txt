# Each fuzz_NAME.c is a libFuzzer target. scripts/fuzz builds and runs them.
pkg_check_modules(ZSTD REQUIRED IMPORTED_TARGET libzstd)

# Without coverage, so that only the product's own paths guide the search.
add_library(mutation STATIC mutation.c pointer_overflow.c)
target_compile_options(mutation PRIVATE -fno-sanitize=fuzzer-no-link)
target_link_libraries(mutation PUBLIC topple_server)
target_link_options(mutation INTERFACE -Wl,--wrap=__ubsan_handle_pointer_overflow,-u,__wrap___ubsan_handle_pointer_overflow)

file(GLOB targets CONFIGURE_DEPENDS fuzz_*.c)
foreach(target ${targets})
  get_filename_component(name ${target} NAME_WE)
  add_executable(${name} ${target})
  target_link_libraries(${name} PRIVATE mutation PkgConfig::ZSTD -fsanitize=fuzzer)
endforeach()
