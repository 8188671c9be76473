#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "data/sql_type.h"
#include "spi/options.h"

// What the options of `csv` and `json` have in common. Many have a second name, which is Spark's.
namespace galley {

OptionSpec other_name(std::string name, std::string_view of, OptionSpec::Takes takes = OptionSpec::Takes::text);

/// Nothing if it is given under neither name. It is an error if the two disagree.
std::optional<std::string> text_option(const Options& options, std::string_view name, std::string_view other = {});
/// The same for `true` or `false`.
std::optional<bool> flag_option(const Options& options, std::string_view name, std::string_view other = {});

/// Of a text like `id INT, name STRING`. None if it is not given.
std::vector<SqlType::Member> columns_option(const Options& options, std::string_view name);

/// `delimiter` or `sep`, in which `\t` is a tab.
std::optional<std::string> delimiter_option(const Options& options, char quote);

}  // namespace galley
