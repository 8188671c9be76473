#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

// How the program hands over to Java.
namespace galley::spark {

/// The folder with galley-spark.jar and libgalley.so.
std::filesystem::path home_of_program();

/// Replaces this process by spark-submit, which gives the command line `words` to the same engine in a JVM.
[[noreturn]] void submit(std::span<const std::string_view> words,
                         const std::vector<std::pair<std::string, std::string>>& settings);

/// Replaces it by a JVM that runs a class of the jar.
[[noreturn]] void run_java(const std::string& main_class, std::span<const std::string> arguments);

}  // namespace galley::spark
