file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(topple ${sources})
target_compile_definitions(topple PRIVATE _GNU_SOURCE)
target_link_libraries(topple PRIVATE topple_client)
