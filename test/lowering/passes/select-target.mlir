// RUN: waiops-opt %s --waiops-select-target | FileCheck %s --check-prefix=DEFAULT
// DEFAULT: module attributes {waiops.mode = "default", waiops.target = "vulkan-base"}

// RUN: waiops-opt %s --waiops-select-target="target=vulkan-matrix mode=wide lanes" \
// RUN:   | FileCheck %s --check-prefix=LANES
// LANES: module attributes {waiops.lanes, waiops.mode = "wide", waiops.target = "vulkan-matrix"}

// The one known layout is for subgroups of 32.
// RUN: waiops-opt %s --waiops-select-target="target=vulkan-matrix-sg8 lanes" \
// RUN:   | FileCheck %s --check-prefix=PORTABLE
// PORTABLE: module attributes {waiops.mode = "default", waiops.target = "vulkan-matrix-sg8"}

// A target from a file is recorded whole, even if it borrows a known name.
// RUN: echo '{"name": "vulkan-base", "shared_bytes": 20000}' > %t.json
// RUN: waiops-opt %s --waiops-select-target=target=%t.json | FileCheck %s --check-prefix=FILE
// FILE: waiops.target = "{\22name\22:\22vulkan-base\22,{{.*}}\22shared_bytes\22:20000,

module {
}
