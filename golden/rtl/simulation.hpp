#pragma once

#include <cstring>
#include <memory>

#include "goldvec/golden/rtl/shim/entries.hpp"
#include "goldvec/golden/rtl/verilate.hpp"
#include "goldvec/golden/rtl/violation.hpp"

namespace goldvec::rtl {

enum class Direction { input, output };

/// A port of the top module. One that the design lacks has no bits, reads as 0 and ignores what it is given.
class Port {
 public:
  Port() = default;
  explicit Port(const PortEntry& entry)
      : name_(entry.name), bytes_(static_cast<uint8_t*>(entry.value), (entry.bits + 7) / 8), bits_(entry.bits) {}

  std::string_view name() const { return name_; }
  int bits() const { return bits_; }
  bool exists() const { return bits_ > 0; }
  /// The lowest first.
  std::span<uint8_t> bytes() const { return bytes_; }

  /// These two are for handshakes, which must exist.
  bool is_high() const { return bytes_[0] != 0; }
  void set(bool level) const { bytes_[0] = level ? 1 : 0; }

  uint32_t number() const;
  /// Rejects a value that is too wide.
  void set_number(uint32_t value) const;
  /// Sets the lowest `count` bits, and clears the rest.
  void set_ones(size_t count) const;

 private:
  std::string_view name_;
  std::span<uint8_t> bytes_;
  int bits_ = 0;
};

/// A design, built and loaded.
class Design {
 public:
  Design(const Sources& sources, bool with_waveform);

 private:
  friend class Simulation;

  std::string top_;
  fs::path folder_;
  const Entries* entries_;
};

/// One instance of a design. Its inputs begin at 0, and registers that nothing initialises at random values.
class Simulation {
 public:
  Simulation(const Design& design, int seed);

  /// Names match in either case. Rejects a port that is missing or points the other way.
  Port port(std::string_view name, Direction direction) const;
  /// The same, for one that may be missing.
  Port optional_port(std::string_view name, Direction direction) const;
  /// The same, for one that must be a single bit.
  Port wire(std::string_view name, Direction direction) const;

  /// Lets the design answer its inputs. If it stops the simulation, this throws Violation.
  void evaluate();
  /// Writes every later evaluation to an FST file, which is complete once the simulation is gone.
  void record(const fs::path& path);

 private:
  const Design& design_;
  std::unique_ptr<void, void (*)(void*)> instance_;
  std::span<const PortEntry> ports_;
};

}  // namespace goldvec::rtl
