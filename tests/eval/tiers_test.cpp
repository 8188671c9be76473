#include <gtest/gtest.h>

#include <cstdlib>

#include "data/value_text.h"
#include "eval/random_bodies.h"
#include "support/scratch_folder.h"
#include "support/script.h"
#include "support/seeds.h"

namespace galley {
namespace {

using Sample = RandomBodies::Sample;

/// A text in which 1, 1L and '1' differ.
std::string with_types(const Value& value) {
  std::string text = formatted("{}<", std::to_underlying(value.tag()));
  if (value.is_array()) {
    for (const Value& item : value.items()) text += with_types(item) + ' ';
  } else if (value.has_members()) {
    for (const auto& member : value.members()) text += formatted("{}={} ", member.name, with_types(member.value));
  } else {
    text += text_of(value);
  }
  return text + '>';
}

/// All that can be seen of a run.
struct Outcome {
  /// What the script has left in $out, one element a line.
  std::string values;
  std::vector<std::string> printed;
  std::vector<std::string> notes;
  std::string error;

  bool operator==(const Outcome&) const = default;

  /// For runs that are free to report different ones of several errors.
  Outcome with_any_error() const { return {values, printed, notes, error.empty() ? "" : "an error"}; }

  friend std::ostream& operator<<(std::ostream& out, const Outcome& outcome) {
    return out << '\n'
               << outcome.values << "printed: " << testing::PrintToString(outcome.printed)
               << "\nnotes: " << testing::PrintToString(outcome.notes) << "\nerror: " << outcome.error;
  }
};

Outcome run(const std::string& script, JitPolicy jit = JitPolicy::off(), std::size_t batch_rows = 2048,
            std::size_t threads = 1) {
  Settings settings = Settings::for_this_machine();
  settings.seed = 1;
  settings.jit = jit;
  settings.batch_rows = batch_rows;
  settings.threads = threads;
  RecordingConsole console;
  const Cancellation never;
  const auto text = std::make_shared<SourceText>();
  text->append("test.tdl", script + "ARR_PUT($result, 0, $out);");
  const Value result = Value::array({Value::array({})});
  Outcome outcome;
  try {
    Session session(settings, console, never);
    session.define("result", result);
    session.run(tdl::parse_script(text));
  } catch (const Error& error) {
    EXPECT_TRUE(error.code() == Code::data || error.code() == Code::raised) << error.report();
    outcome.error = error.what();
  }
  for (const Value& value : elements_of(result.items()[0])) outcome.values += with_types(value) + '\n';
  outcome.printed = std::move(console.printed);
  outcome.notes = std::move(console.notes);
  return outcome;
}

std::uint64_t from_environment(const char* name, std::uint64_t otherwise) {
  const char* const text = std::getenv(name);
  return text ? std::stoull(text) : otherwise;
}

class RandomBodiesTest : public testing::Test {
 protected:
  RandomBodiesTest() {
    folder_.write("1.csv", "1,5000000000,0.5,tea,true,3\n-3,-1,-0.0,é😀,false,2.5\n-,-,-,-,-,x\n0,0,NaN,,true,7L\n");
    folder_.write("2.csv",
                  "2147483647,9223372036854775807,1e308,a text that is too long to be a short one,false,-1\n"
                  "2,-,3.0,12,-,0x10\n-,64,-Infinity,true,true,\n7,9007199254740993,-,tea,false,5000000000\n");
    folder_.write("3.csv", "-2147483648,1,0.0,x,true,1e2\n4,2,-2.5,-,false,0\n5,3,1.5,jam,true,1\n");
  }

  /// Checks one seed after another until one fails. `check` tells whether the script has run to its end.
  static void for_seeds(std::uint64_t usual_count, const std::function<bool(std::uint64_t)>& check) {
    const std::uint64_t first = from_environment("GALLEY_FIRST_SEED", 0);
    const std::uint64_t count = from_environment("GALLEY_BODIES", usual_count / seed_step);
    std::uint64_t completed = 0;
    for (std::uint64_t seed = first; seed < first + count && !HasFailure(); ++seed) {
      SCOPED_TRACE(formatted("GALLEY_FIRST_SEED={}", seed));
      completed += check(seed);
    }
    if (!HasFailure() && count >= usual_count) {
      EXPECT_GT(completed, count * 3 / 4) << "too many bodies end in an error";
    }
  }

  std::string input() const {
    return formatted(
        "CREATE csv textColumnar(@delimiter=',') VALUE (a, b, c, d, e, cn) FROM 'file:{}/*.csv';\n"
        "SELECT INT (a + 0) AS ci, LONG (b + 0) AS cl, DOUBLE (c + 0) AS cd, d <> '-' ? d AS cs,\n"
        "  e <> '-' ? BOOL e AS cb, cn, HASHCODE d AS h, a > 1 ? c + 0 : d AS ca, ARR_MAKE(a + 0, d) AS list\n"
        "  FROM csv INTO t;\n",
        folder_.path());
  }

  std::string as_transform(const Sample& sample, std::string_view first = "") const {
    return formatted(
        "{}{}CREATE TRANSFORM main FROM COLUMNAR INTO {} BEGIN\n{}{}\nEND;\nALTER t main();\n"
        "$out = SELECT ARR_MAKE(REC_KEY(), REC_OBJECT()) FROM t;\n",
        input(), sample.definitions, sample.result, first, sample.statements);
  }

