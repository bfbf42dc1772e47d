cmake_minimum_required(VERSION 3.22)
list(APPEND CMAKE_MODULE_PATH ${CMAKE_CURRENT_SOURCE_DIR}/cmake)

if(NOT CMAKE_HOST_SYSTEM_NAME STREQUAL Linux)
  message(FATAL_ERROR "cusim runs only on Linux, and this is ${CMAKE_HOST_SYSTEM_NAME}. "
    "Use WSL 2, a virtual machine, or the Dockerfile.")
endif()
if(SKBUILD)
  include(Wheel)
endif()
include(Clang)
project(cusim VERSION 0.1.0 LANGUAGES C
  DESCRIPTION "Runs CUDA programs with no GPU, and finds the bugs that a GPU hides")

option(CUSIM_DOWNLOAD "Fetch NVIDIA's pinned wheels for the CUDA headers that are missing" OFF)
option(CUSIM_USE_TOOLKIT "Take CUDA's headers from an installed toolkit, if there is one" ON)
option(CUSIM_TESTS "Build the test harness and the unit tests" ON)
option(CUSIM_WERROR "Make compiler warnings errors" OFF)
option(CUSIM_FUZZ "Build the libFuzzer targets in test/fuzz" OFF)
set(CUSIM_SANITIZE "" CACHE STRING "Sanitizers to build with: address,undefined or thread")

include(CompileOptions)
include(Llvm)
include(Cuda)
include(Libraries)

add_subdirectory(interp)
add_subdirectory(runtime)
add_subdirectory(frontend)
if(CUSIM_TESTS)
  add_subdirectory(test)
endif()
include(Packaging)
