// RUN: waiops-opt %s --split-input-file --waiops-certify --mlir-print-local-scope | FileCheck %s

// A convolution's bound comes from each channel's own weights.
// CHECK-LABEL: waiops.conv
// CHECK-SAME: index = 0
// CHECK-SAME: -> !waiops.tensor<2, [100, 127], [-27, 9]>
waiops.graph(%a: !waiops.tensor<1, [2, 9]>) {
  %y = waiops.conv %a {channels = 2, kernel = array<i64: 1, 2>, weights = dense<[1, 2, -3, 1]> : tensor<4xi8>, bias = dense<[100, 0]> : tensor<2xi8>}
      : (!waiops.tensor<1, [2, 9]>) -> !waiops.tensor<2>
  waiops.output %y : !waiops.tensor<2>
}

// -----

// A transposed one counts one residue class: taps 0 and 2, or tap 1.
// CHECK-LABEL: waiops.conv_transpose
// CHECK-SAME: -> !waiops.tensor<1, [0, 909]>
waiops.graph(%a: !waiops.tensor<1, [0, 9]>) {
  %y = waiops.conv_transpose %a {channels = 1, kernel = array<i64: 1, 3>, weights = dense<[1, 10, 100]> : tensor<3xi8>, stride = array<i64: 1, 2>}
      : (!waiops.tensor<1, [0, 9]>) -> !waiops.tensor<1>
  waiops.output %y : !waiops.tensor<1>
}

// -----

// A square is not negative.
// CHECK-LABEL: waiops.mul
// CHECK-SAME: -> !waiops.tensor<1, [0, 81]>
waiops.graph(%a: !waiops.tensor<1, [-5, 9]>) {
  %y = waiops.mul %a, %a
      : (!waiops.tensor<1, [-5, 9]>, !waiops.tensor<1, [-5, 9]>) -> !waiops.tensor<1>
  waiops.output %y : !waiops.tensor<1>
}

// -----

// A table is bounded by the entries that can be reached.
// CHECK-LABEL: waiops.table
// CHECK-SAME: -> !waiops.tensor<1, [12, 28]>
waiops.graph(%a: !waiops.tensor<1, [5, 9]>) {
  %y = waiops.table %a {origin = 0, frac = 2, values = dense<[-100, 3, 7, 5, 100]> : tensor<5xi8>}
      : (!waiops.tensor<1, [5, 9]>) -> !waiops.tensor<1>
  waiops.output %y : !waiops.tensor<1>
}

// -----

// The product of two tensors can be.
// CHECK-LABEL: waiops.mul
// CHECK-SAME: -> !waiops.tensor<1, [-45, 81]>
waiops.graph(%a: !waiops.tensor<1, [-5, 9]>, %b: !waiops.tensor<1, [-5, 9]>) {
  %y = waiops.mul %a, %b
      : (!waiops.tensor<1, [-5, 9]>, !waiops.tensor<1, [-5, 9]>) -> !waiops.tensor<1>
  waiops.output %y : !waiops.tensor<1>
}

// -----

// A sum over positions takes their number from the plan.
// CHECK-LABEL: waiops.reduce
// CHECK-SAME: positions = 12
// CHECK-SAME: -> !waiops.tensor<1, [-60, 108]>
waiops.graph(%a: !waiops.tensor<1, [-5, 9]> #waiops.input<name = "a", max_h = 3, max_w = 4>) {
  %y = waiops.reduce %a {kind = "sum", over = "positions"}
      : (!waiops.tensor<1, [-5, 9]>) -> !waiops.tensor<1>
  waiops.output %y : !waiops.tensor<1>
}

// -----

// Looser bounds give way to the normative ones, and an index is kept.
// CHECK-LABEL: waiops.abs
// CHECK-SAME: index = 7
// CHECK-SAME: -> !waiops.tensor<1, [0, 9]>
waiops.graph(%a: !waiops.tensor<1, [-5, 9]>) {
  %y = waiops.abs %a {index = 7} : (!waiops.tensor<1, [-5, 9]>) -> !waiops.tensor<1, [0, 255]>
  waiops.output %y : !waiops.tensor<1, [0, 255]>
}
