#include "goldvec/golden/rtl/setup.hpp"

#include <fstream>
#include <numeric>

namespace goldvec::rtl {
namespace {

/// Verilator does not report a failed write. An FST file is blocks of a type and a length, with the hierarchy last.
bool is_whole_waveform(const fs::path& path) {
  constexpr std::array kLastTypes{4, 6, 7, 254};
  const uint64_t size = fs::file_size(path);
  std::ifstream file(path, std::ios::binary);
  uint64_t end = 0;
  int type = 0;
  while (end < size && file.seekg(static_cast<std::streamoff>(end))) {
    type = file.get();
    uint64_t length = 0;
    for (int i = 0; i < 8; ++i) length = length << 8 | static_cast<uint8_t>(file.get());
    end += 1 + std::min(length, size);
  }
  // The last block takes whatever length it reached, so the disk must also have room to spare.
  const bool has_room =
      (std::ofstream(path, std::ios::binary | std::ios::app) << std::string(1 << 20, '\0')).flush().good();
  fs::resize_file(path, size);
  return has_room && end == size && std::count(kLastTypes.begin(), kLastTypes.end(), type) > 0;
}

}  // namespace

Conditions Setup::conditions_for(const Tensor& input) const {
  Conditions own = conditions;
  own.seed = std::accumulate(input.data(), input.data() + input.size(), conditions.seed,
                             [](uint64_t seed, int8_t byte) { return 31 * seed + static_cast<uint8_t>(byte); });
  return own;
}

void Setup::run(std::unique_ptr<Bench>& bench, int layer, const std::function<void()>& use) const {
  std::optional<PendingFile> file;
  if (layer == recorded_layer) bench->record(file.emplace(waveform, FileKind::waveform).path());
  std::exception_ptr broken;
  try {
    use();
  } catch (const Violation&) {
    broken = std::current_exception();
  }
  if (broken || file) bench.reset();
  require(!file || is_whole_waveform(file->path()), "{}: cannot be written; is the disk full?", waveform.string());
  if (file) file->commit();
  if (broken) std::rethrow_exception(broken);
}

}  // namespace goldvec::rtl
