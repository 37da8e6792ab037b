// The parts of an emulated graph. Each fires when its inputs hold a whole iteration's data.
#pragma once

#include <filesystem>
#include <fstream>
#include <functional>
#include <iterator>
#include <memory>
#include <numeric>
#include <optional>

#include "ports.hpp"

namespace adf {

struct traversing_parameters {
  uint32_t dimension, stride, wrap;
};

/// Dimension 0 is contiguous. The first traversal is the innermost loop.
struct tiling_parameters {
  std::vector<uint32_t> buffer_dimension{}, tiling_dimension{};
  std::vector<int32_t> offset{};
  std::vector<traversing_parameters> tile_traversal{};
  std::vector<uint32_t> boundary_dimension{};
};

namespace host {

using aie::host::refuse;
struct Node;

struct Port {
  enum class Kind { bytes, cascade, parameter };

  Node* node = nullptr;
  Kind kind = Kind::bytes;
  Port* source = nullptr;
  std::vector<Port*> sinks{};
  std::vector<uint32_t> dimensions{};  ///< in bytes
  tiling_parameters access{};
  std::deque<int8> bytes{};
  std::deque<int32> lanes{};
  size_t size() const {
    return dimensions.empty() ? 0 : std::accumulate(dimensions.begin(), dimensions.end(), size_t{1}, std::multiplies{});
  }
  void send(std::span<const int8> data) const {
    for (Port* sink : sinks) sink->bytes.insert(sink->bytes.end(), data.begin(), data.end());
  }
  void take(std::span<int8> data) {
    std::copy_n(bytes.begin(), data.size(), data.begin());
    bytes.erase(bytes.begin(), bytes.begin() + std::ssize(data));
  }
};

struct Node {
  std::deque<Port> in, out;
  int firings = 0;

  virtual ~Node() = default;
  /// Before the first run.
  virtual void check() {}
  virtual bool is_ready() const = 0;
  virtual void fire() = 0;
};

inline std::vector<std::unique_ptr<Node>>& nodes() {
  static std::vector<std::unique_ptr<Node>> all;
  return all;
}

template <class T>
T* add_node(size_t inputs, size_t outputs) {
  Node& node = *nodes().emplace_back(std::make_unique<T>());
  node.in.resize(inputs, {&node});
  node.out.resize(outputs, {&node});
  return static_cast<T*>(&node);
}

struct alignas(aie::vector_decl_align) Bank {
  std::array<int8, 16384> bytes;
};

struct Kernel : Node {
  std::function<void(Kernel&)> call;
  std::string source;
  double ratio = 0;
  std::optional<std::pair<int, int>> place;
  aie::host::Tile state;
  std::vector<Bank> in_memory, out_memory;

  void check() override {
    const auto [column, row] = place.value_or(std::pair{-1, -1});
    if (column < 0 || column >= 38 || row < 0 || row >= 8) refuse("a kernel is not placed on the 38 x 8 array");
    if (source.empty() || ratio <= 0) refuse("a kernel lacks its source or its runtime ratio");
    for (const auto& node : nodes()) {
      const auto* other = dynamic_cast<const Kernel*>(node.get());
      if (other != nullptr && other != this && other->place == place) refuse("two kernels share a tile");
    }
    constexpr size_t kStack = 2048;
    size_t memory = kStack;
    for (const auto* ports : {&in, &out}) {
      for (const Port& port : *ports) {
        if (port.kind != Port::Kind::cascade && (port.size() == 0 || port.size() > sizeof(Bank)))
          refuse("a kernel's buffer has no size, or is larger than a memory bank");
        memory += port.size() * (port.kind == Port::Kind::bytes ? 2 : 1);
      }
    }
    if (memory > 4 * sizeof(Bank)) refuse("a kernel's buffers do not fit its tile");
    for (const Port& port : in) {
      if (port.kind == Port::Kind::cascade &&
          static_cast<Kernel*>(port.source->node)->place != std::pair{column - 1, row})
        refuse("a cascade does not come from the tile to the west");
    }
    in_memory.resize(in.size());
    out_memory.resize(out.size());
  }

  bool is_ready() const override {
    return std::all_of(in.begin(), in.end(), [&](const Port& port) {
      return port.kind == Port::Kind::cascade ? port.source->node->firings > firings : port.bytes.size() >= port.size();
    });
  }

