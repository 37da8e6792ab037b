#include "goldvec/sim/import/onnx/tensor_data.hpp"

#include <fstream>
#include <map>

#include "goldvec/sim/support/integers.hpp"
#include "goldvec/sim/support/text.hpp"

namespace goldvec::importing {
namespace {

struct DataType {
  int bits;
  bool is_integer;
  bool is_signed = true;
};

DataType data_type_of(int64_t code) {
  // By number, since the narrow types are newer than some ONNX libraries.
  static const std::map<int64_t, DataType> types{
      {1, {32, false}},        {2, {8, true, false}},  {3, {8, true}},        {4, {16, true, false}}, {5, {16, true}},
      {6, {32, true}},         {7, {64, true}},        {9, {8, true, false}}, {10, {16, false}},      {11, {64, false}},
      {12, {32, true, false}}, {21, {4, true, false}}, {22, {4, true}},       {25, {2, true, false}}, {26, {2, true}}};
  require(types.contains(code), "ONNX data type {} is not supported", code);
  return types.at(code);
}

bool is_inside(const fs::path& file, const fs::path& folder) {
  return std::mismatch(folder.begin(), folder.end(), file.begin(), file.end()).first == folder.end();
}

std::string read_external(const ::onnx::TensorProto& tensor, const fs::path& model, uint64_t size) {
  std::map<std::string, std::string> fields{{"offset", "0"}};
  for (const auto& entry : tensor.external_data()) fields[entry.key()] = entry.value();
  const std::string& location = fields["location"];
  const fs::path folder = fs::absolute(model).parent_path();
  const fs::path file = fs::weakly_canonical(folder / location);
  // A download cache keeps the model and its data as links into one other folder.
  const bool is_plain = location.find('\0') == std::string::npos && fs::path(location).is_relative() &&
                        !fs::path(location).lexically_normal().string().starts_with("..");
  require(
      is_plain && (is_inside(file, fs::canonical(folder)) || file.parent_path() == fs::canonical(model).parent_path()),
      "its data, '{}', lies outside the model's folder", printable(location));
  const auto offset = parse_number<uint64_t>(fields["offset"]);
  const uint64_t held = size_of_file(file);
  require(offset <= held && size <= held - offset &&
              (!fields.contains("length") || parse_number<uint64_t>(fields["length"]) == size),
          "it needs {} bytes from byte {} of {}, which has {}", size, offset, printable(location), held);
  std::string bytes(size, '\0');
  require(std::ifstream(file, std::ios::binary)
              .seekg(static_cast<std::streamoff>(offset))
              .read(bytes.data(), std::ssize(bytes))
              .good(),
          "{} cannot be read", printable(location));
  return bytes;
}

/// The typed lists, as the bytes that they stand for.
std::string listed_bytes(const ::onnx::TensorProto& tensor, DataType type) {
  std::string bytes;
  const auto append = [&](const auto& list) {
    for (const auto& value : list)
      bytes.append(reinterpret_cast<const char*>(&value), std::min<size_t>(sizeof(value), ceil_div(type.bits, 8)));
  };
  append(tensor.float_data());
  append(tensor.double_data());
  append(tensor.int32_data());
  append(tensor.int64_data());
  append(tensor.uint64_data());
  return bytes;
}

}  // namespace

FileFormat file_format_of(int64_t data_type) {
  const DataType type = data_type_of(data_type);
  if (!type.is_integer) return std::nullopt;
  return NumberFormat{type.bits, type.is_signed};
}

Constant read_tensor(const ::onnx::TensorProto& tensor, const fs::path& model) {
  const DataType type = data_type_of(tensor.data_type());
  Constant result{{tensor.dims().begin(), tensor.dims().end()}, {}, file_format_of(tensor.data_type())};
  const int64_t count = count_of(result.dims);
  const std::string other = tensor.data_location() == ::onnx::TensorProto::EXTERNAL
                                ? read_external(tensor, model, ceil_div<int64_t>(count * type.bits, 8))
                                : listed_bytes(tensor, type);
  const std::string_view bytes = other.empty() ? tensor.raw_data() : other;
  result.values =
      type.is_integer ? decode_integers(bytes, *result.format, count) : decode_reals(bytes, type.bits, count);
  return result;
}

}  // namespace goldvec::importing
