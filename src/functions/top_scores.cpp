#include "functions/top_scores.h"

#include <algorithm>

#include "base/unicode.h"
#include "data/recipes.h"
#include "data/value_text.h"
#include "functions/double_order.h"
#include "functions/operators.h"
#include "spi/scalar.h"

namespace galley::kernels {
namespace {

/// By text as Java sorts it. The type settles `1` against `'1'`, so that the order of the rows cannot.
bool is_shown_before(const Value& a, const Value& b) {
  return std::pair(to_utf16(text_of(a)), a.tag()) < std::pair(to_utf16(text_of(b)), b.tag());
}

class TopScores final : public Accumulator {
 public:
  explicit TopScores(std::size_t count) : count_(count) {}

  void add(Rows groups, std::size_t count, std::span<const Vector> arguments) override {
    boards_.resize(count);
    for (std::size_t row = 0; row < groups.size(); ++row)
      enter(boards_[groups[row]], arguments[0].cells<double>()[row], arguments[1].borrow(row));
  }

  void merge(Rows groups, std::size_t count, const Vector& states) override {
    boards_.resize(count);
    for (std::size_t row = 0; row < groups.size(); ++row) {
      const std::span items = elements_of(states.cells<Value>()[row]);
      for (std::size_t at = 0; at < items.size(); at += 2)
        enter(boards_[groups[row]], items[at].as_double(), items[at + 1]);
    }
  }

  Vector state() override {
    VectorWriter<Value> out(boards_.size());
    for (std::size_t group = 0; group < boards_.size(); ++group) {
      std::vector<Value> items;
      items.reserve(2 * boards_[group].size());
      for (const auto& [ordinal, value] : boards_[group]) {
        items.emplace_back(double_at(ordinal));
        items.push_back(value);
      }
      out[group] = Value::array(std::move(items));
    }
    return out.finish();
  }

  Vector finish() override { return state(); }
  std::size_t bytes() const override { return boards_.capacity() * sizeof(Board) + held_bytes_; }

 private:
  struct Place {
    std::int64_t ordinal;
    Value value;
  };
  /// The highest score first.
  using Board = std::vector<Place>;

  static std::size_t bytes_for(const Value& value) { return sizeof(Place) + heap_bytes(value); }

  void enter(Board& board, double score, const Value& value) {
    const std::int64_t ordinal = ordinal_of(score);
    const auto place = std::ranges::lower_bound(board, ordinal, std::greater(), &Place::ordinal);
    if (place != board.end() && place->ordinal == ordinal) {
      if (!is_shown_before(value, place->value)) return;
      held_bytes_ -= bytes_for(place->value);
      held_bytes_ += bytes_for(place->value = value);
    } else if (place != board.end() || board.size() < count_) {
      held_bytes_ += bytes_for(board.emplace(place, ordinal, value)->value);
      if (board.size() <= count_) return;
      held_bytes_ -= bytes_for(board.back().value);
      board.pop_back();
    }
  }

  std::size_t count_;
  std::vector<Board> boards_;
  std::size_t held_bytes_ = 0;
};

}  // namespace

AggregatePtr top_scores(std::size_t count) {
  const auto made = std::make_shared<const AggregateFunction>("top_scores", Type{Kind::any, false}, Kind::any,
                                                              AggregateFunction::Meaning::other,
                                                              [count] { return std::make_unique<TopScores>(count); });
  return with_recipe(made, top_scores, count);
}

const FunctionPtr& top_scores_part() {
  return once([] {
    return scalar({.name = "element"}, [](const Value& array, std::int32_t place) {
      const std::span items = elements_of(array);
      return place < std::ssize(items) ? items[place].borrowed() : Value();
    });
  });
}

}  // namespace galley::kernels
