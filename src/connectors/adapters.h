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

inline void add_builtin_adapters(Registry& registry) {
  add_text_inputs(registry);
  add_text_output(registry);
  add_parquet_inputs(registry);
  add_parquet_output(registry);
  add_typed_parquet_input(registry);
  add_typed_parquet_output(registry);
  add_csv_input(registry);
  add_json_input(registry);
  add_flat_outputs(registry);
}

}  // namespace galley
