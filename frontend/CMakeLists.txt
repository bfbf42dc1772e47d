file(GLOB sources CONFIGURE_DEPENDS prepare/*.c clang/*.c dialect/*.c dialect/rules/*.c
  build/*.c jit/*.c kernel/*.c)
add_library(cusim_frontend STATIC ${sources})
target_link_libraries(cusim_frontend PUBLIC cusim_interp cusim_llvm_full)
target_compile_definitions(cusim_frontend
  PUBLIC CUSIM_VERSION="${PROJECT_VERSION}" CUSIM_LLVM_VERSION="${CUSIM_LLVM_VERSION}")
set_property(SOURCE clang/toolchain.c clang/wheels.c PROPERTY COMPILE_DEFINITIONS
  CUSIM_CUDA_WHEELS="${cuda_wheel_names}" CUSIM_CCCL_WHEEL="${cccl_wheel}")
# What pip builds with is gone afterwards, and its place may become anyone's.
foreach(place CUSIM_CLANG CUSIM_CUDA_ROOT CUSIM_CCCL_ROOT)
  set_property(SOURCE clang/toolchain.c APPEND PROPERTY COMPILE_DEFINITIONS
    ${place}="$<$<NOT:$<BOOL:${SKBUILD}>>:${${place}}>")
endforeach()

file(GLOB sources CONFIGURE_DEPENDS run/*.c)
add_executable(cusim-run ${sources})
target_link_libraries(cusim-run PRIVATE cusim_frontend)

file(GLOB sources CONFIGURE_DEPENDS nvcc/*.c)
add_executable(cusim-nvcc ${sources})
target_link_libraries(cusim-nvcc PRIVATE cusim_frontend)

add_subdirectory(toolkit)
# ccache tells by its time whether a compiler has changed.
add_custom_command(TARGET cusim-nvcc POST_BUILD
  COMMAND ${CMAKE_COMMAND} -E touch ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/cusim/toolkit/bin/nvcc)

file(GLOB_RECURSE shipped CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}
  include/* python/*.py python/*.cu)
foreach(file ${shipped})
  configure_file(${file} ${PROJECT_BINARY_DIR}/share/cusim/${file} COPYONLY)
endforeach()

# A manual page shows its command's --help, so that the two cannot drift.
foreach(command run nvcc)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${command}/help.txt)
  file(READ ${command}/help.txt help)
  string(REGEX REPLACE "^Usage: ([^\n]+\n)+\n" "" help "${help}")
  string(REPLACE "-" "\\-" help "${help}")
  string(REPLACE "'" "\\(aq" help "${help}")
  string(STRIP "${help}" help)
  configure_file(${command}/manual.1.in ${PROJECT_BINARY_DIR}/share/man/man1/cusim-${command}.1 @ONLY)
endforeach()
