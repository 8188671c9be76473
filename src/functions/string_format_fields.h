#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "functions/string_format.h"

// Numbers and times as Java's `Formatter` writes them, before any padding with blanks or change of case.
namespace galley {

/// The letters that may follow `%t`.
inline constexpr std::string_view time_field_letters = "HIklMSLNpzZsQBbhAaCYyjmdeRTrDFc";

/// `%d`, `%o` and `%x` of an Integer or a Long.
void append_whole_field(std::string& out, const FormatSpecifier& specifier, Number value);

/// `%a`, `%e`, `%f` and `%g`.
void append_double_field(std::string& out, const FormatSpecifier& specifier, double value);

/// `%t`, in the machine's zone.
void append_time_field(std::string& out, char letter, std::int64_t epoch_milliseconds);

}  // namespace galley
