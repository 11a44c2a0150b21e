// DEFINE: %{fails} = not waiops-opt %s 2>&1

// RUN: %{fails} --waiops-select-target=target=voodoo | FileCheck %s --check-prefix=TARGET
// TARGET: error: unknown target 'voodoo': give vulkan-base, vulkan-dot,

// RUN: echo '{"name": "odd", "int64": 1}' > %t.json
// RUN: %{fails} --waiops-lower=target=%t.json | FileCheck %s --check-prefix=FILE
// FILE: error: {{.*}} is not a target: 'int64' must be true or false

// RUN: %{fails} --waiops-select-target=mode=hasty | FileCheck %s --check-prefix=MODE
// MODE: error: unknown mode hasty

// RUN: %{fails} --waiops-choose-forms | FileCheck %s --check-prefix=BOUNDS
// RUN: %{fails} --waiops-lower | FileCheck %s --check-prefix=BOUNDS
// BOUNDS: error: 'waiops.abs' op has no bounds; run --waiops-certify first

// RUN: %{fails} --waiops-certify --waiops-build-kernels | FileCheck %s --check-prefix=KERNELS
// KERNELS: error: 'waiops.graph' op has no kernels chosen; run --waiops-decide first

// RUN: %{fails} --waiops-choose-tiles=table=tiles | FileCheck %s --check-prefix=TABLE
// TABLE: error: the tile table is not JSON

waiops.graph(%x: !waiops.tensor<1, [-9, 9]>) {
  %y = waiops.abs %x : (!waiops.tensor<1, [-9, 9]>) -> !waiops.tensor<1>
  waiops.output %y : !waiops.tensor<1>
}
