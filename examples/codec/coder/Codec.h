// A mean-scale hyperprior image codec. Internal to the example.
//
//   pixels --analysis--> latents --hyper_analysis--> hyper-latents ==> stream
//                           |                              |
//                           |       mean, table <--hyper_synthesis
//                           v            |
//               (latent - mean) / step ==+==> stream --synthesis--> pixels
//
// Both ends run hyper_synthesis. If they disagreed on one latent's table, everything after it would
// be decoded as noise. On waiops they cannot, whatever their devices.
#pragma once

#include "examples/codec/coder/Model.h"

namespace waiops::codec {

/// Takes grey or RGB samples from 0 to 255. Both directions refuse a picture that has more than
/// `maxPixels` once it is padded to whole blocks.
Result<Stream> encode(Model &model, const Planes &picture, int64_t quality, int64_t maxPixels);

/// Time and memory are in proportion to the stream's length at worst, whoever wrote it.
Result<Planes> decode(Model &model, const Stream &stream, int64_t maxPixels);

} // namespace waiops::codec
