// What the runtime reads: a bundle, or a session's saved state. No kernel is ever run.
#include "runtime/api/Session.h"
#include "runtime/core/Bands.h"
#include "runtime/core/KnownAnswer.h"
#include "test/fuzz/Arguments.h"
#include "test/fuzz/DryBackend.h"
#include "test/fuzz/Harness.h"

namespace waiops::fuzz {
namespace {

HostBuffer bufferOf(Tensor &tensor) {
  return {ElementType{}, tensor.data.data(), tensor.data.size() * sizeof(int64_t)};
}

bool isSmall(const DecodeShapes &shapes) {
  return areSmall(shapes.inputs) && areSmall(shapes.outputs) && areSmall(shapes.nextStates);
}

Status decode(Session &session, const fb::SignatureT &signature, const Arguments &arguments) {
  WAIOPS_TRY(session.reshape(arguments.shapes, arguments.scalars));
  std::vector<Tensor> inputs = arguments.tensors(signature), outputs(signature.outputs.size());
  for (size_t index = 0; index < inputs.size(); ++index)
    WAIOPS_TRY(session.bindInput(index, bufferOf(inputs[index])));
  for (size_t index = 0; index < outputs.size(); ++index) {
    outputs[index].data.resize(valueOf(session.outputShape(index)).elements());
    WAIOPS_TRY(session.bindOutput(index, bufferOf(outputs[index])));
  }
  WAIOPS_TRY(session.submit());
  WAIOPS_TRY(session.wait());
  WAIOPS_ASSIGN(Bytes saved, session.saveState());
  return session.restoreState(saved);
}

/// What a banded decode's copies rest on, at sizes that are too large to try.
void cut(const BandCutter &cutter) {
  cutter.obstacle();
  for (int64_t count : {int64_t{2}, cutter.mostBands()}) {
    Result<Bands> bands = cutter.cut(count);
    if (!accepted(bands))
      continue;
    for (const RowCut &rows : bands->outputs)
      for (int64_t band : {int64_t{0}, bands->count / 2, bands->count - 1}) {
        int64_t first = rows.firstRow(band), end = rows.endOfRightRows(band);
        int64_t begin = band == 0 ? 0 : rows.endOfRightRows(band - 1);
        expect(0 <= first && first <= begin && begin <= end && end <= first + rows.bandHeight,
               "a band holds the rows that it gives");
      }
  }
}

/// Whole, and then with too little memory for that, which takes bands.
void plan(const std::shared_ptr<Model> &model, int64_t height, int64_t width) {
  const fb::SignatureT &signature = *model->bundle->signature;
  Arguments arguments(signature, height, width);
  Result<DecodeShapes> shapes = evaluateSignature(signature, {arguments.shapes, arguments.scalars});
  if (!accepted(shapes))
    return;
  if (signature.rows)
    cut(BandCutter(signature, *shapes, arguments.scalars));
  Result<Plan> whole = planDecode(*model->variant, *shapes, arguments.scalars, 1);
  if (!accepted(whole) || !isSmall(*shapes))
    return;
  for (uint64_t cap : {whole->peakBytes, whole->peakBytes * 2 / 3})
    accepted(decode(*valueOf(Session::create(model, {.memoryCap = cap})), signature, arguments));
}

void readBundle(Input file) {
  Result<fb::BundleT> opened = openBundle(file);
  if (!accepted(opened))
    return;
  auto bundle = std::make_shared<const fb::BundleT>(std::move(*opened));
  const fb::SignatureT &signature = *bundle->signature;
  if (const fb::KnownAnswerT *answer = bundle->known_answer.get()) {
    std::vector<Shape> shapes = knownAnswerShapes(signature, *answer);
    if (isSmall(valueOf(evaluateSignature(signature, {shapes, answer->scalars}))))
      accepted(loadModel(openDryBackend(), bundle, {}));
  }
  for (const auto &variant : bundle->variants)
    if (auto model = loadModel(openDryBackend(), bundle, {variant->name, false}); accepted(model))
      for (auto [height, width] : {std::pair{1, 1}, {48, 4}, {4000, 4000}})
        plan(*model, height, width);
}

/// Its states are those of seeds.py: of 1, 2, 4 and 8 bytes an element.
std::shared_ptr<Model> modelWithStates() {
  auto bundle = std::make_shared<fb::BundleT>();
  bundle->source_hash = std::string(64, 'a');
  bundle->signature = std::make_unique<fb::SignatureT>();
  bundle->signature->max_elems = uint64_t{1} << 32;
  fb::VariantT &variant = *bundle->variants.emplace_back(std::make_unique<fb::VariantT>());
  variant.target = toJson(namedTargets().front());
  for (uint8_t bytes : {0, 1, 2, 4, 8}) {
    fb::InputT &input = *bundle->signature->inputs.emplace_back(std::make_unique<fb::InputT>());
    input.channels = 2;
    input.max_height = 3;
    input.lo = -3;
    input.hi = bytes ? int64_t{1} << (8 * bytes - 2) : 0;
    if (bytes)
      input.state = std::make_unique<fb::StateT>();
    variant.inputs.emplace_back(std::make_unique<fb::PortT>())->element_bytes = bytes;
  }
  return valueOf(loadModel(openDryBackend(), bundle, {}));
}

void readState(Input file) {
  static const std::unique_ptr<Session> session = valueOf(Session::create(modelWithStates(), {}));
  Bytes before = valueOf(session->saveState());
  if (!accepted(session->restoreState(file))) {
    expect(valueOf(session->saveState()) == before, "a failure leaves the state as it was");
    return;
  }
  Bytes saved = valueOf(session->saveState());
  expect(saved.size() == file.size(), "a state is saved in as many bytes as it was read from");
  valueOf(session->restoreState(saved));
}

} // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  Bytes file = withRightChecksum({data, size});
  (looksLikeBundle(file) ? readBundle : readState)(file);
  return 0;
}

/// Offsets and lengths do not survive a change of size, so most changes are made in place.
extern "C" size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed) {
  constexpr size_t kWindow = 16;
  if (size < kWindow || seed % 4 == 0)
    return LLVMFuzzerMutate(data, size, most);
  LLVMFuzzerMutate(data + seed / 4 % (size - kWindow + 1), kWindow, kWindow);
  return size;
}

} // namespace waiops::fuzz
