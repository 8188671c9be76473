#include "cli/translate.h"

#include <unistd.h>

#include "base/file.h"
#include "base/secrets.h"
#include "base/unicode.h"
#include "cli/translation_files.h"
#include "session/documents.h"
#include "spark/programs.h"
#include "translate/manual.h"
#include "translate/output.h"
#include "translate/script_translator.h"
#include "translate/summary.h"
#include "translate/verification.h"

namespace galley {
namespace {

translate::Target target_of(const Arguments::Translate& arguments) {
  using enum translate::Target::Version;
  // A script turns ANSI mode off at its top, but a query in a line of JSON may rely on no such setting.
  return {arguments.spark == "3.1" ? v3_1
          : arguments.spark == "4" ? v4
                                   : v3_5,
          arguments.spark == "4" && arguments.is_jsonl};
}

std::string_view without_last_break(std::string_view lines) { return lines.substr(0, lines.size() - 1); }

/// One run of the command, over all its files.
class Migration {
 public:
  Migration(const Arguments::Translate& arguments, Console& console)
      : arguments_(arguments), console_(console), target_(target_of(arguments)), verification_(target_) {
    for (const auto& [name, value] : arguments.variables) shell_.define(name, value);
    for (const std::string& path : arguments.schemas) {
      const auto source = std::make_shared<SourceText>();
      source->append(path, read_script({path}));
      session_.catalog.database = translate::Catalog().database;
      translate::read_schema(source, session_.catalog);
    }
    session_.catalog.database = translate::Catalog().database;
  }

  /// Gives the exit code.
  int run(const ScriptFiles& files) {
    const bool are_joined = !arguments_.out && files.scripts.size() > 1;
    for (const ScriptFile& file : files.scripts) {
      const std::optional<std::string> text = read(file);
      if (!text) continue;
      if (are_joined) script_.begin_file(file.name(), session_.catalog.database != translate::Catalog().database);
      translate(file, *text);
      if (arguments_.out) save_document(file.output, take_output());
    }
    if (!arguments_.out && unread_ < files.scripts.size()) {
      if (const std::string text = take_output(); !text.empty()) console_.print(without_last_break(text));
    }
    if (files.has_folder || files.scripts.size() > 1) summarize(files);
    return summary_.has_refusals() || unread_ > 0 ? 1 : 0;
  }

  const translate::Verification& verification() const { return verification_; }

 private:
  /// A file that cannot be read does not stop the others.
  std::optional<std::string> read(const ScriptFile& file) {
    try {
      return read_script(file);
    } catch (const Error& error) {
      console_.note(trimmed(error.report()));
      ++unread_;
      return std::nullopt;
    }
  }

  void translate(const ScriptFile& file, std::string_view text) {
    for (translate::ScriptTranslator translator(file.name(), text, target_, session_, shell_); !translator.is_done();) {
      const translate::Outcome outcome = translator.next();
      if (arguments_.is_jsonl) {
        lines_ += translate::json_line(outcome);
      } else {
        script_.add(outcome);
        for (const translate::Notice& warning : outcome.warnings) tell("warning", warning);
      }
      if (outcome.refusal) tell("error", *outcome.refusal);
      summary_.add(outcome);
      if (arguments_.verifies) verification_.add(outcome, session_.catalog);
    }
  }

  void tell(std::string_view kind, const translate::Notice& notice) {
    const std::string& hint = notice.finding.suggestion;
    console_.note(without_secrets(
        formatted("{}: {}: {}{}{}", notice.place, kind, notice.finding.text, hint.empty() ? "" : "\nhint: ", hint)));
  }

  std::string take_output() {
    return arguments_.is_jsonl ? std::exchange(lines_, {}) : std::exchange(script_, {}).text();
  }

  void summarize(const ScriptFiles& files) {
    std::string text = formatted("scripts: {}\n", files.scripts.size());
    if (unread_ > 0) text += formatted("  could not be read: {}\n", unread_);
    if (files.other_files > 0) text += formatted("other files, left alone: {}\n", files.other_files);
    text += without_last_break(summary_.text());
    arguments_.out ? console_.print(text) : console_.note(text);
  }

  const Arguments::Translate& arguments_;
  Console& console_;
  translate::Target target_;
  translate::Shell shell_;
  translate::Session session_;
  translate::SparkScript script_;
  std::string lines_;
  translate::Summary summary_;
  translate::Verification verification_;
  std::size_t unread_ = 0;
};

}  // namespace

int run_translate(const Arguments& arguments, Console& console) {
  const Arguments::Translate& own = arguments.translate;
  const ScriptFiles files = find_scripts(own);
  const std::vector<std::string> verifier = own.verifies ? spark::verifier_command() : std::vector<std::string>();
  Migration migration(own, console);
  const int code = migration.run(files);
  if (own.verifies) spark::verify(verifier, migration.verification().text(), own.spark, code);
  return code;
}

void save_impala_manual(const std::string& folder) {
  const std::string path = folder + "/impala.md";
  save_document(path,
                translate::with_table_of_functions(access(path.c_str(), F_OK) == 0 ? File::open(path).read_all() : ""));
}

}  // namespace galley
