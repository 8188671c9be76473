#include "spark/programs.h"

#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <ranges>

#include "base/environment.h"
#include "base/error.h"
#include "base/file.h"
#include "base/joined.h"

namespace galley::spark {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view jar_name = "galley-spark.jar";
/// With only its quick compiler, Java starts Spark and runs short jobs in half the processor time.
/// java/galley/Application.java gives the same to executors.
std::vector<std::string> compiler_options() { return {"-XX:TieredStopAtLevel=1", "-XX:ReservedCodeCacheSize=128m"}; }

bool is_program(const fs::path& path) { return access(path.c_str(), X_OK) == 0; }

/// The one that Spark's scripts would find.
fs::path java() {
  if (const std::string home = environment_variable("JAVA_HOME"); !home.empty()) {
    if (is_program(home + "/bin/java")) return home + "/bin/java";
    throw Error(Code::usage, "JAVA_HOME is {}, which has no bin/java", home);
  }
  for (const auto folder : environment_variable("PATH") | std::views::split(':')) {
    if (fs::path path = fs::path(std::string_view(folder)) / "java"; is_program(path)) return path;
  }
  throw Error(Code::usage, "there is no java on PATH").hint("install the Java that Spark needs, or set JAVA_HOME");
}

/// `flag` is what needs it, and `part` what it must have.
fs::path part_of_spark(std::string_view flag, std::string_view part) {
  const std::string home = environment_variable("SPARK_HOME");
  constexpr std::string_view hint = "set SPARK_HOME to the folder of Spark 3.5 or 4, which has bin/ and jars/";
  if (home.empty()) throw Error(Code::usage, "{} needs Spark, but SPARK_HOME is not set", flag).hint(std::string(hint));
  if (fs::path path = fs::path(home) / part; is_program(path)) return path;
  throw Error(Code::usage, "SPARK_HOME is {}, which has no {}", home, part).hint(std::string(hint));
}

/// Java decodes its arguments by the locale, which may not know all their characters. Main.java undoes this.
std::string escaped(std::string_view word) {
  std::string text;
  for (const unsigned char c : word) {
    c < ' ' || c > '~' || c == '%' || c == '+' ? text += formatted("%{:02X}", c) : text += static_cast<char>(c);
  }
  return text;
}

[[noreturn]] void become(std::vector<std::string> command) {
  std::vector<char*> words(std::from_range,
                           command | std::views::transform([](std::string& word) { return word.data(); }));
  words.push_back(nullptr);
  execv(words[0], words.data());
  throw system_error("start", command[0]);
}

}  // namespace

fs::path home_of_program() {
  const fs::path own = fs::read_symlink("/proc/self/exe").parent_path();
  const fs::path installed = own.parent_path() / "lib/galley";
  for (const fs::path& folder : {own, installed}) {
    if (fs::exists(folder / jar_name)) return folder;
  }
  throw Error(Code::usage, "{} is neither in {} nor in {}", jar_name, own.string(), installed.string())
      .hint("./dev build and ./dev install make it");
}

void submit(std::span<const std::string_view> words, const std::vector<std::pair<std::string, std::string>>& settings) {
  std::vector<std::string> command{part_of_spark("--master", "bin/spark-submit")};
  java();

  const std::string jar = home_of_program() / jar_name;
  for (const auto& [key, value] : settings) command.insert(command.end(), {"--conf", formatted("{}={}", key, value)});
  command.insert(command.end(), {jar, "--escaped"});
  command.append_range(words | std::views::transform(escaped));
  const std::string options = formatted("{} \"-javaagent:{}\" {}", joined(compiler_options(), " "), jar,
                                        environment_variable("SPARK_SUBMIT_OPTS"));
  setenv("SPARK_SUBMIT_OPTS", options.c_str(), 1);
  become(std::move(command));
}

void run_java(const std::string& main_class, std::span<const std::string> arguments) {
  std::vector<std::string> command{java(), "-cp", home_of_program() / jar_name, main_class};
  command.append_range(arguments);
  // Java must be able to name any file.
  setenv("LC_ALL", "C.UTF-8", 1);
  become(std::move(command));
}

std::vector<std::string> verifier_command() {
  const fs::path jars = fs::absolute(part_of_spark("--verify", "jars"));
  // Not spark-submit, which would bring in the user's configuration, and with it their metastore.
  std::vector<std::string> command{fs::absolute(java()), "-cp",
                                   formatted("{}:{}/*", (home_of_program() / jar_name).string(), jars.string())};
  command.append_range(compiler_options());
  for (const std::string_view package : {"java.lang", "java.lang.invoke", "java.nio", "java.util", "sun.nio.ch",
                                         "sun.util.calendar", "sun.security.action"}) {
    command.push_back(formatted("--add-opens=java.base/{}=ALL-UNNAMED", package));
  }
  return command;
}

void verify(std::vector<std::string> command, std::string_view checks, const std::string& version, int exit_code) {
  std::string folder = fs::absolute(fs::temp_directory_path()) / "galley-verify-XXXXXX";
  if (!mkdtemp(folder.data())) throw system_error("make", folder);
  const std::string input = folder + "/checks.jsonl";
  File::append_to(input).write(checks);
  // Spark writes some things into the current folder.
  if (!std::freopen(input.c_str(), "rb", stdin) || chdir(folder.c_str()) != 0) throw system_error("use", folder);
  command.insert(command.end(),
                 {"-Djava.io.tmpdir=" + folder, "galley.Verify", version, std::to_string(exit_code), folder});
  setenv("LC_ALL", "C.UTF-8", 1);
  setenv("SPARK_LOCAL_IP", "127.0.0.1", 1);
  become(std::move(command));
}

}  // namespace galley::spark
