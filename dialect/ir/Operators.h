// A class for each operator. Most code wants rulesOf, in dialect/ir/Rules.h, instead. Internal.
#pragma once

#include "dialect/ir/Dialect.h"
#include "dialect/ir/OperatorTrait.h"

#define GET_OP_CLASSES
#include "dialect/ir/Operators.h.inc"
