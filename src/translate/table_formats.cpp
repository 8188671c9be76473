#include <algorithm>

#include "base/number_text.h"
#include "base/unicode.h"
#include "translate/commands.h"

// How a table is stored, in the words of Spark's own data sources, which need no Hive.
namespace galley::translate {
namespace {

using sql::Clause;
using sql::Command;
using sql::Expr;

bool is_one_of(std::string_view key, sql::Words keys) {
  return std::ranges::any_of(keys, [&](std::string_view other) { return equal_ignoring_case(key, other); });
}

Clause using_source(std::string name) { return {"USING", {{std::move(name)}}}; }

/// One byte, which may be given by its number.
std::optional<std::string> delimiter(Context& context, const Command& create, std::string_view words,
                                     std::string_view key) {
  std::optional<std::string> text = string_in(create, words);
  if (!text) text = property_in(create, key);
  if (!text) return text;
  if (const auto code = parse_long(*text); code && *code >= -128 && *code <= 127)
    text = std::string(1, static_cast<char>(*code));
  if (text->size() == 1 && is_ascii(*text)) return text;
  context.refuse("text format", "Spark reads text as UTF-8, so a delimiter must be one ASCII character",
                 "convert the files, or read them as lines and split those");
}

/// Impala's files have no quotes. Without them Spark reads an empty field as NULL, whatever stands for NULL. So a table
/// that only SQL will read and write keeps Spark's quotes.
Clause text_options(Context& context, const Command& create, Table& table) {
  Clause options{"OPTIONS"};
  const auto add = [&](std::string key, std::string value) {
    options.list.push_back(pair_of(string_expr(std::move(key)), string_expr(std::move(value))));
  };
  if (std::ranges::any_of(table.columns, [](const Field& c) { return c.type.is_complex() || c.type.is(Kind::binary); }))
    context.refuse("text format", "Spark's text tables have no nested or BINARY columns", "store it as PARQUET");
  add("sep", delimiter(context, create, "FIELDS TERMINATED BY", "field.delim").value_or("\x01"));
  if (const auto end = delimiter(context, create, "LINES TERMINATED BY", "line.delim"); end && end != "\n")
    add("lineSep", *end);
  add("nullValue", property_in(create, "serialization.null.format").value_or("\\N"));
  const std::string header = property_in(create, "skip.header.line.count").value_or("0");
  if (header != "0" && header != "1")
    context.refuse("text format", "Spark skips at most one line of a file", "remove the other lines from the files");
  if (header == "1") add("header", "true");
  // Also without such a column, since one may be added and the options cannot change.
  add("timestampFormat", "yyyy-MM-dd[ HH:mm:ss[.SSSSSSSSS]]");
  add("ignoreLeadingWhiteSpace", "false");
  add("ignoreTrailingWhiteSpace", "false");
  const auto may_be_text = [](const Type& type) { return type.is_text() || type.is(Kind::unknown); };
  if (!table.is_open && std::ranges::none_of(table.columns, may_be_text, &Field::type)) return options;

  const bool may_be_blank = table.is_open || table.data_columns() == 1;
  if (!table.is_external_in_spark) {
    table.has_other_format = true;
    // Spark skips a line of blanks.
    if (may_be_blank) add("quoteAll", "true");
    context.remark("in the files, Spark quotes a text that is empty or holds a quote or the delimiter");
    return options;
  }
  add("quote", "");
  add("emptyValue", "");
  context.warn("text format", "Spark reads an empty field of a text file as NULL, where Impala has an empty string");
  if (may_be_blank) context.warn("text format", "Spark skips a line that is empty or has only blanks");
  if (delimiter(context, create, "ESCAPED BY", "escape.delim"))
    context.warn("text format", "Spark has no ESCAPED BY: a field with that character in it is read differently");
  return options;
}

bool says_how_text_is_stored(const Command& create) {
  return std::ranges::any_of(create.clauses, [](const Clause& clause) {
    return is_one_of(clause.words, {"STORED AS", "ROW FORMAT DELIMITED", "WITH SERDEPROPERTIES"}) ||
           std::ranges::any_of(
               clause.list, [](const Expr& pair) { return !pair.args.empty() && describes_text(pair.args[0].text); });
  });
}

}  // namespace

std::string stated_format(const Command& create) {
  const Clause* const clause = create.find("USING") ? create.find("USING") : create.find("STORED AS");
  const std::string format = clause ? upper_cased(clause->name.back().text) : "";
  return format == "PARQUETFILE" ? "PARQUET" : format;
}

Table::Storage storage_of(std::string_view format) {
  using enum Table::Storage;
  return format.contains("ICEBERG") ? iceberg : format.contains("KUDU") ? kudu : files;
}

bool keeps_files(const Command& create) {
  return (create.find("EXTERNAL") || is_true(property_in(create, "EXTERNAL"))) &&
         !is_true(property_in(create, "external.table.purge"));
}

bool describes_text(std::string_view key) {
  return is_one_of(
      key, {"serialization.null.format", "skip.header.line.count", "field.delim", "line.delim", "escape.delim"});
}

std::vector<Clause> format_clauses(Context& context, const Command& create, std::string_view format, Table& table) {
  table.has_other_format = false;
  if (is_true(property_in(create, "transactional")) && create.find("LOCATION")) {
    context.refuse("transactional table", "Spark cannot read the files of Hive's transactional tables",
                   "copy the rows to a table that is not transactional");
  }
  if (const auto encoding = property_in(create, "serialization.encoding"); encoding && !is_one_of(*encoding, {"UTF-8"}))
    context.refuse("text format", "the table's files are not in UTF-8", "give Spark's option encoding by hand");
  if (format == "TEXTFILE") {
    if (table.is_external_in_spark || says_how_text_is_stored(create))
      return {using_source("csv"), text_options(context, create, table)};
    table.has_other_format = true;
    context.remark("Parquet in place of Impala's default, text, in which Spark would not keep every value");
    return {using_source("parquet")};
  }
  if (create.find("ROW FORMAT DELIMITED") || create.find("WITH SERDEPROPERTIES"))
    context.remark("without the row format, which is for text files");
  if (format == "PARQUET" || format == "ORC") return {using_source(lower_cased(format))};
  if (format == "JSONFILE") return {using_source("json")};
  if (format == "AVRO") {
    context.warn("Avro table", "this fails unless Spark has the module spark-avro");
    return {using_source("avro")};
  }
  if (format == "ICEBERG") {
    if (create.find("EXTERNAL") && !create.query) {
      context.refuse("external Iceberg table", "Spark would begin a new table, where Impala opens the one that exists",
                     "call Iceberg's procedure register_table");
    }
    context.warn("Iceberg table", "this fails unless Spark has Iceberg's catalog");
    return {using_source("iceberg")};
  }
  if (!is_one_of(format, {"SEQUENCEFILE", "RCFILE", "HUDIPARQUET"}))
    context.reject(formatted("there is no file format {}", format));
  context.refuse(formatted("STORED AS {}", format), formatted("Spark has no source of its own for {}", format),
                 "convert the table to PARQUET, or create it in Hive");
}

// Spark 3 fails on a date before 1582 or a timestamp before 1900 unless it is told Impala's calendar.
std::vector<Setting> calendar_settings(const Target& target, const Table& table) {
  if (target.is_4() || table.storage != Table::Storage::files) return {};
  const std::string_view prefix = target.is_3_1() ? "spark.sql.legacy.parquet" : "spark.sql.parquet";
  std::vector<Setting> settings;
  for (const auto& [kind, name] : {std::pair{Kind::date, "datetime"}, {Kind::timestamp, "int96"}}) {
    if (std::ranges::contains(table.columns, Type(kind), &Field::type))
      settings.push_back({formatted("{}.{}RebaseModeInWrite", prefix, name), "CORRECTED"});
  }
  return settings;
}

std::vector<Expr> spark_properties(Context& context, std::vector<Expr> properties) {
  std::erase_if(properties, [&](const Expr& item) {
    const std::string& key = (item.args.empty() ? item : item.args[0]).text;
    const bool is_reserved =
        key.starts_with("spark.sql.") || is_one_of(key, {"external", "external.table.purge", "provider", "location",
                                                         "owner", "path", "transactional", "transactional_properties"});
    if (is_reserved) context.remark(formatted("without the property {}, which Spark does not take", shown(key)));
    return is_reserved;
  });
  return properties;
}

void warn_of_other_format(Context& context, const Table* table) {
  if (!table || !table->has_other_format) return;
  context.warn("text format",
               "the table does not read Impala's text files faithfully, as it was created without a "
               "LOCATION; give it one");
}

}  // namespace galley::translate
