pkg_check_modules(QHULL REQUIRED IMPORTED_TARGET qhull_r)
pkg_check_modules(XXHASH REQUIRED IMPORTED_TARGET libxxhash)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_library(topple_solver STATIC ${sources})
target_link_libraries(topple_solver PUBLIC m Threads::Threads PRIVATE PkgConfig::QHULL PkgConfig::XXHASH)

# The step's scalar code gains about 4% from more inlining.
file(GLOB stepping CONFIGURE_DEPENDS collision/*.c step/*.c rigid/*.c rigid/contacts/*.c geometry/tree*.c)
list(FILTER stepping EXCLUDE REGEX "_lanes\\.c$")
set_source_files_properties(${stepping} PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O3>)

# Files named *_lanes.c hold the 8-lane kernels. On x86-64 they are compiled a second time, for AVX2.
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  file(GLOB_RECURSE kernels CONFIGURE_DEPENDS *_lanes.c)
  if(kernels)
    add_library(topple_solver_avx2 OBJECT ${kernels})
    target_compile_options(topple_solver_avx2 PRIVATE -mavx2)
    target_compile_definitions(topple_solver_avx2 PRIVATE TP_LANES_AVX2)
    target_sources(topple_solver PRIVATE $<TARGET_OBJECTS:topple_solver_avx2>)
  endif()

  # The wide kernels are compiled a third time, for 16 lanes.
  file(GLOB wide_kernels CONFIGURE_DEPENDS rigid/contacts/*_lanes.c rigid/joints/tree/*_lanes.c
       points/columns/*_lanes.c points/constraints/spring_runs_lanes.c)
  add_library(topple_solver_avx512 OBJECT ${wide_kernels})
  target_compile_options(topple_solver_avx512 PRIVATE -mavx512dq -mavx512vl)
  target_compile_definitions(topple_solver_avx512 PRIVATE TP_LANES_AVX512)
  target_sources(topple_solver PRIVATE $<TARGET_OBJECTS:topple_solver_avx512>)
endif()
