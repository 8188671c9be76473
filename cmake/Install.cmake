# Installs the program, its parts for Spark, the headers for plug-ins, and the files for find_package(Galley).
include(CMakePackageConfigHelpers)

# The libraries stay where the build found them. To leave room for a change, CMake would add the working directory.
set_target_properties(galley galley_library galley_llvm PROPERTIES INSTALL_RPATH "${CMAKE_BUILD_RPATH}"
                                                        INSTALL_RPATH_USE_LINK_PATH ON BUILD_WITH_INSTALL_RPATH ON)
target_link_options(galley PRIVATE LINKER:-rpath,$ORIGIN/../lib/galley)
install(TARGETS galley DESTINATION bin)
install(TARGETS galley_llvm DESTINATION lib/galley)
install(TARGETS galley_library galley_loader DESTINATION lib/galley OPTIONAL)
install(FILES ${PROJECT_BINARY_DIR}/galley-spark.jar DESTINATION lib/galley OPTIONAL)

# Where bash and fish look by themselves.
install(CODE [[
  set(share $ENV{DESTDIR}${CMAKE_INSTALL_PREFIX}/share)
  file(MAKE_DIRECTORY ${share}/bash-completion/completions ${share}/fish/vendor_completions.d)
  execute_process(COMMAND $<TARGET_FILE:galley> completion bash OUTPUT_FILE ${share}/bash-completion/completions/galley)
  execute_process(COMMAND $<TARGET_FILE:galley> completion fish OUTPUT_FILE ${share}/fish/vendor_completions.d/galley.fish)
]])
install(FILES LICENSE DESTINATION share/doc/galley)

install(DIRECTORY include/galley ${stamp_folder}/galley DESTINATION include)

# What galley/unstable/ includes. With the same version of fmt as the program has, a plug-in needs no other package.
foreach(layer IN LISTS internal_layers)
  install(DIRECTORY src/${layer} DESTINATION include/galley/private FILES_MATCHING PATTERN *.h)
endforeach()
find_path(FMT_HEADERS fmt/base.h REQUIRED)
install(DIRECTORY ${FMT_HEADERS}/fmt DESTINATION include/galley/private)

configure_file(cmake/GalleyConfig.cmake.in GalleyConfig.cmake @ONLY)
write_basic_package_version_file(GalleyConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/GalleyConfig.cmake ${PROJECT_BINARY_DIR}/GalleyConfigVersion.cmake
        DESTINATION lib/cmake/Galley)
