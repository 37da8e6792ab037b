// An outside program: it runs a vector file's first case on the engine, and prints how many layers match.

#include <goldvec/sim/engine/engine.hpp>
#include <goldvec/vectors/vector_file.hpp>

int main(int, char** arguments) try {
  const goldvec::VectorFile vectors(arguments[1]);
  const goldvec::Activations stored = vectors.read_case(0).tensors;
  const goldvec::Activations computed = goldvec::Engine(vectors.model()).run({stored[0]}, goldvec::Keep::all_layers);
  int matching = 0;
  for (size_t i = 1; i < stored.size(); ++i) matching += stored[i] == computed[i] ? 1 : 0;
  std::printf("%d\n", matching);
  return 0;
} catch (const std::exception& error) {
  std::puts(error.what());
  return 2;
}
