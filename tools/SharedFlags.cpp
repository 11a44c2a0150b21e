#include "tools/SharedFlags.h"

namespace waiops::tools {

Flag addModels(Flags &flags) {
  return flags
      .value(flags.compiler ? "MODEL" : "BUNDLE", flags.options.paths, "",
             flags.compiler ? "A graph (.json, .wai) or a bundle (.waib)" : "A .waib file")
      .required();
}

void addJson(Flags &flags) { flags.toggle("--json", flags.options.json, "Print JSON"); }

Flag addMode(Flags &flags) {
  return flags.value("--mode", flags.options.mode, "MODE",
                     "default, wide, untiled, tiled or acc32: the forms allowed, never the bits");
}

void addPasses(Flags &flags) {
  flags
      .value("--passes", flags.options.passes, "on|off",
             "With the optimisation passes off, nothing is fused and no buffer is reused")
      .oneOf({"on", "off"});
}

void addTiles(Flags &flags) {
  flags.value("--tiles", flags.options.tiles, "FILE", "A table of tile choices, from `tune`");
}

Flag addCandidates(Flags &flags, const char *help) {
  return flags.value("--candidates", flags.options.candidates, "N", help).wholeNumber(1, 256);
}

void addTargets(Flags &flags) {
  flags
      .value("--target", flags.options.targets, "T[,T...]",
             "Names, such as vulkan-matrix, or files from `waiops devices --json`")
      .oneEach()
      .commaSeparated();
  flags.toggle("--no-base", flags.options.noBase,
               "Leave out vulkan-base, which runs on any device");
}

void addCache(Flags &flags) {
  flags.value("--cache-dir", flags.options.cacheFolder, "DIR",
              "Where compiled code is kept; by default $WAIOPS_CACHE_DIR, or ~/.cache/waiops");
  flags.toggle("--no-cache", flags.options.noCache, "Neither read nor write the cache");
}

void addThreads(Flags &flags) {
  flags
      .value("--threads", flags.options.threads, "N",
             "The most threads to work on; by default one a core")
      .wholeNumber(1, 4096);
}

void addCheckBounds(Flags &flags) {
  flags.toggle("--check-bounds", flags.options.checkBounds,
               "The interpreter holds every value that it forms to its interval");
}

void addDevice(Flags &flags) {
  Options &options = flags.options;
  flags.value("--device", options.device.name, "DEVICE",
              flags.compiler ? "auto (a hardware GPU, or else the CPU), vulkan[:N], cpu or interp"
                             : "auto (a hardware GPU, or else the CPU), vulkan[:N] or cpu");
  flags.value("--target", options.device.target, "T",
              "Restrict the device to a lesser target, such as vulkan-dot");
  flags
      .value("--memory", options.memoryBytes, "BYTES",
             "Cap a decode's working memory: 64K, 256M, 2G")
      .byteCount();
  addThreads(flags);
  flags.toggle("-v,--verbose", options.verbose, "Say what is being done, on standard error");
  // For testing the limits and the fallback on a machine with no GPU.
  flags.value("--max-buffer", options.device.maxBufferBytes, "BYTES", "").byteCount().hidden();
  flags.toggle("--accept-software", options.device.acceptSoftware, "").hidden();
  if (flags.compiler) {
    addTiles(flags);
    addCheckBounds(flags);
  }
}

void addLoading(Flags &flags) {
  addDevice(flags);
  if (Flag mode = addMode(flags); !flags.compiler)
    mode.hidden(); // A bundle has its mode already.
  flags.value("--variant", flags.options.variant, "NAME", "Use only this variant of the bundle");
  addCache(flags);
}

void addReading(Flags &flags) {
  FileOptions &files = flags.options.frames.files;
  flags.toggle("--hwc", files.hwc, "Arrays whose last axis has the channels are (H, W, C)");
  flags.toggle("--grey,--gray", files.grey,
               "Give the luma of a colour picture, video or array to an input of one channel");
  flags.toggle("--rgb", files.rgb,
               "Give a grey picture or array, or CMYK, to an input of three channels");
  flags.toggle("--drop-alpha", files.dropAlpha,
               "Ignore a picture's transparency, or an array's alpha");
  flags.toggle("--ignore-orientation", files.ignoreOrientation,
               "Take a JPEG as it is stored, whatever its EXIF orientation");
  flags.toggle("--upsample-chroma", files.upsampleChroma,
               "Give 4:2:0, 4:2:2 or mono video to an input of three channels");
  flags
      .value("--depth", files.depth, "BITS",
             "Scale pictures and video to this depth, for inputs that hold it; write video with it")
      .wholeNumber(8, 16);
}

Flag addSizes(Flags &flags) {
  return flags
      .value("--size", flags.options.sizes, "HxW",
             "The first input's sides. With several models: once, or once for each")
      .oneEach();
}

void addLeastScalars(Flags &flags) {
  flags
      .value("--scalar", flags.options.frames.scalars, "NAME=V",
             "A scalar; by default its least value")
      .oneEach();
}

} // namespace waiops::tools
