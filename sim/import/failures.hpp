#pragma once

#include <string>
#include <vector>

namespace goldvec::importing {

/// The nodes of a file that cannot be imported, by operator.
class Failures {
 public:
  void add(const std::string& kind, const std::string& node, const std::string& cause);
  /// A tensor that was imported, and that is an output or is read by a node that was not.
  void add_last_good(const std::string& tensor);
  void require_none() const;

 private:
  struct Group {
    std::string kind;
    std::vector<std::string> causes{};
    std::vector<std::string> nodes{};
  };

  std::vector<Group> groups_;
  std::vector<std::string> last_good_;
};

}  // namespace goldvec::importing
