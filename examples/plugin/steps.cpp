// A transform, which takes each record by itself, and an operation, which sees them all.
#include <map>
#include <memory>

#include "example.h"

using namespace galley::plugin;

namespace {

Transform::Work each_night(const Options& options) {
  return {.reads = {{options.text("arrival"), Type::date}, {options.text("departure"), Type::date}},
          .gives = {{"night", Type::date}},
          .apply = [](Row stay, Rows& nights) {
            if (is_null(stay[0]) || is_null(stay[1])) return;
            for (Date night = std::get<Date>(stay[0]); night < std::get<Date>(stay[1]); night += std::chrono::days(1))
              nights.add(night);
          }};
}

/// Disjoint sets of names, each known by its least.
class Components {
 public:
  void connect(const std::string& a, const std::string& b) {
    const auto [least, other] = std::minmax({root_of(a), root_of(b)});
    parents_[other] = least;
  }

  void add_to(Rows& rows) {
    for (const auto& [name, parent] : parents_) rows.add(name, root_of(name));
  }

 private:
  std::string root_of(std::string name) {
    parents_.try_emplace(name, name);
    while (parents_[name] != name) name = parents_[name] = parents_[parents_[name]];
    return name;
  }

  std::map<std::string, std::string> parents_;
};

Operation::Pass start_components() {
  const auto components = std::make_shared<Components>();
  const auto add = [components](std::size_t /*input*/, Row edge, Rows& /*rows*/) {
    if (!is_null(edge[0]) && !is_null(edge[1])) components->connect(to_text(edge[0]), to_text(edge[1]));
  };
  return {.add = add, .finish = [components](Rows& rows) { components->add_to(rows); }};
}

Operation::Work connected_components(const Options& options) {
  const std::vector<Column> edge{{options.text("one"), Type::string}, {options.text("other"), Type::string}};
  return {.reads = {edge}, .gives = {{"member", Type::string}, {"component", Type::string}}, .start = start_components};
}

}  // namespace

void add_steps(Plugin& plugin) {
  plugin.add_transform(
      {.name = "eachNight",
       .doc = "Repeats a stay for each of its nights, with the attribute night.",
       .options = {{.name = "arrival", .doc = "The attribute with the first day.", .fallback = "arrival"},
                   {.name = "departure", .doc = "The attribute with the last day.", .fallback = "departure"}},
       .prepare = each_night});
  plugin.add_operation(
      {.name = "connectedComponents",
       .doc =
           "Takes records as the edges of a graph, and gives each member with the least one that it is connected to.",
       .options = {{.name = "one", .doc = "The attribute with one end.", .is_required = true},
                   {.name = "other", .doc = "The attribute with the other end.", .is_required = true}},
       .prepare = connected_components});
}
