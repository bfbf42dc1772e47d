file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
set(vector_sources ${sources})
set(uses_vectors "/interp/(exec/vector/[^/]*|observe/race/sweep.c)$")
list(FILTER sources EXCLUDE REGEX "${uses_vectors}")
list(FILTER vector_sources INCLUDE REGEX "${uses_vectors}")
add_library(cusim_interp STATIC ${sources})
set_source_files_properties(report/report_sarif.c
  PROPERTIES COMPILE_DEFINITIONS CUSIM_VERSION="${PROJECT_VERSION}")
# Debian gives libedit another version than everyone else does.
set_source_files_properties(debugger/front/prompt.c PROPERTIES COMPILE_DEFINITIONS
  LINE_EDITOR_LIBRARY="libedit.so.$<IF:$<BOOL:${llvm_is_from_conda}>,0,2>")
target_link_libraries(cusim_interp PUBLIC cusim_llvm jansson dw ffi pthread dl rt)

# The vector handlers are compiled once for each instruction set, and chosen at run time.
function(add_vector_handlers name)
  add_library(cusim_vector_${name} OBJECT ${vector_sources})
  target_compile_definitions(cusim_vector_${name} PRIVATE INSTRUCTION_SET=${name})
  # A loop that cannot be vectorised for some instruction set is only slower there.
  target_compile_options(cusim_vector_${name} PRIVATE -Wno-pass-failed -Wno-psabi ${ARGN})
  target_sources(cusim_interp PRIVATE $<TARGET_OBJECTS:cusim_vector_${name}>)
endfunction()
add_vector_handlers(portable)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  # clang would otherwise find a highest bit with bsr, which is slow on AMD's processors.
  set(tuning "SHELL:-Xclang -target-feature -Xclang +fast-lzcnt")
  add_vector_handlers(avx2 -march=x86-64-v3 ${tuning})
  add_vector_handlers(avx512 -march=x86-64-v4 -mprefer-vector-width=512 ${tuning})
endif()
