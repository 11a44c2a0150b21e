#include "host/files/Text.h"

#include <gtest/gtest.h>

namespace waiops::host {
namespace {

TEST(Printable, KeepsEveryScript) {
  std::string_view text = "a é 图 😀 '\\";
  EXPECT_EQ(printable(text), text);
}

TEST(Printable, SpellsOutWhatATerminalWouldObey) {
  EXPECT_EQ(printable("\x1b[0m\n\x7f"), R"(\x1b[0m\x0a\x7f)");
  EXPECT_EQ(printable("\xc2\x9b"), R"(\xc2\x9b)");
  // NOLINTNEXTLINE(misc-misleading-bidirectional)
  EXPECT_EQ(printable("\xe2\x80\xae"), R"(\xe2\x80\xae)");
}

TEST(Printable, SpellsOutWhatIsNotUtf8) {
  EXPECT_EQ(printable("\xe5\x9b"), R"(\xe5\x9b)");
  EXPECT_EQ(printable("\xc0\xaf"), R"(\xc0\xaf)");
  EXPECT_EQ(printable("\xed\xa0\x80"), R"(\xed\xa0\x80)");
}

TEST(Tabulate, AlignsByCharacters) {
  EXPECT_EQ(tabulate({{"é", "1"}, {}, {"abc", "22"}}, "<>"), "é     1\n\nabc  22\n");
}

} // namespace
} // namespace waiops::host
