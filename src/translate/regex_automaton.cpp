#include <map>
#include <ranges>
#include <set>

#include "base/unicode.h"
#include "translate/regex.h"

// A pattern as an automaton whose threads are in the order in which backtracking would try them.
namespace galley::translate::regex {
namespace {

using NodeForm = Node::Form;

/// All that an assertion asks of the character at one side.
enum class Side : std::uint8_t { edge, newline, word, other };

Side side_of(char32_t c) {
  static const CharSet word = *named_set("w", false, false);
  return c == '\n' ? Side::newline : word.contains(c) ? Side::word : Side::other;
}

bool holds(NodeForm assertion, Side before, Side after) {
  switch (assertion) {
    case NodeForm::text_start:
      return before == Side::edge;
    case NodeForm::line_start:
      return before <= Side::newline;
    case NodeForm::text_end:
      return after == Side::edge;
    case NodeForm::line_end:
      return after <= Side::newline;
    default:
      return ((before == Side::word) != (after == Side::word)) == (assertion == NodeForm::boundary);
  }
}

struct Transition {
  const Node* leaf = nullptr;  ///< A character to take, or an assertion to pass.
  int next = -1;
  int otherwise = -1;  ///< The second way on.
  int slot = -1;       ///< In which the place is noted.
};

struct Thread {
  int step = 0;
  /// Where each group begins and ends. Empty if that is of no interest.
  std::vector<std::size_t> slots;
};

class Automaton {
 public:
  static constexpr int matched = 0;

  explicit Automaton(const Node& root) : steps(1), start(compile(root, matched)) {}

  bool is_too_large() const {
    constexpr std::size_t most_steps = 5000;
    return steps.size() > most_steps;
  }

  /// Moves each thread on, until it has matched or has to take a character.
  std::vector<Thread> settled(std::vector<Thread> threads, Side before, Side after, std::size_t place) const {
    std::vector<Thread> waiting;
    std::vector<bool> seen(steps.size());
    std::ranges::reverse(threads);
    while (!threads.empty()) {
      Thread thread = std::move(threads.back());
      threads.pop_back();
      if (seen[thread.step]) continue;
      seen[thread.step] = true;
      const Transition& step = steps[thread.step];
      if (thread.step == matched || (step.leaf && !step.leaf->is_assertion())) {
        waiting.push_back(std::move(thread));
      } else if (!step.leaf || holds(step.leaf->form, before, after)) {
        if (step.slot >= 0 && !thread.slots.empty()) thread.slots[step.slot] = place;
        if (step.otherwise >= 0) threads.push_back({step.otherwise, thread.slots});
        threads.push_back({step.next, std::move(thread.slots)});
      }
    }
    return waiting;
  }

  std::vector<Transition> steps;
  int start;

 private:
  int add(Transition step) {
    steps.push_back(step);
    return static_cast<int>(steps.size()) - 1;
  }

  /// Returns the first step of the node, after whose last comes `next`.
  int compile(const Node& node, int next) {
    if (is_too_large()) return next;
    switch (node.form) {
      case NodeForm::sequence:
        for (const Node& part : node.parts | std::views::reverse) next = compile(part, next);
        return next;
      case NodeForm::choice: {
        int rest = -1;
        for (const Node& part : node.parts | std::views::reverse) rest = add({nullptr, compile(part, next), rest});
        return rest;
      }
      case NodeForm::repeat:
        return compile_repeat(node, next);
      case NodeForm::group: {
        const int inner = compile(node.parts[0], add({.next = next, .slot = 2 * node.group + 1}));
        return add({.next = inner, .slot = 2 * node.group});
      }
      default:
        return add({&node, next});
    }
  }

