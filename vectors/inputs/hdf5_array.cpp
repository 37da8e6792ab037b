#include "goldvec/vectors/hdf5/group.hpp"
#include "goldvec/vectors/inputs/arrays.hpp"

namespace goldvec {

InputArray read_hdf5_array(const fs::path& path, const std::string& name, const ShapeTest& fits) {
  return hdf5::access(path, hdf5::kUnreadable, [&] {
    const hdf5::Reader file = hdf5::Reader::open(path);
    std::vector<std::string> held;
    std::vector<std::string> chosen;
    for (const auto& [place, dimensions] : file.list_arrays()) {
      const std::vector<size_t> sides(dimensions.begin(), dimensions.end());
      if (held.size() < 8) held.push_back(fmt::format("/{} ({})", printable(place), fmt::join(sides, "x")));
      if (name.empty() ? fits(sides) : name == "/" + place) chosen.push_back(place);
    }
    require(chosen.size() == 1, "{}; name one as FILE:/PATH. It holds: {}",
            !name.empty() ? "it has no array " + printable(name)
                          : counted(std::ssize(chosen), "array") + " in it would fit the network's input",
            fmt::join(held, ", "));
    InputArray array;
    array.type = file.read_array(chosen[0], [&](const hdf5::Dimensions& dimensions, size_t count) {
      array.dimensions.assign(dimensions.begin(), dimensions.end());
      array.values.resize(count);
      return array.values.data();
    });
    return array;
  });
}

}  // namespace goldvec
