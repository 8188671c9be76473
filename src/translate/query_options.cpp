#include <algorithm>
#include <array>

#include "base/unicode.h"
#include "translate/commands.h"

// SET. Spark would accept any of Impala's options and ignore it, so none is passed on.
namespace galley::translate {
namespace {

constexpr auto switches = std::to_array<std::pair<std::string_view, bool Options::*>>({
    {"decimal_v2", &Options::decimal_v2},
    {"utf8_mode", &Options::utf8_mode},
    {"appx_count_distinct", &Options::appx_count_distinct},
    {"expand_complex_types", &Options::expand_complex_types},
    {"use_local_tz_for_unix_timestamp_conversions", &Options::local_unix_time},
});

/// One that changes results, and is not followed.
struct Unfollowed {
  std::string_view name;
  /// The value with which Impala does what the translation does, by its name and by its number.
  std::string_view harmless;
  std::string_view number;
  std::string_view effect;
};

constexpr auto unfollowed = std::to_array<Unfollowed>({
    {"abort_on_error", "false", "0", "makes an error of a value that cannot be read"},
    {"allow_unsafe_casts", "false", "0", "converts between texts and numbers without a CAST"},
    {"convert_kudu_utc_timestamps", "false", "0", "shifts the timestamps that are read"},
    {"convert_legacy_hive_parquet_utc_timestamps", "false", "0", "shifts the timestamps that are read"},
    {"default_ndv_scale", "2", "2", "changes the estimates of ndv()"},
    {"now_string", "", "", "fixes the time of now()"},
    {"optimize_partition_key_scans", "false", "0", "counts partitions that have no rows"},
    {"parquet_array_resolution", "three_level", "0", "changes how arrays are found in files"},
    {"parquet_timestamp_type", "int96_nanos", "0", "changes the timestamps that are written"},
    {"stringify_map_keys", "false", "0", "changes how maps are printed"},
    {"values_stmt_avoid_lossy_char_padding", "false", "0", "changes the type of CHARs in VALUES"},
    {"write_kudu_utc_timestamps", "false", "0", "shifts the timestamps that are written"},
});

/// By their numbers, as DEFAULT_FILE_FORMAT names them and as STORED AS does.
constexpr auto formats = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"text", "TEXTFILE"},
    {"rc_file", "RCFILE"},
    {"sequence_file", "SEQUENCEFILE"},
    {"avro", "AVRO"},
    {"parquet", "PARQUET"},
    {"kudu", "KUDU"},
    {"orc", "ORC"},
    {"hudi_parquet", "HUDIPARQUET"},
    {"iceberg", "ICEBERG"},
    {"json", "JSONFILE"},
});

std::string_view format_named(const Context& context, const std::string& value) {
  for (std::size_t at = 0; at < formats.size(); ++at) {
    if (value.empty() || value == formats[at].first || value == std::to_string(at)) return formats[at].second;
  }
  context.reject(formatted("there is no file format {}", shown(value)));
}

/// Says whether it is one that the translation follows. An empty value stands for the default.
bool follow(const Context& context, Session& session, std::string_view name, const std::string& written) {
  const auto* const option = std::ranges::find(switches, name, [](const auto& entry) { return entry.first; });
  if (option == switches.end() && name != "timezone" && name != "default_file_format") return false;
  if (written.contains(sql::variable_start)) context.need(Type::unknown(written), "what follows");
  const std::string value = lower_cased(written);
  if (name == "timezone") {
    session.options.timezone = written;
  } else if (name == "default_file_format") {
    session.catalog.default_format = format_named(context, value);
  } else if (std::ranges::contains(sql::Words{"", "true", "1", "false", "0"}, value)) {
    session.options.*option->second = value.empty() ? Options().*option->second : value == "true" || value == "1";
  } else {
    context.reject(formatted("{} is true or false, not {}", upper_cased(name), shown(written)));
  }
  return true;
}

}  // namespace

void set_option(Context& context, Session& session, const sql::Command& written) {
  if (written.verb == "UNSET ALL") {
    session.options = {};
    session.catalog.default_format = Catalog().default_format;
    return context.remark("UNSET ALL: what follows is translated with the default options");
  }
  if (written.name.empty()) return context.remark("SET is left out: it lists Impala's options");
  const std::string name = dotted(written.name);
  const std::string shown_name = upper_cased(name);
  const std::string value = string_in(written, "=").value_or("");
  if (name.contains(sql::variable_start)) context.need(Type::unknown(name), "what follows");
  if (follow(context, session, name, value))
    return context.remark(formatted("what follows is translated for {} = {}", shown_name, shown(value)));
  const auto* const option = std::ranges::find(unfollowed, name, &Unfollowed::name);
  if (option != unfollowed.end() && !value.empty() && lower_cased(value) != option->harmless &&
      value != option->number) {
    context.refuse("SET " + shown_name,
                   formatted("{} {}, which the translation does not follow", shown_name, option->effect),
                   "remove it, and check the statements that rely on it");
  }
  context.remark("SET is left out: the option changes no result");
}

}  // namespace galley::translate
