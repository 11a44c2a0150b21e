// Weighs a message of Protocol Buffers before it is parsed: two bytes of a file can stand for an
// object of hundreds. Internal.
#pragma once

#include "runtime/core/Status.h"

namespace google::protobuf {
class Descriptor;
} // namespace google::protobuf

namespace waiops::importer::onnx {

/// TooLarge if it nests too deeply, or would take more memory than a file of its size may. Damage
/// is left for the parser to find.
Status checkOutline(std::string_view bytes, const google::protobuf::Descriptor &type);

} // namespace waiops::importer::onnx
