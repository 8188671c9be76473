#pragma once

#include "spi/registry.h"

// The built-in input and output adapters.
namespace galley {

void add_text_inputs(Registry& registry);
void add_text_output(Registry& registry);
void add_parquet_inputs(Registry& registry);
void add_parquet_output(Registry& registry);
void add_typed_parquet_input(Registry& registry);
void add_typed_parquet_output(Registry& registry);
void add_csv_input(Registry& registry);
void add_json_input(Registry& registry);
void add_flat_outputs(Registry& registry);
void add_geojson_input(Registry& registry);
void add_geojson_output(Registry& registry);
/// After the outputs for text and Parquet.
void add_s3direct_adapters(Registry& registry);
void add_postgres_input(Registry& registry);
void add_postgres_output(Registry& registry);
void add_jdbc_input(Registry& registry);
void add_jdbc_output(Registry& registry);

void add_builtin_adapters(Registry& registry);

}  // namespace galley
