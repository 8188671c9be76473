#include "cli/dist.h"

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <ranges>

#include "base/error.h"
#include "base/file.h"
#include "base/joined.h"
#include "connectors/paths.h"
#include "session/dist_file.h"

namespace galley {
namespace {

void use_for_temporary_files(const std::string& folder) {
  std::error_code failure;
  std::filesystem::create_directories(folder, failure);
  if (failure) throw Error(Code::io, "cannot use {} for temporary files: {}", folder, failure.message());
  setenv("TMPDIR", folder.c_str(), 1);
}

const DistDirection& chosen(const std::vector<DistDirection>& directions, const Arguments::Dist& arguments) {
  if (directions.empty()) throw Error(Code::usage, "{} has no direction", arguments.config);
  const auto names = directions | std::views::transform(&DistDirection::name) | std::ranges::to<std::vector>();
  const std::string all = joined(names);
  if (!arguments.direction) {
    if (directions.size() == 1) return directions.front();
    throw Error(Code::usage, "{} has several directions: {}", arguments.config, all).hint("choose one with -d NAME");
  }
  const auto found = std::ranges::find(directions, *arguments.direction, &DistDirection::name);
  if (found != directions.end()) return *found;
  throw Error(Code::usage, "{} has no direction {}, only {}", arguments.config, shown(*arguments.direction), all)
      .hint(suggestion(*arguments.direction, names));
}

}  // namespace

void run_dist(const Arguments::Dist& arguments, const std::function<std::unique_ptr<Session>()>& new_session) {
  const auto directions = parse_dist_file(arguments.config, File::open(local_path(arguments.config)).read_all());
  const std::vector<DistTask>& tasks = chosen(directions, arguments).tasks;
  const std::unique_ptr<Session> stage = new_session();
  for (const DistTask& task : tasks) stage->rehearse(task.create, task.alter, task.copy);
  if (arguments.temporary_folder) use_for_temporary_files(local_path(*arguments.temporary_folder));
  // Tasks may have the same name.
  for (const DistTask& task : tasks) new_session()->run(task.statements());
}

}  // namespace galley