  void fire() override {
    for (size_t i = 0; i < in.size(); ++i) {
      if (in[i].kind == Port::Kind::bytes) in[i].take(std::span(in_memory[i].bytes).first(in[i].size()));
      if (in[i].kind == Port::Kind::parameter)
        std::copy(in[i].bytes.begin(), in[i].bytes.end(), in_memory[i].bytes.begin());
    }
    std::swap(aie::host::tile, state);
    call(*this);
    std::swap(aie::host::tile, state);
    for (size_t i = 0; i < out.size(); ++i) out[i].send(std::span(out_memory[i].bytes).first(out[i].size()));
    if (std::any_of(in.begin(), in.end(), [](const Port& port) { return !port.lanes.empty(); }))
      refuse("data was left in a cascade");
  }
};

/// A two-dimensional buffer of bytes in a memory tile.
struct SharedBuffer : Node {
  std::vector<uint32_t> dimensions;

  /// Each element's place in the buffer, in order; -1 for padding.
  std::vector<int> walk(const tiling_parameters& access, bool reading) const {
    const auto& [buffer, tile, offset, traversal, boundary] = access;
    if (buffer != dimensions || buffer.size() != 2 || tile.size() != 2 || offset.size() != 2)
      refuse("a tiling does not match its buffer");
    if (traversal.size() > 2) refuse("a memory tile addresses at most four dimensions");
    if ((buffer[0] | tile[0] | offset[0]) % 4 != 0) refuse("a tiling does not move whole 32-bit words");
    std::vector<std::array<uint32_t, 2>> corners{{static_cast<uint32_t>(offset[0]), static_cast<uint32_t>(offset[1])}};
    for (const auto& [dimension, stride, wrap] : traversal) {
      const size_t inner = corners.size();
      for (size_t i = 0; i < inner * (wrap - 1); ++i)
        corners.emplace_back(std::array(corners[i])).at(dimension) += stride;
    }
    const std::vector<uint32_t>& limit = boundary.empty() ? buffer : boundary;
    std::vector<int> places;
    for (const auto& [left, top] : corners) {
      for (uint32_t i = 0; i < tile[0] * tile[1]; ++i) {
        const uint32_t x = left + i % tile[0];
        const uint32_t y = top + i / tile[0];
        const bool inside = x < std::min(limit.at(0), buffer[0]) && y < std::min(limit.at(1), buffer[1]);
        if (!inside && (!reading || boundary.empty()))
          refuse("a tiling leaves its buffer; only a read with a boundary is padded");
        places.push_back(inside ? static_cast<int>(y * buffer[0] + x) : -1);
      }
    }
    return places;
  }

  void check() override {
    if (2 * dimensions.at(0) * dimensions.at(1) > 512 << 10) refuse("a shared buffer does not fit a memory tile");
    for (Port& port : in) port.dimensions = {static_cast<uint32_t>(walk(port.access, false).size())};
  }

  bool is_ready() const override {
    return std::all_of(in.begin(), in.end(), [](const Port& port) { return port.bytes.size() >= port.size(); });
  }

  void fire() override {
    std::vector<std::optional<int8>> memory(size_t{dimensions[0]} * dimensions[1]);
    for (Port& port : in) {
      for (const int place : walk(port.access, false)) port.take({&memory[place].emplace(), 1});
    }
    for (const Port& port : out) {
      std::vector<int8> data;
      for (const int place : walk(port.access, true)) {
        if (place >= 0 && !memory[place]) refuse("a shared buffer is read where nothing wrote");
        data.push_back(place < 0 ? int8{0} : *memory[place]);
      }
      port.send(data);
    }
  }
};

/// Text files of int8, one bus word a line. Outputs go to host_output/.
struct Plio : Node {
  std::string path;
  size_t word_bytes = 0;
  std::ofstream output;

  void check() override {
    if (in.empty()) return;
    const auto destination = "host_output" / std::filesystem::path(path);
    std::filesystem::create_directories(destination.parent_path());
    output.open(destination);
  }

  bool is_ready() const override { return in.empty() ? firings == 0 : in[0].bytes.size() >= word_bytes; }

  void fire() override {
    if (in.empty()) {
      std::ifstream file(path);
      const std::vector<int> values{std::istream_iterator<int>(file), {}};
      if (values.empty() || values.size() % word_bytes != 0) refuse(path + " is missing, or does not hold whole words");
      return out[0].send(std::vector<int8>(values.begin(), values.end()));
    }
    for (size_t i = 0; !in[0].bytes.empty(); in[0].bytes.pop_front())
      output << int{in[0].bytes.front()} << (++i % word_bytes == 0 ? '\n' : ' ');
    output.flush();
  }
};

}  // namespace host
}  // namespace adf
