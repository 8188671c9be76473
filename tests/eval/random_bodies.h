#pragma once

#include <algorithm>
#include <cctype>
#include <ranges>
#include <string>
#include <string_view>
#include <vector>

#include "base/random.h"

namespace galley {

/// Random statements for functions and transforms. They always end, and they fail only where the grammar means them to.
class RandomBodies {
 public:
  /// Statements, with the definitions that they use.
  struct Sample {
    std::string definitions;
    std::string statements;
    /// An expression for what the variables hold in the end, or the type that a transform yields.
    std::string result;
  };

  // A seed uses only some features, as a body that uses them all is never typed, unbuilt or stateless.
  explicit RandomBodies(std::uint64_t seed) : random_(seed) {
    for (const char feature : std::string_view("AAOOVVMPGNWXYSE")) {
      if (random_.below(feature == 'E' ? 5 : 3) == 0) features_ += feature;
    }
  }

  /// Statements that mean the same in a procedure, a function and a transform.
  Sample portable() {
    std::string functions = definitions(false);
    std::erase(features_, 'W');
    return {std::move(functions), with("LFH", "`J\n`B`B"), with("L", "`z")};
  }

  /// The body of a function, which is for a RECORD function that binds @k and @f if `has_record`.
  Sample function(bool has_record) {
    std::string functions = definitions(has_record);
    return {std::move(functions), with(has_record ? "LFHUIR" : "LFHU", "`J\n`B`BRETURN `z;\n"), ""};
  }

  /// The body of a transform over the columns that the grammar names.
  Sample transform() {
    std::string functions = definitions(true);
    const bool yields_text = random_.below(5) == 0;
    return {std::move(functions), with(yields_text ? "LFHIRTZ" : "LFHIRTC", "`P"), yields_text ? "RAW" : "COLUMNAR"};
  }

  /// The body of a transform that edits the record that it has fetched.
  Sample editor() {
    std::string functions = definitions(false);
    const std::string_view pass = "FETCH INTO @k, @f; IF $NOTFOUND THEN RETURN; END; `J\n`E\n`E\n`E\nYIELD `t, `f;";
    return {std::move(functions), with("LFH", pass), "COLUMNAR"};
  }

