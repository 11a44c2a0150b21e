// Turns a model's outputs into files, and into a video's frames. Internal.
#pragma once

#include "host/files/FileOptions.h"
#include "host/files/Sink.h"
#include "host/files/TensorSpec.h"
#include "host/files/Y4m.h"

namespace waiops::host {

/// Whether the output can be written to `path`, as far as that is known before the decode.
Status checkWritable(const std::string &path, const TensorSpec &output, const FileContext &context,
                     const FileOptions &options);

struct Output {
  const Array &array;
  const TensorSpec &spec;
};

/// Writes one file, which `checkWritable` has passed.
class OutputWriter {
public:
  /// A video takes the rate and the like from `source`, and whatever else the outputs leave open.
  OutputWriter(std::string path, Sink sink, FileContext context, FileOptions options,
               VideoFormat source)
      : path(std::move(path)), sink(std::move(sink)), context(std::move(context)), options(options),
        format(std::move(source)) {}

  /// One output, once. A video takes luma and then any chroma, once for each frame.
  Status write(const std::vector<Output> &outputs);

private:
  Status writeNpy(Output output) const;
  Status writePicture(Output output) const;
  Status writeFrame(const std::vector<Output> &outputs);

  Result<VideoFormat> formatOf(const std::vector<Output> &outputs) const;
  Result<int> depthOf(const std::vector<Output> &outputs) const;
  /// Gives `take` the output as samples of `depth` bits. `holder` names the file in an error.
  Status withSamples(Output output, int depth, std::string_view holder,
                     const std::function<Status(const Array &)> &take) const;

  std::string path;
  Sink sink;
  FileContext context;
  FileOptions options;
  VideoFormat format; ///< The source's, until a frame has been written.
  size_t frames = 0;
};

} // namespace waiops::host
