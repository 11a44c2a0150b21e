// RUN: waiops-opt %s --split-input-file --verify-diagnostics

// Bounds that are written in the IR must hold what the rules give.

// Exactly the bound.
waiops.graph(%a: !waiops.tensor<1, [-5, 9]>, %b: !waiops.tensor<1, [0, 9]>) {
  %y = waiops.add %a, %b
      : (!waiops.tensor<1, [-5, 9]>, !waiops.tensor<1, [0, 9]>) -> !waiops.tensor<1, [-5, 18]>
  waiops.output %y : !waiops.tensor<1, [-5, 18]>
}

// -----

// A looser one.
waiops.graph(%a: !waiops.tensor<1, [-5, 9]>, %b: !waiops.tensor<1, [0, 9]>) {
  %y = waiops.add %a, %b
      : (!waiops.tensor<1, [-5, 9]>, !waiops.tensor<1, [0, 9]>) -> !waiops.tensor<1, [-128, 127]>
  waiops.output %y : !waiops.tensor<1, [-128, 127]>
}

// -----

// One too tight.
waiops.graph(%a: !waiops.tensor<1, [-5, 9]>, %b: !waiops.tensor<1, [0, 9]>) {
  // expected-error @below {{unproven: channel 0 is declared in [-5, 17], and its bound is [-5, 18]}}
  %y = waiops.add %a, %b
      : (!waiops.tensor<1, [-5, 9]>, !waiops.tensor<1, [0, 9]>) -> !waiops.tensor<1, [-5, 17]>
  waiops.output %y : !waiops.tensor<1, [-5, 17]>
}

// -----

// Each channel is held to its own.
waiops.graph(%a: !waiops.tensor<2, [0, 9]>) {
  // expected-error @below {{unproven: channel 1 is declared in [0, 9], and its bound is [0, 18]}}
  %y = waiops.rescale %a {mul = array<i64: 1, 2>}
      : (!waiops.tensor<2, [0, 9]>) -> !waiops.tensor<2, [0, 18], [0, 9]>
  waiops.output %y : !waiops.tensor<2, [0, 18], [0, 9]>
}

// -----

// What an operator needs.
waiops.graph(%a: !waiops.tensor<1, [-5, 9]>, %b: !waiops.tensor<1, [0, 9]>) {
  // expected-error @below {{unproven: channel 0 of operand 1 can be 0, and must be at least 1}}
  %y = waiops.div %a, %b
      : (!waiops.tensor<1, [-5, 9]>, !waiops.tensor<1, [0, 9]>) -> !waiops.tensor<1, [-5, 9]>
  waiops.output %y : !waiops.tensor<1, [-5, 9]>
}

// -----

// A bound past 64 bits.
waiops.graph(%a: !waiops.tensor<1, [-9223372036854775808, 0]>) {
  // expected-error @below {{overflow: channel 0 has the bound [0, 9223372036854775808], which does not fit 64 bits}}
  %y = waiops.abs %a : (!waiops.tensor<1, [-9223372036854775808, 0]>) -> !waiops.tensor<1, [0, 9]>
  waiops.output %y : !waiops.tensor<1, [0, 9]>
}

// -----

// A reduction needs the plan.
waiops.graph(%a: !waiops.tensor<1, [0, 9]>) {
  // expected-error @below {{unproven: the result has bounds, and positions is not given}}
  %y = waiops.mean %a : (!waiops.tensor<1, [0, 9]>) -> !waiops.tensor<1, [0, 9]>
  waiops.output %y : !waiops.tensor<1, [0, 9]>
}

// -----

// Bounds do not come from nowhere.
waiops.graph(%x: !waiops.tensor<1, [0, 9]>) {
  %t = waiops.abs %x : (!waiops.tensor<1, [0, 9]>) -> !waiops.tensor<1>
  // expected-error @below {{unproven: the result has bounds, and an operand has none}}
  %y = waiops.abs %t : (!waiops.tensor<1>) -> !waiops.tensor<1, [0, 9]>
  waiops.output %y : !waiops.tensor<1, [0, 9]>
}
