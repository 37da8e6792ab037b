#include "goldvec/sim/tensor/fields.hpp"

namespace goldvec {

IntegerArray Field::integer_list() const {
  if (const auto* array = std::get_if<ArrayField>(&target)) return *array->values;
  if (const auto* wide = std::get_if<std::vector<int64_t>*>(&target)) return IntegerArray::of_constants(**wide);
  const std::vector<int32_t>& values = *std::get<std::vector<int32_t>*>(target);
  IntegerArray result(values.size(), kInt32);
  std::copy(values.begin(), values.end(), result.data<int32_t>());
  return result;
}

const Field* find_field(const Fields& fields, std::string_view name) {
  const auto found = std::find_if(fields.begin(), fields.end(), [&](const Field& field) { return field.name == name; });
  return found == fields.end() ? nullptr : &*found;
}

Fields width_fields(NumberFormat& format) {
  return {{"bits", &format.bits, "The width of each value.", left_out_if(format.bits == 8 && !format.is_narrow)},
          {"narrow", &format.is_narrow, "Whether the lowest signed or highest unsigned value is never used.",
           left_out_if(!format.is_narrow)}};
}

}  // namespace goldvec
