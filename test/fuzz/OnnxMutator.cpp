// libFuzzer's hooks for changing an ONNX model. Most changes to its bytes would break a length, so
// these change its fields.
#include "dialect/import/onnx/Call.h"
#include "test/fuzz/Harness.h"
#include "test/fuzz/TextMutator.h"

#include <onnx/onnx_pb.h>

#include <cmath>
#include <sstream>

namespace waiops::fuzz {
namespace {

namespace pb = google::protobuf;
using Field = pb::FieldDescriptor;

/// One value in a model. `index` is -1 unless the field is repeated.
struct Slot {
  pb::Message *message;
  const Field *field;
  int index;
};

void listSlots(pb::Message &message, std::vector<Slot> &slots) {
  const pb::Reflection &access = *message.GetReflection();
  std::vector<const Field *> fields;
  access.ListFields(message, &fields);
  for (const Field *field : fields) {
    bool repeated = field->is_repeated();
    for (int index = 0; index < (repeated ? access.FieldSize(message, field) : 1); ++index) {
      slots.push_back({&message, field, repeated ? index : -1});
      if (field->cpp_type() == Field::CPPTYPE_MESSAGE)
        listSlots(repeated ? *access.MutableRepeatedMessage(&message, field, index)
                           : *access.MutableMessage(&message, field),
                  slots);
    }
  }
}

class Mutator {
public:
  Mutator(onnx::ModelProto &model, unsigned seed) : model(model), random(seed) {}

  void mutate() {
    auto &nodes = *model.mutable_graph()->mutable_node();
    if (!nodes.empty() && random() % 6 == 0)
      return addAttribute(nodes[int(random() % nodes.size())]);
    std::vector<Slot> slots;
    listSlots(model, slots);
    Slot slot = pick(slots);
    const pb::Reflection &access = *slot.message->GetReflection();
    if (random() % 8 != 0)
      return change(slot, slot.index >= 0 && random() % 6 == 0);
    if (slot.index < 0)
      return access.ClearField(slot.message, slot.field);
    for (int at = slot.index + 1; at < access.FieldSize(*slot.message, slot.field); ++at)
      access.SwapElements(slot.message, slot.field, at - 1, at);
    access.RemoveLast(slot.message, slot.field);
  }

private:
  template <class List> typename List::value_type pick(const List &list) {
    return *std::next(list.begin(), random() % list.size());
  }

  float edgyReal() {
    if (random() % 2)
      return std::ldexp(float(edgyInteger(random)), -int(random() % 8));
    return pick(std::array{0.F, 1e-45F, 1e-30F, -1e-9F, 1e30F, 3e38F, INFINITY, -INFINITY, NAN});
  }

  /// The name of some tensor, or the empty one that leaves an operand out.
  std::string someName() {
    std::vector<std::string> names{""};
    for (const onnx::NodeProto &node : model.graph().node())
      for (const auto *list : {&node.input(), &node.output()})
        names.insert(names.end(), list->begin(), list->end());
    return pick(names);
  }

  std::string changed(std::string text, const std::string &field) {
    if (field == "op_type")
      return pick(importer::onnx::standardRules()).first;
    if (field == "input" || field == "output" || field == "name")
      return someName();
    if (field == "raw_data" && text.size() >= sizeof(int64_t) && random() % 4 != 0)
      return random() % 2 ? overwritten(text, edgyInteger(random)) : overwritten(text, edgyReal());
    size_t size = text.size();
    text.resize(size + (field == "raw_data" && size > 0 ? 0 : 24));
    size = LLVMFuzzerMutate(reinterpret_cast<uint8_t *>(text.data()), size, text.size());
    return field == "raw_data" ? text : text.substr(0, size);
  }

  template <class T> std::string overwritten(std::string bytes, T value) {
    std::memcpy(&bytes[random() % (bytes.size() / sizeof value) * sizeof value], &value,
                sizeof value);
    return bytes;
  }

