// What an exporter says of a network, in the text of a Python or JSON dictionary.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace goldvec::importing {

/// The values under `names`, in order. Empty if there are none, or if they cannot be read.
std::vector<std::string> class_names_in(std::string_view description);

/// The rows and columns under `imgsz`.
std::optional<std::pair<int, int>> picture_size_in(std::string_view description);

}  // namespace goldvec::importing
