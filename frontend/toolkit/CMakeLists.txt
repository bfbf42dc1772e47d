# What stands in for NVIDIA's files. All of it leads to libcusim.so by relative paths, so the tree
# can be moved.
#   lib/cusim/          the libraries that programs load by name
#   lib/cusim/toolkit/  the folder that build systems take for a CUDA toolkit
set(loadable ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/cusim)
set(root ${loadable}/toolkit)
set(target_folder ${root}/targets/${CMAKE_SYSTEM_PROCESSOR}-linux)

# The versions are those of CUDA 12 and 13, the newest last.
set(sonames libcuda.so.1 libcudart.so.12 libcudart.so.13 libcublas.so.12 libcublas.so.13
  libcublasLt.so.12 libcublasLt.so.13 libcurand.so.10 libcufft.so.11 libcufft.so.12
  libcusparse.so.12 libcusolver.so.11 libcusolver.so.12 libcudnn.so.8 libcudnn.so.9 libnccl.so.2
  libnvidia-ml.so.1 libnvrtc.so.12 libnvrtc.so.13 libnvJitLink.so.12 libnvJitLink.so.13
  libnvvm.so.4)

# A link to a file of the build tree is relative. One that is right already is left untouched.
function(make_link link target)
  get_filename_component(folder ${link} DIRECTORY)
  cmake_path(IS_PREFIX PROJECT_BINARY_DIR ${target} is_ours)
  if(is_ours)
    file(RELATIVE_PATH target ${folder} ${target})
  endif()
  if(IS_SYMLINK ${link})
    file(READ_SYMLINK ${link} present)
  endif()
  if(NOT present STREQUAL target)
    file(MAKE_DIRECTORY ${folder})
    file(CREATE_LINK ${target} ${link} SYMBOLIC)
  endif()
endfunction()

# Each stand-in finds libcusim.so in its own folder.
foreach(folder ${loadable} ${root}/lib64 ${root}/lib64/stubs)
  make_link(${folder}/libcusim.so ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/libcusim.so)
endforeach()

# To load.

add_library(cusim_stand_in OBJECT stand_in.c)
# By name and not by path, so that it is found wherever the tree is moved.
target_link_libraries(cusim_stand_in PUBLIC -L$<TARGET_FILE_DIR:cusim> -lcusim cusim_cuda_headers)
add_dependencies(cusim_stand_in cusim)
foreach(soname ${sonames})
  add_library(${soname} SHARED)
  target_link_libraries(${soname} PRIVATE cusim_stand_in)
  # A program that was linked with NVIDIA's library asks for symbols of a version of this name.
  file(CONFIGURE OUTPUT ${soname}.map CONTENT "${soname} {};\n")
  target_link_options(${soname} PRIVATE
    LINKER:--version-script=${CMAKE_CURRENT_BINARY_DIR}/${soname}.map)
  set_target_properties(${soname} PROPERTIES PREFIX "" SUFFIX "" LIBRARY_OUTPUT_DIRECTORY ${loadable}
    BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH "$ORIGIN")
  make_link(${root}/lib64/${soname} ${loadable}/${soname})
  string(REGEX REPLACE "\\.[0-9]+$" "" unversioned ${soname})
  make_link(${loadable}/${unversioned} ${loadable}/${soname})
endforeach()

# To link with. Each library is a linker script, so that whichever compiler links a program, the
# program names libcusim.so by its whole path and needs no rpath. Only gold keeps the bare name.
# cusim-nvcc, cusim-link and pkg-config put -lcusim first and add an rpath. The linker then leaves
# out the whole path, as it is not needed. Otherwise cusim_anchor.o needs it, wherever -lcudart stands.

add_custom_command(TARGET libcuda.so.1 POST_BUILD
  COMMAND ${CMAKE_COMMAND} -E copy $<TARGET_OBJECTS:cusim_stand_in> ${root}/lib64/cusim_anchor.o)
make_link(${root}/lib64/stubs/cusim_anchor.o ${root}/lib64/cusim_anchor.o)

