#include "examples/codec/coder/Rans.h"
#include "examples/codec/coder/Stream.h"

#include <gtest/gtest.h>

#include <cmath>
#include <random>

namespace waiops::codec {
namespace {

constexpr unsigned kSeed = 1;

const Table kSkewed{-1, {0, 1, 65534, 65535, 65536}};
const Table kEven{10, {0, 16384, 32768, 49152, 65536}};

TEST(Rans, GivesBackEvery16BitValue) {
  RansEncoder encoder;
  for (int value = INT16_MAX; value >= INT16_MIN; --value)
    encoder.put(int16_t(value), value % 2 ? kSkewed : kEven);
  Bytes bytes = encoder.finish();
  RansDecoder decoder(bytes);
  for (int value = INT16_MIN; value <= INT16_MAX; ++value) {
    ASSERT_FALSE(decoder.finished() && decoder.rest().empty());
    ASSERT_EQ(decoder.take(value % 2 ? kSkewed : kEven), value);
  }
  EXPECT_TRUE(decoder.finished());
  EXPECT_TRUE(decoder.rest().empty());
}

TEST(Rans, CostsTheEntropyAndEightBytes) {
  SCOPED_TRACE(testing::Message() << "seed " << kSeed);
  const Table table{0, {0, 50000, 62000, 65535, 65536}};
  std::mt19937 random(kSeed);
  std::discrete_distribution<int> values{50000, 12000, 3535};
  RansEncoder encoder;
  double bits = 0;
  for (int count = 0; count < 100000; ++count) {
    int value = values(random);
    encoder.put(int16_t(value), table);
    bits += 16 - std::log2(table.starts[value + 1] - table.starts[value]);
  }
  EXPECT_NEAR(double(encoder.finish().size()), bits / 8 + 6, 2.1);
}

TEST(Rans, NoticesOneWrongTable) {
  RansEncoder encoder;
  for (int count = 0; count < 100; ++count)
    encoder.put(int16_t(10 + count % 3), kEven);
  Bytes bytes = encoder.finish();
  RansDecoder decoder(bytes);
  for (int count = 0; count < 100; ++count)
    decoder.take(count == 50 ? kSkewed : kEven);
  EXPECT_FALSE(decoder.finished());
}

TEST(Stream, RefusesEveryFlippedBitAndEveryCut) {
  Bytes file = Stream{{3, 20, 30}, 5, {1, 2, 3}, Bytes(12, 7)}.serialise();
  Result<Stream> whole = Stream::parse(file);
  ASSERT_TRUE(whole);
  EXPECT_EQ(whole->serialise(), file);
  for (size_t bit = 0; bit < 8 * file.size(); ++bit) {
    Bytes damaged = file;
    damaged[bit / 8] ^= 1 << bit % 8;
    EXPECT_FALSE(Stream::parse(damaged)) << "bit " << bit;
  }
  for (size_t size = 0; size < file.size(); ++size)
    EXPECT_FALSE(Stream::parse(std::span(file).first(size))) << size << " bytes";
}

TEST(Stream, NeedsAByteForEveryTwoBlocks) {
  auto parses = [](int64_t height, int64_t width) {
    return bool(Stream::parse(Stream{{3, height, width}, 5, {}, Bytes(8)}.serialise()));
  };
  EXPECT_TRUE(parses(1, 256));
  EXPECT_FALSE(parses(1, 257));
  EXPECT_FALSE(parses(INT32_MAX, INT32_MAX));
}

} // namespace
} // namespace waiops::codec
