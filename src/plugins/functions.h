#pragma once

#include "galley/detail/code.h"
#include "spi/sql_function.h"

// A plug-in's functions as ours. `owner` is what errors call one: `the function TWICE`.
namespace galley {

/// For both languages.
FunctionPtr scalar_function(const std::string& owner, const plugin::Function& declared,
                            plugin::detail::ScalarCode code);

AggregatePtr aggregate_function(const std::string& owner, const plugin::Aggregate& declared,
                                plugin::detail::AggregateCode code);

WindowPtr window_function(const std::string& owner, plugin::detail::WindowCode code);

TableFunctionPtr table_function(const std::string& owner, const plugin::TableFunction& declared,
                                plugin::detail::TableCode code);

/// From code for one row of the arguments.
TableFunctionPtr generator(const std::string& owner, std::string name, std::vector<plugin::Column> columns,
                           std::function<void(std::span<const Vector>, std::size_t row, plugin::Rows&)> code);

/// As our functions declare them.
std::vector<Parameter> parameters_of(std::span<const plugin::detail::Parameter> declared);

}  // namespace galley
