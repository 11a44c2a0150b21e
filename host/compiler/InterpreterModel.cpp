#include "host/compiler/InterpreterModel.h"

#include "dialect/interpreter/Interpreter.h"
#include "host/terminal/Activity.h"
#include "runtime/core/Bundle_generated.h"

namespace waiops::host {
namespace {

class InterpreterSession : public Session {
public:
  InterpreterSession(const Graph &graph, InterpreterOptions options)
      : interpreter(graph, options) {}

  Status submit(Frame &next) override {
    frame = &next;
    return ok();
  }

  Status wait() override {
    Activity interpreting("interpreting");
    std::vector<Tensor> inputs;
    for (const Array &input : frame->inputs)
      inputs.push_back(input.widened());
    WAIOPS_ASSIGN(std::vector<Tensor> outputs, interpreter.decode(inputs, frame->scalars));
    frame->outputs.clear();
    for (Tensor &output : outputs)
      frame->outputs.push_back(Array::of(std::move(output)));
    return ok();
  }

  Result<std::vector<Tensor>> state() override { return interpreter.state(); }
  Status setState(std::vector<Tensor> state) override {
    return interpreter.setState(std::move(state));
  }

private:
  Interpreter interpreter;
  Frame *frame = nullptr;
};

class InterpreterModel : public Model {
public:
  InterpreterModel(std::shared_ptr<const Graph> graph, bool checkBounds)
      : Model(Interface(std::make_shared<fb::SignatureT>(signatureOf(*graph))), "interp", ""),
        graph(std::move(graph)),
        options{.checkBounds = checkBounds, .progress = {Activity::hear, nullptr}} {}

  Result<std::unique_ptr<Session>> createSession(const SessionOptions &wanted) override {
    if (wanted.memoryCap != 0)
      return Failure{Code::DeviceLimit,
                     "the interpreter cannot keep to --memory; choose a device that can"};
    return {std::make_unique<InterpreterSession>(*graph, options)};
  }

private:
  std::shared_ptr<const Graph> graph;
  InterpreterOptions options;
};

} // namespace

std::unique_ptr<Model> interpreterModel(std::shared_ptr<const Graph> graph, bool checkBounds) {
  return std::make_unique<InterpreterModel>(std::move(graph), checkBounds);
}

} // namespace waiops::host
