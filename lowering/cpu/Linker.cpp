#include "lowering/cpu/Linker.h"

#include <llvm/Object/ELF.h>
#include <llvm/Support/Endian.h>

namespace waiops::lowering::cpu {
namespace {

using namespace llvm::ELF;
using File = llvm::object::ELF64LEFile;

Failure unlinkable(const std::string &why) { return {Code::Internal, "the native code " + why}; }

/// Writes the address `target` into the instruction at `place`, if the kind is known.
bool relocate(uint32_t kind, uint8_t *instruction, uint64_t place, uint64_t target) {
  uint32_t word = llvm::support::endian::read32le(instruction);
  auto inPage = [&](int scale) { return word | uint32_t(target % 4096 >> scale) << 10; };
  switch (kind) {
  case R_X86_64_PC32:
    word = uint32_t(target - place);
    break;
  case R_AARCH64_ADR_PREL_PG_HI21: {
    auto pages = uint32_t(target / 4096 - place / 4096);
    word |= (pages & 3) << 29 | (pages >> 2 & 0x7ffff) << 5;
    break;
  }
  case R_AARCH64_ADD_ABS_LO12_NC:
  case R_AARCH64_LDST8_ABS_LO12_NC:
    word = inPage(0);
    break;
  case R_AARCH64_LDST16_ABS_LO12_NC:
    word = inPage(1);
    break;
  case R_AARCH64_LDST32_ABS_LO12_NC:
    word = inPage(2);
    break;
  case R_AARCH64_LDST64_ABS_LO12_NC:
    word = inPage(3);
    break;
  case R_AARCH64_LDST128_ABS_LO12_NC:
    word = inPage(4);
    break;
  default:
    return false;
  }
  llvm::support::endian::write32le(instruction, word);
  return true;
}

} // namespace

// The file is LLVM's own work of a moment ago, so reading it cannot fail.
Result<Image> link(std::string_view elf) {
  File file = llvm::cantFail(File::create(elf));
  auto sections = llvm::cantFail(file.sections());
  Image image;
  std::vector<uint64_t> starts;
  for (const File::Elf_Shdr &section : sections) {
    if (section.sh_flags & SHF_WRITE && section.sh_size != 0)
      return unlinkable("has data of its own to write");
    if (section.sh_flags & SHF_ALLOC)
      image.bytes.resize(
          llvm::alignTo(image.bytes.size(), std::max<uint64_t>(section.sh_addralign, 1)));
    starts.push_back(image.bytes.size());
    if (section.sh_flags & SHF_ALLOC)
      llvm::append_range(image.bytes, llvm::cantFail(file.getSectionContents(section)));
  }

  const auto *table = llvm::find_if(
      sections, [](const File::Elf_Shdr &section) { return section.sh_type == SHT_SYMTAB; });
  llvm::StringRef names = llvm::cantFail(file.getStringTableForSymtab(*table));
  std::vector<uint64_t> addresses;
  for (const File::Elf_Sym &symbol : llvm::cantFail(file.symbols(table))) {
    std::string name = llvm::cantFail(symbol.getName(names)).str();
    if (symbol.isUndefined() && !name.empty())
      return unlinkable("imports '" + name + "'");
    addresses.push_back(symbol.st_value +
                        (symbol.st_shndx < starts.size() ? starts[symbol.st_shndx] : 0));
    if (symbol.getType() == STT_FUNC)
      image.functions[name] = uint32_t(addresses.back());
  }

  for (const File::Elf_Shdr &section : sections) {
    if (section.sh_type != SHT_RELA || !(sections[section.sh_info].sh_flags & SHF_ALLOC))
      continue;
    for (const File::Elf_Rela &entry : llvm::cantFail(file.relas(section))) {
      uint64_t place = starts[section.sh_info] + entry.r_offset;
      uint32_t kind = entry.getType(false);
      if (!relocate(kind, &image.bytes[place], place,
                    addresses[entry.getSymbol(false)] + entry.r_addend))
        return unlinkable("needs the relocation " + file.getRelocationTypeName(kind).str());
    }
  }
  return image;
}

} // namespace waiops::lowering::cpu
