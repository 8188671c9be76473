# Makes a library galley_NAME of each folder src/NAME. An argument is a row: one name, or several with blanks between.
#
# src/ is on nobody's include path. A library finds "NAME/file.h" only through a folder that holds a link to src/NAME,
# and it is given such folders only for itself and the rows above. So using a lower row, or a neighbour, does not compile.
function(galley_layers)
  set(above "")
  foreach(row IN LISTS ARGN)
    separate_arguments(names UNIX_COMMAND "${row}")
    foreach(name IN LISTS names)
      file(GLOB sources CONFIGURE_DEPENDS src/${name}/*.cpp)
      # The program and the shared libraries add these.
      list(FILTER sources EXCLUDE REGEX "/(cli/(main|library|allocator)|eval/llvm_library)\\.cpp$")
      add_library(galley_${name} STATIC ${sources})
      # Most of a small file's time goes into the templates of its headers, so several files are compiled as one.
      set_target_properties(galley_${name} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 8 UNITY_BUILD_RELOCATABLE ON)

      set(headers ${PROJECT_BINARY_DIR}/include/galley_${name})
      file(MAKE_DIRECTORY ${headers})
      file(CREATE_LINK ${PROJECT_SOURCE_DIR}/src/${name} ${headers}/${name} SYMBOLIC)
      target_include_directories(galley_${name} PUBLIC ${headers})
      target_link_libraries(galley_${name} PUBLIC ${above})
    endforeach()
    list(TRANSFORM names PREPEND galley_ OUTPUT_VARIABLE above)
  endforeach()
endfunction()
