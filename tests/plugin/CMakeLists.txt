# Plug-ins for tests/cli/plugins_test.py, which builds them against an installed Galley.
cmake_minimum_required(VERSION 3.25)
project(GalleyProbes LANGUAGES NONE)
find_package(Galley REQUIRED)
enable_language(CXX)

add_compile_options(-Wall -Wextra -Werror)

galley_add_plugin(probe probe.cpp)
set_target_properties(probe PROPERTIES CXX_STANDARD 20 CXX_EXTENSIONS OFF)

galley_add_plugin(nodes UNSTABLE nodes.cpp)
target_compile_options(nodes PRIVATE -Wno-missing-field-initializers)
