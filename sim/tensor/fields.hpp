#pragma once

#include <functional>
#include <variant>

#include "goldvec/sim/support/names.hpp"
#include "goldvec/sim/tensor/integer_array.hpp"

namespace goldvec {

/// A value of an enumeration, by its name.
struct Choice {
  std::function<std::string_view()> get;
  std::function<void(std::string_view)> set;

  template <NamedEnum E>
  static Choice of(E& value) {
    return {[&value] { return name_of(value); }, [&value](std::string_view text) { value = parse_name<E>(text); }};
  }
};

/// A few integers that belong together, such as a window's rows and columns.
using Tuple = std::vector<int*>;

/// The same, of any length.
struct ShortList {
  std::vector<int32_t>* values;
};

/// Integers of a width of their own.
struct ArrayField {
  IntegerArray* values;
  std::span<int> sides{};  ///< empty for a plain list
  int bits = 0;            ///< 0 for all that their storage holds
};

/// One named parameter of a layer or of a step. It points into its owner, so it serves to read and to write. HDF5
/// files, manifests, deployment, RTL streams, `inspect` and Python are all derived from lists of these.
struct Field {
  using Target = std::variant<bool*, int*, int64_t*, std::string*, Choice, Tuple, ShortList, std::vector<int32_t>*,
                              std::vector<int64_t>*, std::vector<double>*, ArrayField>;
  enum class Presence {
    required,
    optional,    ///< files leave it out at its default, which it does not have now
    at_default,  ///< the same, and it has
  };

  const char* name;
  Target target;
  const char* meaning = "";
  Presence presence = Presence::required;

  /// Whether it is a list of integers that hardware would load.
  bool holds_integer_list() const {
    return std::holds_alternative<std::vector<int32_t>*>(target) ||
           std::holds_alternative<std::vector<int64_t>*>(target) || std::holds_alternative<ArrayField>(target);
  }
  /// Those integers.
  IntegerArray integer_list() const;
};

using Fields = std::vector<Field>;

inline Field::Presence left_out_if(bool is_default) {
  return is_default ? Field::Presence::at_default : Field::Presence::optional;
}

/// The fields of a constant object, which the caller must only read.
template <class Owner>
Fields fields_of(const Owner& owner) {
  return const_cast<Owner&>(owner).fields();
}

/// Null if there is none of that name.
const Field* find_field(const Fields& fields, std::string_view name);

/// The width and narrow range of a format. A plain byte leaves both out.
Fields width_fields(NumberFormat& format);

inline Fields operator+(Fields first, const Fields& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

}  // namespace goldvec
