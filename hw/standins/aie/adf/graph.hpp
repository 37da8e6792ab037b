// The part of the ADF graph API that a deployed project uses, for int8 data. It checks wiring, placement and memory,
// and runs the kernels one at a time. It knows nothing of routing or time.
#pragma once

#include <tuple>
#include <utility>

#include "nodes.hpp"

namespace adf {
namespace host {

/// Makes one argument of a kernel from its port. Each specialisation says which side the port is on, and its kind.
template <class Parameter>
struct Argument;

template <class Held, bool kIsInput, Port::Kind kPortKind>
struct ArgumentOf {
  static constexpr bool kInput = kIsInput;
  static constexpr Port::Kind kKind = kPortKind;
  static constexpr size_t kBytes = 0;
  Held held;
};

template <>
struct Argument<input_buffer<int8>&> : ArgumentOf<input_buffer<int8>, true, Port::Kind::bytes> {
  Argument(Kernel& kernel, size_t i)
      : ArgumentOf{input_buffer<int8>(std::span(kernel.in_memory[i].bytes).first(kernel.in[i].size()))} {}
  auto& get() { return held; }
};

template <>
struct Argument<output_buffer<int8>&> : ArgumentOf<output_buffer<int8>, false, Port::Kind::bytes> {
  Argument(Kernel& kernel, size_t i)
      : ArgumentOf{output_buffer<int8>(std::span(kernel.out_memory[i].bytes).first(kernel.out[i].size()))} {}
  auto& get() { return held; }
};

template <>
struct Argument<input_cascade<acc32>*> : ArgumentOf<input_cascade<acc32>, true, Port::Kind::cascade> {
  Argument(Kernel& kernel, size_t i) : ArgumentOf{{kernel.in[i].lanes}} {}
  auto* get() { return &held; }
};

template <>
struct Argument<output_cascade<acc32>*> : ArgumentOf<output_cascade<acc32>, false, Port::Kind::cascade> {
  Argument(Kernel& kernel, size_t i) : ArgumentOf{{kernel.out[i].sinks[0]->lanes}} {}
  auto* get() { return &held; }
};

template <class T, size_t kCount>
struct Argument<const T (&)[kCount]> : ArgumentOf<input_buffer<int8>, true, Port::Kind::parameter> {
  static constexpr size_t kBytes = sizeof(T) * kCount;
  Argument(Kernel& kernel, size_t i)
      : ArgumentOf{input_buffer<int8>(std::span(kernel.in_memory[i].bytes).first(kBytes))} {}
  auto& get() { return *reinterpret_cast<const T(*)[kCount]>(held.data()); }
};

/// A node's inputs or outputs.
struct Ports {
  std::deque<Port>* ports = nullptr;
  Port& operator[](size_t i) const { return ports->at(i); }
};

template <class T>
struct Handle {
  Handle() = default;
  explicit Handle(T* made) : node(made), in{&made->in}, out{&made->out} {}

  T* node = nullptr;
  Ports in, out;
};

}  // namespace host

struct kernel : host::Handle<host::Kernel> {
  using Handle::Handle;

  template <class... Parameters>
  static kernel create(void (*function)(Parameters...)) {
    auto* made = host::add_node<host::Kernel>(0, 0);
    const auto add_port = [&]<class A>(A*) {
      auto& ports = A::kInput ? made->in : made->out;
      ports.push_back({made, A::kKind});
      if (A::kBytes > 0) ports.back().dimensions = {A::kBytes};
      return ports.size() - 1;
    };
    const std::array indices{add_port(static_cast<host::Argument<Parameters>*>(nullptr))...};
    made->call = [function, indices](host::Kernel& self) {
      std::apply([&](auto... index) { function(host::Argument<Parameters>(self, index).get()...); }, indices);
    };
    return kernel(made);
  }
};

template <class T>
struct shared_buffer : host::Handle<host::SharedBuffer> {
  static_assert(sizeof(T) == 1, "the stand-in holds bytes");
  using Handle::Handle;

