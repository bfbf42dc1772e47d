# `cmake --install` and CPack. The build tree's bin, lib and share already have the installed
# layout, and their parts find each other by relative paths, so the tree can be moved.
install(DIRECTORY ${PROJECT_BINARY_DIR}/bin ${PROJECT_BINARY_DIR}/lib ${PROJECT_BINARY_DIR}/share
  DESTINATION . USE_SOURCE_PERMISSIONS PATTERN cusim-lit EXCLUDE)
install(FILES LICENSE README.md DESTINATION share/doc/cusim OPTIONAL)
install(DIRECTORY docs examples DESTINATION share/doc/cusim)

# A script of this folder, run at the end of the installation. @PREFIX@ stands for where that goes.
function(run_after_install script)
  find_program(python NAMES ${Python_EXECUTABLE} python3 HINTS ${CUSIM_LLVM_TOOLS} NO_CACHE REQUIRED)
  list(JOIN ARGN "\" \"" arguments)
  string(REPLACE @PREFIX@ "\$ENV{DESTDIR}\${CMAKE_INSTALL_PREFIX}" arguments "${arguments}")
  install(CODE "execute_process(COMMAND_ERROR_IS_FATAL ANY
    COMMAND \"${python}\" \"${PROJECT_SOURCE_DIR}/cmake/${script}\" \"${arguments}\")")
endfunction()

if(llvm_is_from_conda)
  run_after_install(bundle.py ${llvm_prefix} ${PROJECT_BINARY_DIR} @PREFIX@)
endif()
if(SKBUILD)
  set(package ${SKBUILD_PLATLIB_DIR}/cusim_wheel)
  install(FILES frontend/wheel/__init__.py DESTINATION ${package})
  install(FILES frontend/wheel/cusim_run.py DESTINATION ${SKBUILD_PLATLIB_DIR})
  run_after_install(list_links.py @PREFIX@ ${CUSIM_CUDA_ROOT} ${package}/links.json)
endif()

set(CPACK_GENERATOR TGZ)
find_program(dpkg dpkg NO_CACHE)
if(dpkg AND NOT llvm_is_from_conda)
  list(APPEND CPACK_GENERATOR DEB)
  execute_process(COMMAND getconf GNU_LIBC_VERSION OUTPUT_VARIABLE libc_version)
  string(REGEX MATCH "[0-9.]+" libc_version "${libc_version}")
endif()
set(CPACK_PACKAGE_FILE_NAME cusim-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PACKAGE_CONTACT "The cusim project")
set(CPACK_PACKAGE_DESCRIPTION "cusim compiles unmodified CUDA programs with clang and interprets their
device code. It reports races, uninitialised values, bad memory accesses and
bad synchronisation, and traces and profiles kernels.

It needs CUDA ${cuda_major_version}'s headers, but no driver. If cusim-run --doctor finds none,
install NVIDIA's toolkit, or take the headers from NVIDIA's wheels:
 pip install --target DIR ${cuda_wheel_names}
 export CUSIM_CUDA_ROOT=DIR/nvidia/cu13")
set(CPACK_RESOURCE_FILE_LICENSE ${PROJECT_SOURCE_DIR}/LICENSE)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "clang-${CUSIM_LLVM_VERSION}, lld-${CUSIM_LLVM_VERSION}, \
libc6 (>= ${libc_version}), libdw1, libedit2, libffi8, libgcc-s1, libjansson4, libopenblas0, \
libstdc++6, libzstd1, zlib1g")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "g++, libomp-${CUSIM_LLVM_VERSION}-dev, python3-pip")
include(CPack)
