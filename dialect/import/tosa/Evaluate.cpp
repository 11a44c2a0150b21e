// What TOSA's operators on whole tensors mean, and the walk over a function.
#include "dialect/import/tosa/Operation.h"

#include <bit>
#include <numeric>
#include <utility>

namespace waiops::importer::tosa {
namespace {

using onnx::elementsOf;
using onnx::require;

int64_t placeOf(const Dims &dims, const Dims &index) {
  require(dims.size() == index.size(), "its operands differ in rank");
  int64_t place = 0;
  for (size_t axis = 0; axis < dims.size(); ++axis)
    place = place * dims[axis] + (dims[axis] == 1 ? 0 : index[axis]);
  return place;
}

/// Calls `visit(ky, kx, place of the pixel's first channel)` for a window's pixels within `x`.
template <class Visit>
void forWindow(const Array &x, const Dims &out, const Dims &kernel, const Dims &stride,
               const Dims &pad, const Dims &dilation, Visit visit) {
  for (int64_t ky = 0; ky < kernel[0]; ++ky)
    for (int64_t kx = 0; kx < kernel[1]; ++kx) {
      int64_t iy = out[1] * stride[0] - pad[0] + ky * dilation[0];
      int64_t ix = out[2] * stride[1] - pad[2] + kx * dilation[1];
      if (iy >= 0 && iy < x.dims[1] && ix >= 0 && ix < x.dims[2])
        visit(ky, kx, ((out[0] * x.dims[1] + iy) * x.dims[2] + ix) * x.dims[3]);
    }
}

Dims windowedDims(const Array &x, const Dims &kernel, const Dims &stride, const Dims &pad,
                  const Dims &dilation, int64_t channels) {
  Dims dims{x.dims.at(0), 0, 0, channels};
  for (int side : {0, 1})
    dims[side + 1] = (x.dims.at(side + 1) - 1 + pad.at(2 * side) + pad.at(2 * side + 1) -
                      (kernel.at(side) - 1) * dilation.at(side)) /
                         stride.at(side) +
                     1;
  return dims;
}

Array less(Array x, int64_t zero) {
  for (int64_t &value : x.data)
    value -= zero;
  return x;
}

int64_t dot(const int64_t *a, const int64_t *b, int64_t count) {
  int64_t sum = 0;
  for (int64_t k = 0; k < count; ++k)
    sum += a[k] * b[k];
  return sum;
}

Array convolution(const Operation &op, bool depthwise) {
  Array x = less(op[0], op.first(3)), w = less(op[1], op.first(4));
  Dims stride = op.list("stride"), pad = op.list("pad"), dilation = op.list("dilation");
  Dims kernel{w.dims.at(!depthwise), w.dims.at(1 + !depthwise)};
  int64_t inner = w.dims.at(3), channels = depthwise ? w.dims[2] * inner : w.dims[0];
  require(x.dims.at(3) == w.dims[depthwise ? 2 : 3], "its channels do not suit its weights");
  return generate(windowedDims(x, kernel, stride, pad, dilation, channels), [&](const Dims &out) {
    int64_t sum = op[2].data.at(out[3] % op[2].data.size());
    forWindow(x, out, kernel, stride, pad, dilation, [&](int64_t ky, int64_t kx, int64_t pixel) {
      int64_t tap = ky * kernel[1] + kx;
      sum += depthwise ? x.data[pixel + out[3] / inner] * w.data[tap * channels + out[3]]
                       : dot(&x.data[pixel],
                             &w.data[(out[3] * kernel[0] * kernel[1] + tap) * inner], inner);
    });
    return sum;
  });
}

Array transposedConvolution(const Operation &op) {
  Array x = less(op[0], op.first(3)), w = less(op[1], op.first(4));
  Dims stride = op.list("stride"), pad = op.list("out_pad"), dims{x.dims.at(0), 0, 0, w.dims.at(0)};
  int64_t inner = w.dims.at(3);
  require(x.dims.at(3) == inner, "its channels do not suit its weights");
  for (int side : {0, 1})
    dims[side + 1] = (x.dims[side + 1] - 1) * stride.at(side) + pad.at(2 * side) +
                     pad.at(2 * side + 1) + w.dims[side + 1];
  return generate(dims, [&](const Dims &out) {
    int64_t sum = op[2].data.at(out[3] % op[2].data.size());
    int64_t y = out[1] - pad[0], s = out[2] - pad[2];
    for (int64_t ky = y % stride[0]; ky >= 0 && ky <= y && ky < w.dims[1]; ky += stride[0])
      for (int64_t kx = s % stride[1]; kx >= 0 && kx <= s && kx < w.dims[2]; kx += stride[1])
        if (int64_t iy = (y - ky) / stride[0], ix = (s - kx) / stride[1];
            iy < x.dims[1] && ix < x.dims[2])
          sum += dot(&x.data[((out[0] * x.dims[1] + iy) * x.dims[2] + ix) * inner],
                     &w.data[((out[3] * w.dims[1] + ky) * w.dims[2] + kx) * inner], inner);
    return sum;
  });
}

Array matMul(const Operation &op) {
  Array a = less(op[0], op.first(2)), b = less(op[1], op.first(3));
  int64_t depth = a.dims.at(2), width = b.dims.at(2);
  require(b.dims[1] == depth, "its operands do not multiply");
  return generate({std::max(a.dims[0], b.dims[0]), a.dims[1], width}, [&](const Dims &out) {
    int64_t sum = 0, row = (out[0] % a.dims[0] * a.dims[1] + out[1]) * depth;
    int64_t column = out[0] % b.dims[0] * depth * width + out[2];
    for (int64_t k = 0; k < depth; ++k)
      sum += a.data[row + k] * b.data[column + k * width];
    return sum;
  });
}

Array pool(const Operation &op, bool averages) {
  const Array &x = op[0];
  Dims kernel = op.list("kernel"), stride = op.list("stride"), pad = op.list("pad"), ones{1, 1};
  Interval range = op.resultRange();
  return generate(windowedDims(x, kernel, stride, pad, ones, x.dims.at(3)), [&](const Dims &out) {
    int64_t greatest = range.lo, sum = 0, count = 0;
    forWindow(x, out, kernel, stride, pad, ones, [&](int64_t, int64_t, int64_t pixel) {
      greatest = std::max(greatest, x.data[pixel + out[3]]);
      sum += x.data[pixel + out[3]];
      ++count;
    });
    if (!averages || count == 0)
      return greatest;
    int bits = std::bit_width(uint64_t(count - 1));
    int64_t reciprocal = (((int64_t{1} << 30) + 1) << bits) / count;
    int64_t mean = applyScale(sum - count * op.first(1), reciprocal, 30 + bits);
    return std::clamp(mean + op.first(2), range.lo, range.hi);
  });
}

/// `fold` is given the elements along the axis.
Array reduce(const Operation &op, const std::function<int64_t(const Dims &)> &fold) {
  int64_t axis = op.integer("axis");
  Dims dims = op[0].dims, line(std::exchange(dims.at(axis), 1));
  int64_t stride = onnx::stridesOf(op[0].dims)[axis];
  return generate(dims, [&](const Dims &index) {
    int64_t first = placeOf(op[0].dims, index);
    for (int64_t k = 0; k < std::ssize(line); ++k)
      line[k] = op[0].data[first + k * stride];
    return fold(line);
  });
}

/// Each element is from the index that `source` makes of its own, or else `fill`.
Array gather(const Array &x, const Dims &dims,
             const std::function<int64_t(size_t axis, const Dims &index)> &source,
             int64_t fill = 0) {
  return generate(dims, [&](const Dims &index) {
    int64_t place = 0;
    for (size_t axis = 0; axis < x.dims.size(); ++axis) {
      int64_t at = source(axis, index);
      if (at < 0 || at >= x.dims[axis])
        return fill;
      place = place * x.dims[axis] + at;
    }
    return x.data[place];
  });
}

/// The operand's dimensions and the result's fall into runs of equal products. Where a run of the
/// operand has shrunk, the outermost dimension of the result's run does.
Array reshape(const Operation &op) {
  const Dims &actual = op[0].dims;
  Dims from = op.declared, dims = op[1].data;
  for (size_t axis = 0; axis < from.size(); ++axis)
    from[axis] = from[axis] < 0 ? actual.at(axis) : from[axis];
  if (auto rest = std::ranges::find(dims, -1); rest != dims.end()) {
    *rest = 1;
    *rest = elementsOf(from) / std::max<int64_t>(1, elementsOf(dims));
  }
  size_t next = 0;
  for (size_t axis = 0; axis < dims.size();) {
    int64_t &outermost = dims[axis], wanted = dims[axis++], taken = 1, found = 1;
    while (taken != wanted)
      if (taken < wanted) {
        taken *= from.at(next);
        found *= actual.at(next++);
      } else {
        wanted *= dims.at(axis++);
      }
    require(wanted > 0, "its result is empty");
    outermost = found / (wanted / outermost);
  }
  require(elementsOf(dims) == std::ssize(op[0].data), "it does not suit its operand");
  return {dims, op[0].data};
}

Array slice(const Operation &op) {
  const Dims &start = op[1].data;
  Dims dims = op[2].data;
  for (size_t axis = 0; axis < dims.size(); ++axis) {
    int64_t size = op[0].dims.at(axis), declared = op.declared.at(axis);
    dims[axis] =
        dims[axis] < 0 ? size - start.at(axis) : dims[axis] - (declared < 0 ? 0 : declared - size);
  }
  return gather(op[0], dims,
                [&](size_t axis, const Dims &at) { return at.at(axis) + start[axis]; });
}

Array pad(const Operation &op) {
  const Dims &pads = op[1].data;
  Dims dims = op[0].dims;
  for (size_t axis = 0; axis < dims.size(); ++axis)
    dims[axis] += pads.at(2 * axis) + pads.at(2 * axis + 1);
  return gather(
      op[0], dims, [&](size_t axis, const Dims &at) { return at[axis] - pads[2 * axis]; },
      op.first(2));
}

Array tile(const Operation &op) {
  Dims dims = op[0].dims;
  for (size_t axis = 0; axis < dims.size(); ++axis)
    dims[axis] *= op[1].data.at(axis);
  return gather(op[0], dims,
                [&](size_t axis, const Dims &at) { return at[axis] % op[0].dims[axis]; });
}

Array transpose(const Operation &op) {
  Dims order = op.list("perms"), dims, inverse(op[0].dims.size());
  for (int64_t axis : order) {
    inverse.at(axis) = std::ssize(dims);
    dims.push_back(op[0].dims[axis]);
  }
  return gather(op[0], dims, [&](size_t axis, const Dims &at) { return at.at(inverse[axis]); });
}

Array reverse(const Operation &op) {
  return gather(op[0], op[0].dims, [&, along = op.integer("axis")](size_t axis, const Dims &at) {
    return int64_t(axis) == along ? op[0].dims[axis] - 1 - at[axis] : at[axis];
  });
}

Array concat(const Operation &op) {
  int64_t axis = op.integer("axis");
  Array y{op[0].dims};
  y.dims.at(axis) = 0;
  for (const Array *part : op.in)
    y.dims[axis] += part->dims.at(axis);
  int64_t rows = elementsOf({y.dims.begin(), y.dims.begin() + axis});
  for (int64_t row = 0; row < rows; ++row)
    for (const Array *part : op.in) {
      int64_t length = std::ssize(part->data) / rows;
      auto first = part->data.begin() + row * length;
      y.data.insert(y.data.end(), first, first + length);
    }
  require(elementsOf(y.dims) == std::ssize(y.data), "its operands' shapes differ");
  return y;
}

Array resize(const Operation &op) {
  const Array &x = op[0];
  const Dims &scale = op[1].data, &offset = op[2].data, &border = op[3].data;
  Dims dims = x.dims;
  for (int side : {0, 1})
    dims.at(side + 1) =
        ((dims.at(side + 1) - 1) * scale.at(2 * side) - offset.at(side) + border.at(side)) /
            scale.at(2 * side + 1) +
        1;
  bool nearest = op.says("mode", "NEAREST");
  return generate(dims, [&](const Dims &out) {
    int64_t places[2][2], weights[2][2], sum = 0;
    for (int side : {0, 1}) {
      int64_t n = scale[2 * side], point = out[side + 1] * scale[2 * side + 1] + offset[side];
      int64_t part = (point % n + n) % n, whole = (point - part) / n;
      for (int k : {0, 1}) {
        places[side][k] = std::clamp<int64_t>(whole + k, 0, x.dims[side + 1] - 1);
        weights[side][k] = nearest ? (2 * part >= n) == k : k ? part : n - part;
      }
    }
    for (int u : {0, 1})
      for (int v : {0, 1})
        sum += weights[0][u] * weights[1][v] *
               elementAt(x, {out[0], places[0][u], places[1][v], out[3]});
    return sum;
  });
}

Array constant(const Operation &op) {
  onnx::Constant value =
      op.node.attributes.at(op.node.op == "arith.constant" ? "value" : "values").value();
  return {value.dims, value.integers()};
}

Meanings makeMeanings() {
  using O = const Operation &;
  Meanings all{{"const", constant},
               {"const_shape", constant},
               {"constant", constant},
               {"matmul", matMul},
               {"reshape", reshape},
               {"slice", slice},
               {"pad", pad},
               {"tile", tile},
               {"reverse", reverse},
               {"transpose", transpose},
               {"concat", concat},
               {"resize", resize},
               {"transpose_conv2d", transposedConvolution}};
  all["identity"] = all["return"] = [](O op) { return op[0]; };
  all["conv2d"] = [](O op) { return convolution(op, false); };
  all["depthwise_conv2d"] = [](O op) { return convolution(op, true); };
  all["max_pool2d"] = [](O op) { return pool(op, false); };
  all["avg_pool2d"] = [](O op) { return pool(op, true); };
  all["reduce_max"] = all["reduce_any"] = [](O op) {
    return reduce(op, [](const Dims &line) { return std::ranges::max(line); });
  };
  all["reduce_min"] = all["reduce_all"] = [](O op) {
    return reduce(op, [](const Dims &line) { return std::ranges::min(line); });
  };
  all["reduce_sum"] = [](O op) {
    return reduce(
        op, [](const Dims &line) { return std::accumulate(line.begin(), line.end(), int64_t{0}); });
  };
  all["argmax"] = [](O op) {
    Array y =
        reduce(op, [](const Dims &line) { return std::ranges::max_element(line) - line.begin(); });
    y.dims.erase(y.dims.begin() + op.integer("axis"));
    return y;
  };
  addElementwiseMeanings(all);
  return all;
}

class Evaluation {
public:
  explicit Evaluation(const onnx::Model &model) : model(model) {}

