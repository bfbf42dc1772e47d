# Finds NVIDIA's headers and libdevice, in a toolkit or in wheels unpacked under share/cusim.
#   CUSIM_CUDA_ROOT     a tree with include/ and nvvm/libdevice/; set it to choose a toolkit
#   CUSIM_CCCL_ROOT     the include directory of a recent CCCL (cub/, cuda/, thrust/), or empty
#   cusim_cuda_headers  the target for code that includes CUDA's headers
set(cuda_major_version 13)
set(cuda_wheels
  nvidia-cuda-runtime==13.0.96 nvidia-cuda-crt==13.0.88 nvidia-cuda-cccl==13.0.85
  nvidia-nvvm==13.0.88 nvidia-curand==10.4.0.35
  nvidia-cuda-profiler-api==13.0.85 nvidia-nvtx==13.0.85)
set(cccl_wheel nvidia-cuda-cccl==13.3.5.0.6)
set(old_cccl_wheel nvidia-cuda-cccl-cu12==12.9.27)
list(JOIN cuda_wheels " " cuda_wheel_names)
set(fetched_cuda ${PROJECT_BINARY_DIR}/share/cusim/cuda)
set(fetched_cccl ${PROJECT_BINARY_DIR}/share/cusim/cccl)

# Makes DESTINATION the folder FROM of the WHEELS, less their programs and libraries. It appears
# whole or not at all. Nothing is done if it already holds these wheels.
function(fetch_wheels)
  cmake_parse_arguments(PARSE_ARGV 0 fetch "" "DESTINATION;FROM" WHEELS)
  set(stamp ${fetch_DESTINATION}/wheels.txt)
  if(EXISTS ${stamp})
    file(STRINGS ${stamp} present)
  endif()
  if(NOT CUSIM_DOWNLOAD OR present STREQUAL fetch_WHEELS)
    return()
  endif()

  list(JOIN fetch_WHEELS " " names)
  message(NOTICE "cusim: downloading NVIDIA's ${names} into ${fetch_DESTINATION}")
  find_program(python python3 HINTS ${CUSIM_LLVM_TOOLS} NO_CACHE REQUIRED)
  set(scratch ${PROJECT_BINARY_DIR}/wheels)
  file(REMOVE_RECURSE ${scratch})
  execute_process(RESULT_VARIABLE failed COMMAND ${python} -m pip download --quiet
    --disable-pip-version-check --no-deps --only-binary :all: --dest ${scratch} ${fetch_WHEELS})
  if(failed)
    message(WARNING "pip could not download ${names}.")
    return()
  endif()

  file(GLOB archives ${scratch}/*.whl)
  foreach(archive ${archives})
    file(ARCHIVE_EXTRACT INPUT ${archive} DESTINATION ${scratch}/unpacked)
  endforeach()
  file(COPY ${scratch}/unpacked/${fetch_FROM}/ DESTINATION ${scratch}/kept
    REGEX "/(lib|bin|lib64)$" EXCLUDE)
  if(EXISTS ${scratch}/unpacked/${fetch_FROM}/lib/cmake)
    file(COPY ${scratch}/unpacked/${fetch_FROM}/lib/cmake DESTINATION ${scratch}/kept/lib)
  endif()
  file(GLOB_RECURSE licenses ${scratch}/unpacked/*.dist-info/*License*)
  list(SUBLIST licenses 0 1 license)
  file(COPY ${license} DESTINATION ${scratch}/kept)
  list(JOIN fetch_WHEELS "\n" lines)
  file(WRITE ${scratch}/kept/wheels.txt "${lines}\n")
  file(MAKE_DIRECTORY ${fetch_DESTINATION})
  file(REMOVE_RECURSE ${fetch_DESTINATION})
  file(RENAME ${scratch}/kept ${fetch_DESTINATION})
  file(REMOVE_RECURSE ${scratch})
endfunction()

# Sets CUSIM_CUDA_ROOT to the first of the trees that has all that clang's CUDA mode reads.
function(choose_cuda_root)
  set(CUSIM_CUDA_ROOT "" PARENT_SCOPE)
  foreach(root ${ARGN})
    if(EXISTS ${root}/include/cuda_runtime_api.h AND EXISTS ${root}/include/crt/host_config.h
        AND EXISTS ${root}/include/curand_mtgp32_kernel.h AND EXISTS ${root}/include/cccl
        AND EXISTS ${root}/nvvm/libdevice/libdevice.10.bc)
      file(STRINGS ${root}/include/cuda_runtime_api.h version
        REGEX "^#define CUDART_VERSION +${cuda_major_version}[0-9][0-9][0-9]")
      if(version)
        file(REAL_PATH ${root} root)
        set(CUSIM_CUDA_ROOT ${root} PARENT_SCOPE)
        return()
      endif()
    endif()
  endforeach()
endfunction()

if(CUSIM_CUDA_ROOT)
  choose_cuda_root(${CUSIM_CUDA_ROOT})
else()
  if(CUSIM_USE_TOOLKIT)
    find_program(nvcc nvcc NO_CACHE)
    if(nvcc)
      file(REAL_PATH ${nvcc} nvcc)
      get_filename_component(beside_nvcc ${nvcc}/../.. ABSOLUTE)
    endif()
    choose_cuda_root($ENV{CUDA_HOME} $ENV{CUDA_PATH} ${beside_nvcc} /usr/local/cuda /opt/cuda)
  endif()
  if(NOT CUSIM_CUDA_ROOT)
    fetch_wheels(DESTINATION ${fetched_cuda} FROM nvidia/cu13 WHEELS ${cuda_wheels})
    choose_cuda_root(${fetched_cuda})
  endif()
endif()
if(NOT CUSIM_CUDA_ROOT)
  message(FATAL_ERROR "cusim needs the headers and libdevice of CUDA ${cuda_major_version}, with "
    "CCCL and cuRAND. Name a toolkit with -DCUSIM_CUDA_ROOT=PATH, or let -DCUSIM_DOWNLOAD=ON "
    "fetch NVIDIA's wheels.")
endif()

if(NOT CUSIM_CCCL_ROOT)
  fetch_wheels(DESTINATION ${fetched_cccl} FROM nvidia/cu13/include/cccl WHEELS ${cccl_wheel})
  if(EXISTS ${fetched_cccl})
    set(CUSIM_CCCL_ROOT ${fetched_cccl})
  endif()
endif()
fetch_wheels(DESTINATION ${PROJECT_BINARY_DIR}/share/cusim/cccl2 FROM nvidia/cuda_cccl/include
  WHEELS ${old_cccl_wheel})
message(STATUS "CUDA's headers: ${CUSIM_CUDA_ROOT}")
message(STATUS "A recent CCCL: ${CUSIM_CCCL_ROOT}")

add_library(cusim_cuda_headers INTERFACE)
target_include_directories(cusim_cuda_headers SYSTEM INTERFACE ${CUSIM_CUDA_ROOT}/include)
