pkg_search_module(MSGPACK REQUIRED IMPORTED_TARGET msgpack-c msgpack)
pkg_check_modules(CJSON REQUIRED IMPORTED_TARGET libcjson)
pkg_check_modules(CRYPTO REQUIRED IMPORTED_TARGET libcrypto)
find_library(WSLAY_LIBRARY wslay REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_library(topple_protocol STATIC ${sources})
set_target_properties(topple_protocol PROPERTIES POSITION_INDEPENDENT_CODE ON C_VISIBILITY_PRESET hidden)
target_link_libraries(topple_protocol PUBLIC m Threads::Threads PkgConfig::CRYPTO
                      PRIVATE PkgConfig::MSGPACK PkgConfig::CJSON ${WSLAY_LIBRARY})
