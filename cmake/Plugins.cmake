# What the program needs to load plug-ins.
include(cmake/Stamps.cmake)

set(stamped_headers ${public_headers} ${internal_headers})
list(TRANSFORM stamped_headers PREPEND ${PROJECT_SOURCE_DIR}/)
add_custom_command(
  OUTPUT ${stamp_folder}/galley/detail/version.h ${stamp_folder}/galley/detail/internals_version.h
  COMMAND ${CMAKE_COMMAND} -DPROJECT_SOURCE_DIR=${PROJECT_SOURCE_DIR} -DPROJECT_BINARY_DIR=${PROJECT_BINARY_DIR}
          -DPROJECT_VERSION=${PROJECT_VERSION} -P ${PROJECT_SOURCE_DIR}/cmake/Stamps.cmake
  DEPENDS ${stamped_headers} cmake/Stamps.cmake)
# A header that comes or goes changes that list.
file(GLOB_RECURSE watched CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/include/*.h)
file(GLOB watched CONFIGURE_DEPENDS ${internal_patterns})

target_sources(galley_plugins PRIVATE ${stamp_folder}/galley/detail/version.h
                                      ${stamp_folder}/galley/detail/internals_version.h)
target_include_directories(galley_plugins PRIVATE include ${stamp_folder})
target_compile_options(galley_plugins PRIVATE -O2)
target_link_libraries(galley_plugins PRIVATE ${CMAKE_DL_LIBS})

# A plug-in links with nothing, and finds the namespace galley in the program: its functions and variables, the static
# variables of its inline functions with their guards, and its classes' tables and types.
foreach(prefix _ZN _ZNK _ZZN _ZZNK _ZGVZN _ZGVZNK _ZTVN _ZTIN _ZTSN)
  target_link_options(galley PRIVATE "LINKER:--export-dynamic-symbol=${prefix}6galley*")
endforeach()
