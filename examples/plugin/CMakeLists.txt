cmake_minimum_required(VERSION 3.25)

# C++ is enabled after the package is found, so that the compiler is Galley's own unless you choose another.
project(GalleyExample LANGUAGES NONE)
find_package(Galley 0.1 REQUIRED)
enable_language(CXX)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()

# UNSTABLE is only for pareto.cpp.
galley_add_plugin(example UNSTABLE plugin.cpp ltsv.cpp steps.cpp pareto.cpp)
