#include "cli/help.h"

#include <span>

#include "base/error.h"
#include "cli/flags.h"

namespace galley {
namespace {

std::string help_lines(std::span<const Flag> known) {
  std::string text;
  for (const Flag& flag : known) {
    std::string names = flag.letter.empty() ? "    " : formatted("-{}, ", flag.letter);
    names += formatted("--{} {}", flag.alias.empty() ? flag.name : flag.alias, flag.value);
    text +=
        formatted("  {:<30}{}{}\n", names, flag.help, flag.alias.empty() ? "" : formatted("; also --{}", flag.name));
  }
  return text;
}

std::string general_help_text() {
  const std::string text =
      "usage: galley (ver. " GALLEY_VERSION
      ")\n\n"
      "  galley run SCRIPT [FLAGS]      run a TDL script; the same as galley -s SCRIPT\n"
      "  galley sql [FILE] [FLAGS]      run SQL from a file, from -c or from standard input\n"
      "  galley explain SCRIPT [FLAGS]  print the plans of a script, a .sql file or -c\n"
      "  galley repl [FLAGS]            type TDL and SQL; on a terminal, galley by itself does that too\n"
      "  galley serve [FLAGS]           hold a session for clients, such as galley -r\n"
      "  galley check SCRIPT [FLAGS]    find the mistakes of a script, without running it\n"
      "  galley test [PATH]... [FLAGS]  run the cases in .cases files, each after the scripts of -s\n"
      "  galley dist -c FILE [FLAGS]    copy data as a JSON file directs; galley dist --help has its flags\n"
      "  galley translate [FLAGS]       turn Impala's SQL into Spark's; galley translate --help has its flags\n"
      "  galley bundle [FILE.jar]       pack the native runtime for Spark's executors, as galley-bundle.jar\n"
      "  galley help NAME               explain a function, an operation or an adapter of TDL\n"
      "  galley docs FOLDER             write the reference of them all, as a site and as Markdown\n"
      "  galley completion SHELL        print the script with which bash, zsh or fish completes these\n\n";
  return text + help_lines(flags_of("")) +
         "\n"
         "example: galley run lib.tdl,job.tdl -v job.properties -D day=2024-05-01 --threads 4\n";
}

std::string dist_help_text() {
  return "usage: galley dist (ver. " GALLEY_VERSION
         ")\n\n"
         "  galley dist -c FILE [FLAGS]  copy data as a JSON file directs\n\n" +
         help_lines(flags_of("dist")) + R"(
example of a file:
  {"nightly": [{"name": "visits",
    "source": {"adapter": "csv", "path": "in/*.csv"},
    "dest": {"adapter": "parquet", "path": "out", "params": {"codec": "zstd"}}}]}
)";
}

std::string translate_help_text() {
  return formatted("usage: galley translate (ver. " GALLEY_VERSION
                   ")\n\n"
                   "  {} [FLAGS]\n\n"
                   "Turns Impala's SQL into Spark SQL with the same results. With no file it reads standard input.\n"
                   "The exit code is 1 if a statement is refused.\n\n"
                   "{}\nexample: galley translate --from impala --to spark jobs --schema tables.sql --out spark-jobs\n",
                   translate_usage, help_lines(flags_of("translate")));
}

}  // namespace

std::string help_text(std::string_view command) {
  if (command == "dist") return dist_help_text();
  return command == "translate" ? translate_help_text() : general_help_text();
}

}  // namespace galley
