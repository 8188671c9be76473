#pragma once

#include "translate/outcome.h"
#include "translate/script.h"
#include "translate/shell.h"

namespace galley::translate {

/// Translates one script, and gives a statement at a time. The text and the session must outlive it. Queries and
/// INSERTs leave the session as it is, so other threads help with a long run of them.
class ScriptTranslator {
 public:
  /// The session keeps its tables, but its options and its database start anew.
  ScriptTranslator(std::string file, std::string_view script, const Target& target, Session& session, Shell shell);
  ~ScriptTranslator();

  bool is_done() const { return !run_ && splitter_.is_done(); }
  /// Whatever goes wrong is that statement's refusal.
  Outcome next();

 private:
  class Run;

  Outcome outcome_of(const Piece& piece);
  void translate(Context& context, const Piece& piece, Expansion& expansion, Outcome& outcome);
  std::string place_of(const Piece& piece, std::size_t offset) const;

  std::string file_;
  Splitter splitter_;
  Target target_;
  Session& session_;
  Shell shell_;
  /// Last, as its threads use the other members.
  std::unique_ptr<Run> run_;
};

}  // namespace galley::translate
