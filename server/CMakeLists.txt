pkg_check_modules(LIBUV REQUIRED IMPORTED_TARGET libuv)
pkg_check_modules(SQLITE REQUIRED IMPORTED_TARGET sqlite3)
pkg_check_modules(ZSTD REQUIRED IMPORTED_TARGET libzstd)
pkg_check_modules(XXHASH REQUIRED IMPORTED_TARGET libxxhash)
pkg_check_modules(ZLIB REQUIRED IMPORTED_TARGET zlib)
pkg_check_modules(ICU REQUIRED IMPORTED_TARGET icu-uc)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
list(REMOVE_ITEM sources ${CMAKE_CURRENT_SOURCE_DIR}/main.c ${CMAKE_CURRENT_SOURCE_DIR}/memory/allocator.c)
add_library(topple_server STATIC ${sources})
target_compile_definitions(topple_server PUBLIC _GNU_SOURCE TP_VERSION="${PROJECT_VERSION}")
target_link_libraries(topple_server PUBLIC topple_solver topple_protocol PkgConfig::LIBUV
                      PRIVATE PkgConfig::SQLITE PkgConfig::ZSTD PkgConfig::XXHASH PkgConfig::ZLIB PkgConfig::ICU)

# For a program that has memory/allocator.c.
add_library(topple_counting INTERFACE)
foreach(function malloc calloc realloc aligned_alloc strdup free)
  target_link_options(topple_counting INTERFACE LINKER:--wrap=${function})
endforeach()

add_executable(toppled main.c memory/allocator.c)
target_link_libraries(toppled PRIVATE topple_server topple_assets topple_counting)
