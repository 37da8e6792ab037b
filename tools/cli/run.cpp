#include "run.hpp"

#include <unistd.h>

#include <csignal>

#include "command.hpp"
#include "goldvec/sim/support/input_guard.hpp"
#include "goldvec/sim/support/parallel.hpp"
#include "goldvec/sim/support/progress.hpp"

namespace goldvec::cli {

namespace {

Outcome with_progress(const Action& action) {
  if (isatty(STDERR_FILENO) == 0) return action();
  struct Terminal : ProgressLine {
    ~Terminal() { std::fputs(wipe().c_str(), stderr); }
  } line;
  const ProgressListener listener([&](std::string_view label, size_t done, size_t total) {
    std::fputs(line.update(label, done, total).c_str(), stderr);
  });
  return action();
}

void print_notes(const Json& result) {
  if (result.value("random_weights", false)) fmt::print(stderr, "note: {}\n", kRandomWeightsNote);
  for (const std::string& note : result.value("notes", std::vector<std::string>{}))
    fmt::print(stderr, "note: {}\n", note);
}

}  // namespace

int run(int argc, const char* const* argv) {
  constexpr int kBadInput = 2;
  CLI::App app("Bit-exact int8 golden vectors, and checks of FPGA and AI Engine hardware against them.", "goldvec");
  app.set_version_flag("--version", GOLDVEC_VERSION);
  app.require_subcommand(1);
  bool json = false;
  int threads = 0;
  std::map<const CLI::App*, Action> actions;
  for (const Command& command : kCommands) {
    CLI::App& parser = *app.add_subcommand(command.name, command.summary);
    actions[&parser] = command.define(parser);
    parser.add_flag("--json", json, "Print one JSON object in place of text");
    parser.add_option("--threads", threads, "Use at most this many cores")->check(CLI::Range(1, 4096));
    parser.footer(fmt::format("Example:\n  goldvec {} {}", command.name, command.example));
  }
  // A file size limit should fail the write, not kill the process.
  std::signal(SIGXFSZ, SIG_IGN);
  try {
    discard_named_reports(argc, argv);
    app.parse(argc, argv);
    set_thread_count(threads);
    const InputGuard guard;
    const Outcome outcome = with_progress(actions.at(app.get_subcommands().front()));
    print_notes(outcome.rendering.json);
    fmt::print("{}", json ? to_string(outcome.rendering.json) : outcome.rendering.text);
    require(std::fflush(stdout) == 0, "cannot write to standard output");
    return outcome.passed ? 0 : 1;
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : kBadInput;
  } catch (const std::bad_alloc&) {
    fmt::print(stderr, "goldvec: out of memory\n");
  } catch (const std::exception& error) {
    // A file's name may hold a line break.
    std::string line = error.what();
    if (dynamic_cast<const std::logic_error*>(&error) != nullptr)
      line += "; this is a fault in goldvec, not in your design";
    std::replace_if(
        line.begin(), line.end(), [](unsigned char c) { return c < ' '; }, '?');
    fmt::print(stderr, "goldvec: {}\n", line);
  }
  // The error may have come after this run wrote its own.
  discard_named_reports(argc, argv);
  return kBadInput;
}

}  // namespace goldvec::cli
