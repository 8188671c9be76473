#pragma once

#include "spi/registry.h"

// SQL's built-in functions, a file for each family.
namespace galley {

void add_sql_aggregates(Registry& registry);
void add_sql_arithmetic(Registry& registry);
void add_sql_array_building(Registry& registry);
void add_sql_array_search(Registry& registry);
void add_sql_bits(Registry& registry);
void add_sql_casts(Registry& registry);
void add_sql_choices(Registry& registry);
void add_sql_constructors(Registry& registry);
void add_sql_date_arithmetic(Registry& registry);
void add_sql_date_conversions(Registry& registry);
void add_sql_date_parts(Registry& registry);
void add_sql_date_patterns(Registry& registry);
void add_sql_encodings(Registry& registry);
void add_sql_format(Registry& registry);
void add_sql_geometry(Registry& registry);
void add_sql_hashes(Registry& registry);
void add_sql_json(Registry& registry);
void add_sql_json_paths(Registry& registry);
void add_sql_like(Registry& registry);
void add_sql_logic_aggregates(Registry& registry);
void add_sql_maps(Registry& registry);
void add_sql_math(Registry& registry);
void add_sql_number_formats(Registry& registry);
void add_sql_picks(Registry& registry);
void add_sql_regex(Registry& registry);
void add_sql_rounding(Registry& registry);
void add_sql_sequences(Registry& registry);
void add_sql_sketches(Registry& registry);
void add_sql_statistics(Registry& registry);
void add_sql_string_building(Registry& registry);
void add_sql_string_search(Registry& registry);
void add_sql_strings(Registry& registry);
void add_sql_sums(Registry& registry);
void add_sql_table_functions(Registry& registry);
void add_sql_tallies(Registry& registry);
void add_sql_urls(Registry& registry);
void add_sql_windows(Registry& registry);

// For the files that define these.

/// Of a function that is registered already.
Resolver resolver_of(const Registry& registry, std::string_view name);

/// The example is the text of a call, with the rows that it runs over: `sum(x) FROM VALUES (1), (2) AS t(x)`.
void add_aggregate(Registry& registry, std::vector<std::string> names, std::string doc, Example example,
                   Resolver resolver, Resolver ignoring_nulls = nullptr);

}  // namespace galley
