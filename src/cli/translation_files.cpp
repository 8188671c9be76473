#include "cli/translation_files.h"

#include <algorithm>
#include <filesystem>
#include <map>
#include <set>

#include "base/error.h"
#include "base/file.h"
#include "base/unicode.h"
#include "sql/lexer.h"
#include "translate/output.h"

namespace galley {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t max_translated_bytes = std::size_t{256} << 20;
constexpr auto script_endings = std::to_array<std::string_view>({".sql", ".hql", ".iql", ".ddl", ".impala"});

/// So that two paths to one file are equal.
fs::path resolved(const fs::path& path) {
  std::error_code failure;
  const fs::path real = fs::weakly_canonical(fs::absolute(path), failure);
  return failure ? fs::absolute(path) : real;
}

/// `--out` may be within a folder that is translated.
bool is_earlier_output(const fs::path& path, const Arguments::Translate& arguments) {
  if (!arguments.out || !resolved(path).string().starts_with((resolved(*arguments.out) / "").string())) return false;
  std::string start(translate::SparkScript::first_line.size(), '\0');
  File::open(path).read_at(0, start);
  return start == translate::SparkScript::first_line;
}

std::vector<fs::path> scripts_below(const fs::path& folder, const Arguments::Translate& arguments,
                                    std::size_t& other_files) {
  std::vector<fs::path> paths;
  try {
    for (fs::recursive_directory_iterator entry(folder), end; entry != end; ++entry) {
      const fs::path& path = entry->path();
      std::error_code ignored;
      if (path.filename().string().starts_with('.')) {
        entry.disable_recursion_pending();
      } else if (entry->is_regular_file(ignored) &&
                 std::ranges::contains(script_endings, lower_cased(path.extension().string()))) {
        if (!is_earlier_output(path, arguments)) paths.push_back(path);
      } else if (!fs::is_directory(entry->symlink_status())) {
        ++other_files;
      }
    }
  } catch (const fs::filesystem_error& failure) {
    throw Error(Code::io, "cannot read all of {}: {}", folder.string(), failure.code().message());
  }
  if (paths.empty()) {
    throw Error(Code::usage, "{} holds no scripts", folder.string())
        .hint("in a folder they end in .sql, .hql, .iql, .ddl or .impala; give others by name");
  }
  std::ranges::sort(paths);
  return paths;
}

void check_outputs(const std::vector<ScriptFile>& scripts, const Arguments::Translate& arguments) {
  std::set<fs::path> inputs;
  for (const std::string& schema : arguments.schemas) inputs.insert(resolved(schema));
  for (const ScriptFile& script : scripts)
    inputs.insert(resolved(script.path == standard_input_path ? "/dev/stdin" : script.path));
  std::map<fs::path, std::string> sources;
  for (const ScriptFile& script : scripts) {
    const fs::path output = resolved(script.output);
    if (inputs.contains(output)) {
      throw Error(Code::usage, "the translation of {} would replace the input {}", script.name(), script.output)
          .hint("give --out another folder");
    }
    if (const auto [earlier, is_new] = sources.emplace(output, script.name()); !is_new) {
      throw Error(Code::usage, "{} and {} would both be written to {}", earlier->second, script.name(), script.output)
          .hint("translate them one at a time, into different folders");
    }
  }
}

}  // namespace

ScriptFiles find_scripts(const Arguments::Translate& arguments) {
  ScriptFiles found;
  const auto add = [&](const fs::path& path, fs::path relative) {
    if (arguments.is_jsonl) relative.replace_extension(".jsonl");
    found.scripts.push_back({path, arguments.out ? fs::path(*arguments.out) / relative : ""});
  };
  for (const fs::path input : arguments.inputs) {
    std::error_code failure;
    if (input == standard_input_path) {
      add(input, "stdin.sql");
    } else if (fs::is_directory(input, failure)) {
      found.has_folder = true;
      // Among several inputs, a folder keeps its name.
      const fs::path top = arguments.inputs.size() > 1 ? resolved(input).filename() : "";
      for (const fs::path& path : scripts_below(input, arguments, found.other_files))
        add(path, top / path.lexically_relative(input));
    } else if (failure) {
      throw Error(Code::io, "cannot read {}: {}", input.string(), failure.message());
    } else {
      add(input, input.filename());
    }
  }
  if (arguments.out) check_outputs(found.scripts, arguments);
  return found;
}

std::string read_script(const ScriptFile& file) {
  std::string text = read_at_most(file.path, file.name(), max_translated_bytes);
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF") || text.find('\0') < 2) {
    throw Error(Code::data, "{} is not in UTF-8, but seems to be in UTF-16", file.name())
        .hint("convert it, as with iconv -f UTF-16 -t UTF-8");
  }
  return text;
}

}  // namespace galley
