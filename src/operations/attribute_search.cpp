#include "operations/attribute_search.h"

#include <algorithm>
#include <bit>
#include <ranges>

#include "base/joined.h"
#include "base/ledger.h"
#include "data/path.h"
#include "data/spatial.h"
#include "formats/json.h"
#include "spi/function_wire.h"

namespace galley {
namespace {

/// How many records of each thread are asked for their names, of which the nearest is suggested.
constexpr std::size_t sampled_records = 100;

/// The search for one attribute.
class Search {
 public:
  Search(std::string name, std::size_t number, bool is_path) : name_(std::move(name)), number_(number) {
    if (is_path && Path::is_valid(name_)) path_.emplace(name_);
    const std::string last = path_ ? path_->steps().back().name : name_;
    // What is no object is held under the empty name.
    key_ = last.empty() ? "" : '"' + last + '"';
  }

  std::size_t number() const { return number_; }
  bool is_found() const { return seen_.is_found; }

  /// Spares the parsing of most texts that lack it. An escape could spell any name.
  bool needs(std::string_view json) const {
    return !is_found() && (records_ < sampled_records || json.contains(key_) || json.contains('\\'));
  }

  void look_at(const Value& record) {
    if (is_found() || record.is_null()) return;
    ++records_;
    has_news_ = true;
    // After a JOIN, a name with dots is a member too.
    seen_.is_found = record.has_members() && record.members().find(name_) != nullptr;
    if (!is_found()) path_ ? follow(record) : note_names(record, 0, name_.size());
  }

  void enter(Tally& tally) {
    if (std::exchange(has_news_, false)) tally.searches[number_] = {is_found(), std::exchange(seen_.other_names, {})};
  }

 private:
  /// A member that is there counts, even if it is NULL.
  void follow(Value value) {
    seen_.is_found = !path_->follow(value).is_null();
    if (is_found()) return;
    std::size_t offset = 0;
    for (const Path::Step& step : path_->steps()) {
      offset = name_.find(step.name, offset);
      const Value* const member = value.has_members() ? value.members().find(step.name) : nullptr;
      if (!member) return note_names(value, offset, step.name.size());
      value = step.pick_from(*member);
      offset += step.name.size();
    }
    seen_.is_found = true;
  }

  /// Notes the name with each of the members in place of the part that was not found.
  void note_names(const Value& object, std::size_t offset, std::size_t length) {
    if (records_ > sampled_records || !object.has_members() || offset > name_.size()) return;
    for (const Record::Member& member : object.members())
      seen_.other_names.insert(std::string(name_).replace(offset, length, member.name));
  }

  std::string name_;
  std::size_t number_;
  std::optional<Path> path_;
  /// The last name of the path, as JSON spells it.
  std::string key_;
  std::size_t records_ = 0;
  Tally::Search seen_;
  bool has_news_ = false;
};

class SearchKernel final : public Kernel {
 public:
  SearchKernel(Holder holder, const std::map<std::string, std::size_t>& names, Ledger& ledger)
      : holder_(holder), ledger_(ledger) {
    for (const auto& [name, number] : names) open_.emplace_back(name, number, holder <= Holder::structure);
  }

  Vector run(std::span<const Vector> arguments, std::size_t rows, Random& /*random*/) override {
    std::erase_if(open_, [&](const Search& search) { return ledger_.has_found(search.number()); });
    for (std::size_t row = 0; row < rows && !std::ranges::all_of(open_, &Search::is_found); ++row)
      look_in(arguments[0].borrow(row));
    enter();
    if (trues_.size() < rows) trues_ = Vector::repeating(Kind::boolean, Value(true), std::bit_ceil(rows));
    return trues_.slice(0, rows);
  }

  Value apply(Operands arguments, Random& /*random*/) override {
    look_in(arguments[0]);
    enter();
    return Value(true);
  }

 private:
  void look_in(const Value& holder) {
    if (holder.is_null()) return;
    if (holder_ == Holder::json) return look_in_json(holder.as_string());
    if (holder_ <= Holder::record) return look_at(holder);
    for (const Value& segment : elements_of(holder)) {
      for (const Value& part : holder_ == Holder::points ? parts_of(segment) : std::span(&segment, 1)) look_at(part);
    }
  }

  void look_in_json(std::string_view text) {
    if (std::ranges::none_of(open_, [&](const Search& search) { return search.needs(text); })) return;
    try {
      look_at(parse_structured(text));
    } catch (const Error&) {
      // The step that reads the text will say what is wrong with it.
      return;
    }
  }

  void look_at(const Value& record) {
    for (Search& search : open_) search.look_at(record);
  }

  void enter() {
    Tally tally;
    for (Search& search : open_) search.enter(tally);
    if (!tally.searches.empty()) ledger_.count(std::move(tally));
  }

  Holder holder_;
  Ledger& ledger_;
  std::vector<Search> open_;
  Vector trues_;
};

}  // namespace

FunctionPtr attribute_search(Holder holder, const std::map<std::string, std::size_t>& names, Console& console) {
  const std::string listed = joined(names | std::views::keys);
  const auto made = std::make_shared<const Function>(
      Function{.name = formatted("look for [{}] in", listed),
               .parameters = {{holder == Holder::json ? Kind::string : Kind::any, true}},
               .result = {Kind::boolean, false},
               .make_kernel = [holder, names, &console] {
                 return std::make_unique<SearchKernel>(holder, names, *console.ledger());
               }});
  return with_recipe(made, attribute_search, holder, names, console);
}

}  // namespace galley
