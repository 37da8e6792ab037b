#include "cli/run.hpp"

int main(int argc, char** argv) { return goldvec::cli::run(argc, argv); }
