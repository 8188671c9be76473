#include "session/dist_file.h"

#include <algorithm>
#include <functional>
#include <ranges>
#include <set>

#include "base/error.h"
#include "base/joined.h"
#include "base/number_text.h"
#include "base/unicode.h"
#include "data/value_text.h"
#include "formats/json_cursor.h"

namespace galley {
namespace {

using Next = JsonCursor::Next;

/// Escaping the braces of a name takes room by the square of their number.
constexpr std::size_t max_name_bytes = 1024;

/// A name that expands to the text. Expanding takes one backslash from a brace for each `{` up to it.
std::string with_braces_escaped(std::string_view text) {
  std::string escaped;
  std::size_t rounds = 1;
  for (const char c : text) {
    if (c == '{' || c == '}') escaped.append(escaped.ends_with('\\') ? rounds : 1, '\\');
    escaped += c;
    rounds += c == '{';
  }
  return escaped;
}

tdl::Level level_named(std::string_view word) {
  using enum tdl::Level;
  for (const auto& [name, level] : {std::pair{"Point", point},
                                    {"POI", point},
                                    {"Polygon", polygon},
                                    {"Track", track},
                                    {"SegmentedTrack", track},
                                    {"Segment", segment},
                                    {"TrackSegment", segment}}) {
    if (equal_ignoring_case(word, name)) return level;
  }
  return value;
}

tdl::Create::Keying keying_named(std::string_view word) {
  using enum tdl::Create::Keying;
  return equal_ignoring_case(word, "SOURCE") ? source : equal_ignoring_case(word, "RANDOM") ? random : hashcode;
}

tdl::Expression constant_at(const Span& span, Value value) {
  return {.pieces = {{tdl::Piece::Literal{std::move(value)}, span}}, .span = span};
}

class Reader {
 public:
  Reader(const std::string& file, std::string_view text) : file_(file), text_(text), masked_(text) {}

  std::vector<DistDirection> read_file() {
    if (const std::size_t bad = find_invalid_utf8(text_); bad != std::string_view::npos) {
      throw Error(Code::usage, "this is not valid UTF-8").in(place_of(bad)).hint("save the file as UTF-8");
    }
    std::vector<DistDirection> directions;
    try {
      read_object("the file", [&](std::string_view name) {
        directions.push_back({std::string(name)});
        read_array(formatted("the direction {}", shown(name)), [&] { directions.back().tasks.push_back(read_task()); });
      });
      cursor_.expect_end();
    } catch (const Error& error) {
      if (error.code() == Code::usage) throw;
      // The cursor would quote what follows, which may be a password.
      const std::string_view message = error.what();
      throw Error(Code::usage, "{}", message.substr(0, message.find(", found "))).in(place_of(cursor_.offset()));
    }
    source_->append(file_, masked_);
    return directions;
  }

 private:
  struct Member {
    std::string name;
    std::function<void()> read;
    bool is_mandatory = false;
  };

  std::string place_of(std::size_t offset) const {
    const auto source = std::make_shared<SourceText>();
    source->append(file_, text_);
    return Span{source, static_cast<std::uint32_t>(offset)}.place();
  }

  [[noreturn]] void fail(std::size_t offset, const std::string& message, std::string hint = {}) const {
    throw Error(Code::usage, "{}", message).in(place_of(offset)).hint(std::move(hint));
  }

  std::size_t start_of_value() {
    cursor_.next();
    return cursor_.offset();
  }

  Span span_from(std::size_t begin) const {
    return {source_, static_cast<std::uint32_t>(begin), static_cast<std::uint32_t>(cursor_.offset())};
  }

  void expect(Next wanted, std::string_view what, std::string_view form) {
    if (cursor_.next() == wanted) return;
    const std::size_t begin = cursor_.offset();
    cursor_.take_value();
    fail(begin, formatted("{} must be {}", what, form));
  }

  void read_array(std::string_view what, const std::function<void()>& read_element) {
    expect(Next::array, what, "an array");
    cursor_.take_array(std::cref(read_element));
  }

  void read_object(std::string_view what, const std::function<void(std::string_view)>& read_value) {
    expect(Next::object, what, "an object");
    std::set<std::string_view> names;
    cursor_.take_object([&](std::string_view name) {
      if (!names.insert(name).second) fail(start_of_value(), formatted("{} has {} twice", what, shown(name)));
      read_value(name);
    });
  }

  bool skip_null() { return cursor_.next() == Next::null && !cursor_.take_value().empty(); }

  /// A member that is null counts as absent.
  Span read_members(std::string_view what, std::vector<Member> members) {
    const std::size_t begin = start_of_value();
    read_object(what, [&](std::string_view name) {
      const auto member = std::ranges::find(members, name, &Member::name);
      if (member == members.end()) {
        const auto names = members | std::views::transform(&Member::name) | std::ranges::to<std::vector>();
        const std::string all = joined(names);
        const std::string hint = suggestion(name, names);
        fail(start_of_value(), formatted("{} has the unknown member {}", what, shown(name)),
             hint.empty() ? "it can have " + all : hint);
      }
      if (skip_null()) return;
      member->read();
      member->is_mandatory = false;
    });
    for (const Member& member : members) {
      if (member.is_mandatory) fail(begin, formatted("{} needs the member {}", what, shown(member.name)));
    }
    return span_from(begin);
  }

  /// A string, or a number or a Boolean as it is spelt.
  tdl::Text read_text(std::string_view what) {
    const std::size_t begin = start_of_value();
    if (cursor_.next() != Next::literal) expect(Next::string, what, "a string");
    std::string text(cursor_.next() == Next::string ? cursor_.take_string() : cursor_.take_value());
    return {std::move(text), span_from(begin)};
  }