  int compile_repeat(const Node& node, int next) {
    const auto fork = [&](int again) {
      return node.is_lazy ? Transition{nullptr, next, again} : Transition{nullptr, again, next};
    };
    int first = next;
    int copies = node.least;
    if (node.most == Node::unbounded) {
      const int loop = add({});
      first = compile(node.parts[0], loop);
      steps[loop] = fork(first);
      if (copies-- == 0) first = add(fork(first));
    } else {
      for (int count = node.least; count < node.most; ++count) first = add(fork(compile(node.parts[0], first)));
    }
    for (; copies > 0; --copies) first = compile(node.parts[0], first);
    return first;
  }
};

/// Stands for all characters that the automaton cannot tell apart, or for the end of the text.
struct Symbol {
  auto operator<=>(const Symbol&) const = default;

  Side side;
  std::vector<bool> is_taken;  ///< By each step.
};

/// Beyond ASCII, the vague sets are taken to overlap in every way. Empty if there are too many ways.
std::set<Symbol> alphabet_of(const Automaton& automaton, bool has_assertions) {
  std::set<char32_t> samples{0, 0x80};
  if (has_assertions) samples.insert({'\n', ' ', '0', ':', 'A', '[', '_', '`', 'a', '{', '\v'});
  std::map<std::string_view, std::size_t> vague;
  for (const Transition& step : automaton.steps) {
    if (!step.leaf) continue;
    for (const auto& [first, last] : step.leaf->set.spans) samples.insert({first, last + 1});
    if (step.leaf->set.is_vague) vague.emplace(step.leaf->set.java, vague.size());
  }
  constexpr std::size_t most_vague = 6;
  if (vague.size() > most_vague) return {};
  std::set<Symbol> alphabet{{Side::edge, std::vector<bool>(automaton.steps.size())}};
  for (const char32_t c : samples) {
    for (unsigned members = 0; members < (c < 0x80 ? 1U : 1U << vague.size()); ++members) {
      Symbol symbol{has_assertions ? side_of(c) : Side::other};
      for (const Transition& step : automaton.steps) {
        const bool is_guessed = step.leaf && step.leaf->set.is_vague && c >= 0x80;
        symbol.is_taken.push_back(is_guessed ? (members >> vague[step.leaf->set.java] & 1) != 0
                                             : step.leaf && step.leaf->set.contains(c));
      }
      alphabet.insert(std::move(symbol));
    }
  }
  return alphabet;
}

/// Both searches, after they have read the same text.
struct Race {
  auto operator<=>(const Race&) const = default;

