#pragma once

#include "spi/registry.h"

// SQL's string and date functions, a file for each family.
namespace galley {

void add_sql_date_arithmetic(Registry& registry);
void add_sql_date_conversions(Registry& registry);
void add_sql_date_parts(Registry& registry);
void add_sql_date_patterns(Registry& registry);
void add_sql_encodings(Registry& registry);
void add_sql_format(Registry& registry);
void add_sql_hashes(Registry& registry);
void add_sql_like(Registry& registry);
void add_sql_regex(Registry& registry);
void add_sql_string_building(Registry& registry);
void add_sql_string_search(Registry& registry);
void add_sql_strings(Registry& registry);
void add_sql_urls(Registry& registry);

inline void add_sql_text_and_date_functions(Registry& registry) {
  add_sql_date_arithmetic(registry);
  add_sql_date_conversions(registry);
  add_sql_date_parts(registry);
  add_sql_date_patterns(registry);
  add_sql_encodings(registry);
  add_sql_format(registry);
  add_sql_hashes(registry);
  add_sql_like(registry);
  add_sql_regex(registry);
  add_sql_string_building(registry);
  add_sql_string_search(registry);
  add_sql_strings(registry);
  add_sql_urls(registry);
}

}  // namespace galley
