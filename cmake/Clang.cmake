# Finds LLVM and clang, before project(): cusim compiles CUDA with that clang, and is built by it.
#   CUSIM_LLVM_CONFIG  llvm-config; set it to choose an installation
#   CUSIM_LLVM_TOOLS   the directory of clang, lld and the rest
#   CUSIM_CLANG        the clang driver
#   llvm_prefix        the directory above them
#   llvm_is_from_conda whether that is a conda environment, which has the other libraries too
set(CUSIM_LLVM_VERSION 22)

function(ask_llvm_config variable)
  execute_process(COMMAND ${CUSIM_LLVM_CONFIG} ${ARGN}
    OUTPUT_VARIABLE answer OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  set(${variable} "${answer}" PARENT_SCOPE)
endfunction()

find_program(CUSIM_LLVM_CONFIG NAMES llvm-config-${CUSIM_LLVM_VERSION} llvm-config NAMES_PER_DIR
  HINTS ${CMAKE_BINARY_DIR}/conda/bin /usr/lib/llvm-${CUSIM_LLVM_VERSION}/bin)
if(CUSIM_LLVM_CONFIG)
  ask_llvm_config(llvm_version --version)
  ask_llvm_config(CUSIM_LLVM_TOOLS --bindir)
  set(CUSIM_CLANG ${CUSIM_LLVM_TOOLS}/clang)
endif()
if(NOT llvm_version MATCHES "^${CUSIM_LLVM_VERSION}\\." OR NOT EXISTS "${CUSIM_CLANG}")
  unset(CUSIM_LLVM_CONFIG CACHE)
  message(FATAL_ERROR "cusim needs LLVM and clang ${CUSIM_LLVM_VERSION}. Run scripts/setup to "
    "install them, or name their llvm-config with -DCUSIM_LLVM_CONFIG=PATH.")
endif()

get_filename_component(llvm_prefix ${CUSIM_LLVM_TOOLS} DIRECTORY)
if(EXISTS ${llvm_prefix}/conda-meta)
  set(llvm_is_from_conda ON)
endif()

# CC is passed over: it often names a compiler that lacks C23 or clang's vector extensions.
if(NOT CMAKE_C_COMPILER)
  set(CMAKE_C_COMPILER ${CUSIM_CLANG} CACHE FILEPATH "C compiler")
endif()
