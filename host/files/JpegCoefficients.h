// Lets libjpeg read through a file of several scans without holding its coefficients. Internal.
#pragma once

struct jpeg_decompress_struct;

namespace waiops::host {

/// To read a scan's codes, it is enough to know which coefficients earlier scans left nonzero: one
/// bit in place of sixteen. After this, the decoder is fit only for `jpeg_read_coefficients`, whose
/// result means nothing.
void forgetCoefficients(jpeg_decompress_struct &jpeg);

} // namespace waiops::host
