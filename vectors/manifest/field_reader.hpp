#pragma once

#include <map>
#include <set>

#include "goldvec/vectors/manifest/integer_file.hpp"

namespace goldvec {

/// Where the lists that a manifest names are kept.
struct ListSources {
  fs::path folder{};
  ByteOrder order = ByteOrder::little;
  std::map<std::string, NumberArray> arrays{};  ///< in memory; these come before files
  /// An export's entry for each file, by its layer and role.
  std::map<std::pair<std::string, std::string>, Manifest> files{};
};

/// Fills fields from one JSON object, and changes no value. What the object does not give keeps the value that it has.
class FieldReader {
 public:
  /// A list that the object lacks is sought among the files, under `layer` and `role_prefix`.
  FieldReader(const Manifest& object, const ListSources& sources, std::string layer = "", std::string role_prefix = "");

  /// Whether the object or a file gives it.
  bool has(const std::string& name) const;
  /// A key that the caller reads itself; null if it is absent.
  const Manifest* take(const std::string& key);

  template <class T>
  T take_or(const std::string& key, T usual) {
    read({{key.c_str(), &usual}});
    return usual;
  }

  /// One number stands for a list of `usual_length`.
  void read(const Fields& fields, size_t usual_length = 0);
  GivenIntegers integers(const std::string& name, const ExpectedIntegers& expected);

  /// A misspelt key would otherwise leave its default in place.
  void require_all_read() const;

 private:
  void read_value(const Field& field, const Manifest& value, size_t usual_length) const;
  void read_list(const Field& field, size_t usual_length);

  const Manifest& object_;
  const ListSources& sources_;
  std::string layer_;
  std::string role_prefix_;
  std::set<std::string> known_keys_;
};

/// Rejects a value that the format cannot hold.
IntegerArray stored_as(std::span<const int64_t> values, const NumberFormat& format);

}  // namespace goldvec
