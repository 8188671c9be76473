#include "session/documents.h"

#include "exec/commit.h"

namespace galley {

void save_document(const std::string& path, std::string_view text) {
  StagedFolder staged({.folder = path, .is_one_file = true});
  File file = staged.append_to("document");
  file.write(text);
  file.sync();
  staged.commit();
}

}  // namespace galley
