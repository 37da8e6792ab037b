// Files of several arrays: HDF5 and NumPy's npz.

#include "goldvec/sim/graph/graph.hpp"
#include "goldvec/sim/support/zip_file.hpp"
#include "goldvec/vectors/hdf5/group.hpp"
#include "goldvec/vectors/inputs/arrays.hpp"
#include "goldvec/vectors/inputs/input_array.hpp"

namespace goldvec {
namespace {

using SidesByName = std::map<std::string, std::vector<size_t>>;

/// The keys of `arrays` do not start with '/'.
std::string choose_array(const SidesByName& arrays, const ArrayChoice& choice) {
  const auto is_wanted = [&](const std::string& place, std::span<const size_t> sides) {
    if (!choice.path.empty()) return choice.path == "/" + place;
    return choice.is_only_input ? InputArray::fits(sides, choice.spec) : choice.spec.is_named(place);
  };
  std::vector<std::string> held;
  std::vector<std::string> chosen;
  for (const auto& [place, sides] : arrays) {
    if (held.size() < 8) held.push_back(fmt::format("/{} ({})", printable(place), fmt::join(sides, "x")));
    if (is_wanted(place, sides)) chosen.push_back(place);
  }
  if (chosen.size() == 1) return chosen[0];
  const std::string wanted = choice.path.empty() ? choice.spec.name : printable(choice.path);
  const bool goes_by_shape = choice.path.empty() && choice.is_only_input;
  reject("{}; name one as FILE:/PATH. It holds: {}",
         goes_by_shape ? counted(std::ssize(chosen), "array") + " in it would fit the network's input"
                       : "it has no array " + wanted,
         fmt::join(held, ", "));
}

}  // namespace

NumberArray read_hdf5_array(const fs::path& path, const ArrayChoice& choice) {
  return hdf5::access(path, hdf5::kUnreadable, [&] {
    const hdf5::Reader file = hdf5::Reader::open(path);
    SidesByName arrays;
    for (const auto& [place, dimensions] : file.list_arrays())
      arrays[place].assign(dimensions.begin(), dimensions.end());
    return file.read_array(choose_array(arrays, choice));
  });
}

NumberArray read_npz_array(const fs::path& path, const ArrayChoice& choice) {
  constexpr std::string_view kSuffix = ".npy";
  constexpr uint64_t kLongestHeader = 1 << 16;
  return located(path.string(), [&] {
    ZipFile zip(path, "npz");
    SidesByName arrays;
    zip.for_each_member([&](const std::string& member) {
      if (member.ends_with(kSuffix))
        arrays[member.substr(0, member.size() - kSuffix.size())] = read_npy_header(zip.read(kLongestHeader)).sides;
    });
    const std::string chosen = choose_array(arrays, choice).append(kSuffix);
    NumberArray array;
    zip.for_each_member([&](const std::string& member) {
      if (member == chosen) array = parse_npy(zip.read_whole(kMaxNetworkElements));
    });
    return array;
  });
}

}  // namespace goldvec
