// The inner product that each target gives a tiled sum.
// DEFINE: %{target} =
// DEFINE: %{forms} = waiops-opt %s --waiops-certify --waiops-select-target=target=%{target} \
// DEFINE:   --waiops-choose-forms | FileCheck %s --implicit-check-not=waiops.reason

// REDEFINE: %{target} = vulkan-base
// RUN: %{forms} --check-prefix=SCALAR

// REDEFINE: %{target} = vulkan-dot
// RUN: %{forms} --check-prefix=DOT

// REDEFINE: %{target} = vulkan-matrix
// RUN: %{forms} --check-prefix=MATRIX

// REDEFINE: %{target} = vulkan-matrix-sg8
// RUN: %{forms} --check-prefix=MATRIX

// Usable matrices have 8 or 16 rows, 16 columns and a depth of 16 or 32, on at least 4 lanes.
// REDEFINE: %{target} = %t.json
// DEFINE: %{write} = printf > %t.json '{"name": "other", "packed_dot": true, \
// DEFINE:   "matrix": {"rows": %%d, "columns": %%d, "depth": %%d}, "subgroup_size": %%d}'
// RUN: %{write} 16 16 16 64 && %{forms} --check-prefix=MATRIX
// RUN: %{write} 8 16 32 16 && %{forms} --check-prefix=MATRIX
// RUN: %{write} 16 16 32 4 && %{forms} --check-prefix=MATRIX
// RUN: %{write} 16 16 32 2 && %{forms} --check-prefix=DOT
// RUN: %{write} 32 16 32 32 && %{forms} --check-prefix=DOT
// RUN: %{write} 16 8 32 32 && %{forms} --check-prefix=DOT
// RUN: %{write} 16 16 64 32 && %{forms} --check-prefix=DOT

// MATRIX: waiops.form = "tiled.matrix"
// DOT: waiops.form = "tiled.dot"
// DOT-SAME: waiops.reason = "the target has no int8 matrices of a usable shape"
// SCALAR: waiops.form = "tiled.scalar"
// SCALAR-SAME: waiops.reason = "the target has no int8 matrices or packed dot products"
!x = !waiops.tensor<32, [-128, 127]>
waiops.graph(%x: !x) {
  %y = waiops.conv %x {channels = 1, kernel = array<i64: 1, 1>, weights = dense<1> : tensor<32xi8>}
      : (!x) -> !waiops.tensor<1>
  waiops.output %y : !waiops.tensor<1>
}
