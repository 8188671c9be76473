#include "operations/attribute_checks.h"

#include <algorithm>
#include <map>
#include <ranges>

#include "base/error.h"
#include "base/ledger.h"
#include "data/path.h"
#include "operations/attribute_search.h"

namespace galley {
namespace {

/// Gathers the searches that look at the same value, so that one step does them all.
class Checker {
 public:
  Checker(Stream& stream, Console& console) : stream_(stream), console_(console) {}

  void check(const AttributeUse& use) {
    if (use.level) {
      return seek(use, stream_.segments(), *use.level == Value::Tag::segment ? Holder::segments : Holder::points);
    }
    const bool is_structured = stream_.type == RecordType::structured;
    if (stream_.json) return seek(use, reference(*stream_.json), Holder::json);
    if (!stream_.attributes)
      return seek(use, stream_.attribute_record(), is_structured ? Holder::structure : Holder::record);
    if (std::ranges::contains(*stream_.attributes, use.name, &Stream::Attribute::name)) return;
    if (is_structured && Path::is_valid(use.name)) {
      const std::string start = Path(use.name).steps().front().name;
      if (start != use.name && std::ranges::contains(*stream_.attributes, start, &Stream::Attribute::name)) {
        // The path is followed in a record of just the members that it can start at.
        return seek(use, stream_.typed_attribute(use.name)->arguments[0], Holder::structure, start);
      }
    }
    console_.warn(absence_of(stream_.name, use.name, use.span, stream_.attribute_names()));
  }

  void add_steps() {
    for (auto& [key, group] : groups_)
      stream_.apply(op::Filter{call(attribute_search(key.first, group.names, console_), {group.holder})});
  }

 private:
  struct Group {
    ExprPtr holder;
    std::map<std::string, std::size_t> names;
  };

  void seek(const AttributeUse& use, const ExprPtr& holder, Holder kind, const std::string& start = "") {
    Ledger* const ledger = console_.ledger();
    if (!ledger) return;
    Group& group = groups_.try_emplace({kind, start}, holder).first->second;
    if (!group.names.contains(use.name)) group.names[use.name] = ledger->seek(stream_.name, use.name, use.span);
  }

  Stream& stream_;
  Console& console_;
  std::map<std::pair<Holder, std::string>, Group> groups_;
};

}  // namespace

void check_attributes(Stream& stream, const std::vector<AttributeUse>& uses, Console& console) {
  // Any name stands for the line.
  if (stream.type == RecordType::plain_text) return;
  Checker checker(stream, console);
  for (const AttributeUse& use : uses) checker.check(use);
  checker.add_steps();
}

void check_listed(Stream& stream, const NameList& names, const Span& span, Console& console,
                  std::optional<Value::Tag> level) {
  std::set<std::string_view> known{"_"};
  if (stream.attributes && !level)
    known.insert_range(*stream.attributes | std::views::transform(&Stream::Attribute::name));
  std::vector<AttributeUse> uses;
  for (const std::string& name : names) {
    if (!known.contains(name)) uses.push_back({name, span, level});
  }
  check_attributes(stream, uses, console);
}

ExprPtr checked_attribute(Stream& stream, const std::string& name, const Span& span, Console& console) {
  check_attributes(stream, {{name, span}}, console);
  return stream.attribute(name, span);
}

std::string suggested_attribute(const Stream& stream, const std::string& name) {
  if (!stream.attributes || std::ranges::contains(*stream.attributes, name, &Stream::Attribute::name)) return {};
  return suggestion(name, stream.attribute_names());
}

}  // namespace galley