  Result<std::vector<Array>> run(std::vector<Array> arguments) {
    for (size_t index = 0; index < arguments.size(); ++index) {
      const onnx::DeclaredInput &input = model.inputs[index];
      values[input.name] = std::move(arguments[index]);
      std::ranges::replace(declared[input.name] = *input.dims, 0, -1);
    }
    for (const onnx::Node *node : model.neededNodes())
      try {
        apply(*node);
      } catch (const onnx::Objection &objection) {
        return failure(*node, objection.reason);
      } catch (const std::out_of_range &) {
        return failure(*node, "its operands do not suit it");
      }
    std::vector<Array> results;
    for (const std::string &name : model.outputs)
      results.push_back(std::move(values[name]));
    return results;
  }

private:
  static Failure failure(const onnx::Node &node, const std::string &reason) {
    return {Code::Unsupported,
            joinText("'", node.name, "' (", node.op, ") cannot be evaluated: ", reason)};
  }

  void apply(const onnx::Node &node) {
    static const Meanings kMeanings = makeMeanings();
    Operation op{node, {}, node.in.empty() ? Dims() : declared.at(node.in[0])};
    for (const std::string &name : node.in)
      op.in.push_back(&values.at(name));
    Array y = kMeanings.at(node.op.substr(node.op.find('.') + 1))(op);
    if (node.attributes.contains("result_type")) {
      y.type = onnx::Type(op.integer("result_type"));
      Interval range = op.resultRange();
      for (int64_t &value : y.data)
        value = wrap(value, range);
    }
    declared[node.out.at(0)] =
        node.attributes.contains("result_shape") ? op.list("result_shape") : y.dims;
    values[node.out[0]] = std::move(y);
  }

  const onnx::Model &model;
  std::map<std::string, Array> values;
  std::map<std::string, Dims> declared;
};

} // namespace

Array generate(const Dims &dims, const std::function<int64_t(const Dims &)> &element) {
  Array y{dims, std::vector<int64_t>(elementsOf(dims))};
  Dims index(dims.size());
  for (int64_t &value : y.data) {
    value = element(index);
    for (size_t axis = dims.size(); axis-- > 0;) {
      if (++index[axis] < dims[axis])
        break;
      index[axis] = 0;
    }
  }
  return y;
}

int64_t elementAt(const Array &x, const Dims &index) { return x.data.at(placeOf(x.dims, index)); }

Result<std::vector<Array>> evaluate(const onnx::Model &model, std::vector<Array> arguments) {
  return Evaluation(model).run(std::move(arguments));
}

} // namespace waiops::importer::tosa
