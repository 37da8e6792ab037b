// Runs a deployed schedule through the accelerator, and checks each layer against exported vectors.
//
//   goldvec export vectors.h5 --format bin --layout blocked:8 -o EXPORT
//   testbench DEPLOYMENT EXPORT/CASE [LAYER]
//
// Every layer is given its golden inputs. Name one LAYER to keep an RTL co-simulation short. Not for synthesis.

#include <cstring>
#include <map>
#include <sstream>

#include "accelerator.hpp"
#include "goldvec_checker.hpp"

namespace {

namespace pl = goldvec::pl;
using Numbers = std::vector<size_t>;

struct Tensor {
  std::string name;
  size_t rows, columns, channels;
  Numbers blocks;
};

Numbers rest_of(std::istream& line) { return {std::istream_iterator<size_t>(line), std::istream_iterator<size_t>()}; }

void require(bool condition, const std::string& message) {
  if (!condition) throw std::runtime_error(message);
}

class Bench {
 public:
  Bench(std::string deployment, std::string golden, std::string only)
      : deployment_(std::move(deployment)), golden_(std::move(golden)), only_(std::move(only)) {}

  int run() {
    std::ifstream schedule(deployment_ + "/schedule.txt");
    std::string text;
    require(std::getline(schedule, text) && text == "goldvec_schedule 1",
            deployment_ + "/schedule.txt is missing or of another version");
    while (std::getline(schedule, text) && text != "end") {
      std::istringstream line(text.compare(0, 4, "tap ") == 0 ? text.substr(4) : text);
      execute(line);
    }
    require(text == "end", "schedule.txt is cut short");
    require(checked_ > 0, "no layer was checked");
    return failures_ > 0 ? 1 : 0;
  }

 private:
  void execute(std::istream& line) {
    std::string command;
    line >> command;
    if (command == "tensor") {
      Tensor tensor{};
      line >> tensor.name >> tensor.rows >> tensor.columns >> tensor.channels;
      tensor.blocks = rest_of(line);
      tensors_.push_back(tensor);
      if (tensors_.size() == 1) put_golden(tensor, "/inputs/");
      return;
    }
    const Numbers numbers = rest_of(line);
    if (command == "memory") {
      const std::vector<int8_t> parameters = goldvec::checker::read_bytes(deployment_ + "/parameters.bin");
      memory_.resize(numbers.at(0));
      require(!parameters.empty() && parameters.size() <= 8 * memory_.size(), "parameters.bin is missing or too long");
      std::memcpy(memory_.data(), parameters.data(), parameters.size());
    } else if (command == "write") {
      registers_.at(pl::index_of(static_cast<uint32_t>(numbers.at(0)))) = static_cast<uint32_t>(numbers.at(1));
    } else if (command == "start" || command == "host") {
      const Tensor& result = tensors_.at(numbers.at(0));
      if (command == "start" && (only_.empty() || only_ == result.name)) start_and_check(result);
      put_golden(result, "/");
    } else {
      chains_[command] = numbers;
    }
  }

  void put_golden(const Tensor& tensor, const std::string& folder) {
    const std::string path = golden_ + folder + tensor.name + ".bin";
    const std::vector<int8_t> bytes = goldvec::checker::read_bytes(path);
    const size_t block = 8 * tensor.rows * tensor.columns;
    require(bytes.size() == block * tensor.blocks.size(), path + " is missing, or is not in the layout blocked:8");
    for (size_t i = 0; i < tensor.blocks.size(); ++i)
      std::memcpy(&memory_.at(tensor.blocks[i]), &bytes[i * block], block);
  }

  /// Calls visit(word, whether it is the chain's last).
  template <class Visit>
  void walk(const Numbers& chain, Visit visit) {
    for (size_t i = 0; i + 1 < chain.size(); i += 2) {
      for (size_t word = 0; word < chain[i + 1]; ++word)
        visit(memory_.at(chain[i] + word), i + 2 == chain.size() && word + 1 == chain[i + 1]);
    }
  }

  void send(const Numbers& chain, pl::Stream& stream) {
    walk(chain, [&](uint64_t word, bool last) {
      pl::Beat beat;
      beat.data = word;
      beat.keep = 0xFF;
      beat.strb = 0xFF;
      beat.last = last ? 1 : 0;
      stream.write(beat);
    });
  }

  void start_and_check(const Tensor& tensor) {
    pl::Stream pixels("pixels");
    pl::Stream parameters("parameters");
    pl::Stream results("results");
    send(chains_["pixels"], pixels);
    send(chains_["parameters"], parameters);
    const auto& r = registers_;
    goldvec_accelerator(pixels, parameters, results, r[0], r[1], r[2], r[3], r[4], r[5], r[6], r[7], r[8]);
    walk(chains_["results"], [&](uint64_t& word, bool last) {
      require(!results.empty(), tensor.name + ": too few results");
      const pl::Beat beat = results.read();
      require((beat.last != 0) == last && beat.keep == 0xFF, tensor.name + ": wrong TLAST or TKEEP");
      word = beat.data.to_uint64();
    });
    require(pixels.empty() && parameters.empty() && results.empty(), tensor.name + ": data was left in a stream");
    const size_t words = tensor.rows * tensor.columns;
    goldvec::checker::Checker checker(golden_ + "/" + tensor.name + ".bin",
                                      {tensor.channels, tensor.rows, tensor.columns, words, 8});
    for (const size_t block : tensor.blocks) {
      for (size_t word = 0; word < words; ++word) checker.check_word(memory_.at(block + word), 8);
    }
    failures_ += checker.finish();
    ++checked_;
  }

  std::string deployment_, golden_, only_;
  std::vector<uint64_t> memory_;
  std::vector<Tensor> tensors_;
  std::vector<uint32_t> registers_ = std::vector<uint32_t>(pl::kRegisterCount);
  std::map<std::string, Numbers> chains_;
  int checked_ = 0;
  int failures_ = 0;
};

}  // namespace

int main(int argc, char** argv) {
  try {
    require(argc == 3 || argc == 4, "usage: testbench DEPLOYMENT EXPORT/CASE [LAYER]");
    return Bench(argv[1], argv[2], argc == 4 ? argv[3] : "").run();
  } catch (const std::exception& error) {
    std::cerr << "FAIL: " << error.what() << "\n";
    return 1;
  }
}
