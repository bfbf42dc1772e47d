# LLVM's static libraries, which start several times faster than libLLVM.so.
#   cusim_llvm       what it takes to read a module
#   cusim_llvm_full  that, with the passes, the bitcode writer and the NVPTX target
ask_llvm_config(llvm_include --includedir)
ask_llvm_config(llvm_lib --libdir)

# conda's is newer than the system's, which a program may have loaded already.
if(llvm_is_from_conda)
  set(cxx_library -l:libstdc++.a)
else()
  set(cxx_library stdc++)
endif()

function(add_llvm_components target)
  ask_llvm_config(names --link-static --libnames ${ARGN})
  separate_arguments(names)
  list(TRANSFORM names PREPEND ${llvm_lib}/ OUTPUT_VARIABLE archives)
  list(JOIN names : hidden)
  add_library(${target} INTERFACE)
  target_include_directories(${target} SYSTEM INTERFACE ${llvm_include})
  target_link_libraries(${target} INTERFACE ${archives} ${cxx_library} z zstd m pthread dl)
  # The program that loads cusim may hold another LLVM.
  target_link_options(${target} INTERFACE LINKER:--exclude-libs=${hidden})
endfunction()

set(reading_components core bitreader irreader linker target)
add_llvm_components(cusim_llvm ${reading_components})
add_llvm_components(cusim_llvm_full ${reading_components} analysis bitwriter passes nvptx)
