#include "runtime/vulkan/ConversionKernel.h"

#include "runtime/core/Text.h"
#include "runtime/vulkan/SpirvWriter.h"

#include <algorithm>

namespace waiops::vulkan {
namespace {

using Id = SpirvWriter::Id;
using enum SpirvWriter::Operation;

constexpr uint32_t kThreads = 128;
constexpr uint32_t kFrom = 0, kTo = 1, kStrays = 2;

/// Those of 64 bits take two words, the low one first.
enum Parameter : uint32_t {
  ThreadCount,
  LastPosition,
  LastChannel,
  Plane,
  Width,
  Pitch,
  First,
  ChannelStride,
  RowStride,
  ColumnStride,
  Port,
  Addend,
  MinusLeast = Addend + 2,
  Span = MinusLeast + 2,
  ParameterCount = Span + 2,
};

struct Wide {
  Id low, high;
};

struct Element {
  Id place;    ///< In the attachment's memory.
  Id position; ///< In (C, H, W) order.
};

class Converter : SpirvWriter {
public:
  explicit Converter(const Attachment &outer)
      : SpirvWriter(outer.check ? 3 : 2, ParameterCount, kThreads), outer(outer) {}

  /// A thread fills a whole word, or one element if that is more.
  Result<ConversionKernel> inwards(const Destination &to, size_t port) {
    uint32_t lanes = std::max(4 / to.bytes, 1U);
    forEachThread([&](Id number) {
      Id packed = constant(0), first = with(Multiply, number, lanes);
      for (uint32_t lane = 0; lane < lanes; ++lane) {
        Element element = to.pitch == 0 ? inPlanes(first, lane) : inPixels(first, lane);
        Wide value = read(outer.type, element.place);
        value = add(outer.check ? checked(value, element.position) : value, Addend);
        if (lanes == 1)
          return write(to.bytes, number, value);
        Id bits = with(ShiftLeft, with(And, value.low, maskOf(to.bytes)), 8 * to.bytes * lane);
        packed = apply(Or, packed, bits);
      }
      store(kTo, number, packed);
    });
    return kernel(lanes, to, port);
  }

  Result<ConversionKernel> fromPort(unsigned portBytes) {
    forEachThread([&](Id position) {
      Wide value = add(read({portBytes, true}, position), Addend);
      write(outer.type.bytes, placeOf(position), value);
    });
    return kernel(1, {.addend = outer.addend}, 0);
  }

private:
  static uint32_t maskOf(unsigned bytes) { return (1U << 8 * bytes) - 1; }

  Id with(Operation operation, Id left, uint32_t right) {
    return apply(operation, left, constant(right));
  }

  void forEachThread(const std::function<void(Id)> &body) {
    Id number = thread();
    when(apply(Less, number, parameter(ThreadCount)), [&] { body(number); });
  }

  Id atMost(Id value, Id most) { return select(apply(Less, most, value), most, value); }

  /// Negative strides work as they are, modulo 2^32.
  Id placeOf(Id channel, Id pixel) {
    Id place = parameter(First);
    auto step = [&](Id count, Parameter stride) {
      place = apply(Add, place, apply(Multiply, count, parameter(stride)));
    };
    step(channel, ChannelStride);
    if (outer.placement) {
      step(apply(Divide, pixel, parameter(Width)), RowStride);
      pixel = apply(Remainder, pixel, parameter(Width));
    }
    step(pixel, ColumnStride);
    return place;
  }

  Id placeOf(Id position) {
    if (!outer.placement && outer.pitch == 0)
      return position;
    Id plane = parameter(Plane), channel = apply(Divide, position, plane);
    return placeOf(channel, apply(Remainder, position, plane));
  }

  /// The source of element `first + lane` of a dense tensor. Past the end, the last is repeated.
  Element inPlanes(Id first, uint32_t lane) {
    Id at = with(Add, first, lane), position = atMost(at, parameter(LastPosition));
    return {placeOf(position), position};
  }

  /// The same for pixels, none of which shares a word. Their padding repeats the last channel.
  Element inPixels(Id first, uint32_t lane) {
    Id pitch = parameter(Pitch), pixel = apply(Divide, first, pitch);
    Id at = with(Add, apply(Remainder, first, pitch), lane);
    Id channel = atMost(at, parameter(LastChannel));
    return {placeOf(channel, pixel), apply(Add, apply(Multiply, channel, parameter(Plane)), pixel)};
  }

