#include "goldvec/vectors/arrays/digest.hpp"

#include <fmt/format.h>
#include <xxhash.h>

namespace goldvec {

std::string digest(const void* data, size_t bytes) { return fmt::format("{:016x}", XXH3_64bits(data, bytes)); }

RunningDigest::RunningDigest() : state_(XXH3_createState(), XXH3_freeState) {
  XXH3_64bits_reset(static_cast<XXH3_state_t*>(state_.get()));
}

void RunningDigest::add(const void* data, size_t bytes) {
  XXH3_64bits_update(static_cast<XXH3_state_t*>(state_.get()), data, bytes);
}

std::string RunningDigest::text() const {
  return fmt::format("{:016x}", XXH3_64bits_digest(static_cast<const XXH3_state_t*>(state_.get())));
}

}  // namespace goldvec
