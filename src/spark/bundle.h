#pragma once

#include <string>

// The bundle is galley-spark.jar with the native runtime in it: libgalley.so, its loader and its LLVM, their
// libraries in lib/, and data where those look for it.
namespace galley::spark {

/// Replaces this process by the one that writes the file.
[[noreturn]] void make_bundle(const std::string& path);

/// If the engine was loaded from a bundle or an archive, points the libraries that know only absolute paths to its
/// data.
void use_data_of_bundle();

}  // namespace galley::spark
