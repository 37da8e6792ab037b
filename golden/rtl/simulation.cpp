#include "goldvec/golden/rtl/simulation.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <mutex>

#include "goldvec/sim/support/text.hpp"

namespace goldvec::rtl {
namespace {

/// The library stays loaded, since threads may still hold its thread-local data.
const Entries* load_library(const fs::path& path) {
  void* library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  const void* entries = library != nullptr ? dlsym(library, kEntriesSymbol) : nullptr;
  if (entries == nullptr) reject("{}. Delete that file to have it built again", dlerror());
  return static_cast<const Entries*>(entries);
}

void* create_instance(const Entries& entries, int seed, const fs::path& folder) {
  // Verilator's seed is shared by all instances.
  static std::mutex guard;
  const std::scoped_lock lock(guard);
  return entries.create(seed, folder.c_str());
}

}  // namespace

uint32_t Port::number() const {
  uint32_t value = 0;
  for (size_t i = 0; i < std::min(bytes_.size(), sizeof value); ++i) value |= uint32_t{bytes_[i]} << (8 * i);
  return value;
}

void Port::set_number(uint32_t value) const {
  require(!exists() || bits_ >= 32 || value >> bits_ == 0, "{:#x} does not fit the {} bits of {}", value, bits_, name_);
  for (uint8_t& byte : bytes_) byte = static_cast<uint8_t>(std::exchange(value, value >> 8));
}

void Port::set_ones(size_t count) const {
  count = std::min<size_t>(count, bits_);
  for (uint8_t& byte : bytes_) {
    const size_t ones = std::min<size_t>(count, 8);
    byte = static_cast<uint8_t>((1U << ones) - 1);
    count -= ones;
  }
}

Design::Design(const Sources& sources, bool with_waveform)
    : top_(sources.top),
      folder_(fs::absolute(sources.folder.empty() ? "." : sources.folder)),
      entries_(load_library(verilate(sources, with_waveform))) {}

Simulation::Simulation(const Design& design, int seed)
    : design_(design), instance_(create_instance(*design.entries_, seed, design.folder_), design.entries_->destroy) {
  size_t count = 0;
  const PortEntry* first = design.entries_->ports(instance_.get(), &count);
  ports_ = {first, count};
  for (const PortEntry& entry : ports_) {
    if (entry.is_input) Port(entry).set_ones(0);
  }
}

Port Simulation::optional_port(std::string_view name, Direction direction) const {
  auto found = std::find_if(ports_.begin(), ports_.end(), [&](const PortEntry& entry) { return entry.name == name; });
  if (found == ports_.end())
    found = std::find_if(ports_.begin(), ports_.end(),
                         [&](const PortEntry& entry) { return lower(entry.name) == lower(name); });
  if (found == ports_.end()) return {};
  require(found->is_input == (direction == Direction::input), "the port {} of {} must be an {}", found->name,
          design_.top_, found->is_input ? "output" : "input");
  return Port(*found);
}

Port Simulation::port(std::string_view name, Direction direction) const {
  const Port found = optional_port(name, direction);
  if (found.exists()) return found;
  // A bus's other signals would only bury the names that tell.
  std::vector<std::string_view> hints;
  for (const PortEntry& entry : ports_) {
    const std::string known = lower(entry.name);
    if (known.ends_with("_tdata") || known.ends_with("_awaddr") || known.find("cl") != std::string::npos ||
        known.find("rst") != std::string::npos || known.find("reset") != std::string::npos)
      hints.emplace_back(entry.name);
  }
  reject("{} has no port {}{}{}", design_.top_, printable(name), hints.empty() ? "" : "; among its ports are ",
         fmt::join(hints, ", "));
}

Port Simulation::wire(std::string_view name, Direction direction) const {
  const Port found = port(name, direction);
  require(found.bits() == 1, "the port {} of {} has {} bits, not 1", found.name(), design_.top_, found.bits());
  return found;
}

void Simulation::evaluate() {
  if (const char* failure = design_.entries_->evaluate(instance_.get()))
    throw Violation(fmt::format("the design stopped the simulation: {}", failure));
}

void Simulation::record(const fs::path& path) {
  if (const char* failure = design_.entries_->record(instance_.get(), path.c_str()))
    reject("{}: {}", path.string(), failure);
}

}  // namespace goldvec::rtl
