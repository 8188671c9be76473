#include "session/data_sets.h"

#include <algorithm>

#include "base/error.h"
#include "base/number_text.h"
#include "data/value_text.h"
#include "operations/joins.h"
#include "operations/partitioning.h"
#include "operations/unions.h"

namespace galley {
namespace {

std::vector<std::int32_t> partition_numbers(const Value& value, const Stream& stream, const Span& span) {
  std::vector<std::int32_t> numbers;
  for (const Value& item : elements_of(value)) {
    const std::optional<std::int64_t> number = parse_long(text_of(item));
    if (!number) throw Error(Code::script, "the partition number {} is not an integer", shown(item)).at(span);
    if (*number < 0 || *number >= stream.partitions) {
      throw Error(Code::script, "{} has no partition {}: it has {}, numbered from 0", stream.name, *number,
                  stream.partitions)
          .at(span);
    }
    numbers.push_back(static_cast<std::int32_t>(*number));
  }
  if (numbers.size() > max_partitions)
    throw Error(Code::limit, "more than {} partitions are chosen", max_partitions).at(span);
  return numbers;
}

}  // namespace

DataSets::DataSets(tdl::Environment& environment) : environment_(environment), names_{"_metrics"} {
  streams_["_metrics"];
  Stream dual = stream_of_rows("dual", {{"_value", {Kind::string, false}}}, {{Value("x"), Value("x")}});
  dual.type = RecordType::plain_text;
  put("dual", std::move(dual));
}

void DataSets::check_is_new(const std::string& name, const Span& span) const {
  if (!streams_.contains(name)) return;
  throw Error(Code::script, "there is already a data set {}", name)
      .at(span)
      .hint("only ALTER without INTO can use a name again; in the REPL, \\RENOUNCE frees it");
}

void DataSets::put(const std::string& name, Stream stream) {
  stream.name = name;
  stream.joined = false;
  stream.trim();
  if (std::exchange(stream.has_new_work, false)) stream.plan = extend(stream.plan, op::Named{name});
  if (streams_.insert_or_assign(name, std::move(stream)).second) names_.push_back(name);
}

void DataSets::remove(const std::string& name) {
  if (name == "dual" || name == "_metrics") throw Error(Code::script, "{} is built in, and keeps its name", name);
  streams_.erase(name);
  std::erase(names_, name);
}

const Rel& DataSets::named_plan(const std::string& name) {
  if (!at(name).plan->as<op::Named>()) streams_[name].plan = extend(at(name).plan, op::Named{name});
  return at(name).plan;
}

std::vector<std::string> DataSets::ancestors_of(const Stream& read, const tdl::Scope& scope) const {
  if (scope.kind == tdl::Scope::Kind::single) return {read.name};
  std::vector<std::string> names;
  for (const tdl::Part& part : scope.parts) {
    for (Stream& member : find(part.stream)) names.push_back(std::move(member.name));
  }
  return names;
}

const Stream& DataSets::at(const std::string& name) const {
  Stream& stream = streams_.at(name);
  if (name == "_metrics" && make_metrics_) stream = std::exchange(make_metrics_, nullptr)();
  return stream;
}

std::vector<Stream> DataSets::find(const tdl::StreamName& written) const {
  const std::string name = tdl::expand(environment_, written.name);
  if (!written.wildcard) {
    if (has(name)) return {at(name)};
    throw Error(Code::script, "there is no data set {}", name).at(written.name.span).hint(suggestion(name, names_));
  }
  std::vector<Stream> found;
  for (const std::string& known : names_) {
    if (known.size() > name.size() && known.starts_with(name)) found.push_back(at(known));
  }
  if (!found.empty()) return found;
  throw Error(Code::script, "no data set has a name that starts with {} and goes on", name).at(written.name.span);
}

std::vector<Stream> DataSets::read(const tdl::Scope& scope) const {
  if (scope.kind == tdl::Scope::Kind::single) return read(scope.parts.front());
  try {
    return {combine(scope)};
  } catch (Error& error) {
    error.at(scope.span);
    throw;
  }
}

std::vector<std::string> DataSets::new_names(const tdl::Scope& from, const std::vector<Stream>& streams,
                                             const tdl::StreamName& into) const {
  if (from.is_many() != into.wildcard) {
    throw Error(Code::script, "the source and its result must both have a *, or neither").at(into.name.span);
  }
  const std::string name = tdl::expand(environment_, into.name);
  const std::size_t prefix = into.wildcard ? tdl::expand(environment_, from.parts.front().stream.name).size() : 0;
  std::vector<std::string> names;
  for (const Stream& stream : streams) {
    names.push_back(into.wildcard ? name + stream.name.substr(prefix) : name);
    check_is_new(names.back(), into.name.span);
  }
  return names;
}

std::vector<Stream> DataSets::read(const tdl::Part& part) const {
  std::vector<Stream> streams = find(part.stream);
  if (!part.partitions) return streams;
  const Value chosen = tdl::loose_value(environment_, *part.partitions);
  for (Stream& stream : streams)
    stream = choose_partitions(stream, partition_numbers(chosen, stream, part.partitions->span));
  return streams;
}

// A name that is repeated counts once, at its first place, and with its last choice of partitions.
std::vector<Stream> DataSets::members_of(const tdl::Scope& scope) const {
  std::vector<Stream> members;
  std::unordered_map<std::string, std::size_t> places;
  for (const tdl::Part& part : scope.parts) {
    for (Stream& stream : read(part)) {
      const auto [place, is_new] = places.try_emplace(stream.name, members.size());
      if (is_new) members.emplace_back();
      if (is_new || part.partitions) members[place->second] = std::move(stream);
    }
  }
  return members;
}

Stream DataSets::combine(const tdl::Scope& scope) const {
  using enum tdl::Scope::Kind;
  std::vector<Stream> members = members_of(scope);
  if (scope.kind == union_concat || scope.kind == union_xor || scope.kind == union_and) {
    const UnionKind kind = scope.kind == union_concat ? UnionKind::concatenate
                           : scope.kind == union_xor  ? UnionKind::exclusive
                                                      : UnionKind::common;
    Stream united = unite(kind, std::move(members));
    united.name = tdl::expand(environment_, scope.parts.front().stream.name);
    return united;
  }
  if (members.size() < 2) {
    throw Error(Code::script, "a JOIN needs two different data sets")
        .hint("to join one with itself, first SELECT * FROM it INTO another");
  }
  if (scope.kind == left_anti_join) return anti_join(members.front(), {members.begin() + 1, members.end()});
  if (scope.kind == right_anti_join) return anti_join(members.back(), {members.begin(), members.end() - 1});
  using Kind = op::Join::Kind;
  return join(scope.kind == inner_join   ? Kind::inner
              : scope.kind == left_join  ? Kind::left
              : scope.kind == right_join ? Kind::right
                                         : Kind::full,
              std::move(members));
}

}  // namespace galley
