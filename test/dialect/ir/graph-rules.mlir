// RUN: waiops-opt %s --split-input-file --verify-diagnostics

// SPEC §5 step 6, as the verifiers word it.

// "The same" operands.
waiops.graph(%a: !waiops.tensor<2, [0, 9]>, %b: !waiops.tensor<3, [0, 9]>) {
  // expected-error @below {{model_mismatch: operand 1 has 3 channels, and must have 2}}
  %y = waiops.add %a, %b
      : (!waiops.tensor<2, [0, 9]>, !waiops.tensor<3, [0, 9]>) -> !waiops.tensor<2>
  waiops.output %y : !waiops.tensor<2>
}

// -----

// A flow has two channels.
waiops.graph(%a: !waiops.tensor<1, [0, 9]>, %b: !waiops.tensor<1, [0, 9]>) {
  // expected-error @below {{model_mismatch: operand 1 has 1 channels, and must have 2}}
  %y = waiops.warp %a, %b
      : (!waiops.tensor<1, [0, 9]>, !waiops.tensor<1, [0, 9]>) -> !waiops.tensor<1>
  waiops.output %y : !waiops.tensor<1>
}

// -----

// Transposed weights have the channels of x.
waiops.graph(%a: !waiops.tensor<2, [0, 9]>, %b: !waiops.tensor<3, [0, 9]>) {
  // expected-error @below {{model_mismatch: operand 1 has 3 channels, and must have 2}}
  %y = waiops.fully_connected %a, %b {channels = 3, transpose_weights = true}
      : (!waiops.tensor<2, [0, 9]>, !waiops.tensor<3, [0, 9]>) -> !waiops.tensor<3>
  waiops.output %y : !waiops.tensor<3>
}

// -----

// Groups divide the channels.
waiops.graph(%a: !waiops.tensor<3, [0, 9]>) {
  // expected-error @below {{model_mismatch: groups is 2, and must divide 3 channels}}
  %y = waiops.conv %a {channels = 2, kernel = array<i64: 1, 1>, weights = dense<[1]> : tensor<1xi8>, groups = 2}
      : (!waiops.tensor<3, [0, 9]>) -> !waiops.tensor<2>
  waiops.output %y : !waiops.tensor<2>
}

// -----

// So does the square of a factor.
waiops.graph(%a: !waiops.tensor<2, [0, 9]>) {
  // expected-error @below {{model_mismatch: the square of factor is 4, and must divide 2 channels}}
  %y = waiops.pixel_shuffle %a {factor = 2} : (!waiops.tensor<2, [0, 9]>) -> !waiops.tensor<1>
  waiops.output %y : !waiops.tensor<1>
}

// -----

// The length of the weights.
waiops.graph(%a: !waiops.tensor<2, [0, 9]>) {
  // expected-error @below {{model_mismatch: weights has 1 entries, and must have 6}}
  %y = waiops.conv %a {channels = 1, kernel = array<i64: 1, 3>, weights = dense<[1]> : tensor<1xi8>}
      : (!waiops.tensor<2, [0, 9]>) -> !waiops.tensor<1>
  waiops.output %y : !waiops.tensor<1>
}

// -----

// An empty bias is not an absent one.
waiops.graph(%a: !waiops.tensor<1, [0, 9]>) {
  // expected-error @below {{model_mismatch: bias has 0 entries, and must have 1}}
  %y = waiops.conv %a {channels = 1, kernel = array<i64: 1, 1>, weights = dense<[1]> : tensor<1xi8>, bias = dense<> : tensor<0xi8>}
      : (!waiops.tensor<1, [0, 9]>) -> !waiops.tensor<1>
  waiops.output %y : !waiops.tensor<1>
}

// -----

// A [c] list.
waiops.graph(%a: !waiops.tensor<3, [0, 9]>) {
  // expected-error @below {{model_mismatch: add has 2 entries, and must have 1, or one for each of 3 channels}}
  %y = waiops.rescale %a {add = array<i64: 1, 2>}
      : (!waiops.tensor<3, [0, 9]>) -> !waiops.tensor<3>
  waiops.output %y : !waiops.tensor<3>
}

