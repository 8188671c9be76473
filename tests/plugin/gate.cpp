// For tests/cli/spark_faults_test.py, which holds a task at a row of its choice.
#include <galley/plugin.h>
#include <unistd.h>

#include <cstdio>
#include <string>
#include <utility>

namespace {

/// The first to find a file at `path` adds its process's id to the name, and waits until that file is removed.
bool pass_gate(std::string_view path) {
  const std::string gate(path);
  const std::string taken = gate + '.' + std::to_string(getpid());
  if (std::rename(gate.c_str(), taken.c_str()) != 0) return true;
  while (access(taken.c_str(), F_OK) == 0) usleep(10'000);
  return true;
}

}  // namespace

GALLEY_PLUGIN(plugin) {
  // Every command line of a shared Spark context names this library, for the executors that start meanwhile.
  static bool is_added = false;
  if (!std::exchange(is_added, true)) plugin.add_function({.name = "GATE"}, pass_gate);
}
