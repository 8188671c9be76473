# libgalley_llvm.so, which is loaded when a body gets hot. It has LLVM for this processor alone and exports one function,
# so it is a third of the size of LLVM's own library, and quicker to load.
execute_process(COMMAND ${LLVM_CONFIG} --link-static --libfiles orcjit irreader passes nativecodegen
                OUTPUT_VARIABLE llvm_archives COMMAND_ERROR_IS_FATAL ANY)
separate_arguments(llvm_archives UNIX_COMMAND "${llvm_archives}")
file(CONFIGURE OUTPUT llvm.exports CONTENT "{ global: galley_compile_llvm_ir; local: *; };\n")

add_library(galley_llvm MODULE src/eval/llvm_library.cpp)
target_include_directories(galley_llvm PRIVATE $<TARGET_PROPERTY:galley_eval,INCLUDE_DIRECTORIES>)
target_include_directories(galley_llvm SYSTEM PRIVATE ${LLVM_C_HEADERS})
target_link_libraries(galley_llvm PRIVATE ${llvm_archives} ZLIB::ZLIB zstd::libzstd_shared fmt::fmt)
target_link_options(galley_llvm PRIVATE LINKER:--version-script=${PROJECT_BINARY_DIR}/llvm.exports LINKER:--gc-sections
                                        LINKER:--strip-all)
add_dependencies(galley galley_llvm)