// -----

// Indices name channels.
waiops.graph(%a: !waiops.tensor<2, [0, 9]>) {
  // expected-error @below {{model_mismatch: indices has 2, and must be below the 2 channels of the operand}}
  %y = waiops.take %a {indices = array<i64: 1, 2>}
      : (!waiops.tensor<2, [0, 9]>) -> !waiops.tensor<2>
  waiops.output %y : !waiops.tensor<2>
}

// -----

// Only one channel is repeated.
waiops.graph(%a: !waiops.tensor<2, [0, 9]>, %b: !waiops.tensor<3, [0, 9]>) {
  // expected-error @below {{model_mismatch: operand 0 has 2 channels, and must have 1 or 3}}
  %y = waiops.expand %a, %b
      : (!waiops.tensor<2, [0, 9]>, !waiops.tensor<3, [0, 9]>) -> !waiops.tensor<3>
  waiops.output %y : !waiops.tensor<3>
}

// -----

// A tensor for each value of the scalar.
waiops.graph(%a: !waiops.tensor<1, [0, 9]>) attributes {scalars = [#waiops.scalar<name = "q", lo = 1, hi = 3>]} {
  // expected-error @below {{model_mismatch: data has 4 entries, and must have 1x1x2 for each row in 1..3}}
  %y = waiops.constant {shape = array<i64: 1, 1, 2>, row = #waiops.scalar_ref<0>, data = dense<[1, 2, 3, 4]> : tensor<4xi8>}
      : () -> !waiops.tensor<1>
  waiops.output %y : !waiops.tensor<1>
}

// -----

// A scalar that is not declared.
waiops.graph(%a: !waiops.tensor<1, [0, 9]>) attributes {scalars = [#waiops.scalar<name = "q", lo = 1, hi = 3>]} {
  // expected-error @below {{model_mismatch: y is scalar 1, and the graph has 1 scalars}}
  %y = waiops.crop %a {y = #waiops.scalar_ref<1>, x = 0, h = 1, w = 1}
      : (!waiops.tensor<1, [0, 9]>) -> !waiops.tensor<1>
  waiops.output %y : !waiops.tensor<1>
}

// -----

// The count of operands.
waiops.graph(%a: !waiops.tensor<1, [0, 9]>) {
  // expected-error @below {{model_mismatch: it has 0 operands, and takes 1 or more}}
  %y = waiops.concat : () -> !waiops.tensor<1>
  waiops.output %y : !waiops.tensor<1>
}

// -----

// The most channels.
waiops.graph(%a: !waiops.tensor<1, [0, 9]>) {
  %y = waiops.pixel_unshuffle %a {factor = 256}
      : (!waiops.tensor<1, [0, 9]>) -> !waiops.tensor<65536>
  waiops.output %y : !waiops.tensor<65536>
}

// -----

// One more.
waiops.graph(%a: !waiops.tensor<65536, [0, 9]>, %b: !waiops.tensor<1, [0, 9]>) {
  // expected-error @below {{model_mismatch: the result has 65537 channels, and the most allowed is 65536}}
  %y = waiops.concat %a, %b
      : (!waiops.tensor<65536, [0, 9]>, !waiops.tensor<1, [0, 9]>) -> !waiops.tensor<1>
  waiops.output %y : !waiops.tensor<1>
}

// -----

// The result's type.
waiops.graph(%a: !waiops.tensor<2, [0, 9]>) {
  // expected-error @below {{model_mismatch: the result's type has 1 channels, and the operator gives 2}}
  %y = waiops.abs %a : (!waiops.tensor<2, [0, 9]>) -> !waiops.tensor<1>
  waiops.output %y : !waiops.tensor<1>
}

// -----

// A name for each result.
waiops.graph(%a: !waiops.tensor<1, [0, 9]>) {
  // expected-error @below {{model_mismatch: it has 2 names for 1 results}}
  %y = waiops.abs %a {names = ["y", "z"]} : (!waiops.tensor<1, [0, 9]>) -> !waiops.tensor<1>
  waiops.output %y : !waiops.tensor<1>
}
