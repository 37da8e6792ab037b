#include "goldvec/golden/rtl/verilate.hpp"

#include <regex>

#include "goldvec/golden/rtl/process.hpp"
#include "goldvec/golden/support/sources.hpp"
#include "goldvec/hw/hls/accelerator.hpp"
#include "goldvec/sim/support/parallel.hpp"
#include "goldvec/sim/support/text.hpp"
#include "goldvec/vectors/hdf5/group.hpp"

namespace goldvec::rtl {
namespace {

using Arguments = std::vector<std::string>;

/// What the tool printed. A failure is rejected with its first error.
std::string run_tool(const Arguments& arguments, const fs::path& folder) {
  const std::optional<ProgramResult> result = run_program(arguments, folder);
  require(result.has_value(),
          "the target rtl needs {}, which is not on the PATH. On Debian and Ubuntu: apt install verilator make g++ "
          "zlib1g-dev",
          arguments[0]);
  if (result->succeeded) return result->output;
  const std::vector<std::string_view> lines = split(result->errors, "\r\n");
  const auto error = std::find_if(lines.begin(), lines.end(), [](std::string_view line) {
    return line.starts_with("%Error") || line.find(" error: ") != std::string_view::npos ||
           line.find("undefined reference") != std::string_view::npos;
  });
  reject("{} failed: {}", arguments[0],
         error != lines.end() ? *error
         : lines.empty()      ? "it did not say why"
                              : lines[0]);
}

fs::path cache_folder() {
  for (const auto& [variable, below] :
       {std::pair{"GOLDVEC_CACHE", "rtl"}, {"XDG_CACHE_HOME", "goldvec/rtl"}, {"HOME", ".cache/goldvec/rtl"}}) {
    const char* value = std::getenv(variable);
    if (value == nullptr || *value == 0) continue;
    fs::path folder = fs::absolute(value) / below;
    std::error_code error;
    fs::create_directories(folder, error);
    require(!error, "{}: cannot be made: {}. Set GOLDVEC_CACHE to a folder for builds", folder.string(),
            error.message());
    return folder;
  }
  reject("set GOLDVEC_CACHE to a folder for builds");
}

/// Verilator must read a package before its users.
std::vector<std::string> files_in(const fs::path& folder) {
  constexpr std::array<std::string_view, 2> kExtensions{"v", "sv"};
  std::vector<fs::path> paths = list_folder(folder, kExtensions);
  require(!paths.empty(), "{}: there is no .v or .sv file in it", folder.string());
  std::stable_partition(paths.begin(), paths.end(), [](const fs::path& path) {
    const std::string text = read_file(path);
    const std::vector<std::string_view> lines = located(path.string(), [&] { return lines_of(text); });
    return std::any_of(lines.begin(), lines.end(),
                       [](std::string_view line) { return line.starts_with("endpackage"); });
  });
  std::vector<std::string> names;
  for (const fs::path& path : paths) names.push_back(path.filename().string());
  return names;
}

/// The whole design as one text, with all that it includes. That is both the cache's key and what is built, so no
/// change can slip between the two, and no name of the user's reaches make.
std::string preprocess(const Sources& sources) {
  require(fs::is_directory(sources.folder), "{}: there is no such folder", sources.folder.string());
  Arguments arguments{"verilator", "-E"};
  for (const std::string& file : sources.files.empty() ? files_in(sources.folder) : sources.files) {
    // Verilator puts names between quotes as they are, and expands variables in them.
    require(std::none_of(file.begin(), file.end(),
                         [](unsigned char c) { return c < ' ' || c == '"' || c == '\\' || c == '$'; }),
            "{}: Verilator cannot take the name '{}'", sources.folder.string(), printable(file));
    size_of_file(sources.folder / file);
    arguments.push_back((fs::path(".") / file).string());
  }
  return located(sources.folder.string(), [&] { return run_tool(arguments, sources.folder); });
}

/// The shim's list of ports, from the declarations in the model's header.
std::string port_list(const std::string& header) {
  const std::regex declaration(R"(VL_(IN|OUT)(?:8|16|64|W)?\(&((?:__SYM__)?(\w+)),(\d+),(\d+))");
  std::string list;
  for (std::sregex_iterator port(header.begin(), header.end(), declaration), end; port != end; ++port) {
    list += fmt::format("PORT(\"{}\", {}, {}, {})\n", port->str(3), port->str(2),
                        std::stoi(port->str(4)) - std::stoi(port->str(5)) + 1, port->str(1) == "IN");
  }
  return list;
}

Arguments verilator_arguments(const Sources& sources, bool with_waveform) {
  require(is_identifier(sources.top), "'{}' is not the name of a module", printable(sources.top));
  Arguments arguments{"verilator", "--top-module", sources.top};
  const auto add = [&](const Arguments& more) { arguments.insert(arguments.end(), more.begin(), more.end()); };
  add({"--cc", "--exe", "design.sv", "shim.cpp", "--prefix", "Vdesign", "--Mdir", ".", "-o", "design.so", "--no-MMD"});
  add({"-O3", "--output-split", "0", "--no-timing", "--assert", "--x-assign", "unique", "--x-initial", "unique"});
  add({"-Wno-fatal", "-Wno-lint", "-Wno-style"});
  add({"-CFLAGS", "-fPIC -fvisibility=hidden -ftls-model=local-dynamic -include prelude.hpp"});
  add({"-LDFLAGS", "-shared -Wl,--no-undefined -Wl,--wrap=fopen"});
  if (with_waveform) add({"--trace-fst", "--trace-structs"});
  for (const auto& [name, value] : sources.parameters) {
    require(is_identifier(name), "'{}' is not the name of a parameter", printable(name));
    arguments.push_back(fmt::format("-G{}={}", name, value));
  }
  return arguments;
}

fs::path build_or_find(const Sources& sources, bool with_waveform, std::string_view label) {
  const Arguments verilator = verilator_arguments(sources, with_waveform);
  // A Verilator may bring a compiler of its own, whose C++ library would be too new to load here.
  const Arguments make{"make", "-f", "Vdesign.mk", "CXX=g++", "LINK=g++", "AR=ar", "OPT_FAST=-O2", "OPT_GLOBAL=-O1"};
  const std::string text = preprocess(sources);
  // A home folder may be shared by machines with other tools and processors.
  std::string key = fmt::format("{}\n{}\n{}{}{}", verilator, make, run_tool({"verilator", "--version"}, "/"),
                                run_tool({"g++", "--version"}, "/"), run_tool({"g++", "-dumpmachine"}, "/"));
  for (const SourceFile& file : carried_sources("shim")) key += file.contents;
  key += text;
  fs::path library = cache_folder() / (goldvec::digest(key.data(), key.size()) + ".so");
  if (fs::exists(library)) return library;

  const FileLock lock(fs::path(library).replace_extension("lock"));
  if (fs::exists(library)) return library;
  const ScratchFolder build;
  write_file(build.path() / "design.sv", text);
  for (const SourceFile& file : carried_sources("shim")) write_file(build.path() / file.path, file.contents);
  located(label, [&] {
    run_tool(verilator, build.path());
    write_file(build.path() / "ports.inc", port_list(read_file(build.path() / "Vdesign.h")));
    Arguments parallel_make = make;
    parallel_make.push_back(fmt::format("-j{}", thread_count()));
    run_tool(parallel_make, build.path());
  });
  write_file(library, read_file(build.path() / "design.so"));
  return library;
}

}  // namespace

bool is_identifier(std::string_view name) {
  return name.size() <= 1024 && std::regex_match(name.begin(), name.end(), std::regex(R"([A-Za-z_]\w*)"));
}

fs::path verilate(const Sources& sources, bool with_waveform) {
  if (!sources.folder.empty()) return build_or_find(sources, with_waveform, sources.folder.string());
  const ScratchFolder core;
  for (const SourceFile& file : carried_sources("core")) write_file(core.path() / file.path, file.contents);
  const pl::Sizes sizes = pl::built_sizes();
  return build_or_find({core.path(),
                        sources.top,
                        {},
                        {{"FILTERS", sizes.filters},
                         {"TILE_PIXELS", sizes.tile_pixels},
                         {"TILE_CELLS", sizes.tile_cells},
                         {"TAPS", sizes.taps}}},
                       with_waveform, "the open core");
}

}  // namespace goldvec::rtl
