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

/// The JVM that checks translations on the Spark of SPARK_HOME. It is an error if a part of that is missing.
std::vector<std::string> verifier_command();

/// Replaces this process by it. It exits with `exit_code` if Spark accepts all the `checks`.
[[noreturn]] void verify(std::vector<std::string> command, std::string_view checks, const std::string& version,
                         int exit_code);

}  // namespace galley::spark
