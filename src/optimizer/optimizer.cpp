#include "optimizer/optimizer.h"

#include "optimizer/source_rules.h"

namespace galley {

const Knowledge& Knowledge::standard() {
  static const Knowledge knowledge = [] {
    Knowledge all{.first_rules = galley::first_rules(),
                  .second_rules = implication_rules(),
                  .source_rules = galley::source_rules(),
                  .explorations = standard_explorations(),
                  .implementations = standard_implementations(),
                  .providers = {standard_facts(), standard_estimates()},
                  .cost_models = {standard_cost}};
    for (const auto family :
         {simplification_rules, filter_rules, join_rules, spatial_rules, subquery_rules, limit_rules}) {
      all.rules.append_range(family());
    }
    return all;
  }();
  return knowledge;
}

MetadataProviders providers_of(const OptimizerOptions& options, const Knowledge& knowledge) {
  struct Earlier final : MetadataProvider {
    std::optional<double> rows(const Rel& node, Metadata& /*metadata*/) const override {
      return node->as<op::Named>() ? rows_of(*node) : std::nullopt;
    }

    decltype(options.rows_expected_before) rows_of;
  };
  if (!options.rows_expected_before) return knowledge.providers;
  const auto earlier = std::make_shared<Earlier>();
  earlier->rows_of = options.rows_expected_before;
  MetadataProviders providers{earlier};
  providers.append_range(knowledge.providers);
  return providers;
}

Optimized optimize(const Rel& plan, const OptimizerOptions& options, const Knowledge& knowledge) {
  Metadata metadata(providers_of(options, knowledge));
  const auto on_rule = [&](const Rule& rule) {
    if (options.on_rule) options.on_rule(rule.name);
  };
  // Pruning comes first too, because a random key that nothing reads would stop filters from moving.
  Rel logical = apply_rules_once(prune_columns(plan), knowledge.first_rules, metadata, on_rule);
  logical = apply_rules(logical, knowledge.rules, metadata, on_rule);
  logical = apply_rules_once(logical, knowledge.second_rules, metadata, on_rule);
  logical = apply_rules(prune_columns(logical), knowledge.rules, metadata, on_rule);
  logical = share_expressions(place_tests(prune_columns(logical), options), options.results_may_change);
  logical = prune_columns(logical);
  if (options.pushes_down) logical = apply_rules_once(logical, knowledge.source_rules, metadata, on_rule);
  return plan_by_cost(logical, options, knowledge);
}

}  // namespace galley
