#include "host/files/JsonTensor.h"

#include "host/files/Json.h"
#include "host/files/Pieces.h"
#include "runtime/core/Text.h"

#include <boost/json/basic_parser_impl.hpp>
#include <boost/json/value.hpp>

namespace json = boost::json;

namespace waiops::host {
namespace {

/// One pass over the text. The first learns the shape and the range, and the second fills `array`.
class Pass {
public:
  static constexpr size_t max_object_size = SIZE_MAX, max_array_size = SIZE_MAX,
                          max_key_size = SIZE_MAX, max_string_size = SIZE_MAX;
  using Error = json::error_code;
  using Text = json::string_view;

  explicit Pass(Array *array) : array(array) {}

  json::value sizes;
  std::optional<size_t> count; ///< Of the data, if it is a list.
  Interval range;
  std::optional<Failure> fault; ///< The first among the data.

  static bool on_document_begin(Error &) { return true; }
  static bool on_document_end(Error &) { return true; }
  static bool on_comment_part(Text, Error &) { return true; }
  static bool on_comment(Text, Error &) { return true; }
  static bool on_number_part(Text, Error &) { return true; }

  bool on_object_begin(Error &) { return enter(json::object()); }
  bool on_object_end(size_t, Error &) { return leave(); }
  bool on_array_begin(Error &) {
    if (depth == 1 && key == "shape") {
      list = List::Shape;
      sizes = json::array();
    } else if (depth == 1 && key == "data") {
      list = List::Data;
      count = 0;
    }
    return enter(json::array());
  }
  bool on_array_end(size_t, Error &) { return leave(); }

  bool on_key_part(Text part, size_t, Error &) { return gather(part); }
  bool on_key(Text part, size_t, Error &) {
    gather(part);
    key = std::exchange(text, "");
    return true;
  }
  bool on_string_part(Text part, size_t, Error &) { return gather(part); }
  bool on_string(Text part, size_t, Error &) {
    gather(part);
    return take(json::string(std::exchange(text, "")));
  }
  bool on_int64(int64_t value, Text, Error &) {
    return list == List::Data && depth == 2 ? store(value) : take(value);
  }
  bool on_uint64(uint64_t value, Text, Error &) { return take(value); }
  bool on_double(double value, Text, Error &) { return take(value); }
  bool on_bool(bool value, Error &) { return take(value); }
  bool on_null(Error &) { return take(nullptr); }

private:
  enum class List { None, Shape, Data };

  bool gather(Text part) {
    text.append(part.data(), part.size());
    return true;
  }

  bool enter(const json::value &container) {
    take(container);
    ++depth;
    return true;
  }

  bool leave() {
    if (--depth == 1) {
      list = List::None;
      key.clear();
    }
    return true;
  }

  bool take(const json::value &value) {
    if (depth != 2 || list == List::None)
      return true;
    if (list == List::Shape) {
      if (sizes.get_array().size() <= 3)
        sizes.get_array().push_back(value);
      return true;
    }
    if (fault)
      return store(0);
    Result<int64_t> integer = integerFromJson(value);
    if (!integer)
      fault = integer.failure();
    return store(integer ? *integer : 0);
  }

  bool store(int64_t value) {
    range = hull(range, {value, value});
    // Of a repeated key the last value counts, and an earlier one may be longer.
    if (size_t index = (*count)++; array)
      array->visit([&](auto &values) {
        if (index < values.size())
          values[index] = value;
      });
    return true;
  }

  Array *array;
  int depth = 0;
  List list = List::None;
  std::string key, text;
};

Result<Pass> runPass(std::string_view text, Array *array) {
  json::basic_parser<Pass> parser({}, array);
  json::error_code error;
  size_t consumed = parser.write_some(false, text.data(), text.size(), error);
  if (!error && consumed < text.size())
    error = json::error::extra_data;
  if (error)
    return notJson(error.message(), consumed);
  return std::move(parser.handler());
}

} // namespace

Result<Array> decodeJsonTensor(std::string_view file) {
  WAIOPS_ASSIGN(std::string_view text, jsonTextOf(file));
  WAIOPS_ASSIGN(Pass survey, runPass(text, nullptr));
  WAIOPS_ASSIGN(Shape shape, shapeFromJson(survey.sizes, survey.count));
  if (survey.fault)
    return *survey.fault;
  Array array = Array::holding(survey.range, shape);
  WAIOPS_TRY(runPass(text, &array));
  return array;
}

Status writeJsonTensor(const Array &array, const Sink &sink) {
  auto [channels, height, width] = array.shape;
  WAIOPS_TRY(sink(joinText(R"({"shape":[)", channels, ",", height, ",", width, R"(],"data":[)")));
  std::string_view comma;
  WAIOPS_TRY(forEachPiece(array, [&](const Array &piece) {
    std::string text;
    for (int64_t value : piece.widened().data) {
      std::string_view quote = kJsonNumbers.contains(value) ? "" : "\"";
      text.append(std::exchange(comma, ",")).append(quote);
      text.append(std::to_string(value)).append(quote);
    }
    return sink(text);
  }));
  return sink("]}\n");
}

} // namespace waiops::host
