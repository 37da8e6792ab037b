// Compiled with each Verilated design, into a library that goldvec loads.

#include <cstdio>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#include "Vdesign.h"
#include "entries.hpp"
#if VM_TRACE
#include "verilated_fst_c.h"
#endif

namespace {

using goldvec::rtl::Entries;
using goldvec::rtl::PortEntry;

struct Design {
  VerilatedContext context;
  std::unique_ptr<Vdesign> top;
#if VM_TRACE
  VerilatedFstC waveform;
#endif
  std::vector<PortEntry> ports;
  std::string folder;
  std::string failure;
};

thread_local Design* current;

template <class Action>
const char* attempt(void* handle, Action action) {
  current = static_cast<Design*>(handle);
  Verilated::threadContextp(&current->context);
  try {
    action(*current);
    return nullptr;
  } catch (const std::exception& error) {
    current->failure = error.what();
    return current->failure.c_str();
  }
}

void* create(int seed, const char* folder) {
  auto* design = new Design;
  design->folder = folder;
  design->context.threads(1);
  design->context.randReset(2);
  design->context.randSeed(seed);
  design->context.traceEverOn(VM_TRACE != 0);
  const char* no_arguments = "";
  design->context.commandArgs(1, &no_arguments);
  design->top = std::make_unique<Vdesign>(&design->context);
#define PORT(name, member, bits, is_input) design->ports.push_back({name, &design->top->member, bits, is_input});
#include "ports.inc"
  return design;
}

void destroy(void* handle) {
  attempt(handle, [](Design& design) { design.top->final(); });
  delete current;
  current = nullptr;
}

const PortEntry* ports(void* handle, size_t* count) {
  const auto& all = static_cast<Design*>(handle)->ports;
  *count = all.size();
  return all.data();
}

const char* evaluate(void* handle) {
  return attempt(handle, [](Design& design) {
    design.top->eval();
#if VM_TRACE
    if (design.waveform.isOpen()) design.waveform.dump(design.context.time());
#endif
    design.context.timeInc(1);
  });
}

const char* record(void* handle, [[maybe_unused]] const char* path) {
  return attempt(handle, [&]([[maybe_unused]] Design& design) {
#if VM_TRACE
    design.top->trace(&design.waveform, 99);
    design.waveform.open(path);
    if (design.waveform.isOpen()) return;
#endif
    throw std::runtime_error("the waveform cannot be written");
  });
}

[[noreturn]] void stop(const char* file, int line, const char* what) {
  throw std::runtime_error(std::string(file) + (line > 0 ? ":" + std::to_string(line) : "") + ": " + what);
}

}  // namespace

void vl_finish(const char* file, int line, const char*) { stop(file, line, "$finish"); }
void vl_stop(const char* file, int line, const char*) { stop(file, line, "$stop, $error or a failed assertion"); }
void vl_fatal(const char* file, int line, const char*, const char* message) { stop(file, line, message); }
// The warnings are of memory files that are missing or too short.
void vl_warn(const char* file, int line, const char*, const char* message) { stop(file, line, message); }

// The linker sends fopen here. Vitis fills its ROMs from "./name.dat", and a library must not change directory.
extern "C" FILE* __real_fopen(const char* path, const char* mode);
extern "C" FILE* __wrap_fopen(const char* path, const char* mode) {
  const bool is_relative = current != nullptr && path[0] != '/' && mode[0] == 'r';
  return __real_fopen(is_relative ? (current->folder + "/" + path).c_str() : path, mode);
}

extern "C" [[gnu::visibility("default")]] const Entries goldvec_entries{create, destroy, ports, evaluate, record};
