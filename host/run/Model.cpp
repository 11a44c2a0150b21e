#include "host/run/Model.h"

#include "runtime/core/Digest.h"

namespace waiops::host {

std::string Frame::digest() const {
  constexpr size_t kPiece = 4096;
  Digest digest;
  std::vector<int64_t> piece;
  for (const Array &output : outputs) {
    digest.addShape(output.shape);
    output.visit([&](const auto &values) {
      for (size_t start = 0; start < values.size(); start += kPiece) {
        piece.assign(values.data() + start,
                     values.data() + std::min(start + kPiece, values.size()));
        digest.addElements(piece);
      }
    });
  }
  return digest.finish();
}

Status Session::decode(Frame &frame) {
  WAIOPS_TRY(submit(frame));
  return wait();
}

} // namespace waiops::host