  /// A script with exactly one body to compile.
  std::string any_script(std::uint64_t seed) const {
    RandomBodies bodies(seed);
    if (seed % 4 < 2) return as_transform(bodies.transform());
    const bool has_record = seed % 4 == 2;
    const Sample sample = bodies.function(has_record);
    return has_record ? formatted(
                            "{}{}CREATE FUNCTION main() RECORD @k, @f AS BEGIN\n{}END;\n"
                            "$out = SELECT main() FROM t;\n",
                            input(), sample.definitions, sample.statements)
                      : formatted(
                            "{}CREATE FUNCTION main() AS BEGIN\n{}END;\n"
                            "$out = ARR_MAKE(main(), $gi, $gu, $ga, $gr);\n",
                            sample.definitions, sample.statements);
  }

 private:
  ScratchFolder folder_;
};

TEST_F(RandomBodiesTest, NativeCodeDoesWhatBytecodeDoes) {
  for_seeds(64, [&](std::uint64_t seed) {
    const std::string script = any_script(seed);
    SCOPED_TRACE(script);
    const Outcome expected = run(script);
    const JitPolicy midway{.hot_after = 1 + Random(seed, 1).below(seed % 4 == 3 ? 30 : 300), .waits = true};
    EXPECT_EQ(run(script, JitPolicy::off(), 3), expected);
    // Compiling is slow, so each body gets one of the four ways. The seed's lowest bits choose the kind of script.
    const JitPolicy jit = seed & 4 ? midway : JitPolicy::always();
    const std::size_t batch_rows = seed & 8 ? 3 : 2048;
    EXPECT_EQ(run(script, jit, batch_rows), expected)
        << "native after " << jit.hot_after << " instructions, in batches of " << batch_rows;
    return expected.error.empty();
  });
}

// A procedure is interpreted statement by statement, with real scopes and without types.
TEST_F(RandomBodiesTest, CompiledStatementsDoWhatInterpretedOnesDo) {
  for_seeds(300, [&](std::uint64_t seed) {
    const auto [definitions, statements, result] = RandomBodies(seed).portable();
    const auto outcome_of = [&](std::string_view opening, std::string_view closing) {
      const std::string script = formatted("{}{}\n{}{}\n", definitions, opening, statements, closing);
      return std::pair(run(script).with_any_error(), script);
    };
    const auto as_procedure = [&](std::string_view last) {
      return outcome_of("OPTIONS @loop_nesting_limit = 9; $out = 0; CREATE PROCEDURE main() AS BEGIN",
                        formatted("$out = {}; END; CALL main(); {}", result, last))
          .first;
    };
    const std::string_view add_globals = "$out = ARR_MAKE($out, $gi, $gu, $ga, $gr);";
    const auto [of_function, function] = outcome_of(
        "CREATE FUNCTION main() AS BEGIN", formatted("RETURN {}; END; $out = main(); {}", result, add_globals));
    EXPECT_EQ(of_function, as_procedure(add_globals)) << function;
    const auto [of_transform, transform] = outcome_of(
        "CREATE TRANSFORM main FROM ANY INTO RAW BEGIN",
        formatted("YIELD {}, ''; RETURN; END; ALTER dual main() INTO t; $out = SELECT REC_KEY() FROM t;", result));
    EXPECT_EQ(of_transform, as_procedure("$out = ARR_MAKE($out);")) << transform;
    return of_function.error.empty();
  });
}

// The compiler takes code into account even if it never runs, so such code switches its shortcuts off.
TEST_F(RandomBodiesTest, ShortcutsOfTheCompilerChangeNothing) {
  for_seeds(200, [&](std::uint64_t seed) {
    const Sample sample = RandomBodies(seed).transform();
    SCOPED_TRACE(as_transform(sample));
    const Outcome expected = run(as_transform(sample), JitPolicy::off(), 3, 2).with_any_error();
    const std::string_view built = "IF FALSE THEN RAISE ARR_MAKE($a, $c, $r, $q, $f, $old, REC_OBJECT()); END;";
    const std::string_view yielded_whole = "IF FALSE THEN YIELD '', COLUMNAR_MAKE(['other'], [1]); END;";
    const std::string_view untyped =
        "IF FALSE THEN $i = ''; $l = ''; $d = ''; $n = ''; $m = ''; $b = ''; $s = 0; $a = ''; END;";
    const std::string_view mutating = "IF FALSE THEN ARR_PUT($x, 0, ''); END;";
    const std::string_view stateful = "$passes = ($passes : 0) + 1; IF $passes > 99 THEN RETURN; END;";
    for (const std::string_view first : {built, yielded_whole, untyped, mutating, stateful}) {
      EXPECT_EQ(run(as_transform(sample, first)).with_any_error(), expected) << "when it starts with " << first;
      if (HasFailure()) return false;
    }
    return expected.error.empty();
  });
}

TEST_F(RandomBodiesTest, EditsInVariablesDoWhatEditsOfTheRecordDo) {
  for_seeds(200, [&](std::uint64_t seed) {
    const Sample sample = RandomBodies(seed).editor();
    SCOPED_TRACE(as_transform(sample));
    const Outcome expected = run(as_transform(sample, "IF FALSE THEN RAISE $f; END;")).with_any_error();
    EXPECT_EQ(run(as_transform(sample)).with_any_error(), expected);
    return expected.error.empty();
  });
}

}  // namespace
}  // namespace galley
