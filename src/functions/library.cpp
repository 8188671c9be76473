#include "functions/library.h"

#include "base/error.h"
#include "functions/sql_library.h"

namespace galley {

void add_builtin_functions(Registry& registry) {
  add_array_functions(registry);
  add_datetime_functions(registry);
  add_h3_functions(registry);
  add_math_functions(registry);
  add_record_functions(registry);
  add_spatial_functions(registry);
  add_string_functions(registry);

  add_sql_aggregates(registry);
  add_sql_arithmetic(registry);
  add_sql_array_building(registry);
  add_sql_array_search(registry);
  add_sql_bits(registry);
  add_sql_casts(registry);
  add_sql_choices(registry);
  add_sql_constructors(registry);
  add_sql_date_arithmetic(registry);
  add_sql_date_conversions(registry);
  add_sql_date_parts(registry);
  add_sql_date_patterns(registry);
  add_sql_encodings(registry);
  add_sql_format(registry);
  add_sql_geometry(registry);
  add_sql_hashes(registry);
  add_sql_json_paths(registry);
  add_sql_like(registry);
  add_sql_logic_aggregates(registry);
  add_sql_math(registry);
  add_sql_number_formats(registry);
  add_sql_picks(registry);
  add_sql_regex(registry);
  add_sql_rounding(registry);
  add_sql_sequences(registry);
  add_sql_sketches(registry);
  add_sql_string_building(registry);
  add_sql_string_search(registry);
  add_sql_strings(registry);
  add_sql_sums(registry);
  add_sql_table_functions(registry);
  add_sql_tallies(registry);
  add_sql_urls(registry);
  add_sql_windows(registry);

  // These are built on some of the others.
  add_sql_json(registry);
  add_sql_maps(registry);
  add_sql_statistics(registry);
}

Resolver resolver_of(const Registry& registry, std::string_view name) {
  const auto* const function = registry.sql_functions.find(name);
  require(function != nullptr, "a function is registered before one that it is built on");
  return (*function)->resolve;
}

void add_aggregate(Registry& registry, std::vector<std::string> names, std::string doc, Example example,
                   Resolver resolver, Resolver ignoring_nulls) {
  example.expression.insert(0, "SELECT ");
  registry.add(SqlFunction{std::move(names), std::move(doc), std::move(example), std::move(resolver),
                           SqlFunction::Sort::aggregate, std::move(ignoring_nulls)});
}

}  // namespace galley
