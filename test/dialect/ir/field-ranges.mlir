// RUN: waiops-opt %s --split-input-file --verify-diagnostics

// SPEC §5 step 4, as the verifiers word it.

// The last kernel that fits.
waiops.graph(%a: !waiops.tensor<1, [0, 9]>) {
  %y = waiops.max_pool %a {kernel = array<i64: 1024, 1>}
      : (!waiops.tensor<1, [0, 9]>) -> !waiops.tensor<1>
  waiops.output %y : !waiops.tensor<1>
}

// -----

// The first that does not.
waiops.graph(%a: !waiops.tensor<1, [0, 9]>) {
  // expected-error @below {{field_range: kernel has 1025, and must be in 1..1024}}
  %y = waiops.max_pool %a {kernel = array<i64: 1025, 1>}
      : (!waiops.tensor<1, [0, 9]>) -> !waiops.tensor<1>
  waiops.output %y : !waiops.tensor<1>
}

// -----

// An integer.
waiops.graph(%a: !waiops.tensor<1, [0, 9]>) {
  // expected-error @below {{field_range: factor has 0, and must be in 1..256}}
  %y = waiops.pixel_shuffle %a {factor = 0} : (!waiops.tensor<1, [0, 9]>) -> !waiops.tensor<1>
  waiops.output %y : !waiops.tensor<1>
}

// -----

// A list of fixed length.
waiops.graph(%a: !waiops.tensor<1, [0, 9]>) {
  // expected-error @below {{field_range: pad has 2 entries, and must have 4}}
  %y = waiops.pad %a {pad = array<i64: 1, 1>} : (!waiops.tensor<1, [0, 9]>) -> !waiops.tensor<1>
  waiops.output %y : !waiops.tensor<1>
}

// -----

// A list of limited length.
waiops.graph(%a: !waiops.tensor<1, [0, 9]>) {
  // expected-error @below {{field_range: indices has 0 entries, and must have 1..65536}}
  %y = waiops.take %a {indices = array<i64>} : (!waiops.tensor<1, [0, 9]>) -> !waiops.tensor<1>
  waiops.output %y : !waiops.tensor<1>
}

// -----

// The last shift that fits.
waiops.graph(%a: !waiops.tensor<2, [0, 9]>) {
  %y = waiops.rescale %a {shift = array<i64: 0, 62>}
      : (!waiops.tensor<2, [0, 9]>) -> !waiops.tensor<2>
  waiops.output %y : !waiops.tensor<2>
}

// -----

// The first that does not.
waiops.graph(%a: !waiops.tensor<2, [0, 9]>) {
  // expected-error @below {{field_range: shift has 63, and must be in 0..62}}
  %y = waiops.rescale %a {shift = array<i64: 0, 63>}
      : (!waiops.tensor<2, [0, 9]>) -> !waiops.tensor<2>
  waiops.output %y : !waiops.tensor<2>
}

// -----

// Only rescale rounds twice.
waiops.graph(%a: !waiops.tensor<1, [0, 9]>) {
  // expected-error @below {{field_range: round is 'double', and must be one of half_up, half_even, half_away, floor, trunc}}
  %y = waiops.leaky %a {mul = array<i64: 1>, round = "double"}
      : (!waiops.tensor<1, [0, 9]>) -> !waiops.tensor<1>
  waiops.output %y : !waiops.tensor<1>
}

// -----

// An integer where a scalar could stand.
waiops.graph(%a: !waiops.tensor<1, [0, 9]>) {
  // expected-error @below {{field_range: h has 0, and must be in 1..67108864}}
  %y = waiops.crop %a {y = 0, x = 0, h = 0, w = 1}
      : (!waiops.tensor<1, [0, 9]>) -> !waiops.tensor<1>
  waiops.output %y : !waiops.tensor<1>
}

// -----

// The last output_pad that fits.
waiops.graph(%a: !waiops.tensor<1, [0, 9]>) {
  %y = waiops.conv_transpose %a {channels = 1, kernel = array<i64: 1, 1>, weights = dense<[1]> : tensor<1xi8>, dilation = array<i64: 3, 1>, output_pad = array<i64: 2, 0>}
      : (!waiops.tensor<1, [0, 9]>) -> !waiops.tensor<1>
  waiops.output %y : !waiops.tensor<1>
}

// -----

// The first that does not.
waiops.graph(%a: !waiops.tensor<1, [0, 9]>) {
  // expected-error @below {{field_range: output_pad has 2, and must be below max(stride, dilation), which is 2}}
  %y = waiops.conv_transpose %a {channels = 1, kernel = array<i64: 1, 1>, weights = dense<[1]> : tensor<1xi8>, stride = array<i64: 1, 2>, output_pad = array<i64: 0, 2>}
      : (!waiops.tensor<1, [0, 9]>) -> !waiops.tensor<1>
  waiops.output %y : !waiops.tensor<1>
}

