#include "cli/flags.h"

#include <algorithm>
#include <array>

namespace galley {
namespace {

constexpr auto shared_flags = std::to_array<Flag>({
    {"h", "help", "", "print this text"},
    {"s", "script", "PATHS", "script files: a path or glob, or several with commas between"},
    {"c", "command", "TEXT", "statements of SQL, in place of a file"},
    {"", "format", "table|csv|jsonl", "how the results of SQL are printed; check takes text or json"},
    {"", "analyze", "", "explain runs the queries, and shows rows and times"},
    {"", "memo", "", "explain shows the alternatives that lost"},
    {"", "html", "FILE", "explain draws the plans on a page too"},
    {"", "record", "", "test fills in the results that its cases give"},
    {"", "only", "TEXT", "test runs the cases that have this in their names"},
    {"", "strict", "", "make warnings errors, before anything more is committed"},
    {"", "report", "FILE", "write the outcome, the rows and the warnings there as JSON"},
    {"", "master", "URL", "run on the Spark of SPARK_HOME, with this master"},
    {"", "conf", "KEY=VALUE", "a setting of Spark; may be repeated"},
    {"", "workers", "N", "plan for a cluster of N workers, and play them in this process"},
    {"", "map", "DATASET=FILE", "draw a sample of geometries on a page of HTML; may be repeated"},
    {"", "plugin", "FILE.so", "load a plug-in; may be repeated"},
    {"H", "highlight", "", "print the script of -s as HTML, and run nothing"},
    {"v", "variablesFile", "PATHS", "variables files, which hold lines of name=value"},
    {"V", "variables", "BASE64", "the text of a variables file; it wins over -v"},
    {"D", "define", "NAME=VALUE", "set one variable; it wins over -v and -V, and may be repeated"},
    {"l", "local", "", "run on this machine (the default)"},
    {"d", "dry", "", "check the script's syntax, and run nothing"},
    {"m", "driverMemory", "SIZE", "memory budget, such as 512m or 4g", "memory-limit"},
    {"u", "sparkUI", "", "serve Spark's pages even if the master is a local one"},
    {"L", "localCores", "N", "worker threads, or * for the default: every core, if memory allows", "threads"},
    {"R", "repl", "", "the same as galley repl"},
    {"r", "remoteRepl", "", "the REPL, as the client of a server"},
    {"t", "history", "FILE", "the history of the REPL; the default is ~/.datacooker.history"},
    {"e", "serveRepl", "", "the same as galley serve"},
    {"i", "host", "ADDRESS", "where the server is; the default is 127.0.0.1"},
    {"p", "port", "PORT", "its port; the default is 9595"},
    {"", "jit", "auto|off|always", "when functions and transforms become native code"},
    {"", "optimizer", "on|off", "tuning: off runs the plan as it is written"},
    {"", "push-down", "on|off", "tuning: off asks sources for all their rows"},
    {"", "batch-rows", "N", "tuning: the rows in a batch, from 1 to 65536"},
    {"", "seed", "N", "draw the same random numbers in every run"},
    {"", "spill", "auto|always", "testing: always spills all that can spill"},
    {"", "shake-costs", "SEED", "testing: bend the costs at random, so that other plans win"},
    {"", "version", "", "print the version"},
});

/// Three letters have another meaning here.
std::vector<Flag> flags_of_dist() {
  std::vector<Flag> own{{"c", "config", "FILE", "the JSON file with the directions and their tasks"},
                        {"d", "direction", "NAME", "the direction to run, if the file has several"},
                        {"t", "tmpDir", "FOLDER", "where temporary files go"}};
  for (const std::string_view name :
       {"help", "strict", "report", "master", "conf", "local", "driverMemory", "sparkUI", "localCores", "plugin"}) {
    std::ranges::copy_if(shared_flags, std::back_inserter(own), [&](const Flag& flag) { return flag.name == name; });
  }
  return own;
}

constexpr auto flags_of_translate = std::to_array<Flag>({
    shared_flags.front(),
    {"", "from", "impala", "the dialect of the input"},
    {"", "to", "spark", "the dialect of the output"},
    {"", "spark", "3.1|3.5|4", "the Spark that is to run it; the default is 3.5"},
    {"", "schema", "FILE", "CREATE statements that give the types of columns; may be repeated"},
    {"", "var", "NAME=VALUE", "the value of ${var:NAME}; may be repeated"},
    {"", "out", "FOLDER", "write a file for each script there, and not to standard output"},
    {"", "format", "sql|jsonl", "a script (the default), or a line of JSON for each statement"},
    {"", "verify", "", "have the Spark of SPARK_HOME parse and analyze the output; it runs none of it"},
});

}  // namespace

std::vector<Flag> flags_of(std::string_view command) {
  if (command == "dist") return flags_of_dist();
  return command == "translate" ? std::vector(std::from_range, flags_of_translate)
                                : std::vector(std::from_range, shared_flags);
}

}  // namespace galley
