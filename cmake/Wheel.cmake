# What a build by pip needs, before project(): the compiler and libraries, which set-up fetches from
# conda-forge, and NVIDIA's headers, which pip has installed for the build. pyproject.toml lists those.
execute_process(RESULT_VARIABLE failed COMMAND ${CMAKE_COMMAND} -E env
  CUSIM_BUILD=${CMAKE_BINARY_DIR} CUSIM_PYTHON=${Python_EXECUTABLE}
  bash ${CMAKE_SOURCE_DIR}/scripts/setup wheel)
if(failed)
  message(FATAL_ERROR "cusim could not get what it needs to build, for the reason above.")
endif()
set(CUSIM_LLVM_CONFIG ${CMAKE_BINARY_DIR}/conda/bin/llvm-config)

execute_process(OUTPUT_VARIABLE CUSIM_CUDA_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE
  COMMAND ${Python_EXECUTABLE} -c "import nvidia.cu13 as root; print(root.__path__[0])"
  COMMAND_ERROR_IS_FATAL ANY)