// -----

// clamp's ends are in order.
waiops.graph(%a: !waiops.tensor<1, [0, 9]>) {
  // expected-error @below {{field_range: lo is 2, and must be at most hi, which is 1}}
  %y = waiops.clamp %a {lo = 2, hi = 1} : (!waiops.tensor<1, [0, 9]>) -> !waiops.tensor<1>
  waiops.output %y : !waiops.tensor<1>
}

// -----

// Thresholds may repeat, but not fall.
waiops.graph(%a: !waiops.tensor<1, [0, 9]>) {
  // expected-error @below {{field_range: thresholds has 2 after 3, and must never fall}}
  %y = waiops.bucketize %a {thresholds = dense<[3, 3, 2]> : tensor<3xi8>}
      : (!waiops.tensor<1, [0, 9]>) -> !waiops.tensor<1>
  waiops.output %y : !waiops.tensor<1>
}

// -----

// softmax's sum is positive.
waiops.graph(%a: !waiops.tensor<1, [0, 9]>) {
  // expected-error @below {{field_range: values starts with 0, and must start with at least 1}}
  %y = waiops.softmax %a {bits = 8, values = dense<[0, 1]> : tensor<2xi8>}
      : (!waiops.tensor<1, [0, 9]>) -> !waiops.tensor<1>
  waiops.output %y : !waiops.tensor<1>
}

// -----

// There is no argmax over positions.
waiops.graph(%a: !waiops.tensor<1, [0, 9]>) {
  // expected-error @below {{field_range: argmax is over positions, and must be over channels}}
  %y = waiops.reduce %a {kind = "argmax", over = "positions"}
      : (!waiops.tensor<1, [0, 9]>) -> !waiops.tensor<1>
  waiops.output %y : !waiops.tensor<1>
}

// -----

// A pool's window holds an element.
waiops.graph(%a: !waiops.tensor<1, [0, 9]>) {
  // expected-error @below {{field_range: pad has 2, and must be below its kernel, which is 2}}
  %y = waiops.max_pool %a {kernel = array<i64: 3, 2>, pad = array<i64: 2, 1, 2, 2>}
      : (!waiops.tensor<1, [0, 9]>) -> !waiops.tensor<1>
  waiops.output %y : !waiops.tensor<1>
}

// -----

// A constant's channels.
waiops.graph(%a: !waiops.tensor<1, [0, 9]>) {
  // expected-error @below {{field_range: shape has 65537 channels, and the most allowed is 65536}}
  %y = waiops.constant {shape = array<i64: 65537, 1, 1>, data = dense<[1]> : tensor<1xi8>}
      : () -> !waiops.tensor<1>
  waiops.output %y : !waiops.tensor<1>
}

// -----

// The plan's positions.
waiops.graph(%a: !waiops.tensor<1, [0, 9]>) {
  // expected-error @below {{field_range: positions has 0, and must be in 1..4294967296}}
  %y = waiops.mean %a {positions = 0} : (!waiops.tensor<1, [0, 9]>) -> !waiops.tensor<1>
  waiops.output %y : !waiops.tensor<1>
}

// -----

// Stored lists are integers.
waiops.graph(%a: !waiops.tensor<1, [0, 9]>) {
  // expected-error @below {{attribute 'thresholds' failed to satisfy constraint}}
  %y = waiops.bucketize %a {thresholds = dense<1> : tensor<1xi4>}
      : (!waiops.tensor<1, [0, 9]>) -> !waiops.tensor<1>
  waiops.output %y : !waiops.tensor<1>
}

// -----

// A splat cannot stand for more than a file holds.
waiops.graph(%a: !waiops.tensor<1, [0, 9]>) {
  // expected-error @below {{too_large: weights has 2147483649 entries, which no graph file can hold}}
  %y = waiops.conv %a {channels = 1, kernel = array<i64: 1, 1>, weights = dense<1> : tensor<2147483649xi8>}
      : (!waiops.tensor<1, [0, 9]>) -> !waiops.tensor<1>
  waiops.output %y : !waiops.tensor<1>
}

// -----

// A resource is as long as its type.
waiops.graph(%a: !waiops.tensor<1, [0, 9]>) {
  // expected-error @below {{malformed: the resource of thresholds has 2 bytes, and must have 4}}
  %y = waiops.bucketize %a {thresholds = dense_resource<short> : tensor<2xi16>}
      : (!waiops.tensor<1, [0, 9]>) -> !waiops.tensor<1>
  waiops.output %y : !waiops.tensor<1>
}
{-# dialect_resources: {builtin: {short: "0x080000000100"}} #-}
