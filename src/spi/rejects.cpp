#include "spi/rejects.h"

namespace galley {

std::vector<OptionSpec> with_rejects_options(std::vector<OptionSpec> options) {
  options.push_back({.name = "rejects",
                     .doc = "The name of a data set for bad records, with the columns file, line, raw and reason."});
  options.push_back(
      {.name = "max_rejects", .doc = "How many bad records may be left out: a count, or a percentage such as '0.5%'."});
  return options;
}

bool sets_records_aside(const Options& options) { return options.has("rejects") || options.has("max_rejects"); }

std::vector<Field> verdict_fields() {
  using Id = SqlType::Id;
  return {{"file", Type::of(Id::string, false)},
          {"line", Type::of(Id::bigint)},
          {"raw", Type::of(Id::string)},
          {"reason", Type::of(Id::string)}};
}

}  // namespace galley