  tdl::Name as_name(std::string_view text, const Span& span) const {
    if (text.size() > max_name_bytes) fail(span.begin, formatted("a name may have at most {} bytes", max_name_bytes));
    return {with_braces_escaped(text), span};
  }

  tdl::Name read_name(std::string_view what) {
    const auto [text, span] = read_text(what);
    return as_name(text, span);
  }

  tdl::Expression read_path() {
    const auto [text, span] = read_text("path");
    return constant_at(span, Value(std::string_view(text)));
  }

  Value read_value() {
    const Next next = cursor_.next();
    if (next == Next::object) fail(cursor_.offset(), "a parameter must be a string, a number, a Boolean or an array");
    if (next == Next::string) return Value(cursor_.take_string());
    if (next == Next::array) {
      std::vector<Value> items;
      cursor_.take_array([&] { items.push_back(read_value()); });
      return Value::array(std::move(items));
    }
    const std::string_view word = cursor_.take_value();
    if (next == Next::null) return {};
    if (word == "true" || word == "false") return Value(word == "true");
    const std::optional<Number> number = parse_number(word);
    return number ? Value(*number) : Value(word);
  }

  void read_parameters(tdl::Verb& verb) {
    read_object("params", [&](std::string_view name) {
      const std::size_t begin = start_of_value();
      Value value = read_value();
      const Span span = span_from(begin);
      for (char& c : std::span(masked_).subspan(begin, span.end - begin)) c = JsonCursor::is_blank(c) ? c : '*';
      verb.arguments.push_back({as_name(name, span), constant_at(span, std::move(value))});
    });
  }

  void read_columns(std::vector<tdl::AttributeList>& lists) {
    read_object("columns", [&](std::string_view level) {
      const std::size_t begin = start_of_value();
      if (skip_null()) return;
      tdl::AttributeList list{.level = level_named(level)};
      read_array("a list of columns", [&] { list.names.push_back(read_name("a column")); });
      list.span = span_from(begin);
      if (!list.names.empty()) lists.push_back(std::move(list));
    });
  }

  /// Those that a source, a transform and a dest all have.
  std::vector<Member> members_of_step(tdl::Verb& verb, std::vector<tdl::AttributeList>& lists) {
    return {{"adapter", [&] { verb.name = read_name("adapter"); }, true},
            {"params", [&] { read_parameters(verb); }},
            {"columns", [&] { read_columns(lists); }}};
  }

  Span read_source(tdl::Create& create) {
    const auto read_count = [&] {
      const auto [text, span] = read_text("part_count");
      const std::optional<Number> count = parse_number(text);
      if (!count) fail(span.begin, "part_count must be a number");
      if (count->to_long() >= 1) create.partitions = constant_at(span, Value(*count));
    };
    const auto read_wildcard = [&] {
      const auto [text, span] = read_text("wildcard");
      create.stream.wildcard = truth(std::string_view(text));
      if (!create.stream.wildcard && !equal_ignoring_case(text, "false"))
        fail(span.begin, "wildcard must be true or false");
    };
    std::vector<Member> members = members_of_step(create.adapter, create.attributes);
    members.insert(members.end(), {{"path", [&] { create.path = read_path(); }, true},
                                   {"part_count", read_count},
                                   {"part_by", [&] { create.keying = keying_named(read_text("part_by").text); }},
                                   {"wildcard", read_wildcard}});
    return read_members("the source", std::move(members));
  }

  tdl::Change read_transform() {
    tdl::Change::Transform step{.verb = tdl::Verb()};
    const Span span = read_members("the transform", members_of_step(*step.verb, step.attributes));
    return {std::move(step), span};
  }

  Span read_dest(tdl::Copy& copy) {
    std::vector<Member> members = members_of_step(copy.adapter, copy.attributes);
    members.push_back({"path", [&] { copy.path = read_path(); }, true});
    return read_members("the dest", std::move(members));
  }

  DistTask read_task() {
    DistTask task;
    const auto add_transform = [&] { task.alter.changes.push_back(read_transform()); };
    read_members("the task", {{"name", [&] { task.create.stream.name = read_name("name"); }, true},
                              {"source", [&] { task.source = read_source(task.create); }, true},
                              {"transform", [&] { read_array("transform", add_transform); }},
                              {"dest", [&] { task.dest = read_dest(task.copy); }, true}});
    tdl::StreamName created = task.create.stream;
    if (created.wildcard) created.name.text += '/';
    task.alter.source = {.parts = {{created}}, .span = task.dest};
    task.copy.sources = {task.alter.source};
    return task;
  }

  const std::string& file_;
  std::string_view text_;
  std::string masked_;
  /// It gets its text once all that is to be masked is known.
  std::shared_ptr<SourceText> source_ = std::make_shared<SourceText>();
  TextArena arena_;
  JsonCursor cursor_{text_, arena_};
};

}  // namespace

tdl::Block DistTask::statements() const {
  tdl::Block block{{create, source}};
  if (!alter.changes.empty()) block.push_back({alter, alter.changes.front().span});
  block.push_back({copy, dest});
  return block;
}

std::vector<DistDirection> parse_dist_file(const std::string& file, std::string_view text) {
  if (text.size() > max_dist_file_bytes) {
    throw Error(Code::limit, "{} has more than {} MiB", file, max_dist_file_bytes >> 20);
  }
  return Reader(file, without_byte_order_mark(text)).read_file();
}

}  // namespace galley
