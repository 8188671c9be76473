#include "eval/evaluator.h"

#include "base/error.h"
#include "eval/non_numbers.h"
#include "plan/number_uses.h"

namespace galley {
namespace {

/// For a lazy function, whether the first argument leaves the result to the one at `index`.
bool is_needed(Meaning meaning, std::size_t index, const Value& first) {
  if (meaning == Meaning::fallback) return first.is_null();
  if (meaning == Meaning::conjunction) return first.is_null() || first.as_bool();
  return first.as_bool() == (meaning == Meaning::choice && index == 1);
}

/// Picking rows costs more than computing what cannot fail for them all.
bool is_guarded(const Expr& call, std::size_t index) {
  return index > 0 && is_lazy(call.meaning()) && call.arguments[index]->may_fail;
}

std::vector<std::uint32_t> rows_made_null(const Vector& values, const Vector& numbers) {
  std::vector<std::uint32_t> rows;
  for (std::uint32_t row = 0; row < numbers.size(); ++row) {
    if (!numbers.validity()[row] && !values.is_null(row)) rows.push_back(row);
  }
  return rows;
}

}  // namespace

Evaluator::Evaluator(ExprPtr expr, const Places& places, Ledger* ledger) : expr_(std::move(expr)) {
  if (expr_->is_column()) {
    require(places.contains(expr_->column), "an expression reads a column that is not there");
    place_ = places.at(expr_->column);
  } else if (expr_->is_call()) {
    kernel_ = expr_->function->make_kernel();
    arguments_.reserve(expr_->arguments.size());
    for (const ExprPtr& argument : expr_->arguments) arguments_.emplace_back(argument, places, ledger);
    if (ledger && is_number_use(*expr_)) non_numbers_ = std::make_shared<NonNumbers>(*ledger, expr_->span);
  }
}

void Evaluator::seed(std::uint64_t run_seed, std::uint64_t piece) {
  if (!expr_->is_random) return;
  // SQL's `rand(seed)` brings its own seed, and must give the same numbers in every run.
  random_ = Random(expr_->type.sql && !arguments_.empty() ? 0 : run_seed + expr_->salt, piece);
  for (Evaluator& argument : arguments_) argument.seed(run_seed, piece);
}

Vector Evaluator::run(const Batch& batch) {
  std::vector<Suspects> suspects;
  Vector result = run(batch, suspects);
  for (const auto& [count, values, rows] : suspects) {
    for (const std::uint32_t row : rows) count->add(values.borrow(row), &batch, row);
    count->enter();
  }
  return result;
}

Vector Evaluator::run(const Batch& batch, std::vector<Suspects>& suspects) {
  if (expr_->is_column()) return batch.columns[place_];
  if (expr_->is_constant()) {
    if (repeated_.size() < batch.rows) {
      repeated_ = Vector::repeating(expr_->type.kind, expr_->value, std::bit_ceil(batch.rows));
    }
    return repeated_.slice(0, batch.rows);
  }
  std::vector<Vector> arguments;
  arguments.reserve(arguments_.size());
  for (Evaluator& argument : arguments_) {
    const std::size_t index = arguments.size();
    if (!is_guarded(*expr_, index)) {
      const std::size_t earlier = suspects.size();
      arguments.push_back(argument.run(batch, suspects));
      if (suspects.size() == earlier || uses_always_count(*expr_, index)) continue;
      const auto is_excused = [&](std::uint32_t row) { return !uses_count(*expr_, index, arguments[0].borrow(row)); };
      for (Suspects& own : std::span(suspects).subspan(earlier)) std::erase_if(own.rows, is_excused);
      continue;
    }
    std::vector<bool> is_open(batch.rows);
    for (std::size_t row = 0; row < batch.rows; ++row)
      is_open[row] = is_needed(expr_->meaning(), index, arguments[0].borrow(row));
    arguments.push_back(argument.run_where(batch, is_open));
  }
  try {
    Vector result = kernel_->run(arguments, batch.rows, random_);
    if (non_numbers_ && result.validity())
      suspects.push_back({non_numbers_.get(), arguments.back(), rows_made_null(arguments.back(), result)});
    return result;
  } catch (Error& error) {
    if (error.row()) error.in(batch.place_of(*error.row()));
    error.at(expr_->span).on_row(std::nullopt);
    throw;
  }
}

Vector Evaluator::run_where(const Batch& batch, const std::vector<bool>& is_open) {
  std::vector<std::uint32_t> rows;
  std::vector<std::uint32_t> places(batch.rows, no_row);
  for (std::uint32_t row = 0; row < batch.rows; ++row) {
    if (!is_open[row]) continue;
    places[row] = static_cast<std::uint32_t>(rows.size());
    rows.push_back(row);
  }
  if (rows.size() == batch.rows) return run(batch);
  if (rows.empty()) return Vector::repeating(expr_->type.kind, {}, batch.rows);
  std::vector<bool> is_read(batch.columns.size());
  mark_places_read(is_read);
  Batch some = take(Batch{.rows = batch.rows, .origins = batch.origins}, rows);
  for (std::size_t place = 0; place < is_read.size(); ++place) {
    some.columns.push_back(is_read[place] ? take(batch.columns[place], rows) : Vector());
  }
  return take_or_null(run(some), places);
}

void Evaluator::mark_places_read(std::vector<bool>& is_read) const {
  if (expr_->is_column()) is_read[place_] = true;
  for (const Evaluator& argument : arguments_) argument.mark_places_read(is_read);
}

Value Evaluator::call(std::span<const Value> row) {
  if (expr_->is_column()) return row[place_];
  if (expr_->is_constant()) return expr_->value;
  std::vector<Value> arguments;
  arguments.reserve(arguments_.size());
  for (Evaluator& argument : arguments_) {
    const std::size_t index = arguments.size();
    const bool is_skipped = is_guarded(*expr_, index) && !is_needed(expr_->meaning(), index, arguments[0]);
    arguments.push_back(is_skipped ? Value() : argument.call(row));
  }
  try {
    return kernel_->call(arguments, random_);
  } catch (Error& error) {
    error.at(expr_->span);
    throw;
  }
}

Evaluator::Places places_by_id(const std::vector<Column>& columns) {
  Evaluator::Places places;
  for (std::size_t place = 0; place < columns.size(); ++place) places[columns[place].id] = place;
  return places;
}

Value evaluate(const ExprPtr& expr, std::uint64_t run_seed) {
  Evaluator evaluator(expr, {});
  evaluator.seed(run_seed, 0);
  return evaluator.call({});
}

}  // namespace galley