file(STRINGS ${PROJECT_SOURCE_DIR}/frontend/clang/libraries.def names REGEX "^LIBRARY")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ../clang/libraries.def)
list(TRANSFORM names REPLACE "^LIBRARY\\(\"(.*)\"\\)$" "\\1")
set(archives cudadevrt culibos cufft_static_nocallback cusolver_lapack_static cusolver_metis_static)
list(REMOVE_ITEM names ${archives})
list(TRANSFORM archives REPLACE "^.+$" "lib\\0.a")
list(TRANSFORM names REPLACE "^.+$" "lib\\0.so;lib\\0_static.a" OUTPUT_VARIABLE libraries)
# OpenMP in a .cu file calls LLVM's library, which g++ does not link. The copy only serves to link.
find_file(openmp libomp.so PATHS ${llvm_prefix}/lib NO_DEFAULT_PATH NO_CACHE)
if(openmp)
  configure_file(${openmp} ${root}/lib64/openmp/libomp.so COPYONLY)
endif()
foreach(folder ${root}/lib64 ${root}/lib64/stubs)
  set(inputs "cusim_anchor.o AS_NEEDED(libcusim.so)")
  if(openmp)
    file(RELATIVE_PATH copy ${folder} ${root}/lib64/openmp/libomp.so)
    string(APPEND inputs " AS_NEEDED(${copy})")
  endif()
  foreach(library ${libraries} ${archives})
    file(CONFIGURE OUTPUT ${folder}/${library}
      CONTENT "/* cusim stands in for this library. */\nINPUT(${inputs})\n")
  endforeach()
endforeach()

# The programs.

configure_file(nvcc ${root}/bin/nvcc COPYONLY)
configure_file(cusim-link ${root}/bin/cusim-link COPYONLY)
configure_file(cusim-link-cuda ${root}/bin/cusim-link-cuda COPYONLY)
configure_file(__nvcc_device_query ${root}/bin/__nvcc_device_query COPYONLY)
configure_file(compute-sanitizer ${root}/bin/compute-sanitizer COPYONLY)
make_link(${root}/compute-sanitizer/compute-sanitizer ${root}/bin/compute-sanitizer)
configure_file(ctest.cmake ${root}/ctest.cmake COPYONLY)
add_executable(nvidia-smi nvidia_smi.c)
target_link_libraries(nvidia-smi PRIVATE cusim_stand_in cusim_interp)
set_target_properties(nvidia-smi PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${root}/bin
  BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH "$ORIGIN/../../..")

# The headers, and all else that is looked for.

if(IS_SYMLINK ${root}/nvvm)
  file(REAL_PATH ${root}/nvvm linked)
  file(REAL_PATH ${CUSIM_CUDA_ROOT}/nvvm chosen)
  if(NOT linked STREQUAL chosen)
    file(REMOVE_RECURSE ${root}/include ${root}/default_include ${root}/lib64/cmake)
  endif()
endif()
make_link(${root}/nvvm ${CUSIM_CUDA_ROOT}/nvvm)
include(headers.cmake)
foreach(package cccl cub libcudacxx thrust)
  find_file(folder_of_${package} cmake/${package}
    PATHS ${CUSIM_CUDA_ROOT}/lib64 ${CUSIM_CUDA_ROOT}/lib NO_DEFAULT_PATH NO_CACHE)
  if(folder_of_${package})
    make_link(${root}/lib64/cmake/${package} ${folder_of_${package}})
  endif()
endforeach()
make_link(${root}/lib ${root}/lib64)
make_link(${target_folder}/include ${root}/include)
make_link(${target_folder}/lib ${root}/lib64)

file(STRINGS ${CUSIM_CUDA_ROOT}/include/cuda_runtime_api.h version REGEX "^#define CUDART_VERSION")
string(REGEX MATCH "[0-9]+" version "${version}")
math(EXPR minor "${version} % 1000 / 10")
set(release ${cuda_major_version}.${minor})
file(CONFIGURE OUTPUT ${root}/version.txt CONTENT "CUDA Version ${release}.0\n")
file(CONFIGURE OUTPUT ${root}/version.json
  CONTENT [[{"cuda": {"name": "CUDA SDK", "version": "${release}.0"}}]])
foreach(package cuda cudart cublas cufft curand cusolver cusparse nvidia-ml)
  configure_file(library.pc.in ${root}/lib64/pkgconfig/${package}.pc @ONLY)
  make_link(${root}/lib64/pkgconfig/${package}-${release}.pc ${root}/lib64/pkgconfig/${package}.pc)
endforeach()
