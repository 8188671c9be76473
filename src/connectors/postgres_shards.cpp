#include "connectors/postgres_shards.h"

#include <algorithm>
#include <future>
#include <ranges>

#include "base/unicode.h"
#include "data/ordering.h"
#include "data/value_text.h"
#include "formats/exact_text.h"

namespace galley {
namespace {

using Id = SqlType::Id;

bool is_url(std::string_view text) {
  text = trimmed(text);
  return text.starts_with("postgresql://") || text.starts_with("postgres://");
}

std::vector<std::string> split_urls(std::string_view list) {
  std::vector<std::string> urls;
  for (list = trimmed(list); !list.empty();) {
    if (!is_url(list)) {
      throw Error(Code::script, "item {} of the URLs does not start with postgresql://", urls.size() + 1)
          .hint("commas stand between whole URLs; write one that is part of a URL as %2C");
    }
    // A comma in the password is no separator.
    const std::size_t end_of_user = list.find_first_of("@/", list.find("//") + 2);
    const bool has_user = end_of_user != std::string_view::npos && list[end_of_user] == '@';
    const std::size_t end = std::min(list.find(',', has_user ? end_of_user : 0), list.size());
    urls.emplace_back(trimmed(list.substr(0, end)));
    list = trimmed(list.substr(std::min(end + 1, list.size())));
  }
  return urls;
}

std::optional<std::vector<Value>> ascending_values(const std::vector<std::string>& texts, SqlType type) {
  std::vector<Value> values;
  for (const std::string& text : texts) {
    const std::optional<Value> value = type.is_nested() ? std::nullopt : read_exactly(text, {type});
    if (!value || (!values.empty() && !is_less(values.back(), *value))) return std::nullopt;
    values.push_back(*value);
  }
  return values;
}

/// The value just below, if there is no other between them. Otherwise NULL.
Value predecessor(const Value& value, SqlType type) {
  return visit_sql_kind(type.kind(), [&]<class Cell>() {
    if constexpr (std::is_same_v<Cell, std::int32_t> || std::is_same_v<Cell, std::int64_t> ||
                  std::is_same_v<Cell, Int128>) {
      if (Cell below{}; !__builtin_sub_overflow(unboxed<Cell>(value), 1, &below)) return boxed(below);
    }
    return Value();
  });
}

Interval interval_of(SourceHandle::Comparison::Is is, const Value& value) {
  using enum SourceHandle::Comparison::Is;
  return {.low = is == less || is == at_most ? Value() : value,
          .high = is == greater || is == at_least ? Value() : value,
          .has_low = is != greater,
          .has_high = is != less};
}

}  // namespace

ShardBounds::ShardBounds(const std::vector<std::string>& texts, SqlType type) : type_(type) {
  std::optional<std::vector<Value>> values = ascending_values(texts, type);
  if (!values) throw Error(Code::script, "shard_bounds must be ascending values of the key's type, {}", type.name());
  bounds_ = std::move(*values);
}

ValueSet ShardBounds::values_of(std::size_t shard) const {
  return ValueSet({{.low = shard == 0 ? Value() : bounds_[shard - 1],
                    .high = shard == bounds_.size() ? Value() : bounds_[shard],
                    .has_high = false}},
                  true);
}

bool ShardBounds::may_have(std::size_t shard, const ValueSet& values) const {
  Interval own = values_of(shard).hull();
  // So that `k > 999` spares the shard below 1000, and `k < 1000` the one above 999.
  if (const Value last = own.high.is_null() ? Value() : predecessor(own.high, type_); !last.is_null()) {
    own.high = last;
    own.has_high = true;
  }
  return values.has_null() || values.overlaps(own);
}

std::size_t ShardBounds::shard_of(const Value& key) const {
  return key.is_null() ? 0 : std::ranges::upper_bound(bounds_, key, is_less<Value>) - bounds_.begin();
}

PostgresShards::PostgresShards(const Options& options, const std::string& path, const std::string& default_table) {
  const auto text = [&](std::string_view name) { return options.has(name) ? options.text(name) : std::string(); };
  const bool path_has_urls = is_url(path);
  if (path_has_urls == options.has("urls")) {
    throw Error(Code::script, "postgres needs its URLs once: in the option urls, or as the path")
        .hint("for example, urls 'postgresql://user@host/database'");
  }
  const std::vector<std::string> urls =
      options.value("urls").is_array() ? options.list("urls") : split_urls(path_has_urls ? path : text("urls"));
  if (urls.empty()) throw Error(Code::script, "the list of URLs is empty");
  for (const std::string& url : urls) addresses.emplace_back(url, text("user"), text("password"));

  table = options.has("table") ? text("table") : path_has_urls ? default_table : path;
  if (table.empty()) throw Error(Code::script, "postgres needs the name of a table").hint("add the option table");

  key = text("shard_key");
  if (options.has("shard_bounds")) bounds = options.list("shard_bounds");
  if (key.empty() && !bounds.empty()) throw Error(Code::script, "shard_bounds needs a shard_key");
  if (!key.empty() && bounds.size() + 1 != addresses.size()) {
    throw Error(Code::script, "{} shard(s) need {} value(s) in shard_bounds, not {}", addresses.size(),
                addresses.size() - 1, bounds.size())
        .hint("give the least key of each shard but the first");
  }
}

std::vector<OptionSpec> PostgresShards::options() {
  return {
      {.name = "urls",
       .takes = OptionSpec::Takes::list,
       .doc = "The databases that have the table, as postgresql://user:password@host:port/database. Several are its "
              "shards. They may be given as the path instead.",
       .secret = true},
      {.name = "table", .doc = "The table, with its schema or without. By default it is the path."},
      {.name = "user", .doc = "The user for every URL."},
      {.name = "password", .doc = "The password for every URL.", .secret = true},
      {.name = "shard_key", .doc = "The column whose value says which shard has a row."},
      {.name = "shard_bounds",
       .takes = OptionSpec::Takes::list,
       .doc = "The least key of each shard but the first, in ascending order."},
  };
}

std::size_t PostgresShards::likely_shard(const std::vector<SourceHandle::Comparison>& sought) const {
  if (bounds.empty()) return 0;
  for (const SqlType type : {Id::bigint, Id::double_precision, Id::date, Id::timestamp, Id::string}) {
    ValueSet values = ValueSet::all();
    bool fits = ascending_values(bounds, type).has_value();
    for (const auto& [column, text, is] : sought) {
      if (!equal_ignoring_case(column, key)) continue;
      const std::optional<Value> value = read_exactly(text, {type});
      fits = fits && value;
      if (value) values = values & ValueSet({interval_of(is, *value)});
    }
    if (!fits) continue;
    const ShardBounds guessed(bounds, type);
    for (std::size_t shard = 0; shard < addresses.size(); ++shard) {
      if (guessed.may_have(shard, values)) return shard;
    }
  }
  return 0;
}

void for_each_server(std::size_t count, const std::function<void(std::size_t)>& work) {
  constexpr std::size_t most_at_once = 32;
  for (const auto& group : std::views::iota(std::size_t{0}, count) | std::views::chunk(most_at_once)) {
    std::vector<std::future<void>> calls;
    for (const std::size_t number : group) {
      calls.push_back(std::async(calls.empty() ? std::launch::deferred : std::launch::async, work, number));
    }
    for (std::future<void>& call : calls) call.get();
  }
}

}  // namespace galley
