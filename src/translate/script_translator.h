#pragma once

#include "translate/outcome.h"
#include "translate/script.h"
#include "translate/shell.h"

namespace galley::translate {

/// Translates one script, a statement at a time. The text and the session must outlive it.
class ScriptTranslator {
 public:
  /// The session keeps its tables, but its options and its database start anew.
  ScriptTranslator(std::string file, std::string_view script, const Target& target, Session& session, Shell shell);

  bool is_done() const { return splitter_.is_done(); }
  /// Whatever goes wrong is that statement's refusal.
  Outcome next();

 private:
  void translate(Context& context, const Piece& piece, Expansion& expansion, Outcome& outcome);
  std::string place_of(const Piece& piece, std::size_t offset) const;

  std::string file_;
  Splitter splitter_;
  Target target_;
  Session& session_;
  Shell shell_;
};

}  // namespace galley::translate
