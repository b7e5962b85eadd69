# The load generator that bench/server.py runs.
file(GLOB sources CONFIGURE_DEPENDS load/*.c)
add_executable(topple-load ${sources})
target_link_libraries(topple-load PRIVATE topple_client)
