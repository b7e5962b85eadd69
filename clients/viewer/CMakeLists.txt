# topple_assets: the bundled viewer and the examples, as the table that server/net/assets.h declares.
find_program(NODE NAMES node nodejs)
if(NOT NODE)
  message(FATAL_ERROR "The viewer is built with Node.js 18 or later, and npm. scripts/setup installs them.")
endif()

file(GLOB_RECURSE inputs CONFIGURE_DEPENDS src/* ../js/src/* ${PROJECT_SOURCE_DIR}/examples/*.json)
add_custom_command(
  OUTPUT assets.c
  COMMAND ${NODE} ${PROJECT_SOURCE_DIR}/scripts/support/node-modules.mjs
  COMMAND ${NODE} ${CMAKE_CURRENT_SOURCE_DIR}/embed.mjs ${CMAKE_CURRENT_BINARY_DIR}/assets.c
  DEPENDS ${inputs} embed.mjs ${PROJECT_SOURCE_DIR}/package-lock.json
  COMMENT "Bundling the viewer")
add_library(topple_assets STATIC ${CMAKE_CURRENT_BINARY_DIR}/assets.c)
