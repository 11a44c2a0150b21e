// The flags that several commands have. Internal.
#pragma once

#include "tools/CommandLine.h"

namespace waiops::tools {

/// One or more graphs or bundles.
Flag addModels(Flags &flags);
void addJson(Flags &flags);

Flag addMode(Flags &flags);
void addPasses(Flags &flags);
void addTiles(Flags &flags);
Flag addCandidates(Flags &flags, const char *help);
/// What to compile for, with no device at hand.
void addTargets(Flags &flags);
void addCache(Flags &flags);

void addThreads(Flags &flags);
void addCheckBounds(Flags &flags);
/// --device, and what restricts or observes it.
void addDevice(Flags &flags);
/// A device, and how a model gets onto it.
void addLoading(Flags &flags);

/// What settles the meaning of an input file.
void addReading(Flags &flags);

/// For timing: one --size for each model, and scalars that have defaults.
Flag addSizes(Flags &flags);
void addLeastScalars(Flags &flags);

} // namespace waiops::tools
