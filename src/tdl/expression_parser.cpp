#include "tdl/expression_parser.h"

#include <array>

#include "base/number_text.h"
#include "base/unicode.h"
#include "tdl/operator_rules.h"

namespace galley::tdl {
namespace {

using TokenKind = Token::Kind;

/// Its place in the program does not matter, since a program that holds it never runs.
constexpr OperatorRule unknown_operator{"", Operator::unknown, 0, Grouping::right, 2};

const OperatorRule& rule_of(std::string_view spelling) {
  const auto* found = std::ranges::find(operator_rules, spelling, &OperatorRule::spelling);
  return found == operator_rules.end() ? unknown_operator : *found;
}

bool at_literal(const TokenReader& in, std::size_t ahead = 0) {
  return in.at(TokenKind::number, ahead) || in.at(TokenKind::string, ahead) ||
         in.at_any({"TRUE", "FALSE", "NULL"}, ahead);
}

/// The resolver finds its function by the word.
OperatorRule rule_of(const WordOperator& added) {
  return {added.word, Operator::unknown, added.priority, added.is_prefix ? Grouping::right : Grouping::left,
          added.is_prefix ? 1 : 2};
}

bool at_operand(const TokenReader& in, std::size_t ahead = 0) {
  if (in.word_operator(ahead)) return false;
  return in.at(TokenKind::name, ahead) || at_literal(in, ahead) || in.at_any({"$", "(", "[", "ARRAY", "RANGE"}, ahead);
}

bool at_piece(const TokenReader& in, std::size_t ahead = 0) {
  return at_operand(in, ahead) || in.at(TokenKind::symbol, ahead) || in.at("IS", ahead) || in.word_operator(ahead) ||
         rule_of(in.peek(ahead).word).op != Operator::unknown;
}

/// `name(@`, which no expression holds.
bool at_verb_with_arguments(const TokenReader& in, std::size_t ahead) {
  return in.at(TokenKind::name, ahead) && in.at("(", ahead + 1) && in.at("@", ahead + 2);
}

/// The number of tokens in a `name` or `name()`, which may be an operand or a verb. 0 for all else.
std::size_t plain_verb_length(const TokenReader& in, std::size_t ahead) {
  if (!in.at(TokenKind::name, ahead) || in.word_operator(ahead)) return 0;
  if (!in.at("(", ahead + 1)) return 1;
  return in.at(")", ahead + 2) ? 3 : 0;
}

/// Whether all that is left of an expression could as well be a row of verbs.
bool only_verbs_remain(const TokenReader& in, std::size_t ahead = 0) {
  while (const std::size_t length = plain_verb_length(in, ahead)) ahead += length;
  return !at_piece(in, ahead) || at_verb_with_arguments(in, ahead);
}

/// The shunting yard. Groups and arguments go straight to the one output.
class ExpressionReader {
 public:
  explicit ExpressionReader(TokenReader& in) : in_(in) {}

  Expression read(Follower follower) && {
    const std::size_t first = in_.position();
    read_pieces(follower);
    const bool is_lone_name = in_.position() == first + 1 && in_.token(first).kind == TokenKind::name;
    return {std::move(output_), in_.text_from(first), is_lone_name, in_.span_from(first)};
  }

 private:
  struct Waiting {
    int priority;
    Piece piece;
  };

  void read_pieces(Follower follower = Follower::none) {
    if (!at_piece(in_)) in_.fail_for_name("an expression");
    std::vector<Waiting> waiting;
    const auto release = [&] {
      output_.push_back(std::move(waiting.back().piece));
      waiting.pop_back();
    };
    do {
      if (at_operand(in_)) {
        read_operand();
        continue;
      }
      const std::size_t first = in_.position();
      const WordOperator* const added = in_.word_operator();
      Piece::Operation operation{.op = Operator::unknown, .spelling = read_operator_spelling(follower)};
      const OperatorRule rule = added ? rule_of(*added) : rule_of(operation.spelling);
      operation.op = rule.op;
      if (rule.op == Operator::between || rule.op == Operator::not_between) read_bounds(operation);
      const int released_from = rule.priority + (rule.grouping == Grouping::right);
      while (!waiting.empty() && waiting.back().priority >= released_from) release();
      waiting.push_back({rule.priority, {std::move(operation), in_.span_from(first)}});
      values_ += 1 - rule.operands;
    } while (at_piece(in_) && !at_follower(follower));
    while (!waiting.empty()) release();
  }

  bool at_follower(Follower follower) const {
    switch (follower) {
      case Follower::none:
        return false;
      case Follower::adapter: {
        if (!in_.at(TokenKind::name) && !equal_ignoring_case(in_.peek().text, "json")) return false;
        const std::size_t length = in_.at("(", 1) && in_.at(")", 2) ? 3 : 1;
        return (in_.at("(", 1) && in_.at("@", 2)) || in_.at("INTO", length) || at_attributes(in_, length);
      }
      case Follower::change:
        // Each name adds a value, so a row of them is looked through at most once.
        return at_verb_with_arguments(in_, 0) || (values_ == 1 && only_verbs_remain(in_));
      case Follower::percent:
        return in_.at("%") && in_.at(";", 1);
    }
    std::unreachable();
  }

