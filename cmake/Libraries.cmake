# Checks for the C libraries that cusim uses, so that a missing one is named before the build.
# Targets link them by their plain names.
if(llvm_is_from_conda)
  list(APPEND CMAKE_PREFIX_PATH ${llvm_prefix})
  include_directories(SYSTEM ${llvm_prefix}/include)
  link_directories(${llvm_prefix}/lib)
  add_link_options(LINKER:-rpath,${llvm_prefix}/lib)
  # conda's clang does not read /usr/include, where stb may be.
  find_file(stb_ds stb/stb_ds.h NO_CACHE)
  if(stb_ds)
    file(COPY ${stb_ds} DESTINATION ${PROJECT_BINARY_DIR}/include/stb)
    include_directories(SYSTEM ${PROJECT_BINARY_DIR}/include)
  endif()
endif()

function(require_header header package)
  find_path(directory ${header} NO_CACHE)
  if(NOT directory)
    message(FATAL_ERROR "cusim needs <${header}>. Run scripts/setup, or install ${package}.")
  endif()
endfunction()

require_header(elfutils/libdwfl.h libdw-dev)
require_header(ffi.h libffi-dev)
require_header(jansson.h libjansson-dev)
require_header(stb/stb_ds.h libstb-dev)
require_header(zlib.h zlib1g-dev)
require_header(zstd.h libzstd-dev)