 private:
  // A line is a sort, the features that it needs, and its choices. `x stands for something of the sort x.
  //
  // Expressions that are never NULL: i Integer, l Long, d Double, n number, k small number, a array of scalars that is
  // not empty, r record. Those that may be: m number, b Boolean, s String, v scalar, x anything. Nothing that a
  // variable can hold grows faster than by a constant in a step, and nothing can come to contain itself.
  //
  // Statements: S any, B a block, J those that set up the variables, P a pass, F a FETCH, Y a YIELD.
  //
  // For editing the fetched record: f that record, g the name of an attribute, t a value, D and E statements.
  //
  // Features of a seed: A arrays, O records, V changing types, M mutation, P printing, G assigned globals, N removed
  // globals, W literal arrays that are kept, X further FETCHes, Y several shapes, S state, E errors.
  // Features of a place: L the main body, U a function, T a transform, into C records or Z text, I there is a current
  // record, and F, H and R the functions that can be called.
  static constexpr std::string_view grammar = R"(
i: 0 \ 1 \ 2 \ -3 \ 7 \ 2147483647 \ -2147483648
i: $i \ $i \ $gi
i: `i + `i \ `i - `i \ `i * `i \ INT `n \ $i + 1 \ (INT `m) : `i
i: HASHCODE `x \ STR_LENGTH(`v) \ $j IS NULL ? `i : `i \ `b ? `i : `i
i A: ARR_LENGTH(`a) \ ARR_LENGTH(`x) \ ARR_ITEM(ARR_MAKE(`i, `i), `i & 1)
i I: h : 0 \ ci : `i \ HASHCODE cs
i T: $"PARTITION"
l: 0L \ -1L \ 65L \ 5000000000 \ 9007199254740993 \ 9223372036854775807 \ -9223372036854775808
l: `l + `l \ `l - `i \ `i * `l \ LONG `n \ ~`n \ `n << `n \ `n >> `n \ `n & `n \ `n | `n \ `n # `n
l L: $l
d: 0.0 \ -0.0 \ 0.5 \ -2.5 \ 3.0 \ 1e308 \ 9007199254740992.0 \ (0 / 0) \ (-1 / 0)
d: `d + `n \ `n - `d \ `d * `d \ `n / `n \ `n % `n \ `n ^ `n \ DOUBLE `n \ ABS(`n) \ FLOOR(`n) \ CEIL(`n)
d L: $d
n: `i \ `i \ `l \ `d \ $n
n: `n + `n \ `n - `n \ `n * `n \ `m : `n \ `b ? `n : `n \ MIN(`n, `n) \ MAX(`n, `n) \ ROUND(`n) \ SIGN(`n)
n E: INT `s : 0 \ ABS(`m) \ `n
k: 0 \ 1 \ 2 \ -1 \ 3L \ 1.5 \ '2'
k: INT (`n % 3) \ `i & 3 \ `i % 3 \ `b ? 2 : 1L \ `b ? 2 : 0
m: `n \ `n \ $m \ $m \ $j \ NULL
m: `m + `m \ `m - `m \ `m * `m \ `m / `m \ `m % `m \ `m ^ `m \ `v + `m \ `v * `v \ `b ? `m \ `m DEFAULT `m
m: INT `m \ LONG `m \ DOUBLE `m \ ~`v \ `m << `v \ `v >> `m \ `m & `m \ `v | `m \ `m # `m \ RANDOM (`b ? 1)
m I: ci \ cl \ cd \ cn + 0 \ cn * `m
m F: formula(`i, `n, `v, `a, `r) + 0
b: TRUE \ FALSE \ $b \ ($i > 1) \ (($i & 1) = 0) \ ($m IS NULL) \ ($u IS NOT NULL)
b: `m < `m \ `m <= `m \ `v > `m \ `m >= `v \ `m = `m \ `m != `m \ `m == `m \ `m <> `m \ `s = `v \ `s <> `s \ `b == `v
b: NOT `b \ `b AND `b \ `b OR `b \ `b XOR `b \ `v OR `v \ BOOL `v \ `x IS NULL \ `v IS NOT NULL \ `s LIKE '[a-t]+'
b: `m BETWEEN -1 AND 2.5 \ `v NOT BETWEEN 0 AND 7 \ `v IN [0, 1L, 0.5, 'x', NULL] \ `v NOT IN RANGE[0, 2]
b A: `v IN `a \ `v NOT IN `x \ ARR_CONTAINS(`a, `v) \ ARR_EMPTY(`x) \ `a = `x
b O: `r = `r \ $q IS NULL
b I: cb \ (ci > 0) \ (cs IS NULL)
b T: $NOTFOUND \ `b
b E: `v = `v
s: '' \ 'x' \ 'true' \ '12' \ '2.5' \ 'each' \ 'é😀' \ 'a text that is too long to be a short one' \ $s \ $s
s: `v || 'y' \ `m || `m \ STRING `v \ STR_UPPER(`s) \ `b ? `s \ `s : `s \ `v DIGEST 'MD5' \ STRING RAW `v
s: STR_SLICE((`v || `v || '....') : 'none', 0, 3) \ `s
s L: '<{$i}>' \ `s
s I: cs \ cn
v: `m \ `m \ `s \ `b
v: $u \ $w \ $e \ $gu
v: `b ? `v \ `v : `v \ `b ? `v : `v \ ARR_ITEM([1, 2L, 'x', NULL], `i & 3) \ STRUCT_ATTR(STRUCT (`i || ''), 'p')
v A: ARR_ITEM(`a, 0) \ ARR_ITEM($a, 0) \ ARR_ITEM($a, ARR_LENGTH($a) - 1) \ ARR_ITEM(ARR_MAKE(`v, `v), 1)
v AM: ARR_PUT(`a, 0, `o)
v O: ATTR(`r, 'p') \ ATTR($r, 'p') \ ATTR($r, 'q') \ ATTR(`r, 'absent') \ ATTR(`r, `b ? 'p' : 'q')
v F: formula(`i, `n, `v, `a, `r)
v H: block(`i, `n, `v, `a, `r)
v R: of_record(`i, `n, `v, `a, `r)
v I: ca \ absent \ $k \ REC_KEY() \ REC_ATTR('cd') \ REC_ATTR(`b ? 'ci' : 'cs')
v AE: ARR_ITEM(`a, `k) \ ARR_ITEM($c, 1)
v OE: ATTR($q, 'p')
o: `i
o V: `v \ `d \ `m
a: $a \ $a \ $ga \ ARR_MAKE($i, 2)
a A: ARR_MAKE(`o) \ ARR_MAKE(`o, `o) \ ARR_FILL(3, `o) \ ARR_RANGE(`k, `k) \ $c : `a \ `b ? `a : `a
a AV: ARR_SLICE(ARR_ADD(`a, `o), 1, 4) \ ARR_INSERT(ARR_SLICE(`a, 0, 2), 1, `o) \ STR_SPLIT('1,x,', ',', -1)
a A: ARR_ADD(ARR_SLICE(`a, 0, 1), `o) \ ARR_SLICE(`a, 0, 3) \ ARR_ITEM(ARR_MAKE(`a, `a), 1)
a AO: ATTR(`r, 'list') : `a
a AW: [1, 2, 3] \ [0.5, NULL] \ RANGE[2, 0]
a AI: list : `a
r: $r \ $r \ COLUMNAR_MAKE(['p', 'q'], ARR_MAKE($i, $s))
r O: COLUMNAR_MAKE(['p', 'q'], ARR_MAKE(`o, `v))
r OV: COLUMNAR_MAKE(['q', 'p', 'q'], ARR_MAKE(`v, `o, `m)) \ COLUMNAR_MAKE(['p'], `a) \ $q : `r \ `b ? `r : `r \ $gr
r OA: COLUMNAR_MAKE(['p', 'list'], ARR_MAKE(`o, `a)) \ `r
r OM: ATTR_PUT(`r, 'p', `v) \ ATTR_REMOVE(`r, 'q') \ `r
r OVI: $f : `r \ REC_OBJECT() : `r
x: `v
x V: $x \ `v
x AV: `a \ $c \ ARR_MAKE() \ ARR_MAKE(`a, `v) \ ARR_JOIN(`a, '-')
x OV: `r \ $q \ ATTRS(`r) \ ARR_MAKE(`r)
z: ARR_MAKE($i, $l, $d, $n, $m, $b, $s, $u, $w, $e, $j, $x, $gi, $gu, `y, `y)
y: ARR_ITEM($a, 0) \ ATTR($r, 'p') \ ($c IS NULL) \ ($q IS NULL) \ $ga \ $gr \ $a \ $r
y V: $c \ $q
J: $i = 1; $l = 2L; $d = 0.5; $n = 3; $a = ARR_MAKE(4, 5); $r = COLUMNAR_MAKE(['p', 'q'], ARR_MAKE(6, 'x'));
S: $i = `i; \ $n = `n; \ $m = `m; \ $b = `b; \ $s = `s; \ $u = `m; \ $w = `s;
S L: $l = `l; \ $d = `d; \ $i = $i + `i; \ $d = $d + `n;
S: $u = NULL; \ $m = NULL; \ $m = ($m : 0) + 1; \ $j = `m; \ $e = `o; \ $i = $i * 31 + HASHCODE ARR_MAKE($u, $m, $j, $e);
S V: $u = `v; \ $w = `v; \ $x = `x; \ LET `v;
S G: $gi = `i; \ $gi = $gi + 1; \ $gu = `v : 0; \ $ga = `a;
S GN: $gu = NULL; \ $gu = `v;
S A: $a = `a; \ $c = `a; \ $c = $a; \ $c = NULL; \ $a = ARR_MAKE(ARR_ITEM($a, 0) + 1, ARR_ITEM($a, 0));
S AM: ARR_PUT(`a, 0, `o); \ ARR_PUT($a, ARR_LENGTH($a) - 1, `o); \ IF $c IS NOT NULL THEN ARR_PUT($c, 0, `o); END;
S O: $r = `r; \ $q = `r; \ $q = $r; \ $q = NULL; \ IF $q IS NOT NULL THEN $u = ATTR($q, 'p'); END;
S O: $r = COLUMNAR_MAKE(['p', 'q'], ARR_MAKE(ATTR($r, 'q'), ATTR($r, 'p'))); \ IF $q IS NOT NULL THEN $r = $q; END;
S OM: ATTR_PUT(`r, 'p', `v); \ ATTR_PUT($r, 'list', `a); \ ATTR_REMOVE($r, 'p');
S P: RAISE INFO `x; \ RAISE INFO `v || ' ' || `v; \ RAISE WARN `v; \ RAISE INFO ARR_MAKE($i, $m, $u, $j, $e, $gu);
S E: IF `b AND `b THEN RAISE ERROR `v; END;
S: IF `b THEN `BEND; \ IF `b THEN `BELSE `BEND; \ IF `v THEN `BELSE `BEND;
S: IF `b THEN `BELSE `BEND; \ LOOP $j IN RANGE[1, 3] BEGIN `BEND; \ LOOP $i IN RANGE[2, -1] BEGIN `BEND;
S: LOOP $j IN ARR_RANGE(`k, `k) BEGIN `BEND; \ LOOP $n IN ARR_RANGE(`k, 1) BEGIN `BELSE `BEND;
S: LOOP $j IN `h BEGIN `BEND; \ LOOP $e IN `v BEGIN `BELSE `BEND; \ LOOP $u IN [1, NULL, 'x'] BEGIN `BEND;
S A: LOOP $e IN `a BEGIN `BEND; \ LOOP $e IN $c BEGIN `BELSE `BEND; \ LOOP $u IN `b ? `a BEGIN `BELSE `BEND;
h: RANGE[2147483646, 2147483647] \ RANGE[-2147483647, -2147483649] \ RANGE[9223372036854775806, 9223372036854775807]
S U: IF `b THEN RETURN `v; END;
S I: IF $f IS NOT NULL THEN $m = ATTR($f, 'cd'); END; \ $old = $f; \ $old = REC_OBJECT();
S I: IF $old IS NOT NULL THEN $u = ATTR($old, 'ci'); $s = ATTR($old, 'cs'); END; \ $m = `m;
S IM: IF $f IS NOT NULL THEN ATTR_PUT($f, 'ci', `m); END; \ IF $old IS NOT NULL THEN ATTR_PUT($old, 'cs', `s); END;
S T: `Y
S TX: `F \ `F \ IF `b AND `b THEN RETURN; END; \ LOOP $j IN RANGE[1, 2] BEGIN `F `BEND;
F: FETCH; \ FETCH INTO @f; \ FETCH INTO @k, @f;
F X: FETCH INTO @k, @f; \ FETCH INTO @old; \ FETCH INTO @u, @f;
Y C: YIELD `v, COLUMNAR_MAKE(['p', 'q'], ARR_MAKE(`m, `v)); \ YIELD `i, COLUMNAR_MAKE(['p', 'q'], ARR_MAKE(`i, `s));
Y CO: YIELD `v, `r; \ YIELD `x, $r;
Y CY: YIELD `v, COLUMNAR_MAKE(['q'], ARR_MAKE(`x)); \ IF $old IS NOT NULL THEN YIELD $k, $old; END;
Y CY: IF $f IS NOT NULL THEN YIELD REC_KEY(), $f; END; \ IF REC_OBJECT() IS NOT NULL THEN YIELD `v, REC_OBJECT(); END;
Y CE: YIELD `v, $q; \ YIELD `v, $f;
Y Z: YIELD `v, `v; \ YIELD `m, `s; \ YIELD `x, `a; \ YIELD `v, `v || ',' || `v;
Q C: YIELD `z, COLUMNAR_MAKE(['p', 'q'], ARR_MAKE($n, $u)); \ YIELD $i, COLUMNAR_MAKE(['p', 'q'], ARR_MAKE($d, $m));
Q Z: YIELD `z, $s;
g: 'ci' \ 'cs' \ 'ca' \ 'new' \ 'other'
t: `v \ `o \ ATTR($f, `g) \ ATTR($f, `g) \ ci \ new \ $k \ $f IS NULL
f: $f \ $f \ ATTR_PUT($f, `g, `t) \ ATTR_PUT(`f, `g, `t) \ ATTR_REMOVE(`f, `g)
D: LET `f; \ $f = `f; \ ATTR_PUT($f, 'ci', `t); \ ATTR_PUT($f, 'cs', `t); \ $u = `t; \ ATTR_PUT($f, 'list', `a);
E: `D \ `D \ `S \ IF `b THEN `D END; \ IF `t THEN `D ELSE `D `D END; \ IF `b THEN `D YIELD `t, `f; RETURN; END;
E: `D \ IF `b THEN ATTR_PUT($f, 'new', `t); ELSE ATTR_PUT($f, 'new', `t); END; \ IF `b THEN YIELD `t, $f; END;
E X: `D \ LOOP $j IN `v BEGIN `D ELSE `D END; \ LOOP $j IN `v BEGIN YIELD `t, $f; END; \ `F
K: $m = NULL; $b = NULL; $s = NULL; $u = NULL; $w = NULL; $e = NULL; $j = NULL; $x = NULL; $c = NULL; $q = NULL;
P: `F IF $NOTFOUND THEN RETURN; END; `J `K $old = NULL; `B`B`Q
P S: IF $i IS NULL THEN `J END; `F IF $NOTFOUND THEN `B`Q RETURN; END; `B`B`Y
P S: IF $i IS NULL THEN `J END; `B`F IF $NOTFOUND THEN `Q RETURN; END; `B`Q
P X: `J LOOP $round IN RANGE[1, 14] BEGIN `F IF $NOTFOUND THEN `Q RETURN; END; `BEND; `Q RETURN;
)";

  struct Rule {
    char sort;
    std::string_view features;
    std::vector<std::string_view> choices;
  };

  static std::vector<std::string_view> split(std::string_view text, std::string_view separator) {
    std::vector<std::string_view> parts;
    for (const auto part : std::views::split(text, separator)) {
      if (!part.empty()) parts.emplace_back(part);
    }
    return parts;
  }

  static std::vector<Rule> parsed_grammar() {
    std::vector<Rule> rules;
    for (const std::string_view line : split(grammar, "\n")) {
      const std::size_t colon = line.find(':');
      rules.push_back({line[0], line.substr(1, colon - 1), split(line.substr(colon + 2), " \\ ")});
    }
    return rules;
  }

  static bool is_statement(char sort) { return std::isupper(sort) != 0; }

  static bool nests(char sort, std::string_view choice) {
    return is_statement(sort) ? choice.contains("`B") : choice.contains('`') && choice.size() > 2;
  }

  std::string definitions(bool has_record) {
    std::string text =
        "$gi = 10; $gu = 'global'; $ga = ARR_MAKE(8, 9); $gr = COLUMNAR_MAKE(['p'], ARR_MAKE(0.25));\n"
        "CREATE FUNCTION formula(@i, @n, @u = 2.5, @a, @r) AS ";
    text += with("", "`v;\n");
    text += with("FU", "CREATE FUNCTION block(@i, @n, @u = 'none', @a, @r) AS BEGIN `B", 1);
    text += with("F", features_.contains('E') ? "IF `b : TRUE THEN RETURN `v; END; END;\n" : "RETURN `v; END;\n");
    if (!has_record) return text;
    return text +
           with("FUI", "CREATE FUNCTION of_record(@i, @n, @u, @a, @r) RECORD @k, @f AS BEGIN `BRETURN `v; END;\n", 1);
  }

  std::string with(std::string_view place, std::string_view pattern, int depth = 3) {
    place_ = place;
    return filled('S', pattern, depth);
  }

  /// Puts something in for each sort that the pattern names. `depth` is how far its own kind may still nest.
  std::string filled(char sort, std::string_view pattern, int depth) {
    std::string text;
    for (std::size_t at = 0; at < pattern.size(); ++at) {
      if (pattern[at] != '`') {
        text += pattern[at];
      } else if (const char inner = pattern[++at]; inner == 'B') {
        for (std::uint32_t count = 1 + random_.below(3); count > 0; --count) text += any('S', depth - 1) + '\n';
      } else if (is_statement(sort) && !is_statement(inner)) {
        text += any(inner, static_cast<int>(random_.below(3)));
      } else {
        text += any(inner, is_statement(sort) || !nests(sort, pattern) ? depth : depth - 1);
      }
    }
    return text;
  }

  std::string any(char sort, int depth) {
    static const std::vector<Rule> rules = parsed_grammar();
    const auto has = [&](char feature) {
      return feature == ' ' || features_.contains(feature) || place_.contains(feature);
    };
    std::vector<const Rule*> usable;
    for (const Rule& rule : rules) {
      if (rule.sort == sort && std::ranges::all_of(rule.features, has)) usable.push_back(&rule);
    }
    for (;;) {
      const std::string_view choice = one_of(one_of(usable)->choices);
      if (depth <= 0 && sort != 'z' && nests(sort, choice)) continue;
      const std::string text = filled(sort, choice, depth);
      const bool is_one_piece = sort == 'h' || (!choice.contains(' ') && !nests(sort, choice));
      return is_statement(sort) || is_one_piece ? text : '(' + text + ')';
    }
  }

  template <class Item>
  const Item& one_of(const std::vector<Item>& items) {
    return items[random_.below(static_cast<std::uint32_t>(items.size()))];
  }

  Random random_;
  std::string features_;
  std::string_view place_;
};

}  // namespace galley
