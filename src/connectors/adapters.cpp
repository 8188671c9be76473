#include "connectors/adapters.h"

namespace galley {

void add_builtin_adapters(Registry& registry) {
  add_text_inputs(registry);
  add_text_output(registry);
  add_parquet_inputs(registry);
  add_parquet_output(registry);
  add_typed_parquet_input(registry);
  add_typed_parquet_output(registry);
  add_csv_input(registry);
  add_json_input(registry);
  add_flat_outputs(registry);
  add_geojson_input(registry);
  add_geojson_output(registry);
  add_s3direct_adapters(registry);
  add_postgres_input(registry);
  add_postgres_output(registry);
  add_jdbc_input(registry);
  add_jdbc_output(registry);
}

}  // namespace galley
