// RUN: waiops-opt %s --split-input-file --verify-diagnostics

// The cases below each break one of these.
waiops.program {
  %n = arith.constant 1 : i64
  %b = waiops.buffer "b" "working" [%n, %n] {bounds = array<i64: 0, 9>, channels = 1, offset = 0}
      : memref<?x?x1xi32>
  waiops.kernel "k" "compute" [%n, %n] columns [1, 1, 1, 1] body {
  ^bb0(%row: i64, %column: i64):
    waiops.give
  }
  waiops.kernel "k" "compute" [%n, %n] columns [1, 1, 1, 1] from [%n, %n]
      attributes {contraction = {}} loader {
  ^bb0(%row: i64, %column: i64):
    waiops.give %row : i64
  } weights {
  ^bb0(%row: i64, %column: i64):
    waiops.give %row : i64
  } body {
  ^bb0(%row: i64, %column: i64):
    waiops.give
  }
  waiops.kernel "k" "compute" [%n, %n] columns [1, 1, 1, 1] from [%n, %n] packed %b : memref<?x?x1xi32>
      attributes {contraction = {}} loader {
  ^bb0(%row: i64, %column: i64):
    waiops.give %row : i64
  } body {
  ^bb0(%row: i64, %column: i64):
    waiops.give
  }
}

// -----

// The stage.
waiops.program {
  %n = arith.constant 1 : i64
  // expected-error @below {{has the unknown stage "later"}}
  waiops.kernel "k" "later" [%n, %n] columns [1, 1, 1, 1] body {
  ^bb0(%row: i64, %column: i64):
    waiops.give
  }
}

// -----

// Three numbers for the columns.
waiops.program {
  %n = arith.constant 1 : i64
  // expected-error @below {{needs columns [channels, period, phases down, phases across], all positive}}
  waiops.kernel "k" "compute" [%n, %n] columns [1, 1, 1] body {
  ^bb0(%row: i64, %column: i64):
    waiops.give
  }
}

// -----

// No phases.
waiops.program {
  %n = arith.constant 1 : i64
  // expected-error @below {{needs columns [channels, period, phases down, phases across], all positive}}
  waiops.kernel "k" "compute" [%n, %n] columns [1, 1, 0, 1] body {
  ^bb0(%row: i64, %column: i64):
    waiops.give
  }
}

// -----

// More channels than the period.
waiops.program {
  %n = arith.constant 1 : i64
  // expected-error @below {{needs columns [channels, period, phases down, phases across], all positive}}
  waiops.kernel "k" "compute" [%n, %n] columns [5, 4, 1, 1] body {
  ^bb0(%row: i64, %column: i64):
    waiops.give
  }
}

// -----

// The body's arguments.
waiops.program {
  %n = arith.constant 1 : i64
  // expected-error @below {{needs a body that takes a row and a column}}
  waiops.kernel "k" "compute" [%n, %n] columns [1, 1, 1, 1] body {
  ^bb0(%row: i64):
    waiops.give
  }
}

// -----

// A contraction with no loader.
waiops.program {
  %n = arith.constant 1 : i64
  // expected-error @below {{needs a contraction, a loader and its extent together}}
  waiops.kernel "k" "compute" [%n, %n] columns [1, 1, 1, 1] from [%n, %n]
      attributes {contraction = {}} weights {
  ^bb0(%row: i64, %column: i64):
    waiops.give %row : i64
  } body {
  ^bb0(%row: i64, %column: i64):
    waiops.give
  }
}

// -----

// A loader with no contraction.
waiops.program {
  %n = arith.constant 1 : i64
  // expected-error @below {{needs a contraction, a loader and its extent together}}
  waiops.kernel "k" "compute" [%n, %n] columns [1, 1, 1, 1] loader {
  ^bb0(%row: i64, %column: i64):
    waiops.give %row : i64
  } body {
  ^bb0(%row: i64, %column: i64):
    waiops.give
  }
}

// -----

