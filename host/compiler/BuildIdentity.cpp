#include "host/compiler/BuildIdentity.h"

#include <cstring>
#include <span>
#include <string_view>

#include <link.h>

namespace waiops::host {
namespace {

std::string_view buildIdOf(const dl_phdr_info &object) {
  for (const ElfW(Phdr) &segment : std::span(object.dlpi_phdr, object.dlpi_phnum)) {
    if (segment.p_type != PT_NOTE)
      continue;
    auto aligned = [&](size_t size) { return (size + segment.p_align - 1) & -segment.p_align; };
    const char *notes = reinterpret_cast<const char *>(object.dlpi_addr + segment.p_vaddr);
    ElfW(Nhdr) note;
    for (size_t at = 0; at + sizeof note <= segment.p_memsz;) {
      std::memcpy(&note, notes + at, sizeof note);
      size_t description = aligned(at + sizeof note + note.n_namesz);
      if (note.n_type == NT_GNU_BUILD_ID && std::string_view(notes + at + sizeof note) == "GNU")
        return {notes + description, note.n_descsz};
      at = aligned(description + note.n_descsz);
    }
  }
  return {};
}

int addObject(dl_phdr_info *object, size_t, void *identity) {
  std::string_view name = object->dlpi_name;
  bool isProgram = name.empty();
  if (!isProgram && name.find("libMLIR") == std::string_view::npos)
    return 0;
  std::string_view id = buildIdOf(*object);
  static_cast<std::string *>(identity)->append(id);
  return isProgram && id.empty(); // The program comes first, and without it the rest is no use.
}

} // namespace

const std::string &buildIdentity() {
  static const std::string identity = [] {
    std::string found;
    dl_iterate_phdr(addObject, &found);
    return found;
  }();
  return identity;
}

} // namespace waiops::host
