#include "goldvec/golden/rtl/process.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/file.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstring>

#include "goldvec/sim/support/error.hpp"

namespace goldvec::rtl {

ScratchFolder::ScratchFolder() {
  std::string name = (fs::absolute(fs::temp_directory_path()) / "goldvec-XXXXXX").string();
  if (mkdtemp(name.data()) == nullptr) reject("{}: cannot be made: {}", name, std::strerror(errno));
  path_ = name;
}

ScratchFolder::~ScratchFolder() {
  std::error_code left_behind;
  fs::remove_all(path_, left_behind);
}

FileLock::FileLock(const fs::path& path) : descriptor_(open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666)) {
  if (descriptor_ < 0) reject("{}: cannot be written: {}", path.string(), std::strerror(errno));
  // A file system without locks only costs a second build, since results are renamed into place.
  while (flock(descriptor_, LOCK_EX) != 0 && errno == EINTR) continue;
}

FileLock::~FileLock() { close(descriptor_); }

std::optional<ProgramResult> run_program(std::vector<std::string> arguments, const fs::path& folder) {
  const ScratchFolder logs;
  const fs::path output = logs.path() / "output";
  const fs::path errors = logs.path() / "errors";
  std::vector<char*> pointers;
  for (std::string& argument : arguments) pointers.push_back(argument.data());
  pointers.push_back(nullptr);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, output.c_str(), O_WRONLY | O_CREAT, 0600);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, errors.c_str(), O_WRONLY | O_CREAT, 0600);
  posix_spawn_file_actions_addchdir_np(&actions, folder.c_str());
  pid_t child = 0;
  const int error = posix_spawnp(&child, pointers[0], &actions, nullptr, pointers.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error == ENOENT) return std::nullopt;
  require(error == 0, "{} cannot be run: {}", arguments[0], std::strerror(error));

  int status = -1;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) continue;
  return ProgramResult{status == 0, read_file(output), read_file(errors)};
}

}  // namespace goldvec::rtl
