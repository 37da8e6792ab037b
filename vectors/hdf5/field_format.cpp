#include "goldvec/vectors/hdf5/field_format.hpp"

#include "goldvec/sim/support/overloaded.hpp"

namespace goldvec::hdf5 {
namespace {

void write_field(const Writer& group, const Field& field) {
  const char* name = field.name;
  std::visit(Overloaded{[&](const auto* scalar) { group.attribute(name, *scalar); },
                        [&](const Choice& choice) { group.attribute(name, choice.get()); },
                        [&](const Tuple& tuple) {
                          std::vector<int32_t> values;
                          for (const int* value : tuple) values.push_back(*value);
                          group.attribute(name, values);
                        },
                        [&](ShortList list) { group.attribute(name, *list.values); },
                        [&]<class T>(const std::vector<T>* list) { group.dataset(name, *list); },
                        [&](const std::vector<int64_t>* list) {
                          group.dataset(name, IntegerArray::of_constants(*list), {list->size()});
                        },
                        [&](const ArrayField& array) {
                          const Dimensions sides(array.sides.begin(), array.sides.end());
                          group.dataset(name, *array.values, sides.empty() ? Dimensions{array.values->size()} : sides);
                        }},
             field.target);
}

void read_tuple(const Reader& group, const char* name, const Tuple& tuple) {
  const auto values = group.get<std::vector<int32_t>>(name);
  require(values.size() == tuple.size(), "'{}' needs {} values", name, tuple.size());
  for (size_t i = 0; i < tuple.size(); ++i) *tuple[i] = values[i];
}

void read_field(const Reader& group, const Field& field) {
  const char* name = field.name;
  std::visit(Overloaded{[&](auto* scalar) { group.attribute(name, *scalar); },
                        [&](const Choice& choice) { located(name, [&] { choice.set(group.get<std::string>(name)); }); },
                        [&](const Tuple& tuple) { read_tuple(group, name, tuple); },
                        [&](ShortList list) { group.attribute(name, *list.values); },
                        [&]<class T>(std::vector<T>* list) { group.dataset(name, *list); },
                        [&](std::vector<int64_t>* list) {
                          IntegerArray stored;
                          group.dataset(name, stored, 1);
                          *list = stored.values();
                        },
                        [&](const ArrayField& array) {
                          const Dimensions sides =
                              group.dataset(name, *array.values, std::max<size_t>(array.sides.size(), 1));
                          std::copy_n(sides.begin(), array.sides.size(), array.sides.begin());
                        }},
             field.target);
}

}  // namespace

void transfer_fields(const Writer& group, const Fields& fields) {
  for (const Field& field : fields) {
    if (field.presence != Field::Presence::at_default) write_field(group, field);
  }
}

void transfer_fields(const Reader& group, const Fields& fields) {
  for (const Field& field : fields) {
    const bool is_due = field.presence == Field::Presence::required;
    if (is_due || group.has_attribute(field.name) || group.has(field.name)) read_field(group, field);
  }
}

}  // namespace goldvec::hdf5