// A loader with no extent.
waiops.program {
  %n = arith.constant 1 : i64
  // expected-error @below {{needs a contraction, a loader and its extent together}}
  waiops.kernel "k" "compute" [%n, %n] columns [1, 1, 1, 1]
      attributes {contraction = {}} loader {
  ^bb0(%row: i64, %column: i64):
    waiops.give %row : i64
  } weights {
  ^bb0(%row: i64, %column: i64):
    waiops.give %row : i64
  } body {
  ^bb0(%row: i64, %column: i64):
    waiops.give
  }
}

// -----

// No weights.
waiops.program {
  %n = arith.constant 1 : i64
  // expected-error @below {{needs either weights or a packed buffer if it is tiled, and else neither}}
  waiops.kernel "k" "compute" [%n, %n] columns [1, 1, 1, 1] from [%n, %n]
      attributes {contraction = {}} loader {
  ^bb0(%row: i64, %column: i64):
    waiops.give %row : i64
  } body {
  ^bb0(%row: i64, %column: i64):
    waiops.give
  }
}

// -----

// Weights twice.
waiops.program {
  %n = arith.constant 1 : i64
  %b = waiops.buffer "b" "working" [%n, %n] {bounds = array<i64: 0, 9>, channels = 1, offset = 0}
      : memref<?x?x1xi32>
  // expected-error @below {{needs either weights or a packed buffer if it is tiled, and else neither}}
  waiops.kernel "k" "compute" [%n, %n] columns [1, 1, 1, 1] from [%n, %n] packed %b : memref<?x?x1xi32>
      attributes {contraction = {}} loader {
  ^bb0(%row: i64, %column: i64):
    waiops.give %row : i64
  } weights {
  ^bb0(%row: i64, %column: i64):
    waiops.give %row : i64
  } body {
  ^bb0(%row: i64, %column: i64):
    waiops.give
  }
}

// -----

// Weights with no contraction.
waiops.program {
  %n = arith.constant 1 : i64
  %b = waiops.buffer "b" "working" [%n, %n] {bounds = array<i64: 0, 9>, channels = 1, offset = 0}
      : memref<?x?x1xi32>
  // expected-error @below {{needs either weights or a packed buffer if it is tiled, and else neither}}
  waiops.kernel "k" "compute" [%n, %n] columns [1, 1, 1, 1] packed %b : memref<?x?x1xi32> body {
  ^bb0(%row: i64, %column: i64):
    waiops.give
  }
}

// -----

// A lookup in nothing.
waiops.program {
  %n = arith.constant 1 : i64
  waiops.kernel "k" "compute" [%n, %n] columns [1, 1, 1, 1] body {
  ^bb0(%row: i64, %column: i64):
    // expected-error @below {{needs either values or a resource}}
    %y = waiops.lookup %row {count = 1, elementBytes = 1, range = array<i64: 0, 9>} : i64
    waiops.give
  }
}

// -----

// A lookup in both.
waiops.program {
  %n = arith.constant 1 : i64
  waiops.kernel "k" "compute" [%n, %n] columns [1, 1, 1, 1] body {
  ^bb0(%row: i64, %column: i64):
    // expected-error @below {{needs either values or a resource}}
    %y = waiops.lookup %row {values = array<i64: 7>, resource = "list",
        count = 1, elementBytes = 1, range = array<i64: 0, 9>} : i64
    waiops.give
  }
}

// -----

// Two words for a buffer of one.
waiops.program {
  %n = arith.constant 1 : i64
  %b = waiops.buffer "b" "working" [%n, %n] {bounds = array<i64: 0, 9>, channels = 1, offset = 0}
      : memref<?x?x1xi32>
  waiops.kernel "k" "compute" [%n, %n] columns [1, 1, 1, 1] body {
  ^bb0(%row: i64, %column: i64):
    // expected-error @below {{takes one value, or two words for a buffer of i64}}
    waiops.write %b, %row, %column : memref<?x?x1xi32>, i64, i64
    waiops.give
  }
}

// -----

// The end of a region, outside a kernel.
waiops.program {
  %n = arith.constant 1 : i64
  // expected-error @below {{expects parent op 'waiops.kernel'}}
  waiops.give
}
