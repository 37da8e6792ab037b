#pragma once

#include <string>
#include <vector>

namespace goldvec {

struct Curve {
  std::string name;
  std::vector<std::pair<double, double>> points;
};

struct Chart {
  std::string x_title, y_title;
  std::vector<Curve> series{};
  /// If given, x counts these from 0. Otherwise both axes are logarithmic.
  std::vector<std::string> categories{};
};

std::string to_svg(const Chart& chart);

}  // namespace goldvec