  static shared_buffer create(std::vector<uint32_t> dimensions, size_t writers, size_t readers) {
    shared_buffer buffer(host::add_node<host::SharedBuffer>(writers, readers));
    buffer.node->dimensions = std::move(dimensions);
    return buffer;
  }
};

enum plio_type { plio_32_bits = 4, plio_64_bits = 8, plio_128_bits = 16 };

template <bool kInput>
struct host_plio : host::Handle<host::Plio> {
  using Handle::Handle;

  static host_plio create(const std::string& /*name*/, plio_type width, const std::string& path, double /*MHz*/) {
    host_plio plio(host::add_node<host::Plio>(kInput ? 0 : 1, kInput ? 1 : 0));
    plio.node->path = path;
    plio.node->word_bytes = width;
    return plio;
  }
};
using input_plio = host_plio<true>;
using output_plio = host_plio<false>;
using input_port = host::Port;

struct cascade {};
struct parameter {};
struct ratio {};

template <class Kind = void>
void connect(host::Port& from, host::Port& to) {
  using enum host::Port::Kind;
  const auto kind = std::is_same_v<Kind, adf::cascade>     ? cascade
                    : std::is_same_v<Kind, adf::parameter> ? parameter
                                                           : bytes;
  if (to.source != nullptr || to.kind != kind || (kind != parameter && from.kind != kind))
    host::refuse("a port is connected twice, or to one of another kind");
  to.source = &from;
  from.sinks.push_back(&to);
}

inline host::Port& async(host::Port& port) { return port; }
inline void single_buffer(host::Port&) {}
inline std::vector<uint32_t>& dimensions(host::Port& port) { return port.dimensions; }
inline tiling_parameters tiling(tiling_parameters parameters) { return parameters; }
inline tiling_parameters& read_access(host::Port& port) { return port.access; }
inline tiling_parameters& write_access(host::Port& port) { return port.access; }
inline std::string& source(const kernel& k) { return k.node->source; }
inline std::pair<int, int> tile(int column, int row) { return {column, row}; }

template <class T>
int& num_buffers(const shared_buffer<T>&) {
  static int ignored = 0;
  return ignored;
}

template <class>
double& runtime(const kernel& k) {
  return k.node->ratio;
}

template <class>
std::optional<std::pair<int, int>>& location(const kernel& k) {
  return k.node->place;
}

class graph {
 public:
  void init() {
    for (const auto& node : host::nodes()) {
      const bool loose =
          std::any_of(node->in.begin(), node->in.end(),
                      [](const host::Port& port) { return port.source == nullptr; }) ||
          std::any_of(node->out.begin(), node->out.end(), [](const host::Port& port) { return port.sinks.empty(); });
      if (loose) host::refuse("a port is not connected");
    }
    for (const auto& node : host::nodes()) node->check();
  }

  template <class T>
  void update(input_port& port, const T* values, size_t count) {
    for (host::Port* sink : port.sinks) {
      if (sink->size() != count * sizeof(T)) host::refuse("a run-time parameter is given the wrong size");
      sink->bytes.assign(reinterpret_cast<const int8*>(values), reinterpret_cast<const int8*>(values + count));
    }
  }

  void run(int iterations) {
    iterations_ += iterations;
    const auto is_owed = [&](const auto& node) {
      return dynamic_cast<host::Plio*>(node.get()) == nullptr && node->firings < iterations_;
    };
    for (bool moved = true; std::exchange(moved, false);) {
      for (const auto& node : host::nodes()) {
        if (!node->is_ready() || !(is_owed(node) || dynamic_cast<host::Plio*>(node.get()) != nullptr)) continue;
        node->fire();
        ++node->firings;
        moved = true;
      }
    }
    if (std::any_of(host::nodes().begin(), host::nodes().end(), is_owed))
      host::refuse("deadlock: a kernel waits for data that never comes");
  }

  void end() {}

 private:
  int iterations_ = 0;
};

}  // namespace adf
