#include "functions/library.h"

#include "functions/sql_library.h"
#include "functions/sql_nested_library.h"
#include "functions/sql_number_library.h"
#include "functions/sql_text_library.h"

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
  add_sql_geometry(registry);
  add_sql_sums(registry);
  add_sql_windows(registry);
  add_sql_number_functions(registry);
  add_sql_text_and_date_functions(registry);
  add_sql_nested_functions(registry);
}

}  // namespace galley
