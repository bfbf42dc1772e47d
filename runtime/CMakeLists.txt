file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
include(${CMAKE_CURRENT_SOURCE_DIR}/driver/Names.cmake)
# The unit tests link these objects too.
add_library(cusim_runtime OBJECT ${sources})
target_link_libraries(cusim_runtime PUBLIC cusim_interp cusim_cuda_headers ${CMAKE_DL_LIBS})
target_include_directories(cusim_runtime PRIVATE ${CMAKE_CURRENT_BINARY_DIR}
  ${PROJECT_SOURCE_DIR}/frontend/include)
# See process/sudden_exit.c.
target_link_options(cusim_runtime INTERFACE LINKER:--wrap=_exit)

add_library(cusim SHARED)
target_link_libraries(cusim PRIVATE cusim_runtime)
# The library has threads and exit handlers, so it must outlive a dlclose.
target_link_options(cusim PRIVATE LINKER:-z,nodelete LINKER:-Bsymbolic-functions
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
set_property(TARGET cusim PROPERTY LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)

# With no SONAME of its own, the linker takes the name that it is given. For -lcusim that is the bare
# one. For the toolkit's linker scripts it is the whole path, so that -lcudart needs no rpath.
set_property(TARGET cusim PROPERTY NO_SONAME ON)
