#include <filesystem>

#include "base/ledger.h"
#include "cli/checking.h"
#include "cli/session_setup.h"
#include "plan/salts.h"
#include "session/additions.h"
#include "session/documents.h"
#include "session/script_text.h"
#include "session/session.h"
#include "session/variables_file.h"
#include "tdl/parser.h"
#include "workbench/case_run.h"

namespace galley {
namespace {

namespace fs = std::filesystem;

std::vector<std::string> case_files_in(const std::vector<std::string>& paths) {
  std::vector<std::string> files;
  for (const std::string& path : paths) {
    std::set<std::string> found;
    if (!fs::is_directory(path)) found.insert(path);
    for (const fs::path& below :
         found.empty() ? fs::recursive_directory_iterator(path, fs::directory_options::skip_permission_denied)
                       : fs::recursive_directory_iterator()) {
      if (below.extension() == ".cases") found.insert(below.lexically_normal());
    }
    if (found.empty()) throw Error(Code::usage, "there is no .cases file in {}", path);
    files.append_range(found);
  }
  return files;
}

class WorkingDirectory {
 public:
  explicit WorkingDirectory(const std::string& folder) { fs::current_path(folder); }
  WorkingDirectory(const WorkingDirectory&) = delete;
  ~WorkingDirectory() { fs::current_path(outer_); }

 private:
  fs::path outer_ = fs::current_path();
};

/// An error is recorded only for a case that expects one, so that a slip in a script cannot replace its results.
bool is_to_be_recorded(const TestCase& test, const CaseResults& found, bool passes) {
  const CaseResults expected = test.expected(false);
  return found.contains("error") ? expected.contains("error") && (!passes || expected.at("error").empty()) : !passes;
}

class CaseRunner {
 public:
  CaseRunner(const Arguments& arguments, const Settings& settings, Console& console, const Cancellation& cancellation)
      : arguments_(arguments),
        settings_(settings),
        console_(console),
        cancellation_(cancellation),
        library_(arguments.scripts ? read_files(*arguments.scripts, console) : std::vector<NamedText>()) {}

  void run_file(const std::string& path) {
    CaseFile file(path, read_at_most(path, path, tdl::max_script_bytes));
    const std::size_t recorded_before = recorded_;
    for (TestCase& test : file.cases) {
      if (test.name.contains(arguments_.cases.only)) judge(test, path);
    }
    if (recorded_ > recorded_before) save_document(path, file.text());
  }

  int finish() {
    if (passed_ + failed_ + recorded_ == 0)
      throw Error(Code::usage, "no case has {} in its name", shown(arguments_.cases.only));
    console_.print(formatted("{} passed, {} failed{}", passed_, failed_,
                             arguments_.cases.records ? formatted(", {} recorded", recorded_) : ""));
    return failed_ == 0 ? 0 : 1;
  }

 private:
  void run_script(std::string_view script, const SourceText& variables, const std::string& folder,
                  Console& console) const {
    restart_salts();
    if (arguments_.is_strict) console.ledger()->make_strict();
    Session session(settings_, console, cancellation_);
    define_variables(session, arguments_, console);
    for (auto& [name, value] : parse_variables(variables)) session.define(name, std::move(value));
    // So that a job's own relative paths lead to the case's files, and never to real ones.
    const WorkingDirectory inside(folder);
    session.define("CWD", Value(std::string_view(folder)));
    const auto source = std::make_shared<SourceText>();
    for (const auto& [name, content] : library_) source->append(name, content);
    source->append("script.tdl", script);
    session.run(tdl::parse_script(source, tdl::word_operators_of(additions().registry)));
  }

  void judge(TestCase& test, const std::string& path) {
    const std::string place = formatted("{}:{}: {}", path, test.line, test.name);
    std::string fault;
    try {
      const CaseResults found =
          run_case(test, fs::absolute(path).replace_filename("data"), std::bind_front(&CaseRunner::run_script, this));
      fault = fault_of(test, found);
      if (arguments_.cases.records && is_to_be_recorded(test, found, fault.empty())) {
        test.expect(recordable(found));
        ++recorded_;
        return console_.print(formatted("{}: recorded{}", place,
                                        found.contains("error") ? " an error: " + found.at("error").front() : ""));
      }
    } catch (const Error& error) {
      if (error.code() == Code::cancelled) throw;
      fault = error.what();
    }
    ++(fault.empty() ? passed_ : failed_);
    if (!fault.empty()) console_.print(formatted("{}: {}", place, fault));
  }

  const Arguments& arguments_;
  const Settings& settings_;
  Console& console_;
  const Cancellation& cancellation_;
  std::vector<NamedText> library_;
  std::size_t passed_ = 0, failed_ = 0, recorded_ = 0;
};

}  // namespace

int run_tests(const Arguments& arguments, const Settings& settings, Console& console,
              const Cancellation& cancellation) {
  CaseRunner runner(arguments, settings, console, cancellation);
  for (const std::string& path : case_files_in(arguments.cases.paths)) runner.run_file(path);
  return runner.finish();
}

}  // namespace galley