  /// The word that holds an element of 1 or 2 bytes, and the bit at which it starts.
  std::pair<Id, Id> wordAndShift(unsigned bytes, Id index) {
    Id at = with(Divide, index, 4 / bytes);
    return {at, with(Multiply, with(Remainder, index, 4 / bytes), 8 * bytes)};
  }

  Wide read(ElementType type, Id index) {
    if (type.bytes == 8) {
      Id at = with(Multiply, index, 2);
      return {load(kFrom, at), load(kFrom, with(Add, at, 1))};
    }
    Id low = 0;
    if (type.bytes == 4) {
      low = load(kFrom, index);
    } else {
      auto [at, shift] = wordAndShift(type.bytes, index);
      uint32_t spare = 32 - 8 * type.bytes;
      Id top = with(ShiftLeft, apply(ShiftRight, load(kFrom, at), shift), spare);
      low = with(type.isSigned ? ShiftRightSigned : ShiftRight, top, spare);
    }
    return {low, type.isSigned ? with(ShiftRightSigned, low, 31) : constant(0)};
  }

  void write(unsigned bytes, Id index, Wide value) {
    if (bytes == 8) {
      Id at = with(Multiply, index, 2);
      store(kTo, at, value.low);
      store(kTo, with(Add, at, 1), value.high);
    } else if (bytes == 4) {
      store(kTo, index, value.low);
    } else {
      // The word's other bytes are other threads', or the application's. No one else changes these.
      auto [at, shift] = wordAndShift(bytes, index);
      Id old = apply(ShiftRight, loadAtomically(kTo, at), shift);
      Id flips = with(And, apply(Xor, old, value.low), maskOf(bytes));
      update(AtomicXor, kTo, at, apply(ShiftLeft, flips, shift));
    }
  }

  Wide add(Wide value, Parameter other) {
    Id low = apply(Add, value.low, parameter(other));
    Id high = apply(Add, value.high, parameter(other + 1));
    Id carried = with(Add, high, 1);
    return {low, select(apply(Less, low, value.low), carried, high)};
  }

  /// How far the value is above the least allowed; 0 for a stray.
  Wide checked(Wide value, Id position) {
    Wide above = add(value, MinusLeast), span{parameter(Span), parameter(Span + 1)};
    Id byHigh = apply(Less, span.high, above.high), level = apply(Equal, span.high, above.high);
    Id stray = apply(Either, byHigh, apply(Both, level, apply(Less, span.low, above.low)));
    when(stray, [&] { update(AtomicMinimum, kStrays, parameter(Port), position); });
    return {select(stray, constant(0), above.low), select(stray, constant(0), above.high)};
  }

  Result<ConversionKernel> kernel(uint32_t lanes, const Destination &to, size_t port) {
    int64_t elements = outer.shape.elements(), plane = outer.shape.height * outer.shape.width;
    int64_t count = ((to.pitch == 0 ? elements : plane * to.pitch) + lanes - 1) / lanes;
    if (elements > INT32_MAX)
      return Failure{Code::DeviceLimit,
                     joinText("a tensor of ", elements,
                              " elements needs converting, and the most is ", INT32_MAX)};
    std::vector<uint32_t> values(ParameterCount);
    values[ThreadCount] = count;
    values[LastPosition] = elements - 1;
    values[LastChannel] = outer.shape.channels - 1;
    values[Plane] = plane;
    values[Width] = outer.shape.width;
    values[Pitch] = to.pitch;
    values[Port] = port;
    Placement placement = outer.placement.value_or(Placement{.strides = {1, 0, outer.pitch}});
    values[First] = placement.first;
    std::ranges::copy(placement.strides, &values[ChannelStride]);
    auto setWide = [&](Parameter at, uint64_t value) {
      values[at] = value;
      values[at + 1] = value >> 32;
    };
    ValueRange allowed = outer.check.value_or(ValueRange{});
    auto least = static_cast<uint64_t>(allowed.lo);
    setWide(Addend, to.addend + least);
    setWide(MinusLeast, -least);
    setWide(Span, static_cast<uint64_t>(allowed.hi) - least);
    return ConversionKernel{finish(), std::move(values), outer.check ? 3U : 2U,
                            static_cast<uint32_t>((count + kThreads - 1) / kThreads)};
  }

  const Attachment &outer;
};

} // namespace

Result<ConversionKernel> conversionOfInput(const Attachment &from, const Destination &to,
                                           size_t port) {
  return Converter(from).inwards(to, port);
}

Result<ConversionKernel> conversionFromPort(unsigned portBytes, const Attachment &to) {
  return Converter(to).fromPort(portBytes);
}

} // namespace waiops::vulkan