  std::string read_operator_spelling(Follower follower) {
    const WordOperator* const added = in_.word_operator();
    const Token& first = in_.take();
    std::string spelling(added ? added->word : first.word);
    if (first.kind == TokenKind::symbol) {
      while (in_.at(TokenKind::symbol) && !at_follower(follower)) spelling += in_.take().word;
    } else if (spelling == "IS") {
      spelling = in_.accept("NOT") ? "IS NOT NULL" : "IS NULL";
      in_.expect("NULL");
    } else if (spelling == "NOT" && in_.at_any({"IN", "BETWEEN"})) {
      spelling.append(" ").append(in_.take().word);
    }
    return spelling;
  }

  void read_bounds(Piece::Operation& between) {
    constexpr std::string_view hint = "the bounds of BETWEEN are written as numbers; for others, use >= and <=";
    between.low = read_bound(hint);
    in_.expect("AND");
    between.high = read_bound(hint);
  }

  Number read_bound(std::string_view hint) {
    if (!in_.at(TokenKind::number)) in_.fail("a number", std::string(hint));
    const std::optional<Number> number = parse_number(in_.peek().text);
    if (!number) in_.fail("a number that fits in 64 bits");
    in_.take();
    return *number;
  }

  void read_operand() {
    const std::size_t first = in_.position();
    if (in_.accept("(")) {
      const TokenReader::Nesting nesting(in_);
      read_pieces();
      in_.expect(")");
      return;
    }
    Piece::Node node = read_node();
    output_.push_back({std::move(node), in_.span_from(first)});
    ++values_;
  }

  Piece::Node read_node() {
    if (in_.at(TokenKind::string)) return Piece::String{in_.take().content()};
    if (at_literal(in_)) return Piece::Literal{read_literal()};
    if (in_.accept("$")) return Piece::Variable{in_.expect_name("a variable's name").text};
    if (in_.accept("RANGE")) return read_range();
    if (!in_.at(TokenKind::name)) return read_array();
    std::string name = in_.take().content();
    if (!in_.accept("(")) return Piece::BareName{std::move(name)};
    return Piece::Call{std::move(name), read_arguments()};
  }

  std::size_t read_arguments() {
    const TokenReader::Nesting nesting(in_);
    if (in_.accept(")")) return 0;
    std::size_t count = 0;
    do {
      read_pieces();
      ++count;
      --values_;
    } while (in_.accept(","));
    if (!in_.accept(")")) in_.fail("',' or ')'");
    return count;
  }

  Value read_literal() {
    const Token& token = in_.take();
    if (token.kind == TokenKind::string) return Value(std::string_view(token.content()));
    if (token.kind == TokenKind::keyword) return token.word == "NULL" ? Value() : Value(token.word == "TRUE");
    // A Long that overflows is not a number, and so NULL, as it is when read from data.
    const std::optional<Number> number = parse_number(token.text);
    return number ? Value(*number) : Value();
  }

  Piece::Range read_range() {
    constexpr std::string_view hint = "the bounds of RANGE are written as numbers";
    in_.expect("[");
    const Number first = read_bound(hint);
    in_.expect(",");
    const Number last = read_bound(hint);
    in_.expect("]");
    return {first, last};
  }

  Piece::Node read_array() {
    constexpr std::string_view hint = "an array holds only literals or only names, and no expressions";
    in_.accept("ARRAY");
    in_.expect("[");
    if (in_.accept("]")) return Piece::LiteralArray{};
    const auto name = [&] {
      if (!in_.at(TokenKind::name) && !in_.at(TokenKind::keyword)) in_.fail("a name", std::string(hint));
      return in_.expect_name("a name");
    };
    const auto literal = [&] {
      if (!at_literal(in_)) in_.fail("a literal", std::string(hint));
      return read_literal();
    };
    const bool of_names = in_.at(TokenKind::name) || (in_.at(TokenKind::keyword) && !at_literal(in_));
    Piece::Node array = of_names ? Piece::Node(Piece::NameArray{in_.comma_list(name)})
                                 : Piece::Node(Piece::LiteralArray{in_.comma_list(literal)});
    if (!in_.accept("]")) in_.fail("',' or ']'", at_piece(in_) ? std::string(hint) : "");
    return array;
  }

  TokenReader& in_;
  std::vector<Piece> output_;
  /// How many values the pieces read so far would leave on the stack.
  std::ptrdiff_t values_ = 0;
};

}  // namespace

bool at_expression(const TokenReader& in, Follower follower, std::size_t ahead) {
  if (!at_piece(in, ahead)) return false;
  if (follower != Follower::change) return true;
  // A partition count may be `name()`, but never a bare name.
  return !at_verb_with_arguments(in, ahead) && !(plain_verb_length(in, ahead) == 1 && only_verbs_remain(in, ahead));
}

Expression read_expression(TokenReader& in, Follower follower) { return ExpressionReader(in).read(follower); }

bool at_verb(const TokenReader& in) {
  return in.at(TokenKind::name) || (in.at("ANY") && equal_ignoring_case(in.peek().text, "passthru"));
}

bool at_attributes(const TokenReader& in, std::size_t ahead) {
  return in.at_any({"SET", "VALUE", "POINT", "POLYGON", "TRACK", "SEGMENT"}, ahead);
}

}  // namespace galley::tdl