  /// With `append`, the new value goes at the end of the list, and the old one stays.
  void change(const Slot &slot, bool append) {
    auto [message, field, index] = slot;
    const pb::Reflection &access = *message->GetReflection();
    auto store = [&](auto set, auto setAt, auto add, auto value) {
      if (append)
        (access.*add)(message, field, value);
      else if (index < 0)
        (access.*set)(message, field, value);
      else
        (access.*setAt)(message, field, index, value);
    };
    using R = pb::Reflection;
    switch (field->cpp_type()) {
    case Field::CPPTYPE_INT32:
      return store(&R::SetInt32, &R::SetRepeatedInt32, &R::AddInt32,
                   int32_t(random() % 2 ? random() % 24 : edgyInteger(random)));
    case Field::CPPTYPE_INT64:
      return store(&R::SetInt64, &R::SetRepeatedInt64, &R::AddInt64,
                   field->name() == "version" ? int64_t(random() % 25) : edgyInteger(random));
    case Field::CPPTYPE_FLOAT:
      return store(&R::SetFloat, &R::SetRepeatedFloat, &R::AddFloat, edgyReal());
    case Field::CPPTYPE_ENUM:
      return store(&R::SetEnumValue, &R::SetRepeatedEnumValue, &R::AddEnumValue,
                   int(random() % field->enum_type()->value_count()));
    case Field::CPPTYPE_STRING:
      return store(&R::SetString, &R::SetRepeatedString, &R::AddString,
                   changed(index < 0 ? access.GetString(*message, field)
                                     : access.GetRepeatedString(*message, field, index),
                           field->name()));
    case Field::CPPTYPE_MESSAGE:
      if (append)
        access.AddMessage(message, field)
            ->CopyFrom(access.GetRepeatedMessage(*message, field, index));
      return;
    default:
      return;
    }
  }

  /// One that the importer knows for this operator.
  void addAttribute(onnx::NodeProto &node) {
    auto rule = importer::onnx::standardRules().find(node.op_type());
    if (rule == importer::onnx::standardRules().end())
      return;
    std::istringstream words(rule->second.attributes + " consumed_inputs");
    onnx::AttributeProto &attribute = *node.add_attribute();
    attribute.set_name(pick(std::vector(std::istream_iterator<std::string>(words), {})));
    using A = onnx::AttributeProto;
    attribute.set_type(pick(std::array{A::INT, A::INTS, A::INTS, A::FLOAT}));
    if (attribute.type() == A::INT)
      attribute.set_i(edgyInteger(random));
    else if (attribute.type() == A::FLOAT)
      attribute.set_f(edgyReal());
    else
      for (int count = pick(std::array{1, 2, 2, 4}); count > 0; --count)
        attribute.add_ints(edgyInteger(random));
  }

  onnx::ModelProto &model;
  Random random;
};

/// Feeds the first graph's output to all the inputs of the second.
void chain(onnx::GraphProto &first, onnx::GraphProto second) {
  std::string prefix = std::to_string(first.node_size());
  auto rename = [&](std::string &name) {
    auto isNamed = [&](const auto &value) { return value.name() == name; };
    if (std::ranges::any_of(second.input(), isNamed))
      name = first.output(0).name();
    else if (!name.empty())
      name = prefix + name;
  };
  for (onnx::NodeProto &node : *second.mutable_node())
    for (auto *names : {node.mutable_input(), node.mutable_output()})
      std::ranges::for_each(*names, rename);
  for (onnx::TensorProto &tensor : *second.mutable_initializer())
    tensor.set_name(prefix + tensor.name());
  for (onnx::ValueInfoProto &output : *second.mutable_output())
    rename(*output.mutable_name());
  second.clear_input();
  first.clear_output();
  first.MergeFrom(second);
}

/// Gives 0, for libFuzzer to try again, if there is no room.
size_t write(const onnx::ModelProto &model, uint8_t *data, size_t most) {
  std::string bytes = model.SerializeAsString();
  return bytes.size() <= most ? bytes.copy(reinterpret_cast<char *>(data), most) : 0;
}

} // namespace

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed) {
  pb::LogSilencer silence;
  onnx::ModelProto model;
  if (seed % 8 == 0 || !model.ParseFromArray(data, int(size)))
    return LLVMFuzzerMutate(data, size, most);
  Mutator(model, seed).mutate();
  return write(model, data, most);
}

extern "C" size_t LLVMFuzzerCustomCrossOver(const uint8_t *one, size_t oneSize,
                                            const uint8_t *other, size_t otherSize, uint8_t *data,
                                            size_t most, unsigned seed) {
  pb::LogSilencer silence;
  onnx::ModelProto first, second;
  // libFuzzer would do this as often as all the rest.
  if (seed % 6 != 0 || !first.ParseFromArray(one, int(oneSize)) ||
      !second.ParseFromArray(other, int(otherSize)) || first.graph().output().empty())
    return 0;
  chain(*first.mutable_graph(), second.graph());
  return write(first, data, most);
}

} // namespace waiops::fuzz
