#pragma once

#include <functional>

#include "operations/stream.h"
#include "spi/options.h"
#include "spi/registry.h"

namespace galley {

/// A built-in transform or operation. It only extends the stream's plan, so it is pruned and run like any other step.
/// Checking, help and the reference page all come from this.
struct Operation {
  struct Call {
    Options options;
    /// Only ALTER can give any.
    Lists lists;
    Span span;
    Console* console = nullptr;
  };

  enum class Use { anywhere, alter, call };

  /// One of several inputs or outputs, which a CALL gives by name.
  struct Port {
    std::string name;
    std::string doc;
    /// Of an input. Empty for any type.
    std::vector<RecordType> takes;
    bool is_optional = false;
  };

  /// One for each port, in their order. An optional input that was not given is empty.
  using Inputs = std::vector<std::optional<Stream>>;

  std::string name;
  std::string doc;
  Use use = Use::anywhere;
  /// Data Cooker does not have it, so a script may define something of its own by this name.
  bool is_addition = false;
  /// Of its only input. Empty for any type.
  std::vector<RecordType> takes;
  /// Whether there must be a VALUE list.
  bool needs_list = false;
  std::vector<OptionSpec> options;
  /// For one input and one output.
  std::function<void(Stream&, const Call&)> apply;

  // In place of `takes` and `apply`, for named inputs. With no `outputs` it has one, which has no name.
  std::vector<Port> inputs, outputs;
  std::function<std::vector<Stream>(Inputs, const Call&)> combine;
};

using Operations = Catalog<Operation>;

void add_all(Operations& operations, std::initializer_list<Operation> family);

// A file for each family.
void add_conversions(Operations& operations);
void add_grouping(Operations& operations);
void add_keyed_math(Operations& operations);
void add_populations(Operations& operations);
void add_series(Operations& operations);
void add_point_conversions(Operations& operations);
void add_geojson_conversions(Operations& operations);
void add_polygon_makers(Operations& operations);
void add_coverages(Operations& operations);
void add_track_conversions(Operations& operations);
void add_track_stats(Operations& operations);
void add_spatial_joins(Operations& operations);

Operations builtin_operations();

}  // namespace galley
