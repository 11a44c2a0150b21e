// The operators that carry out a layer once its operands are integers. Internal.
#pragma once

#include "dialect/import/emit/GraphBuilder.h"
#include "dialect/import/real/Network.h"

namespace waiops::importer {

/// `levels` are whole numbers, laid out as Layer::weights.
int emitConvolution(GraphBuilder &graph, const Layer &conv, int tensor,
                    const std::vector<float> &levels, const Integers &bias);

/// A layer that moves or selects elements, other than Concat. `like` is an Expand's second operand.
int emitMove(GraphBuilder &graph, const Network &network, const Layer &move, int tensor, int like);

/// Whether such a layer needs one scale for all of its operand's channels.
bool mixesChannels(const Layer &move);
/// The channel, of an operand that has `count`, whose scale a channel of the result has.
int64_t sourceOf(const Layer &move, int64_t channel, int64_t count);

} // namespace waiops::importer
