#include "dialect/import/onnx/Outline.h"

#include "runtime/core/Text.h"

#include <google/protobuf/descriptor.h>
#include <google/protobuf/io/coded_stream.h>

#include <algorithm>

namespace waiops::importer::onnx {
namespace {

using google::protobuf::Descriptor;
using google::protobuf::FieldDescriptor;

constexpr int kDeepest = 64;
/// About what each takes in memory, parsed and then copied. A list has room to grow.
constexpr int64_t kMessageBytes = 128, kRichMessageBytes = 512, kStringBytes = 96,
                  kNumberBytes = 16;
constexpr int64_t kSmallFile = int64_t{10} << 20, kLeastAllowance = int64_t{128} << 20;

enum Wire { Varint = 0, Fixed64 = 1, Delimited = 2, StartGroup = 3, EndGroup = 4, Fixed32 = 5 };

struct Scale {
  int64_t left;
  bool tooDeep = false;

  /// False where it cannot go on. Without a type, all fields are unknown.
  bool weigh(google::protobuf::io::CodedInputStream &in, const Descriptor *type, int depth) {
    tooDeep |= depth > kDeepest;
    if (tooDeep)
      return false;
    while (uint32_t tag = left < 0 ? 0 : in.ReadTag()) {
      const FieldDescriptor *field = type ? type->FindFieldByNumber(int(tag >> 3)) : nullptr;
      uint64_t value = 0;
      uint32_t wire = tag & 7;
      left -= !field || field->is_repeated() ? kNumberBytes : 2;
      if (wire == EndGroup)
        return true;
      if (wire == StartGroup) {
        left -= kMessageBytes;
        if (!weigh(in, nullptr, depth + 1))
          return false;
      } else if (wire == Fixed32 || wire == Fixed64) {
        if (!in.Skip(wire == Fixed32 ? 4 : 8))
          return false;
      } else if (!in.ReadVarint64(&value) ||
                 (wire != Varint && !weighContents(in, field, value, depth))) {
        return false;
      }
    }
    return left >= 0;
  }

  bool weighContents(google::protobuf::io::CodedInputStream &in, const FieldDescriptor *field,
                     uint64_t given, int depth) {
    // The parser works through a message that is cut short before it notices.
    auto length = int(std::min<uint64_t>(given, in.BytesUntilLimit()));
    if (const Descriptor *type = field ? field->message_type() : nullptr) {
      left -= type->field_count() > 5 ? kRichMessageBytes : kMessageBytes;
      int outer = in.PushLimit(length);
      bool whole = weigh(in, type, depth + 1);
      in.PopLimit(outer);
      return whole;
    }
    left -= kStringBytes;
    const void *data = nullptr;
    int size = 0;
    if (field && field->is_packable() && field->type() != FieldDescriptor::TYPE_FLOAT &&
        field->type() != FieldDescriptor::TYPE_DOUBLE && in.GetDirectBufferPointer(&data, &size)) {
      const auto *first = static_cast<const uint8_t *>(data);
      left -= std::count_if(first, first + length, [](uint8_t byte) { return byte < 0x80; }) *
              (field->type() == FieldDescriptor::TYPE_INT32 ? kNumberBytes / 2 : kNumberBytes);
    }
    return in.Skip(length);
  }
};

} // namespace

Status checkOutline(std::string_view bytes, const Descriptor &type) {
  int64_t allowed = std::max(kLeastAllowance, kNumberBytes * (std::ssize(bytes) - kSmallFile));
  Scale scale{allowed};
  google::protobuf::io::CodedInputStream in(reinterpret_cast<const uint8_t *>(bytes.data()),
                                            int(bytes.size()));
  scale.weigh(in, &type, 1);
  if (scale.tooDeep)
    return Failure{Code::TooLarge, joinText("it nests more than ", kDeepest, " levels deep")};
  if (scale.left < 0)
    return Failure{Code::TooLarge, joinText("it has so many parts that they would take over ",
                                            allowed >> 20, " MiB to hold")};
  return ok();
}

} // namespace waiops::importer::onnx
