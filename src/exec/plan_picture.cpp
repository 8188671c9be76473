#include "exec/plan_picture.h"

#include <ranges>

#include "base/error.h"
#include "plan/printer.h"

namespace galley {
namespace {

class Painter {
 public:
  using Sources = decltype(PlanPicture::Descent::sources);

  Painter(const Profile* profile, const FindKeptPlan& plan_of) : profile_(profile), plan_of_(plan_of) {}

  PlanPicture::Step paint(const Optimized& plan, const Node& node) {
    PlanPicture::Step step;
    for (const Rel& input : node.inputs) step.inputs.push_back(paint(plan, *input));
    if (const auto* kept = node.as<op::Kept>(); kept && painted_.insert(kept->named.get()).second) {
      const Optimized& own = plan_of_(kept->named);
      step.inputs.push_back(paint(own, *own.plan));
    }
    names_.add(node);
    trace(node.op);
    step.title = print_title(node.op, names_);
    for (const Column& column : node.columns) step.columns.push_back(names_[column.id]);
    if (const auto found = plan.forecasts.find(&node); found != plan.forecasts.end())
      step.estimated_rows = found->second.rows;
    if (profile_) step.actual = profile_->of(node);
    return step;
  }

  const Sources& sources_of(ColumnId column) { return sources_[column]; }

 private:
  void derive(const Column& column, const auto& from) {
    Sources& own = sources_[column.id];
    for (const ColumnId id : from) {
      if (id != column.id) own.insert_range(sources_[id]);
    }
  }

  void derive(const Column& column, const ExprPtr& expr) {
    ColumnSet read;
    add_columns_of(*expr, read);
    derive(column, read);
  }

  void derive_call(const auto& call) {
    derive(call.column, call.arguments);
    if (call.filter) derive(call.column, ColumnSet{*call.filter});
  }

  void trace(const Operator& step) {
    if (const auto* scan = std::get_if<op::Scan>(&step)) {
      for (const auto& field : scan->fields) sources_[field.column.id].emplace(scan->description, field.column.name);
    } else if (const auto* project = std::get_if<op::Project>(&step)) {
      for (const auto& [column, expr] : project->definitions) derive(column, expr);
    } else if (const auto* unpack = std::get_if<op::Unpack>(&step)) {
      for (const auto& [column, name] : unpack->fields) {
        for (const auto& [input, text] : Sources(sources_[unpack->text]))
          sources_[column.id].emplace(input, text == "_value" ? name : formatted("{}.{}", text, name));
      }
    } else if (const auto* all = std::get_if<op::Union>(&step)) {
      for (const auto& output : all->outputs) derive(output.column, output.sources);
    } else if (const auto* aggregate = std::get_if<op::Aggregate>(&step)) {
      for (const auto& call : aggregate->calls) derive_call(call);
    } else if (const auto* expand = std::get_if<op::Expand>(&step)) {
      for (const auto& output : expand->outputs) {
        for (const ExprPtr& value : output.values) derive(output.column, value);
      }
    } else if (const auto* window = std::get_if<op::Window>(&step)) {
      for (const auto& call : window->calls) {
        derive_call(call);
        derive(call.column, window->partition);
        derive(call.column, window->order | std::views::transform(&SortKey::column));
      }
    } else {
      ColumnSet read;
      add_columns_read(step, read);
      for (const Column& column : defined_columns(step)) derive(column, read);
    }
  }

  const Profile* profile_;
  const FindKeptPlan& plan_of_;
  ColumnNames names_;
  std::unordered_map<ColumnId, Sources> sources_;
  std::set<const Node*> painted_;
};

}  // namespace

PlanPicture picture_of(const Optimized& plan, std::size_t columns, const Profile* profile,
                       const FindKeptPlan& plan_of) {
  Painter painter(profile, plan_of);
  PlanPicture picture{.result = painter.paint(plan, *plan.plan)};
  for (const Column& column : plan.plan->columns | std::views::take(columns))
    picture.descents.push_back({column.name, painter.sources_of(column.id)});
  return picture;
}

}  // namespace galley
