#include "goldvec/vectors/manifest/field_reader.hpp"

#include "goldvec/sim/support/overloaded.hpp"

namespace goldvec {
namespace {

template <class Integer>
Integer narrowed(int64_t value) {
  require(std::in_range<Integer>(value), "{} does not fit in {} bits", value, 8 * sizeof(Integer));
  return static_cast<Integer>(value);
}

int64_t whole_number_in(const Manifest& value) {
  if (value.is_number_unsigned()) require(value.get<uint64_t>() <= INT64_MAX, "{} is too large", value.dump());
  const bool is_whole_real = value.is_number_float() && std::abs(value.get<double>()) < 0x1p53 &&
                             value.get<double>() == std::floor(value.get<double>());
  require(value.is_number_integer() || is_whole_real, "{} is not a whole number", printable(value.dump()));
  return value.get<int64_t>();
}

/// Appends the numbers of nested lists, whose sides must be regular.
void flatten(const Manifest& value, size_t depth, GivenIntegers& given) {
  const bool is_first = given.values.empty();
  if (is_first && value.is_array()) given.sides.push_back(value.size());
  const bool is_regular =
      value.is_array() ? depth < given.sides.size() && given.sides[depth] == value.size() : depth == given.sides.size();
  require(is_regular && depth <= 4 && !(value.is_array() && value.empty()),
          "its lists are empty, too deep or of unequal length");
  if (!value.is_array()) return given.values.push_back(whole_number_in(value));
  for (const Manifest& part : value) flatten(part, depth + 1, given);
}

std::vector<int32_t> short_list_in(const Manifest& value, size_t usual_length) {
  std::vector<int32_t> values;
  for (const Manifest& part : value) values.push_back(narrowed<int32_t>(whole_number_in(part)));
  if (value.is_number()) values.resize(usual_length, values[0]);
  return values;
}

void set_array(const ArrayField& array, const GivenIntegers& given) {
  *array.values = IntegerArray::of_constants(given.values);
  if (array.sides.empty()) return;
  // Any other shape is rows of equal length, one for each channel.
  const auto rows = static_cast<int>(given.sides.size() == array.sides.size() ? given.sides[0] : array.sides[0]);
  array.sides[0] = rows;
  array.sides[1] = static_cast<int>(given.values.size()) / std::max(rows, 1);
}

}  // namespace

IntegerArray stored_as(std::span<const int64_t> values, const NumberFormat& format) {
  validate(format);
  for (size_t i = 0; i < values.size(); ++i)
    require(format.holds(values[i]), "value {} is {}, which does not fit in {}", i, values[i], format.name());
  return {values, format.storage()};
}

FieldReader::FieldReader(const Manifest& object, const ListSources& sources, std::string layer, std::string role_prefix)
    : object_(object), sources_(sources), layer_(std::move(layer)), role_prefix_(std::move(role_prefix)) {
  require(object.is_object(), "{} is not a JSON object", printable(object.dump()));
}

bool FieldReader::has(const std::string& name) const {
  return object_.contains(name) || sources_.files.contains({layer_, role_prefix_ + name});
}

const Manifest* FieldReader::take(const std::string& key) {
  known_keys_.insert(key);
  return object_.contains(key) ? &object_[key] : nullptr;
}

GivenIntegers FieldReader::integers(const std::string& name, const ExpectedIntegers& expected) {
  require(has(name), "'{}' is missing", name);
  const Manifest* value = take(name);
  return located(name, [&] {
    if (value == nullptr)
      return read_integer_file(sources_.folder, sources_.files.at({layer_, role_prefix_ + name}), sources_.order,
                               expected);
    if (value->is_object()) return read_integer_file(sources_.folder, *value, sources_.order, expected);
    if (value->is_string()) {
      const auto held = sources_.arrays.find(value->get<std::string>());
      if (held != sources_.arrays.end()) return integers_of(held->second);
      return read_integer_file(sources_.folder, {{"path", *value}}, sources_.order, expected);
    }
    GivenIntegers given;
    flatten(*value, 0, given);
    return given;
  });
}

void FieldReader::read_list(const Field& field, size_t usual_length) {
  const auto* array = std::get_if<ArrayField>(&field.target);
  const bool is_count =
      std::string_view(field.name).ends_with("shift") || std::string_view(field.name).ends_with("multiplier");
  GivenIntegers given = integers(field.name, {.count = array != nullptr ? 0 : usual_length, .is_signed = !is_count});
  if (array != nullptr) return set_array(*array, given);
  // A file of one value is more likely cut short than meant for every channel.
  const bool is_one_number =
      object_.contains(field.name) && (object_[field.name].is_number() || object_[field.name].is_array());
  if (given.values.size() == 1 && usual_length > 0 && is_one_number) given.values.resize(usual_length, given.values[0]);
  if (const auto* wide = std::get_if<std::vector<int64_t>*>(&field.target)) {
    **wide = std::move(given.values);
    return;
  }
  std::vector<int32_t>& list = *std::get<std::vector<int32_t>*>(field.target);
  list.clear();
  for (const int64_t value : given.values)
    list.push_back(located(field.name, [&] { return narrowed<int32_t>(value); }));
}

void FieldReader::read_value(const Field& field, const Manifest& value, size_t usual_length) const {
  const auto text = [&] {
    require(value.is_string(), "{} is not text", printable(value.dump()));
    return value.get<std::string>();
  };
  std::visit(
      Overloaded{[&](bool* flag) { *flag = value.is_boolean() ? value.get<bool>() : whole_number_in(value) != 0; },
                 [&](int* number) { *number = narrowed<int>(whole_number_in(value)); },
                 [&](int64_t* number) { *number = whole_number_in(value); }, [&](std::string* own) { *own = text(); },
                 [&](const Choice& choice) { choice.set(text()); },
                 [&](const Tuple& tuple) {
                   const std::vector<int32_t> values = short_list_in(value, tuple.size());
                   require(values.size() == tuple.size(), "it needs {} values", tuple.size());
                   for (size_t i = 0; i < tuple.size(); ++i) *tuple[i] = values[i];
                 },
                 [&](ShortList list) { *list.values = short_list_in(value, 1); },
                 [&](std::vector<double>* reals) {
                   require(std::all_of(value.begin(), value.end(), std::mem_fn(&Manifest::is_number)),
                           "{} is not a number or a list of them", printable(value.dump()));
                   *reals = value.is_number() ? std::vector(usual_length, value.get<double>())
                                              : value.get<std::vector<double>>();
                 },
                 [](const auto&) {}},
      field.target);
}

void FieldReader::read(const Fields& fields, size_t usual_length) {
  for (const Field& field : fields) {
    const Manifest* value = take(field.name);
    if (field.holds_integer_list()) {
      if (has(field.name)) read_list(field, usual_length);
    } else if (value != nullptr) {
      located(field.name, [&] { read_value(field, *value, usual_length); });
    }
  }
}

void FieldReader::require_all_read() const {
  for (const auto& entry : object_.items()) {
    require(known_keys_.contains(entry.key()), "'{}' is not one of: {}", printable(entry.key()),
            fmt::join(known_keys_, ", "));
  }
}

}  // namespace goldvec
