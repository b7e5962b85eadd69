cmake_minimum_required(VERSION 3.21)
project(topple VERSION 0.1.0 DESCRIPTION "A physics server" LANGUAGES C)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_C_STANDARD 17)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

option(TOPPLE_TESTS "Build the C tests, if cmocka is installed" ON)
option(TOPPLE_WERROR "Treat warnings as errors" OFF)
set(TOPPLE_SANITIZE "" CACHE STRING "Sanitizers, as for -fsanitize=")

# Contraction into fused multiply-adds would make results differ between processors.
add_compile_options(-ffp-contract=off -fno-math-errno -fno-trapping-math -Wno-psabi -Wall -Wextra -Wshadow -Wvla
                    $<$<COMPILE_LANGUAGE:C>:-Wmissing-prototypes> $<$<BOOL:${TOPPLE_WERROR}>:-Werror>)
if(TOPPLE_SANITIZE)
  add_compile_options(-fsanitize=${TOPPLE_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${TOPPLE_SANITIZE})
endif()
if(TOPPLE_SANITIZE MATCHES fuzzer)
  add_compile_options(-fsanitize-recover=pointer-overflow) # tests/fuzz/pointer_overflow.c stops in its stead
endif()
include_directories(${PROJECT_SOURCE_DIR})

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
enable_testing()

foreach(folder solver protocol clients server tests bench packaging)
  if(EXISTS ${PROJECT_SOURCE_DIR}/${folder}/CMakeLists.txt)
    add_subdirectory(${folder})
  endif()
endforeach()