  Side before;
  std::vector<int> longest;
  std::vector<int> first;  ///< Without the threads that a better one's match has cut off.
  bool ends_agree = true;
};

/// Moves the steps over the symbol, and tells whether there is a match before it.
bool advance(const Automaton& automaton, std::vector<int>& steps, Side before, const Symbol& symbol, bool cuts) {
  std::vector<Thread> threads;
  for (const int step : std::exchange(steps, {})) threads.push_back({step});
  bool has_match = false;
  for (const Thread& thread : automaton.settled(std::move(threads), before, symbol.side, 0)) {
    has_match = has_match || thread.step == Automaton::matched;
    if (has_match && cuts) break;
    if (symbol.is_taken[thread.step]) steps.push_back(automaton.steps[thread.step].next);
  }
  return has_match;
}

/// The character at the place, and its size. A byte that begins none is one that no set has.
std::pair<char32_t, std::size_t> character_at(std::string_view text, std::size_t at) {
  constexpr std::size_t longest = 4;
  if (at == text.size() || find_invalid_utf8(text.substr(at, longest)) == 0) return {~char32_t{}, 1};
  std::size_t end = at;
  const char32_t c = next_code_point(text, end);
  return {c, end - at};
}

/// The slots of the longest match that begins at the place, or none.
std::vector<std::size_t> longest_at(const Automaton& automaton, int groups, std::string_view text, std::size_t begin) {
  const auto side_at = [&](std::size_t at) {
    return at < text.size() ? side_of(static_cast<unsigned char>(text[at])) : Side::edge;
  };
  std::vector<std::size_t> best;
  std::vector<Thread> threads{{automaton.start, std::vector(2UZ * (groups + 1), begin)}};
  for (std::size_t at = begin; !threads.empty();) {
    const auto [c, size] = character_at(text, at);
    for (Thread& thread : automaton.settled(std::exchange(threads, {}), side_at(at - 1), side_at(at), at)) {
      if (const Transition& step = automaton.steps[thread.step]; thread.step == Automaton::matched) {
        best = std::move(thread.slots);
        best[1] = at;
      } else if (step.leaf->set.contains(c)) {
        threads.push_back({step.next, std::move(thread.slots)});
      }
    }
    at += size;
  }
  return best;
}

}  // namespace

bool any_node(const Node& node, bool (*test)(const Node&)) {
  return test(node) || std::ranges::any_of(node.parts, [&](const Node& part) { return any_node(part, test); });
}

std::pair<int, int> length_of(const Node& node) {
  if (node.form == NodeForm::character) return {1, 1};
  const bool is_choice = node.form == NodeForm::choice;
  std::int64_t least = is_choice ? Node::unbounded : 0;
  std::int64_t most = 0;
  for (const Node& part : node.parts) {
    const auto [low, high] = length_of(part);
    least = is_choice ? std::min<std::int64_t>(least, low) : least + low;
    most = is_choice ? std::max<std::int64_t>(most, high) : most + high;
  }
  if (node.form == NodeForm::repeat) {
    least *= node.least;
    most *= node.most;
  }
  return {std::min<std::int64_t>(least, Node::unbounded), std::min<std::int64_t>(most, Node::unbounded)};
}

bool has_empty_loop(const Node& node) {
  return any_node(node, [](const Node& it) { return it.most > 1 && may_be_empty(it.parts[0]); });
}

bool finds_longest_first(const Node& node) {
  if (has_empty_loop(node)) return false;
  if (const auto [least, most] = length_of(node); least == most) return true;
  const Automaton automaton(node);
  if (automaton.is_too_large()) return false;
  const bool has_assertions = any_node(node, [](const Node& it) { return it.is_assertion(); });
  const std::set<Symbol> alphabet = alphabet_of(automaton, has_assertions);
  std::set<Race> seen;
  std::vector<Race> open;
  const auto visit = [&](Race race) {
    if (seen.insert(race).second) open.push_back(std::move(race));
  };
  for (const Symbol& symbol : alphabet) visit({symbol.side, {automaton.start}, {automaton.start}});
  constexpr std::size_t most_races = 3000;
  while (!open.empty() && seen.size() < most_races) {
    const Race last = std::move(open.back());
    open.pop_back();
    for (const Symbol& symbol : alphabet) {
      Race race = last;
      const bool first_matches = advance(automaton, race.first, last.before, symbol, true);
      if (advance(automaton, race.longest, last.before, symbol, false)) race.ends_agree = first_matches;
      if (race.longest.empty() && !race.ends_agree) return false;
      std::ranges::sort(race.longest);
      race.before = symbol.side;
      if (!race.longest.empty()) visit(std::move(race));
    }
  }
  return open.empty() && !alphabet.empty();
}

bool can_run(const Pattern& pattern, std::string_view text) {
  constexpr std::size_t longest_text = 1000;
  return text.size() <= longest_text && !Automaton(pattern.root).is_too_large() &&
         (is_ascii(text) || !any_node(pattern.root, [](const Node& it) { return it.set.is_vague; }));
}

std::optional<Match> find(const Pattern& pattern, std::string_view text, std::size_t from) {
  const Automaton automaton(pattern.root);
  for (std::size_t begin = from; begin <= text.size(); ++begin) {
    const std::vector<std::size_t> slots = longest_at(automaton, pattern.groups, text, begin);
    if (slots.empty()) continue;
    Match match;
    for (std::size_t at = 0; at < slots.size(); at += 2)
      match.push_back(text.substr(slots[at], slots[at + 1] - slots[at]));
    return match;
  }
  return std::nullopt;
}

}  // namespace galley::translate::regex
